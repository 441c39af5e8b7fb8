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
			rows(func(row) { count++ })
			t.emit(nil, rowcodec.AppendInt(nil, count))
		})
	}
	return Rows[int64]{n.shuffled(s, reflect.TypeFor[int64](), sized(1), write, func(_ *task, groups groups, next func(row)) {
		var count int64
		for _, values := range groups {
			for value := range values.All() {
				part, _ := rowcodec.CutInt(value)
				count += part
			}
		}
		next(row(&count))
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
		by.end(s, to, func(t *task, rows producer) { by.distinctKeys(t, rows, func(key []byte) { t.emit(key, nil) }) })
	}, func(_ *task, groups groups, next func(row)) {
		out := cell{codec: by.codec, at: row(new(T))}
		for key := range groups {
			next(out.load(key))
		}
	})}
}

// distinctKeys passes on each row's key, unless it remembers having done so.
func (k keyed) distinctKeys(t *task, rows producer, emit func(key []byte)) {
	seen, b, key := newKeySet(), budget{memory: t.Memory()}, newKeyRoom()
	rows(func(in row) {
		k.codec.Null = false
		key = k.appendKey(t, key[:0], in)
		b.rows++
		if _, fresh := seen.add(key); fresh {
			if emit(key); seen.isFull(0, b.memory) {
				b.spent(seen)
			}
		}
	})
}

func fold[K, T, A any](s *step, by keyed, lift func(T) A, merge func(a, b A) A) *node {
	codec := newCodec(by.job, s, reflect.TypeFor[A](), rowcodec.Row)
	write := func(to *shuffle) {
		by.end(s, to, func(t *task, rows producer) { foldRows(t, s, by, codec, rows, lift, merge) })
	}
	d := s.onKey(by.keyType)
	return by.shuffled(s, reflect.TypeFor[Pair[K, A]](), by.size.folded(), write, func(t *task, groups groups, next func(row)) {
		var (
			out  Pair[K, A]
			part A
		)
		groups(func(key []byte, values *values) bool {
			by.codec.Decode(key, row(&out.Key))
			t.begin(d, row(&out.Key))
			value, _ := values.Next()
			codec.Decode(value, row(&out.Value))
			for value, ok := values.Next(); ok; value, ok = values.Next() {
				codec.Decode(value, row(&part))
				out.Value = merge(out.Value, part)
			}
			next(row(&out))
			return true
		})
	})
}

// foldRows folds a task's own rows for as long as memory lasts, and writes the results to the shuffle.
func foldRows[T, A any](t *task, s *step, by keyed, codec *rowcodec.Codec, rows producer, lift func(T) A, merge func(a, b A) A) {
	var (
		keys, b    = newKeySet(), budget{memory: t.Memory()}
		values     []A
		copied     A
		key, value = newKeyRoom(), []byte(nil)
		d          = s.onRow(by.rowType)
	)
	flush := func() {
		t.begin(d, nil)
		for i := range values {
			key, value = keys.appendKey(key[:0], i), codec.Append(value[:0], row(&values[i]))
			t.emit(key, value)
		}
		clear(values)
		values, codec.Allocated = values[:0], 0
		b.spent(keys)
	}
	rows(func(in row) {
		key = by.appendKey(t, key[:0], in)
		t.begin(d, in)
		lifted := lift(*(*T)(in))
		if !codec.Plain { // The copy shares nothing with the row, so merge may change it, and its size is counted.
			copied = lifted
			value = codec.Append(value[:0], row(&copied))
			codec.Decode(value, row(&copied))
			lifted = copied
		}
		b.rows++
		if i, fresh := keys.add(key); fresh {
			values = append(values, lifted)
		} else if values[i] = merge(values[i], lifted); codec.Plain {
			return
		}
		if keys.isFull(len(values)*int(unsafe.Sizeof(lifted))+codec.Allocated, b.memory) {
			flush()
		}
	})
	flush()
}
