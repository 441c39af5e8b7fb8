package bobbin

import (
	"encoding/json"
	"fmt"
	"iter"

	"github.com/bobbin-mr/bobbin/internal/client/result"
)

// A Result describes a job at one moment. That of [Def.Run] or [Handle.Wait] is of a job that has succeeded, and a
// [JobError] holds that of any other. It converts to and from JSON, with the fields that docs/scheduler.md shows.
type Result struct{ job result.Job }

// ID is as [Handle.ID]. It is empty if the job was not submitted.
func (r *Result) ID() string { return r.job.ID }

// A State is how far a job has come, in the words of "mapred job".
type State string

// These are the states of a job.
const (
	StatePreparing State = result.Preparing
	StateRunning   State = result.Running
	StateSucceeded State = result.Succeeded
	StateFailed    State = result.Failed // A job that was not submitted has this state too.
	StateKilled    State = result.Killed
	StateUnknown   State = result.Unknown // The client has lost track of the job.
)

// State returns the job's state.
func (r *Result) State() State { return State(r.job.State) }

// A Cause is the kind of reason for which a job has not succeeded. Later releases may add more.
type Cause string

// These are the causes.
const (
	CauseMissingInput = Cause(result.MissingInput) // An input path does not exist, or a pattern matches nothing.
	CauseOutputExists = Cause(result.OutputExists) // An output directory exists, and the job may not overwrite it.
	CauseRefused      = Cause(result.Refused)      // The job was not submitted, for any other reason.
	CauseTaskFailed   = Cause(result.TaskFailed)   // A task failed, and may not be tried again.
	CauseJobFailed    = Cause(result.JobFailed)    // The job was submitted, and failed for any other reason.
	CauseKilled       = Cause(result.WasKilled)    // Somebody killed the job, or a later run with its key did.
	CauseLost         = Cause(result.Lost)         // The client cannot find out the job's result.
)

// Cause says why the job has not succeeded. It is empty if it has, or still may.
func (r *Result) Cause() Cause { return Cause(r.job.Cause) }

// Page returns the URL of the job's page, or "" if it has none.
func (r *Result) Page() string { return r.job.Page }

// Counter returns a counter's total, which is 0 if nothing counted. Hadoop's own counters go by the names that
// the client prints, as in Counter("Map-Reduce Framework", "Map input records"), or by their Java names.
func (r *Result) Counter(group, name string) int64 {
	for _, c := range r.job.Counters {
		if (group == c.Group || group == c.JavaGroup) && (name == c.Name || name == c.JavaName) {
			return c.Value
		}
	}
	return 0
}

// A CounterName is the group and name of a counter.
type CounterName struct{ Group, Name string }

// Counters yields every counter, in the order in which the client prints them.
func (r *Result) Counters() iter.Seq2[CounterName, int64] {
	return func(yield func(CounterName, int64) bool) {
		for _, c := range r.job.Counters {
			if !yield(CounterName{Group: c.Group, Name: c.Name}, c.Value) {
				return
			}
		}
	}
}

type storedResult struct {
	Version int `json:"version"`
	result.Job
}

// MarshalJSON implements [json.Marshaler].
func (r Result) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedResult{Version: result.Version, Job: r.job})
}

// UnmarshalJSON implements [json.Unmarshaler]. It also reads a job of a result file, or of "bobbin status --json".
func (r *Result) UnmarshalJSON(data []byte) error {
	var stored storedResult
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	if stored.Version > result.Version {
		return fmt.Errorf("the job's result has version %d, and this program reads version %d", stored.Version, result.Version)
	}
	r.job = stored.Job
	return nil
}

// A JobError is the error of a job that was refused, has failed or was killed.
type JobError struct {
	Result *Result // Its Cause tells the kinds of failure apart.

	err error
}

func newJobError(job result.Job, err error) error {
	return &JobError{Result: &Result{job}, err: result.Error{Err: err, Cause: job.Cause}}
}

// Error says why the job has not succeeded.
func (e *JobError) Error() string { return e.err.Error() }

// Unwrap returns the error that ended the job, which may match [ErrKilled], [os.ErrNotExist] or [os.ErrExist].
func (e *JobError) Unwrap() error { return e.err }

// ExitStatus returns the status that [Main] exits with after an error. That is 0 for nil. For a [JobError], wrapped
// or not, it is 3 if an input is missing, 4 if an output exists, 6 if a task failed, and 7 if the job was killed.
// An input that [Read] or [Sample] does not find gives 3 too. Any other error gives 1.
func ExitStatus(err error) int {
	if err == nil {
		return 0
	}
	return result.ExitStatus(err, 1)
}
