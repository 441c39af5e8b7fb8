package bobbin

import (
	"errors"
	"fmt"
	"iter"

	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/record"
)

// A Mapper is called once for each map task. It ranges over the records of its split, once, and emits any
// number of its own.
//
// A record's bytes are borrowed until the next is read. emit copies what it is given, and is not safe for
// concurrent use. If emit fails, it ends the task by a panic, so call it on the mapper's own goroutine.
// The attempt then fails even if the mapper recovers, as it does after any panic that ends the loop over records.
type Mapper[KI, VI, K, V any] func(t *Task, records iter.Seq2[KI, VI], emit func(K, V)) error

// Map adds a stage that reads an input and feeds a shuffle. A nil mapper passes records on unchanged.
func Map[KI, VI, K, V any](s *Shuffle[K, V], in Input[KI, VI], m Mapper[KI, VI, K, V]) *Stage {
	return MapOnly(s.job, in, s, m)
}

// MapOnly adds a stage whose mappers write straight to an output, with no sort and no reducers.
// A nil mapper passes records on unchanged.
func MapOnly[KI, VI, K, V any](j *Job, in Input[KI, VI], out Output[K, V], m Mapper[KI, VI, K, V]) *Stage {
	m = orIdentityMapper(j, m)
	stage := addStage(j, graph.Stage{Name: "map", Input: len(j.plan.Inputs)}, out)
	addInput(j, in, func(t *Task, records iter.Seq2[KI, VI]) error {
		return writeOutput(t, stage, out, counters.MapOutputRecords, func(emit func(K, V)) error { return m(t, records, emit) })
	})
	return stage
}

func orIdentityMapper[KI, VI, K, V any](j *Job, m Mapper[KI, VI, K, V]) Mapper[KI, VI, K, V] {
	if m != nil {
		return m
	}
	var identity Mapper[K, V, K, V] = func(_ *Task, records iter.Seq2[K, V], emit func(K, V)) error {
		for key, value := range records {
			emit(key, value)
		}
		return nil
	}
	m, ok := any(identity).(Mapper[KI, VI, K, V])
	if !ok {
		j.Refuse(fmt.Errorf("a nil mapper cannot turn (%T, %T) into (%T, %T)", *new(KI), *new(VI), *new(K), *new(V)))
	}
	return m
}

func addInput[K, V any](j *Job, in Input[K, V], body func(*Task, iter.Seq2[K, V]) error) {
	readsAgain := false
	if m, ok := in.(measured[K, V]); ok {
		*m.readers++
		readsAgain = *m.readers > 1
	}
	j.plan.Inputs = append(j.plan.Inputs, plan.Input{
		Splits: plannedSplits(in),
		Map: func(a *plan.Attempt, collect record.Collector) error {
			t := newTask(a)
			t.collect = collect
			t.input = splitEnv(a.Ctx, &a.Env, a.Split)
			t.input.task, t.input.attempt, t.env.guard = t, a, t.input.guard
			t.skipped, t.input.readsAgain = j.skipped, readsAgain
			r := &splitReader[K, V]{task: t, in: in}
			err := t.run(func() error { return body(t, r.all) })
			r.publish()
			return t.input.endRead(err)
		},
	})
}

// splitReader feeds a mapper, and keeps the attempt's counters and progress up to date.
type splitReader[K, V any] struct {
	task    *Task
	in      Input[K, V]
	started bool

	records        int64 // This count has not been added to the counters yet.
	published      int64
	publishedBytes int64
}

var errRangedTwice = plan.NoRetry(errors.New(
	"a mapper can range over its records only once; use iter.Pull2 to read them in parts"))

func (r *splitReader[K, V]) all(yield func(K, V) bool) {
	a := r.task.attempt
	defer r.task.failOnPanic()
	if r.started {
		_ = a.Fail(errRangedTwice)
		return
	}
	r.started = true
	if a.SpoilBorrowed {
		yield = spoiling(yield)
	}
	var seen uint32
	_ = a.Fail(r.in.Read(a.Ctx, r.task.input, r.task.Split(), func(key K, value V) bool {
		if r.records++; r.records > counters.Slack(r.published) {
			r.publish()
		}
		if !yield(key, value) {
			return false
		}
		if !a.Ticked(&seen) {
			return true
		}
		r.publish()
		return a.Ctx.Err() == nil
	}))
	r.publish()
}

func (r *splitReader[K, V]) publish() {
	a, bytesRead := r.task.attempt, r.task.input.bytesRead.Load()
	r.records, r.task.input.batched = r.records+r.task.input.batched, 0
	a.Counters.Add(counters.MapInputRecords, r.records)
	a.Counters.Add(counters.InputBytesRead, bytesRead-r.publishedBytes)
	r.records, r.published, r.publishedBytes = 0, r.published+r.records, bytesRead
	a.Advance()
	a.SetFraction(r.task.input.fractionOf(r.task.Split()))
}

// spoiling lends yield copies of byte slices, and spoils them when it returns.
func spoiling[K, V any](yield func(K, V) bool) func(K, V) bool {
	return func(key K, value V) bool {
		defer lendCopy(&key)()
		defer lendCopy(&value)()
		return yield(key, value)
	}
}

func lendCopy(v any) (spoil func()) {
	p, ok := v.(*[]byte)
	if !ok {
		return func() {}
	}
	loan := append([]byte{}, *p...)
	*p = loan
	return func() { plan.Spoil(loan) }
}
