package flow

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/bobbin-mr/bobbin"
)

// A task runs one stage's steps.
type task struct {
	*bobbin.Task
	emit func(key, value []byte)

	// The task is working on this, which a failure then names. It is nil between two rows of an input.
	doing *doing
	row   row
	// unfinished counts the calls that the user's code has made into later steps, and that have not returned.
	unfinished int
	stopped    bool // A step wants no more of the input.
}

// A doing is a step at work on a row or a key.
type doing struct {
	step    *step
	what    string
	rowType reflect.Type
}

func (s *step) onRow(t reflect.Type) *doing { return &doing{step: s, what: "row", rowType: t} }
func (s *step) onKey(t reflect.Type) *doing { return &doing{step: s, what: "key", rowType: t} }

func (t *task) begin(d *doing, r row) { t.doing, t.row = d, r }

func (t *task) explain(err error) error {
	switch d := t.doing; {
	case d == nil:
		return err
	case t.row == nil:
		return fmt.Errorf("%v: %w", d.step, err)
	default:
		return fmt.Errorf("%v, on the %s %s: %w", d.step, d.what, show(reflect.NewAt(d.rowType, t.row).Elem()), err)
	}
}

var errLostRow = errors.New("a row was lost, because a step recovered from a later step's panic, or emitted on two goroutines")

func (to sink) run(engine *bobbin.Task, emit func(key, value []byte), source func(t *task, next func(row))) error {
	t := &task{Task: engine, emit: emit}
	t.WrapError(t.explain)
	for _, table := range to.tables {
		table.task = engine
	}
	to.consume(t, func(next func(row)) { source(t, next) })
	if t.doing = nil; t.unfinished != 0 {
		return errLostRow
	}
	return nil
}

// emitter returns the function by which the user's code passes rows on.
func emitter[T any](t *task, next func(row)) func(T) {
	var (
		out  T
		busy bool
	)
	return func(value T) {
		if busy {
			t.Abort(errLostRow)
		}
		d, r := t.doing, t.row
		busy, out = true, value
		t.unfinished++
		next(row(&out))
		t.unfinished--
		busy = false
		t.begin(d, r)
	}
}

// A pulse shows progress during a loop that may read and write nothing for a long time, and ends it if the attempt has.
type pulse uint16

func (p *pulse) beat(t *task) {
	if *p++; *p == 0 {
		t.checkAlive()
	}
}

func (t *task) checkAlive() {
	if t.Progress(); t.Context().Err() != nil {
		t.Abort(t.Context().Err())
	}
}
