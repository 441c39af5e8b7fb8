package flow

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/flow/internal/rowcodec"
)

// Fold gives one value for each key. It lifts each row to a value, and merges the values of a key in any order and
// any grouping, first in the task that made them. merge may change its arguments and return one of them, so a value
// can be a map or a slice that grows.
func Fold[K, T, A any](k Keyed[K, T], lift func(T) A, merge func(a, b A) A) Rows[Pair[K, A]] {
	s := newStep("Fold")
	return Rows[Pair[K, A]]{fold[K](s, k.unsorted(s), lift, merge)}
}

type number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Sum adds up a number for each key. If a sum of integers does not fit their type, the job fails.
func Sum[K, T any, N number](k Keyed[K, T], amount func(T) N) Rows[Pair[K, N]] {
	s := newStep("Sum")
	return Rows[Pair[K, N]]{fold[K](s, k.unsorted(s), amount, add[N])}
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
	return Rows[Pair[K, int64]]{fold[K](s, k.unsorted(s), func(T) int64 { return 1 }, bobbin.Add[int64])}
}

// Total is a [Fold] of all the rows. It gives one row, or none if there were none.
func Total[T, A any](r Rows[T], lift func(T) A, merge func(a, b A) A) Rows[A] {
	s := newStep("Total")
	return Rows[A]{total(s, r.node(), lift, merge)}
}

func total[T, A any](s *step, n *node, lift func(T) A, merge func(a, b A) A) *node {
	totals := fold[struct{}](s, byNothing(s, n), lift, merge)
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
	return Rows[T]{by.shuffled(s, by.rowType, by.size.folded(), func(to *shuffle) {
		by.end(s, to, func(t *task, rows producer) {
			by.distinctKeys(t, s, rows, func(key []byte, _ bool) { t.emit(key, nil) })
		})
	}, func(_ *task, groups groups, out *gatherer) {
		for key := range groups {
			cell{codec: by.codec}.give(out, key)
		}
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
		if seen.isFull(0) {
			seen.clear()
		}
	})
}

func fold[K, T, A any](s *step, by keyed, lift func(T) A, merge func(a, b A) A) *node {
	codec := newCodec(by.job, s, reflect.TypeFor[A](), rowcodec.Row)
	write := func(to *shuffle) {
		by.end(s, to, func(t *task, rows producer) { foldRows(t, s, by, codec, rows, lift, merge) })
	}
	d := s.onKey(by.keyType)
	return by.shuffled(s, reflect.TypeFor[Pair[K, A]](), by.size.folded(), write, func(t *task, groups groups, out *gatherer) {
		var part A
		groups(func(key []byte, values *values) bool {
			pair := (*Pair[K, A])(out.room())
			by.codec.Decode(key, row(&pair.Key))
			t.beginOne(d, row(&pair.Key))
			value, _ := values.Next()
			codec.Decode(value, row(&pair.Value))
			for value, ok := values.Next(); ok; value, ok = values.Next() {
				codec.Decode(value, row(&part))
				pair.Value = merge(pair.Value, part)
			}
			out.add(noOffset)
			return true
		})
	})
}

// foldRows folds a task's own rows for as long as memory lasts, and writes the results to the shuffle.
func foldRows[T, A any](t *task, s *step, by keyed, codec *rowcodec.Codec, rows producer, lift func(T) A, merge func(a, b A) A) {
	var (
		set        = newKeySet(t.Memory())
		values     []A
		lifted     = make([]A, mostRows)
		key, value []byte
		d          = s.onRow(by.rowType)
		size       = int(unsafe.Sizeof(lifted[0]))
		grown      growth
	)
	measure := func(number int32) int {
		if int(number) >= len(values) {
			return 0
		}
		value = codec.Append(value[:0], row(&values[number]))
		return len(value)
	}
	flush := func() {
		t.begin(d, nil)
		for i := range values {
			key, value = set.appendKey(key[:0], i), codec.Append(value[:0], row(&values[i]))
			t.emit(key, value)
		}
		clear(values)
		values, codec.Allocated, grown.bytes = values[:0], 0, 0
		set.clear()
	}
	by.each(t, d, rows, func(in batch, keys *keyBatch) {
		numbers := set.add(keys)
		if len(set.slots) > cachedSlots && len(values) > 0 && size > 0 {
			for _, number := range numbers {
				set.touched += uint64(*(*byte)(row(&values[min(int(number), len(values)-1)])))
			}
		}
		for i := range in {
			t.i = i
			if lifted[i] = lift(*(*T)(in[i].row)); !codec.Plain {
				// The copy shares nothing with the row, so merge may change it, and its size is counted.
				value = codec.Append(value[:0], row(&lifted[i]))
				codec.Decode(value, row(&lifted[i]))
			}
		}
		if !codec.Plain {
			grown.before(numbers, measure)
		}
		all := values
		for i, number := range numbers {
			if t.i = i; int(number) < len(all) {
				all[number] = merge(all[number], lifted[i])
			} else {
				all = append(all, lifted[i])
			}
		}
		if values = all; !codec.Plain {
			grown.after(numbers, measure)
		}
		if set.isFull(len(values)*size + max(codec.Allocated, grown.bytes)) {
			flush()
		}
	})
	flush()
}
