package flow

import (
	"reflect"
	"time"
	"unsafe"
)

// Rows pass between steps in batches, so that each step runs a tight loop and tables are probed for many keys at once.
// They pass as pointers without a type, which spares a copy for each step and lets most code be compiled only once.
type (
	row      = unsafe.Pointer
	batch    = []item // It and its rows are valid until the call that it is given to returns, and must not be changed.
	producer = func(next func(batch))
)

type item struct {
	row    row
	offset int64 // The row was made from the input's record at this offset.
}

const (
	mostRows  = 256
	mostBytes = 32 << 10 // With this much, a batch stays in the processor's first cache.
)

// batchRows says how many values of a type may wait in a batch. Whoever made one that refers to memory which can change
// may be about to use that again, so it cannot wait at all.
func batchRows(t reflect.Type) int {
	if _, canChange := stringsIn(nil, t, 0); canChange {
		return 1
	}
	return min(max(mostBytes/max(int(t.Size()), 1), 1), mostRows)
}

// stringsIn appends the offsets of a value's strings.
func stringsIn(offsets []uintptr, t reflect.Type, at uintptr) (_ []uintptr, canChange bool) {
	switch kind := t.Kind(); {
	case kind == reflect.String:
		return append(offsets, at), false
	case kind <= reflect.Complex128, t == reflect.TypeFor[time.Time]():
		return offsets, false
	case kind == reflect.Array:
		inside, canChange := stringsIn(nil, t.Elem(), 0)
		return offsets, canChange || inside != nil
	case kind == reflect.Struct:
		for f := range t.Fields() {
			if offsets, canChange = stringsIn(offsets, f.Type, at+f.Offset); canChange {
				break
			}
		}
		return offsets, canChange
	}
	return offsets, true
}

// A gatherer makes batches of new rows.
type gatherer struct {
	task    *task
	next    func(batch)
	items   batch
	count   int
	strings []uintptr
	bytes   int
}

func (t *task) gather(rowType reflect.Type, next func(batch)) *gatherer {
	g := &gatherer{task: t, next: next, items: make(batch, min(batchRows(rowType), t.batchRows))}
	g.strings, _ = stringsIn(nil, rowType, 0)
	cells := reflect.MakeSlice(reflect.SliceOf(rowType), len(g.items), len(g.items))
	for i := range g.items {
		g.items[i].row = cells.Index(i).Addr().UnsafePointer()
	}
	return g
}

// room is where the next row is to be put, before add is called.
func (g *gatherer) room() row { return g.items[g.count].row }

func (g *gatherer) add(offset int64) {
	g.items[g.count].offset = offset
	if g.count++; g.count == len(g.items) || g.strings != nil {
		g.flushIfFull()
	}
}

func (g *gatherer) flushIfFull() {
	const mostText = 1 << 20
	for _, at := range g.strings {
		g.bytes += len(*(*string)(unsafe.Add(g.items[g.count-1].row, at)))
	}
	if g.count == len(g.items) || g.bytes > mostText {
		g.flush()
	}
}

// flush counts the call as unfinished until it returns, since the user's code further up might recover from a panic.
func (g *gatherer) flush() {
	if g.count == 0 {
		return
	}
	t, rows := g.task, g.items[:g.count]
	before := t.cursor
	g.count, g.bytes = 0, 0
	t.unfinished++
	g.next(rows)
	t.unfinished--
	t.cursor = before
	t.beat()
}

// emitter returns the function by which the user's code passes rows on.
func emitter[T any](g *gatherer) func(T) {
	t, busy := g.task, false
	return func(value T) {
		if busy {
			t.Abort(errLostRow)
		}
		busy, *(*T)(g.room()) = true, value
		g.add(t.offset())
		busy = false
	}
}
