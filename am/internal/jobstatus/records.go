package jobstatus

import (
	"strconv"
	"strings"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
)

// State is how far a job, a task or an attempt has come.
type State uint8

// The states. An attempt is never Pending.
const (
	Pending State = iota
	Running
	Succeeded
	Failed
	Killed
)

// String is Hadoop's name for the state.
func (s State) String() string {
	return [...]string{"PENDING", "RUNNING", "SUCCEEDED", "FAILED", "KILLED"}[s]
}

// Over reports whether the state is an outcome.
func (s State) Over() bool { return s >= Succeeded }

// StateOf is the state that an outcome leaves.
func StateOf(o sched.Outcome) State {
	return [...]State{sched.Succeeded: Succeeded, sched.Failed: Failed, sched.Killed: Killed}[o]
}

// Job is the job as a whole.
type Job struct {
	ID                ids.Job
	Name, User, Queue string
	AppAttempt        int     // This counts the job's masters from 1.
	Master            *Worker // This master runs here.
	Maps, Reduces     Tally

	State                        State // The job is Running until its output is committed or removed.
	Submitted, Started, Finished time.Time
	Diagnostics                  string
}

// Tally counts all the maps, all the reducers, or the tasks of one stage.
type Tally struct {
	Total    int
	Tasks    [Killed + 1]int // These count the tasks and the attempts in each State.
	Attempts [Killed + 1]int
	Progress float64 // This goes from 0 to 1. A stage has its own in Store.Stages.
}

// Worker is where attempts run. An embedded run has only ID and Host.
type Worker struct {
	ID         string
	Host, Rack string
	Container  string // This is YARN's id. A worker inside the master's container has the master's.
	NodePort   int    // This is the NodeManager's RPC port.
	NodeWeb    string // This is the host:port of the NodeManager's pages.
}

// WebPort is the port of NodeWeb, or 0.
func (w *Worker) WebPort() int {
	port, _ := strconv.Atoi(w.NodeWeb[strings.LastIndex(w.NodeWeb, ":")+1:])
	return port
}

// Task is a task with its attempts, oldest first.
type Task struct {
	ID       ids.Task
	State    State
	Attempts []Attempt
}

// Attempt is one try at a task.
type Attempt struct {
	ID        ids.Attempt
	State     State
	Locality  sched.Locality
	Recovered bool    // The attempt ran under an earlier master.
	Worker    *Worker // Attempts share this, so it is never changed.
	Progress  float64
	Phase     string // This is map, sort, shuffle or reduce.
	Status    string // The job's own code sets this.
	Error     string // This says why it failed or was killed.
	Counters  Counters

	Started, Finished time.Time
	Shuffled          time.Time // A reducer was first seen to have all its input then. It may be zero.
}

// Best is the attempt that stands for the task: the one that succeeded, the furthest that runs, or the last.
// It is nil if there is none.
func (t Task) Best() *Attempt {
	var best *Attempt
	for i := range t.Attempts {
		a := &t.Attempts[i]
		if best == nil || best.State != t.State || a.State == t.State && a.Progress >= best.Progress {
			best = a
		}
	}
	return best
}
