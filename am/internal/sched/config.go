package sched

import (
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
)

// Config is a job and its settings.
type Config struct {
	Job          ids.Job
	Graph        graph.Graph
	Inputs       []Input // There is one for each map.
	Map, Reduce  Policy
	Racks        map[string]string // This gives the rack of each of the cluster's nodes.
	FirstAttempt int               // The attempts of each task are numbered from here.

	SlowStart        float64       // This share of the maps must complete before reducers start.
	RampUp           float64       // While maps are pending, reducers may hold this share of the workers.
	Timeout          time.Duration // An attempt fails after so long without progress, unless this is 0.
	LaunchTimeout    time.Duration // A worker must connect within this time, unless it is 0.
	CommitWindow     time.Duration // A task commits only this soon after a heartbeat, unless it is 0.
	NodeFailures     int           // So many failures blacklist a node, unless this is 0.
	BlacklistPercent int           // The blacklist is ignored once it holds more of the nodes than this.

	Session          bool // Other jobs may follow, so the workers outlive this one.
	BuiltinShuffle   bool // Workers serve map output, in place of the NodeManagers.
	Inside           bool // A worker fits inside the master's container.
	SeparateLabels   bool // Maps and reducers have different node labels, so they share no container.
	Small            bool // The job is small enough to start inside the master's container.
	CostlyContainers bool // Containers take long to start, so each must have enough to do.
	CoresPerNode     int  // This is a guess, or 0 if there is none.
}

// Input is the place and size of one split.
type Input struct {
	Hosts []string
	Bytes int64
}

// Policy is the settings of one kind of task.
type Policy struct {
	Size           Size
	MaxAttempts    int
	FailurePercent int // So many of the tasks may be given up without failing the job.
	RunningLimit   int // There is no limit if this is 0.
	Speculate      bool
}

// Size is the size of a container.
type Size struct{ MemoryMB, Vcores int }

// Holds reports whether something of the other size fits in s.
func (s Size) Holds(other Size) bool { return s.MemoryMB >= other.MemoryMB && s.Vcores >= other.Vcores }

const (
	idleLimit        = time.Second      // A worker with nothing to do is released after this time.
	sessionIdleLimit = 10 * time.Second // In a session it stays so long, unless the queue is full.
	localityWait     = 3 * time.Second  // A worker waits so long for a task that suits its node.
	smallLimit       = 2 * time.Second  // A small job that runs longer asks for containers after all.
	stopLimit        = 15 * time.Second // A worker has so long to stop an attempt, or to reconnect.
	slowLaunch       = 20 * time.Second // A worker that takes longer to start is no longer counted on.
	endGrace         = 3 * time.Second  // The job's end waits so long for cancelled attempts.
	unservedLimit    = 10 * time.Second // Map output waits so long for a new worker to serve it.
	reducerWait      = 10 * time.Second // Reducers that have waited so long take workers from maps.
	holdLimit        = time.Minute      // On a full queue, a worker keeps its container for so long.
	yieldPause       = 3 * time.Second  // Other jobs then get so long to take the container.
	launchPause      = 250 * time.Millisecond

	// The scheduler acts on a need that has gone unmet for so long. It acts sooner if the queue is known to be full.
	starvedWhenFull = 2 * time.Second
	starvedAnyway   = 8 * time.Second

	// Starting a container pays only if it gets this much input, or this much work.
	bytesPerWorker = 384 << 20
	workPerWorker  = 2 * time.Second
	// On crowded machines a new worker mostly takes its time from the others.
	crowdedWorkPerWorker = 15 * time.Second
	leastNodes           = 3 // A job whose input is not on the cluster knows of no nodes at first.

	launchRounds = 8  // So many failed launches in a row fail the job.
	lookAhead    = 16 // A worker chooses among so many urgent tasks.
)
