package result

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"

	"github.com/bobbin-mr/bobbin/internal/job/plan"
)

// A Cause is the kind of reason for which a job has not succeeded.
type Cause string

// Package bobbin describes the causes.
const (
	MissingInput Cause = "missing_input"
	OutputExists Cause = "output_exists"
	Refused      Cause = "refused"
	TaskFailed   Cause = "task_failed"
	JobFailed    Cause = "job_failed"
	WasKilled    Cause = "killed"
	Lost         Cause = "lost"
)

// ErrKilled is the error of a job that was killed.
var ErrKilled = errors.New("the job was killed")

// YARN keeps only text of a job's end, so the cause is read from how the master's diagnostics begin.
// Hadoop's own master words a task's failure in the second way.
var (
	taskFailure  = regexp.MustCompile(`^((task|attempt)_\w+ .*?failed|Task failed task_)`)
	outputExists = regexp.MustCompile(`^setting up the output: output directory .* already exists`)
)

// CauseOf returns the cause of a submitted job's state, which is empty unless it has ended badly.
func CauseOf(state, diagnostics string) Cause {
	switch {
	case state == Killed:
		return WasKilled
	case state == Unknown:
		return Lost
	case state != Failed:
		return ""
	case taskFailure.MatchString(diagnostics):
		return TaskFailed
	case outputExists.MatchString(diagnostics):
		return OutputExists
	}
	return JobFailed
}

// Err returns the error of a job that has failed or was killed, and otherwise nil.
func (j Job) Err() error {
	switch {
	case j.State == Killed && j.Diagnostics == "":
		return fmt.Errorf("%s: %w", j.ID, ErrKilled)
	case j.State == Killed:
		return fmt.Errorf("%s: %w: %s", j.ID, ErrKilled, j.Diagnostics)
	case j.State == Failed:
		return fmt.Errorf("%s failed: %s", j.ID, j.Diagnostics)
	}
	return nil
}

// NotSubmitted describes a job that an error has kept from starting.
func NotSubmitted(name string, err error) Job {
	j := Job{Summary: Summary{Name: name, State: Failed, Cause: cmp.Or(causeIn(err), Refused)}, Diagnostics: err.Error()}
	if j.Cause == WasKilled {
		j.State = Killed
	}
	return j
}

// causeIn also knows the errors that come before any job, as from sampling an input or opening a session.
func causeIn(err error) Cause {
	switch e, known := errors.AsType[Error](err); {
	case known:
		return e.Cause
	case errors.Is(err, ErrKilled):
		return WasKilled
	case errors.Is(err, plan.ErrMissingInput):
		return MissingInput
	case errors.Is(err, plan.ErrOutputExists):
		return OutputExists
	}
	return ""
}

// Error is an error with its cause.
type Error struct {
	Err   error
	Cause Cause
}

func (e Error) Error() string { return e.Err.Error() }
func (e Error) Unwrap() error { return e.Err }

// Interrupted is the exit status of a program that a signal has ended.
const Interrupted = 130

// exitStatuses avoid 2 and 5, which Hadoop Streaming gives other meanings.
var exitStatuses = map[Cause]int{MissingInput: 3, OutputExists: 4, TaskFailed: 6, WasKilled: 7}

// ExitStatus returns the status of an error's cause, or other if that has none of its own.
func ExitStatus(err error, other int) int {
	if status, own := exitStatuses[causeIn(err)]; own {
		return status
	}
	return other
}
