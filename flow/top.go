package flow

import (
	"fmt"
	"slices"
	"strings"
)

// Top gives the first n rows by the orders, in that order. Of rows that tie, the same ones are kept in every run.
func (r Rows[T]) Top(n int, orders ...Order[T]) Rows[T] {
	const rowBytes = 100
	s := newStep("Top")
	by := byNothing(s, r.node())
	top := by.top(s, n, bind(by.job, orders))
	if bytes := float64(n) * rowBytes; bytes < top.size.bytes {
		top.size = estimate{input: bytes, bytes: bytes, kept: leastKept}
	}
	return Rows[T]{top}
}

// Top gives the first n rows of each key. Top(1) keeps one row for each key, as Spark's dropDuplicates does.
func (k Keyed[K, T]) Top(n int, orders ...Order[T]) Rows[T] {
	s, by := newStep("Top"), k.sorted()
	return Rows[T]{by.top(s, n, slices.Concat(by.orders, bind(by.job, orders)))}
}

func (k keyed) top(s *step, n int, orders []order) *node {
	if k.orders = orders; n < 0 {
		s.refuse(k.job, fmt.Errorf("it cannot keep %d rows", n))
	}
	layout := k.newLayout(s)
	write := func(to *shuffle) {
		layout.configure(to)
		k.end(s, to, func(t *task, rows producer) {
			table := &topTable{task: t, layout: layout, n: max(n, 1), keys: newKeySet(t.Memory())}
			k.each(t, layout.doing, rows, table.addAll)
			table.flush()
		})
	}
	return k.shuffled(s, k.rowType, k.size.folded(), write, func(_ *task, groups groups, out *gatherer) {
		for _, group := range groups {
			for range n {
				encoded, ok := nextRow(group)
				if !ok {
					break
				}
				layout.rows.give(out, encoded)
			}
		}
	})
}

// A topTable keeps the best rows of each key that a task has seen, for as long as memory lasts.
type topTable struct {
	task   *task
	layout *layout
	n      int
	keys   *keySet
	best   []candidates
	bytes  int
	room   []byte
}

// The candidates of a key are up to twice as many rows as are wanted. Then they are sorted, and half are dropped.
type candidates struct {
	rows []candidate
	bar  string // A row must sort before this, unless it is empty.
}

type candidate struct {
	encoded string // This is the orders and then the row.
	start   int
}

const (
	candidatesSize = 40
	candidateSize  = 24 + 16 // Its bytes are rounded up when they are allocated.
)

func (tt *topTable) addAll(in batch, keys *keyBatch) {
	for i, number := range tt.keys.add(keys) {
		if tt.task.i = i; int(number) == len(tt.best) {
			tt.best, tt.bytes = append(tt.best, candidates{}), tt.bytes+candidatesSize
		}
		tt.add(&tt.best[number], in[i].row)
	}
	if tt.keys.wantsFlush(tt.bytes) {
		tt.flush()
	}
}

func (tt *topTable) add(c *candidates, in row) {
	t, l := tt.task, tt.layout
	tt.room = appendOrders(t, tt.room[:0], l.by.orders, in)
	if c.bar != "" && string(tt.room) > c.bar { // Most rows lose without being encoded.
		return
	}
	start := len(tt.room)
	if tt.room = l.rows.codec.Append(tt.room, in); c.bar != "" && string(tt.room) >= c.bar {
		return
	}
	c.rows, tt.bytes = append(c.rows, candidate{encoded: string(tt.room), start: start}), tt.bytes+len(tt.room)+candidateSize
	if len(c.rows)/2 >= tt.n {
		tt.trim(c)
	}
}

func (tt *topTable) trim(c *candidates) {
	if len(c.rows) <= tt.n {
		return
	}
	slices.SortFunc(c.rows, func(a, b candidate) int { return strings.Compare(a.encoded, b.encoded) })
	for _, dropped := range c.rows[tt.n:] {
		tt.bytes -= len(dropped.encoded) + candidateSize
	}
	c.rows, c.bar = slices.Delete(c.rows, tt.n, len(c.rows)), c.rows[tt.n-1].encoded
}

func (tt *topTable) flush() {
	l := tt.layout
	tt.task.begin(l.doing, nil)
	for i := range tt.best {
		tt.trim(&tt.best[i])
		for _, c := range tt.best[i].rows {
			key := tt.keys.appendKey(l.key[:0], i)
			tt.task.emit(l.finish(append(key, c.encoded...), len(key), len(key)+c.start))
		}
	}
	clear(tt.best)
	tt.best, tt.bytes = tt.best[:0], 0
	tt.keys.clear()
}
