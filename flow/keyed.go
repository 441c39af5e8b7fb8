package flow

import (
	"errors"
	"reflect"
	"slices"

	"github.com/bobbin-mr/bobbin/flow/internal/rowcodec"
)

// Keyed is rows of type T, each with a key of type K.
//
// Keys are equal if their values are, with pointers followed. Times are equal if they are the same instant, and come
// back in UTC. A key that holds a nil pointer is NULL, which forms a group like any other key but joins with nothing.
type Keyed[K, T any] struct{ keyed keyed }

type keyed struct {
	*node
	keyType reflect.Type
	codec   *rowcodec.Codec
	// encode fills keys with those of the rows.
	encode func(t *task, in batch, keys *keyBatch)
	orders []order
}

// By gives each row a key, for a fold, for groups or for a join. A struct serves as a key of several columns.
func By[T, K any](r Rows[T], key func(T) K) Keyed[K, T] {
	s := newStep("By")
	k := newKeyed(s, r.node(), reflect.TypeFor[K]())
	d, codec := s.onRow(k.rowType), k.codec
	made := make([]K, batchRows(k.keyType))
	places := make([]row, len(made))
	for i := range made {
		places[i] = row(&made[i])
	}
	k.encode = func(t *task, in batch, keys *keyBatch) {
		t.begin(d, in)
		keys.reset()
		for first := 0; first < len(in); first += len(made) {
			part := made[:min(len(made), len(in)-first)]
			for i := range part {
				t.i = first + i
				part[i] = key(*(*T)(in[first+i].row))
			}
			keys.addAll(t, codec, places[:len(part)])
		}
	}
	return Keyed[K, T]{k}
}

// ByRow makes each row its own key.
func ByRow[T any](r Rows[T]) Keyed[T, T] { return Keyed[T, T]{byRow(newStep("ByRow"), r.node())} }

// ByKey gives each pair its own key, as for the result of a [Fold].
func ByKey[K, V any](r Rows[Pair[K, V]]) Keyed[K, Pair[K, V]] {
	return Keyed[K, Pair[K, V]]{byStart(newStep("ByKey"), r.node(), reflect.TypeFor[K]())}
}

func newKeyed(s *step, n *node, keyType reflect.Type) keyed {
	return keyed{node: n, keyType: keyType, codec: newCodec(n.job, s, keyType, rowcodec.Key)}
}

// byStart keys rows by the value that they start with in memory.
func byStart(s *step, n *node, keyType reflect.Type) keyed {
	k, d := newKeyed(s, n, keyType), s.onRow(n.rowType)
	codec, places := k.codec, make([]row, mostRows)
	k.encode = func(t *task, in batch, keys *keyBatch) {
		t.begin(d, in)
		keys.reset()
		for i := range in {
			places[i] = in[i].row
		}
		keys.addAll(t, codec, places[:len(in)])
	}
	return k
}

// each calls f with each batch and its keys.
func (k keyed) each(t *task, d *doing, rows producer, f func(in batch, keys *keyBatch)) {
	keys := new(keyBatch)
	rows(func(in batch) {
		k.encode(t, in, keys)
		t.begin(d, in)
		f(in, keys)
	})
}

// writeRows passes on each row and its key, encoded.
func (k keyed) writeRows(t *task, s *step, codec *rowcodec.Codec, rows producer, emit func(key, value []byte)) {
	var value []byte
	k.each(t, s.onRow(k.rowType), rows, func(in batch, keys *keyBatch) {
		for i := range in {
			t.i = i
			value = codec.Append(value[:0], in[i].row)
			emit(keys.key(i), value)
		}
	})
}

func byRow(s *step, n *node) keyed { return byStart(s, n, n.rowType) }

func byNothing(s *step, n *node) keyed { return byStart(s, n, reflect.TypeFor[struct{}]()) }

func (k Keyed[K, T]) sorted() keyed {
	if k.keyed.node == nil {
		panic(errUnset)
	}
	return k.keyed
}

// unsorted is for the steps that cannot keep an order.
func (k Keyed[K, T]) unsorted(s *step) keyed {
	if k.sorted().orders != nil {
		s.refuse(k.keyed.job, errors.New("it would lose the order given to Sorted, which only Groups keeps"))
	}
	return k.keyed
}

// Sorted sets the order in which [Groups] gives the rows of each key.
func (k Keyed[K, T]) Sorted(first Order[T], others ...Order[T]) Keyed[K, T] {
	k.keyed.orders = slices.Concat(k.sorted().orders, bind(k.keyed.job, append([]Order[T]{first}, others...)))
	return k
}
