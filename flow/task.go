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
	cursor
	emit      func(key, value []byte)
	batchRows int
	path      string // The rows that are on their way came from this file.

	unfinished int  // So many calls into other steps have not returned.
	mustFinish int  // So many steps must see all their rows, since they count for other stages too.
	stopped    bool // A step wants no more of the input.
	beats      uint8
}

// uses counts how often a step's rows are made. Its counters, bad records and other outputs come from the first use alone.
type uses int

// add returns the function that gives the step its engine task, in the stages of one more use.
func (u *uses) add() func(*task) *bobbin.Task {
	if *u++; *u > 1 {
		return (*task).WithoutEffects
	}
	return func(t *task) *bobbin.Task {
		t.mustFinish += oneIf(*u > 1)
		return t.Task
	}
}

// A cursor is what a task is working on, which a failure then names.
type cursor struct {
	doing *doing // It is nil while the task reads.
	rows  batch
	i     int
	key   row // This stands in for rows.
}

// A doing is a step at work on a row or a key.
type doing struct {
	step    *step
	what    string
	rowType reflect.Type
}

func (s *step) onRow(t reflect.Type) *doing { return &doing{step: s, what: "row", rowType: t} }
func (s *step) onKey(t reflect.Type) *doing { return &doing{step: s, what: "key", rowType: t} }

// begin is called before a loop over rows, which sets t.i.
func (t *task) begin(d *doing, rows batch) { t.cursor = cursor{doing: d, rows: rows} }

func (t *task) beginOne(d *doing, r row) { t.cursor = cursor{doing: d, key: r} }

// eachRow is for the steps whose work on a row outweighs a call.
func (t *task) eachRow(d *doing, rows producer, f func(row)) {
	rows(func(in batch) {
		t.begin(d, in)
		for i := range in {
			t.i = i
			f(in[i].row)
		}
	})
}

const noOffset = -1

func (t *task) offset() int64 {
	if t.i < len(t.rows) {
		return t.rows[t.i].offset
	}
	return noOffset
}

// locate tells the engine which input record the current row came from, since the input has been read further.
func (t *task) locate() {
	if t.path != "" {
		t.SetPosition(t.path, t.offset())
	}
}

func (t *task) explain(err error) error {
	d, r := t.doing, t.key
	if d == nil {
		return err
	}
	if t.locate(); t.i < len(t.rows) {
		r = t.rows[t.i].row
	}
	if r == nil {
		return fmt.Errorf("%v: %w", d.step, err)
	}
	return fmt.Errorf("%v, on the %s %s: %w", d.step, d.what, show(reflect.NewAt(d.rowType, r).Elem()), err)
}

var errLostRow = errors.New("a row was lost, because a step recovered from another step's panic, " +
	"emitted on two goroutines at once, or did not call the stop function of an iter.Pull")

func (to sink) run(engine *bobbin.Task, emit func(key, value []byte), source func(t *task, next func(batch))) error {
	// A task with very little memory, as in a test, has its tables fill up after a few rows.
	t := &task{Task: engine, emit: emit, batchRows: min(engine.Memory()/128+1, mostRows)}
	t.WrapError(t.explain)
	for _, table := range to.tables {
		table.task = engine
	}
	to.consume(t, func(next func(batch)) { source(t, next) })
	if t.doing = nil; t.unfinished != 0 {
		return errLostRow
	}
	return nil
}

// beat shows progress in a loop that may read and write nothing for a long time, and ends it if the attempt has ended.
func (t *task) beat() {
	if t.beats++; t.beats == 0 {
		if t.Progress(); t.Context().Err() != nil {
			t.Abort(t.Context().Err())
		}
	}
}
