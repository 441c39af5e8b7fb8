package flow

import (
	"errors"
	"iter"
	"reflect"
	"sync"

	"github.com/bobbin-mr/bobbin"
)

var (
	errRangedTwice = errors.New("the function can range over its rows only once; use iter.Pull to read them in parts")
	errEmittedLate = errors.New("a row was emitted after the function of a PerTask had returned; wait for its goroutines")
)

// PerTask calls f once in each task, with that task's share of the rows, as Spark's mapPartitions does.
// It is the place for counters, and for whatever is costly to set up. f may range over the rows once.
// Until f returns, any number of goroutines may call emit.
//
// If the rows are used twice, f runs twice. What it counts, skips or writes through t takes effect only once.
func PerTask[T, U any](r Rows[T], f func(t *bobbin.Task, rows iter.Seq[T], emit func(U)) error) Rows[U] {
	s, n := newStep("PerTask"), r.node()
	d, uses := s.onRow(n.rowType), new(uses)
	return Rows[U]{n.derive(reflect.TypeFor[U](), n.size, func(to sink) {
		use := uses.add()
		n.feed(to.after(s, func(t *task, rows producer, next func(batch)) {
			e := &perTask[T, U]{task: t, doing: d, rows: rows, out: t.gather(reflect.TypeFor[U](), next)}
			e.give = emitter[U](e.out)
			t.begin(d, nil)
			if err := f(use(t), e.all, e.emit); err != nil {
				t.Abort(err)
			}
			e.finish()
		}))
	})}
}

// A perTask is one task's call of the function given to PerTask.
type perTask[T, U any] struct {
	task  *task
	doing *doing
	rows  producer
	out   *gatherer
	give  func(U)

	// The steps before and after share the task, so they run only while this is held. The function runs without it.
	mu                sync.Mutex
	started, finished bool
}

func (e *perTask[T, U]) all(yield func(T) bool) {
	e.mu.Lock()
	held := true
	defer func() {
		if held {
			e.mu.Unlock()
		}
	}()
	t := e.task
	if e.started {
		t.Abort(errRangedTwice)
	}
	e.started = true
	var last batch // The function broke out of its loop here, perhaps to return an error.
	path, mustFinish := t.path, t.mustFinish
	t.unfinished++
	t.eachBatch(e.doing, e.rows, e.out, func(in batch) {
		for i := 0; i < len(in) && last == nil; i++ {
			t.i, held = i, false
			t.locate()
			e.mu.Unlock()
			more := yield(*(*T)(in[i].row))
			e.mu.Lock()
			if held = true; !more {
				last, path = batch{{row: row(new(*(*T)(in[i].row))), offset: in[i].offset}}, t.path
				t.stopped = t.stopped || t.mustFinish == mustFinish
			}
		}
	})
	t.unfinished--
	if t.begin(e.doing, last); last != nil {
		t.path = path
	}
}

func (e *perTask[T, U]) emit(value U) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.finished {
		e.task.Abort(errEmittedLate)
	}
	e.give(value)
}

func (e *perTask[T, U]) finish() {
	if !e.started { // An earlier step may have to finish all the same.
		e.all(func(T) bool { return false })
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.finished = true
	e.out.flush()
}
