package flow

import (
	"errors"
	"fmt"
	"iter"
	"reflect"
	"sync"

	"github.com/bobbin-mr/bobbin"
)

// A LookupTable holds keyed rows in the memory of each task that uses it, where functions can look them up.
// It may take a third of a task's memory at most. For more, use a join.
type LookupTable[K, T any] struct {
	*lookup
	mu   sync.Mutex // The function of a PerTask may have several goroutines.
	by   keyed
	rows cell
	key  K
	keys keyBatch
}

// A lookup is a broadcast that some stages read.
type lookup struct {
	step      *step
	broadcast func() *bobbin.Broadcast[[]byte, []byte]
	load      func(*bobbin.Task) *index

	task  *bobbin.Task // It is nil unless this attempt's stage reads the broadcast.
	index func() *index
}

// AnyLookupTable is a [LookupTable] of any types.
type AnyLookupTable interface{ table() *lookup }

func (l *lookup) table() *lookup { return l }

var errHugeTable = errors.New("a table or the broadcast side of a join has more than 4 GB")

// Lookup makes a table of the rows. Give it to [Rows.Using] before the step whose function looks into it.
func Lookup[K, T any](k Keyed[K, T]) *LookupTable[K, T] {
	s := newStep("Lookup")
	by, l := k.unsorted(s), &lookup{step: s}
	cell := by.newCell(s)
	l.index = sync.OnceValue(func() *index { return l.load(l.task) })
	l.broadcast = sync.OnceValue(func() *bobbin.Broadcast[[]byte, []byte] {
		b := bobbin.NewBroadcast(by.job, raw, raw)
		by.end(s, b, func(t *task, rows producer) { by.writeRows(t, s, cell.codec, rows, t.emit) })
		l.load = bobbin.Load(b, indexSorted)
		return b
	})
	return &LookupTable[K, T]{lookup: l, by: by, rows: cell}
}

// Using lets the functions of all later steps look into the tables.
func (r Rows[T]) Using(tables ...AnyLookupTable) Rows[T] {
	n := r.node()
	using := n.derive(n.rowType, n.size, n.feed)
	for _, t := range tables {
		using.tables = union(using.tables, []*lookup{t.table()})
	}
	return Rows[T]{using}
}

func (l *lookup) loaded() *index {
	if l.task == nil {
		panic(fmt.Errorf("the table of %v is not in this task; give it to Using before the step that looks into it", l.step))
	}
	return l.index()
}

// Get returns the row of a key, if there is one. If the key has several, the job fails.
func (t *LookupTable[K, T]) Get(key K) (value T, found bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	x := t.loaded()
	t.key = key
	t.keys.reset()
	t.keys.add(t.by.codec, row(&t.key))
	t.keys.hash()
	m, found := x.find(t.keys.key(0), t.keys.hashes[0])
	if !found {
		return value, false
	}
	if value = *(*T)(t.rows.load(m.value)); x.next(&m) {
		t.task.Abort(fmt.Errorf("the table of %v has several rows for the key %s; keep one with Top(1), or use a join",
			t.step, show(reflect.ValueOf(&t.key))))
	}
	return value, true
}

// All yields every row with its key, in the order of the keys.
func (t *LookupTable[K, T]) All() iter.Seq2[K, T] {
	decode := func(key, value []byte) (K, T) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.by.codec.Decode(key, row(&t.key))
		return t.key, *(*T)(t.rows.load(value))
	}
	return func(yield func(K, T) bool) {
		t.loaded().all(func(key, value []byte) bool { return yield(decode(key, value)) })
	}
}
