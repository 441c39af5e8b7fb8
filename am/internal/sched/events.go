package sched

import (
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
)

// Event is something that has happened.
type Event interface{ apply(*Scheduler) }

// Start begins the job, or resumes it with the work of earlier masters.
type Start struct {
	Next      *Config  // In a session, this job takes the place of one that has finished.
	Recovered []Result // There is at most one for each task.
}

// Close ends a session whose latest job has finished.
type Close struct{}

// Tick lets time pass. It should come several times a second.
type Tick struct{}

// Stop ends the job from outside.
type Stop struct {
	Outcome Outcome
	Reason  string
}

// Heartbeat says that the ResourceManager has answered.
type Heartbeat struct {
	Sent  time.Duration // The heartbeat was sent at this time.
	Full  bool          // The queue has no room for another worker.
	Nodes int
}

// Granted is a new container. Its id also names its worker.
type Granted struct {
	Worker   string
	Host     string
	Priority Priority
	Size     Size
}

// Exited says that a container has ended, or could not be started.
type Exited struct {
	Worker    string
	Blameless bool // The container was preempted or lost with its node, which is no fault of its task.
	Reason    string
}

// Preempt says that the ResourceManager wants a container back.
type Preempt struct{ Worker string }

// NodeChanged says that a node has left the cluster or come back.
type NodeChanged struct {
	Host   string
	Usable bool
}

// Ready says that a worker has connected, for the first time or after resetting itself.
type Ready struct {
	Worker     string
	Connection int // This grows with each connection, so that late news of an old one is ignored.
	Host       string
	Server     ShuffleServer
}

// Disconnected says that a worker's connection has ended.
type Disconnected struct {
	Worker     string
	Connection int
}

// Progress says that an attempt is alive.
type Progress struct {
	Attempt  ids.Attempt
	Fraction float64
	Shuffled bool // The attempt is a reducer, and has the output of every map.
	Crowded  bool // The worker's machine has no core to spare.
	Details  *Details
}

// Details is what a worker says of an attempt for people to read. The scheduler ignores it.
type Details struct {
	Phase, Status string
	Counters      counters.Values
}

// AskCommit asks for the right to commit, which an attempt needs before it takes the steps given to Task.OnCommit.
type AskCommit struct{ Attempt ids.Attempt }

// Ended says that a worker has stopped running an attempt.
type Ended struct {
	Worker    string
	Attempt   ids.Attempt
	Outcome   Outcome
	Reason    string
	NoRetry   bool // Every other attempt would meet the same error.
	Resetting bool // The worker takes no attempt until it is Ready again.
	Counters  counters.Values
	Empty     []byte
	Sizes     graph.Sizes
	Files     []commit.File
}

// FetchFailed says that a reducer has given up on some map outputs.
type FetchFailed struct {
	Reducer     ids.Attempt
	Maps        []ids.Attempt
	Unreachable bool // Their host did not answer.
	Reason      string
}

// Outcome is how an attempt or a job ended.
type Outcome = umbilical.Outcome

// The outcomes. A killed attempt does not count against its task.
const (
	Succeeded = umbilical.Succeeded
	Failed    = umbilical.Failed
	Killed    = umbilical.Killed
)

// ShuffleServer is where on a node map output is served.
type ShuffleServer struct {
	Port    int
	Builtin bool // A worker serves the output, and so only for as long as it lives.
}

// Placement is where and when an attempt ran, for the records of a later master. The scheduler ignores it.
type Placement struct {
	Container, NodeWeb string
	NodePort           int
	Started, Finished  time.Time
}

// Result is how a task was completed, and what its attempt left.
type Result struct {
	Attempt   ids.Attempt
	GivenUp   bool   // The job goes on without the task, which has left nothing.
	Version   uint64 // The task ran under the plan of this version.
	Committed bool   // The task has taken steps that cannot be taken back.
	Host      string
	Server    ShuffleServer
	Placement Placement
	Counters  counters.Values
	Empty     []byte // A bit is set for each partition of a map's output that has no records.
	Sizes     graph.Sizes
	Files     []commit.File
}
