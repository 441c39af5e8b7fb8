package sched

import (
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
)

// Effect is something for the caller to do. Containers are asked for apart from effects: see Asks.
type Effect interface{ effect() }

// Launch starts a worker in a granted container, or inside the master's own.
type Launch struct {
	Worker string
	Inside bool
}

// Release ends a worker, if there is one, and gives its container back.
type Release struct{ Worker string }

// Assign starts an attempt.
type Assign struct {
	Worker   string
	Attempt  ids.Attempt
	Stage    int
	Plan     *graph.Plan
	Locality Locality
	Rerun    bool // An earlier attempt has succeeded, so this one only makes its map output again.
}

// Locality is how near a map runs to its input.
type Locality uint8

// The degrees of locality.
const (
	OtherLocal Locality = iota
	RackLocal
	DataLocal
)

// Cancel tells a worker to stop an attempt.
type Cancel struct {
	Worker  string
	Attempt ids.Attempt
}

// GrantCommit lets an attempt commit.
type GrantCommit struct {
	Worker  string
	Attempt ids.Attempt
}

// Clean removes the files of an attempt that did not count and whose worker will not remove them. It only frees space.
type Clean struct{ Attempt ids.Attempt }

// RecordEnd records the end of an assigned attempt. There is exactly one for each Assign.
type RecordEnd struct {
	Attempt ids.Attempt
	Host    string
	Outcome Outcome
	Reason  string
	Elapsed time.Duration
}

// SaveResult records a task's result. A map that runs again has a later result, which replaces the earlier one.
type SaveResult struct {
	Result Result
	Again  bool
}

// KeepResult says that the result of an earlier master counts. One that was made from other input does not.
type KeepResult struct{ Result Result }

// Withdraw says that a task's result no longer counts, because it must be made again from other input.
// Its files must stay, since a later master may find only this result in the journal.
type Withdraw struct{ Task ids.Task }

// PlanStage says how a stage will run. It comes again if the stage has to start again.
type PlanStage struct {
	Stage int
	Plan  *graph.Plan
}

// Publish tells all the readers of an exchange, present and future, the state of one task's output.
type Publish struct {
	Attempt  ids.Attempt
	Exchange int
	State    OutputState
	Host     string
	Server   ShuffleServer
	Empty    []byte
}

// OutputState says what reducers can expect from a map.
type OutputState uint8

// The states of a map's output.
const (
	Available OutputState = iota
	GivenUp               // The job goes on without this map.
	Lost                  // The output cannot be fetched now, and another Publish will follow.
)

// Notice tells the user of something that is not an attempt's failure.
type Notice struct{ Text string }

// Finish commits or aborts the job. No worker runs an attempt by then, and only a session still has containers.
type Finish struct {
	Outcome Outcome
	Reason  string
}

func (Launch) effect()      {}
func (Release) effect()     {}
func (Assign) effect()      {}
func (Cancel) effect()      {}
func (GrantCommit) effect() {}
func (Clean) effect()       {}
func (RecordEnd) effect()   {}
func (SaveResult) effect()  {}
func (KeepResult) effect()  {}
func (Withdraw) effect()    {}
func (PlanStage) effect()   {}
func (Publish) effect()     {}
func (Notice) effect()      {}
func (Finish) effect()      {}
