package bobbin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/record"
	"github.com/bobbin-mr/bobbin/internal/storage/scratch"
)

// A Task is one attempt at a map or reduce, as its mapper, combiner or reducer sees it.
type Task struct {
	attempt   *plan.Attempt
	env       *Env
	input     *Env // Only a mapper has this.
	combining bool
	repeats   bool             // This is a view from WithoutEffects.
	collect   record.Collector // This takes what the attempt writes to an exchange.

	sideOutputs map[*byte]any // The values are emit functions.
	skipped     func(*Task) func(struct{}, Skipped)
	writers     []func() error
	callChecks  []*callCheck
	openFiles   atomic.Int64
	wrappers    *[]func(error) error // A task shares these with its views.
	spilled     *scratch.File
	ownGroups   *int64 // This is what CountGroups was told.
}

func newTask(a *plan.Attempt) *Task {
	return &Task{attempt: a, env: &Env{plan: &a.Env, attempt: a}, sideOutputs: map[*byte]any{}, wrappers: new([]func(error) error)}
}

// WithoutEffects returns a view of the task that drops counts, skipped records, files, steps given to [Task.OnCommit] and
// what is emitted to an [AddOutput]. Where two stages run the same code on the same records, give this view to one of
// them, so that the code takes effect once.
func (t *Task) WithoutEffects() *Task {
	return &Task{attempt: t.attempt, env: t.env, input: t.input, wrappers: t.wrappers, repeats: true}
}

// Context is cancelled when the attempt is no longer wanted.
func (t *Task) Context() context.Context { return t.attempt.Ctx }

// Env gives the job's settings and file systems.
func (t *Task) Env() *Env { return t.env }

// ID identifies the attempt, as in attempt_1700000000000_0001_m_000003_0.
func (t *Task) ID() string { return t.attempt.ID.String() }

// IsMap reports whether this is a map task.
func (t *Task) IsMap() bool { return t.attempt.ID.Task.Kind == ids.Map }

// Index is the task's number among the job's maps, or among its reduces, from 0. In a job of several
// stages no two stages share a number, and some numbers may go unused.
func (t *Task) Index() int { return t.attempt.ID.Task.Index }

// Split is what a map task reads.
func (t *Task) Split() Split { return publicSplit(t.attempt.Split) }

// Position tells a mapper the file and offset of its current record.
// The offset is -1 before the first, and for an input that does not say.
func (t *Task) Position() (path string, offset int64) {
	if t.input == nil {
		return "", -1
	}
	return t.input.path, t.input.offset
}

// SetPosition changes the file and offset that [Task.Position], [Task.Skip] and a failure report, until the next record
// is read. A mapper that reads several records before it works on them uses this to name the right one.
func (t *Task) SetPosition(path string, offset int64) {
	if t.input != nil {
		t.input.At(path, offset)
	}
}

// Progress says that the task is not stuck. Reading and emitting do so too, so it is needed only
// during other work that may outlast mapreduce.task.timeout.
func (t *Task) Progress() { t.attempt.Advance() }

// SetStatus says in a few words what the task is doing. It counts as progress.
func (t *Task) SetStatus(status string) {
	const maxStatus = 512
	t.attempt.SetStatus(status[:min(len(status), maxStatus)])
	t.attempt.Advance()
}

// A Counter is one of the job's own counters. It is safe for concurrent use.
type Counter struct{ cell *atomic.Int64 }

// Add adds n. Only attempts that succeed count towards the job's total.
func (c Counter) Add(n int64) { c.cell.Add(n) }

// Counter returns the counter of that name; call it once, outside the loop over records.
// Going past mapreduce.job.counters.max different counters fails the job.
func (t *Task) Counter(group, name string) Counter {
	if t.repeats {
		return Counter{new(atomic.Int64)}
	}
	r := t.attempt.Conf.Reader()
	cell, err := t.attempt.Counters.User(counters.Name{Group: group, Name: name}, r.Int("mapreduce.job.counters.max", 120))
	if err != nil {
		_ = t.attempt.Fail(plan.NoRetry(err))
		cell = new(atomic.Int64)
	}
	return Counter{cell}
}

// Skip lets a mapper pass over a bad record. While the job has skipped no more than bobbin.skip.max.records
// (0 unless set), it counts the record, logs cause with the file and offset, and returns nil.
// Otherwise the attempt fails, and Skip returns the error for the mapper to return. See also [SkipTo].
func (t *Task) Skip(cause error) error {
	r := t.attempt.Conf.Reader()
	limit := r.Int64(plan.SkipLimit, 0)
	if t.input == nil {
		return t.attempt.Fail(cause)
	}
	if t.repeats && limit > 0 { // So by default, code that fails only now and then loses no record.
		return nil
	}
	if t.attempt.Counters.Get(counters.MapSkippedRecords) >= limit {
		return t.attempt.Fail(fmt.Errorf("%w (%s allows %d bad records)", cause, plan.SkipLimit, limit))
	}
	t.attempt.Counters.Add(counters.MapSkippedRecords, 1)
	t.attempt.Advance()
	if t.skipped != nil {
		t.skipped(t)(struct{}{}, t.describeSkipped(cause))
	} else {
		t.env.Warn("skipped a bad record: " + t.input.locate(cause).Error())
	}
	return nil
}

// OnCommit adds a step to take when this attempt, alone among the task's, has been allowed to commit.
// If the step fails, or the worker dies before it can report, another attempt will take it again.
func (t *Task) OnCommit(step func() error) {
	if !t.repeats {
		t.attempt.OnCommit(step)
	}
}

// Cleanup adds a step to take when the attempt ends, whether it has committed or not. The last added runs first.
// A step cannot change the attempt's outcome. It is given up if it shows no progress for mapreduce.task.timeout,
// or sooner if the attempt is killed.
func (t *Task) Cleanup(step func()) {
	t.attempt.OnEnd(func() error { step(); return nil })
}

// run calls the job's code, and closes the outputs that it opened if all went well.
func (t *Task) run(body func() error) (err error) {
	defer func() {
		// Whatever stopped the attempt is the cause of anything that the job's code says afterwards.
		if cause := context.Cause(t.attempt.Ctx); cause != nil && !errors.Is(err, cause) {
			err = cause
		}
		for _, wrap := range slices.Backward(*t.wrappers) {
			if err != nil {
				err = cmp.Or(wrap(err), err)
			}
		}
	}()
	defer record.Recover(&err)
	if err := body(); err != nil || t.attempt.Ctx.Err() != nil {
		return err
	}
	for i := 0; i < len(t.writers); i++ { // Closing one writer may open another.
		if err := t.writers[i](); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(t.callChecks, func(c *callCheck) bool { return c.inside }) {
		return t.attempt.Fail(errUnfinished)
	}
	if n := t.openFiles.Load(); n > 0 {
		return plan.NoRetry(fmt.Errorf("the task left %d of its output files open; close what Task.Create returns", n))
	}
	return nil
}
