package flow

import (
	"fmt"
	"reflect"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/flow/internal/rowcodec"
)

// Fold gives one value for each key. It lifts each row to a value, and merges the values of a key in any order and
// any grouping, first in the task that made them. merge may change its arguments and return one of them, so a value
// can be a map or a slice that grows.
func Fold[K, T, A any](k Keyed[K, T], lift func(T) A, merge func(a, b A) A) Rows[Pair[K, A]] {
	s := newStep("Fold")
	return Rows[Pair[K, A]]{fold[K](s, k.unsorted(s), folder[T, A]{lift: lift, merge: merge})}
}

// Aggregate is [Fold] for a value that starts as zero, and that add changes in place for each row.
// It is the quicker way to keep a struct of several sums. A map starts as nil, so add must make it.
func Aggregate[K, T, A any](k Keyed[K, T], add func(*A, T), merge func(a, b A) A) Rows[Pair[K, A]] {
	s := newStep("Aggregate")
	lift := func(in T) (value A) {
		add(&value, in)
		return value
	}
	return Rows[Pair[K, A]]{fold[K](s, k.unsorted(s), folder[T, A]{lift: lift, merge: merge, add: add})}
}

type number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Sum adds up a number for each key. If a sum of integers does not fit their type, the job fails.
func Sum[K, T any, N number](k Keyed[K, T], amount func(T) N) Rows[Pair[K, N]] {
	s := newStep("Sum")
	return Rows[Pair[K, N]]{fold[K](s, k.unsorted(s), folder[T, N]{lift: amount, merge: add[N]})}
}

func add[N number](a, b N) N {
	sum := a + b
	if b > 0 && sum < a || b < 0 && sum > a {
		panic(fmt.Sprintf("the sum does not fit %T; convert the numbers to a wider type", sum))
	}
	return sum
}

// Count counts the rows of each key.
func Count[K, T any](k Keyed[K, T]) Rows[Pair[K, int64]] {
	s := newStep("Count")
	count := folder[struct{}, int64]{add: func(n *int64, _ struct{}) { *n++ }, merge: bobbin.Add[int64]} // It reads no row.
	return Rows[Pair[K, int64]]{fold[K](s, k.unsorted(s), count)}
}

// Total is a [Fold] of all the rows. It gives one row, or none if there were none.
func Total[T, A any](r Rows[T], lift func(T) A, merge func(a, b A) A) Rows[A] {
	s := newStep("Total")
	return Rows[A]{total(s, r.node(), lift, merge)}
}

func total[T, A any](s *step, n *node, lift func(T) A, merge func(a, b A) A) *node {
	totals := fold[struct{}](s, byNothing(s, n), folder[T, A]{lift: lift, merge: merge})
	totals.rowType, totals.size = reflect.TypeFor[A](), sized(1) // A pair with an empty key starts with its value.
	return totals
}

// Count gives one row, which is the number of rows.
func (r Rows[T]) Count() Rows[int64] {
	s, n := newStep("Count"), r.node()
	write := func(to *shuffle) {
		to.Reducers = 1
		n.end(s, to, func(t *task, rows producer) {
			var count int64
			rows(func(in batch) { count += int64(len(in)) })
			t.emit(nil, rowcodec.AppendInt(nil, count))
		})
	}
	return Rows[int64]{n.shuffled(s, reflect.TypeFor[int64](), sized(1), write, func(_ *task, groups groups, out *gatherer) {
		var count int64
		for _, values := range groups {
			for value := range values.All() {
				part, _ := rowcodec.CutInt(value)
				count += part
			}
		}
		emitter[int64](out)(count)
	})}
}

// Distinct gives each row once. Rows are compared as keys are, so nil equals nil.
func (r Rows[T]) Distinct() Rows[T] {
	s := newStep("Distinct")
	by := byRow(s, r.node())
	if by.codec.Lossy {
		return Rows[T]{by.top(s, 1, nil)}
	}
	return Rows[T]{by.hashed(s, by.rowType, func(t *task, rows producer, p *packer) {
		by.distinctKeys(t, s, rows, func(key []byte, _ bool) { p.add(key, nil) })
	}, func(t *task, groups groups, out *gatherer) {
		t.eachKey(groups, func(key []byte, _ *keyValues) { cell{codec: by.codec}.give(out, key) })
	})}
}

// distinctKeys passes on each row's key, unless it remembers having done so.
func (k keyed) distinctKeys(t *task, s *step, rows producer, emit func(key []byte, null bool)) {
	seen := newKeySet(t.Memory())
	k.each(t, s.onRow(k.rowType), rows, func(_ batch, keys *keyBatch) {
		fresh := int32(len(seen.keys))
		for i, number := range seen.add(keys) {
			if t.i = i; number == fresh {
				emit(keys.key(i), keys.null[i])
				fresh++
			}
		}
		if seen.wantsFlush(0) {
			seen.clear()
		}
	})
}

// A folder is how rows of type T become one value of type A.
type folder[T, A any] struct {
	lift  func(T) A
	merge func(a, b A) A
	add   func(*A, T) // If this is set, it can take the place of both on a value that holds no pointers.
}

func fold[K, T, A any](s *step, by keyed, f folder[T, A]) *node {
	codec, d := newCodec(by.job, s, reflect.TypeFor[A](), rowcodec.Row), s.onKey(by.keyType)
	return by.hashed(s, reflect.TypeFor[Pair[K, A]](), func(t *task, rows producer, p *packer) {
		table := &foldTable[T, A]{folder: f, task: t, codec: codec, keys: newKeySet(t.Memory()), out: p}
		table.doing = s.onRow(by.rowType)
		by.each(t, table.doing, table.inParts(rows), table.addAll)
		table.flush()
	}, func(t *task, groups groups, out *gatherer) {
		var part A
		t.eachKey(groups, func(key []byte, values *keyValues) {
			pair := (*Pair[K, A])(out.room())
			by.codec.Decode(key, row(&pair.Key))
			t.beginOne(d, row(&pair.Key))
			value, _ := values.next()
			codec.Decode(value, row(&pair.Value))
			for value, ok := values.next(); ok; value, ok = values.next() {
				codec.Decode(value, row(&part))
				pair.Value = f.merge(pair.Value, part)
			}
			out.add(noOffset)
		})
	})
}
