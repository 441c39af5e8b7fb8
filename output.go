package bobbin

import (
	"context"
	"errors"

	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
)

// An Output is a destination for records. Making one does no I/O.
type Output[K, V any] interface {
	// Check runs in the client, and refuses a job whose output could not be written.
	// An output of files calls [Env.ClaimOutput] here.
	Check(ctx context.Context, e *Env) error
	// Open starts the output of one attempt. Nothing may become visible before the attempt commits:
	// make files with [Task.Create], and for anything else use a [Committer], or [Task.OnCommit] and [Task.Cleanup].
	Open(t *Task) (Writer[K, V], error)
}

// A Writer takes the records of one attempt.
type Writer[K, V any] interface {
	// Write must not keep the bytes of key or value.
	Write(key K, value V) error
	// Close is called only if the attempt has succeeded so far.
	Close() error
}

// AddOutput gives a job one more output, which is committed with the others. A mapper or reducer calls
// the result with its task to get a function that emits there.
func AddOutput[K, V any](j *Job, out Output[K, V]) func(*Task) func(K, V) {
	addCheck(j, out)
	key := new(byte) // Its address identifies this output among a task's.
	return func(t *Task) func(K, V) {
		if t.repeats {
			return func(K, V) {}
		}
		if emit, ok := t.sideOutputs[key]; ok {
			return emit.(func(K, V))
		}
		emit, _ := openOutput(t, out, func(int64) {})
		t.sideOutputs[key] = emit
		return emit
	}
}

func addCheck[K, V any](j *Job, out Output[K, V]) {
	hasCommitter := j.addCommitter(out)
	j.plan.Checks = append(j.plan.Checks, func(ctx context.Context, e *plan.Env) error {
		return out.Check(ctx, &Env{plan: e, hasCommitter: hasCommitter})
	})
}

var (
	errCombinerWrites = plan.NoRetry(errors.New("a combiner cannot write to an output, because it may run any number of times"))
	errOutputClosed   = plan.NoRetry(errors.New("a record was emitted to an output that the task had closed"))
)

// openOutput returns a function that writes to out. It gives count the number of records now and then, and whenever
// publish is called. The task closes the writer.
func openOutput[K, V any](t *Task, out Output[K, V], count func(int64)) (emit func(K, V), publish func()) {
	a := t.attempt
	defer t.failOnPanic()
	if t.combining {
		t.Abort(errCombinerWrites)
	}
	w, err := out.Open(t)
	if err != nil {
		t.Abort(err)
	}
	if a.Observe != nil {
		w = observedWriter[K, V]{w, a.Observe}
	}
	t.writers = append(t.writers, func() error {
		defer func() { w = closedWriter[K, V]{} }()
		return w.Close()
	})
	var pending, published int64
	publish = func() {
		count(pending)
		pending, published = 0, published+pending
	}
	calls := t.newCallCheck()
	var seen uint32
	return func(key K, value V) {
		calls.enter()
		if err := w.Write(key, value); err != nil {
			t.Abort(err)
		}
		if pending++; a.Ticked(&seen) || pending > counters.Slack(published) {
			publish()
			t.abortIfCancelled()
		}
		calls.leave()
	}, publish
}

type observedWriter[K, V any] struct {
	Writer[K, V]
	observe func(key, value any)
}

func (w observedWriter[K, V]) Write(key K, value V) error {
	w.observe(key, value)
	return w.Writer.Write(key, value)
}

// A closedWriter takes the place of a writer that has been closed, which might drop records without a word.
type closedWriter[K, V any] struct{}

func (closedWriter[K, V]) Write(K, V) error { return errOutputClosed }
func (closedWriter[K, V]) Close() error     { return nil }

var errProbed = plan.NoRetry(errors.New("the task called emit, but its records must go to the function from Join.Probe"))

// writeOutput runs body with its stage's output.
func writeOutput[K, V any](t *Task, s *Stage, out Output[K, V], records counters.ID, body func(emit func(K, V)) error) error {
	if a, ok := out.(adapted[K, V]); ok {
		return a.write(t, s, records, body)
	}
	if t.attempt.To != s.planned.To {
		return body(func(K, V) { t.Abort(errProbed) })
	}
	if f, ok := out.(feeder[K, V]); ok {
		shuffle, _ := f.feeds()
		if out = shuffle.direct; out == nil {
			return body(shuffle.open(t))
		}
	}
	emit, publish := openOutput(t, out, func(n int64) {
		t.attempt.Counters.Add(records, n)
		t.attempt.Advance()
	})
	defer publish()
	return body(emit)
}
