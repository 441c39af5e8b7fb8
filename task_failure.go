package bobbin

import (
	"context"
	"errors"

	"github.com/bobbin-mr/bobbin/internal/job/record"
)

// The job's code may recover from any panic. A panic that has left one of the engine's functions has cost a record,
// though, so the attempt must fail all the same. Every function that the engine lends to the job's code therefore
// defers failOnPanic or, if it runs for each record and a defer would cost too much, uses a callCheck.

// Abort fails the attempt with err, and does not return. It is for a function that has no error result. It ends the
// task by a panic, as a failed emit does, so call it on the task's own goroutine.
func (t *Task) Abort(err error) { panic(record.Abort{Err: t.attempt.Fail(err)}) }

// WrapError adds a function through which the attempt's error passes if it fails, also by a panic. The function can add
// what the task was doing, but cannot make it succeed. The last added runs first.
func (t *Task) WrapError(wrap func(error) error) { *t.wrappers = append(*t.wrappers, wrap) }

func (t *Task) abortIfCancelled() {
	if err := context.Cause(t.attempt.Ctx); err != nil {
		t.Abort(err)
	}
}

// failOnPanic, when deferred, makes a panic the attempt's failure and lets it go on.
func (t *Task) failOnPanic() {
	if cause := recover(); cause != nil {
		_ = t.attempt.Fail(record.PanicError(cause))
		panic(cause)
	}
}

var errUnfinished = errors.New("a record was lost, because a call of emit or of a Values method did not finish: " +
	"the task recovered from a panic in the job's codec, order, Partition, Fold or output, or made two calls at once")

// A callCheck notices a call that began and never returned, whatever the reason. The task looks at it when it ends.
type callCheck struct {
	task   *Task
	inside bool
}

func (t *Task) newCallCheck() *callCheck {
	c := &callCheck{task: t}
	t.callChecks = append(t.callChecks, c)
	return c
}

func (c *callCheck) enter() {
	if c.inside {
		c.abort()
	}
	c.inside = true
}

func (c *callCheck) leave() { c.inside = false }

//go:noinline // so that enter is small enough to be inlined
func (c *callCheck) abort() { c.task.Abort(errUnfinished) }
