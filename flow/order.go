package flow

import (
	"reflect"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/flow/internal/rowcodec"
)

// An Order sorts rows by something that is computed from them. Where a step takes several, each breaks the ties of
// those before it.
type Order[T any] struct{ bind func(*bobbin.Job) order }

// An order appends bytes that sort as the row should, which must be the task's current one.
type order = func(t *task, dst []byte, in row) []byte

// Asc puts the rows with the least keys first. Strings sort by their bytes, and structs by their fields in order.
// As in Spark, nil is less than any value and NaN greater than any number.
func Asc[T, K any](key func(T) K) Order[T] { return newOrder(newStep("Asc"), key, 0) }

// Desc is the reverse of [Asc].
func Desc[T, K any](key func(T) K) Order[T] { return newOrder(newStep("Desc"), key, 0xFF) }

func newOrder[T, K any](s *step, key func(T) K, flip byte) Order[T] {
	return Order[T]{func(j *bobbin.Job) order {
		var out K
		codec, d := newCodec(j, s, reflect.TypeFor[K](), rowcodec.Order), s.onRow(reflect.TypeFor[T]())
		return func(t *task, dst []byte, in row) []byte {
			before := t.doing
			t.doing = d
			out = key(*(*T)(in))
			start := len(dst)
			dst = codec.Append(dst, row(&out))
			for i := start; flip != 0 && i < len(dst); i++ {
				dst[i] ^= flip
			}
			t.doing = before
			return dst
		}
	}}
}

func bind[T any](j *bobbin.Job, orders []Order[T]) (bound []order) {
	for _, o := range orders {
		bound = append(bound, o.bind(j))
	}
	return bound
}

func appendOrders(t *task, dst []byte, orders []order, in row) []byte {
	for _, o := range orders {
		dst = o(t, dst, in)
	}
	return dst
}
