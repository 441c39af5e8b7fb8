package flow

import (
	"encoding/binary"
	"errors"
	"iter"
	"reflect"
	"slices"

	"github.com/bobbin-mr/bobbin"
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
	// appendKey encodes the key of a row, and sets codec.Null if that is NULL.
	appendKey func(t *task, dst []byte, in row) []byte
	orders    []order
}

// By gives each row a key, for a fold, for groups or for a join. A struct serves as a key of several columns.
func By[T, K any](r Rows[T], key func(T) K) Keyed[K, T] {
	s := newStep("By")
	k := newKeyed(s, r.node(), reflect.TypeFor[K]())
	d, codec := s.onRow(k.rowType), k.codec
	var out K
	k.appendKey = func(t *task, dst []byte, in row) []byte {
		t.begin(d, in)
		out = key(*(*T)(in))
		return codec.Append(dst, row(&out))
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
	codec := k.codec
	k.appendKey = func(t *task, dst []byte, in row) []byte {
		t.begin(d, in)
		return codec.Append(dst, in)
	}
	return k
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

// Groups calls f once for each key. f may range over the key's rows once, and they need not fit in memory.
// They come in no particular order unless [Keyed.Sorted] has set one. If a [Fold] will do, it is much faster.
func Groups[K, T, U any](k Keyed[K, T], f func(key K, rows iter.Seq[T], emit func(U))) Rows[U] {
	s, by := newStep("Groups"), k.sorted()
	layout, d := by.newLayout(s, by.orders != nil), s.onKey(by.keyType)
	write := func(to *shuffle) {
		layout.configure(to)
		by.end(s, to, func(t *task, rows producer) { rows(func(in row) { t.emit(layout.encode(t, in)) }) })
	}
	return Rows[U]{by.shuffled(s, reflect.TypeFor[U](), by.size.folded(), write, func(t *task, groups groups, next func(row)) {
		var (
			key    K
			values *values
		)
		rows := func(yield func(T) bool) {
			group := values
			if values = nil; group == nil {
				t.Abort(errRangedTwice)
			}
			t.unfinished++
			for value, ok := group.Next(); ok && yield(*(*T)(layout.decode(group, value))); {
				value, ok = group.Next()
			}
			t.unfinished--
		}
		emit := emitter[U](t, next)
		for encoded, group := range groups {
			by.codec.Decode(encoded, row(&key))
			t.begin(d, row(&key))
			values = group
			f(key, rows, emit)
		}
	})}
}

// A layout puts the rows of groups into a shuffle's records.
//
// If groups are not sorted, a record is the key and the row. If they are, the record's key is the key, the orders, the
// row and the key's length, and its value says where the row starts. The row breaks ties, so that every run is alike.
type layout struct {
	by         keyed
	isSorted   bool
	rows       cell
	doing      *doing
	key, value []byte
}

const lengthSize = 4

func (k keyed) newLayout(s *step, sorted bool) *layout {
	return &layout{by: k, isSorted: sorted, rows: k.newCell(s), doing: s.onRow(k.rowType)}
}

func keyLength(encoded []byte) int {
	return int(binary.BigEndian.Uint32(encoded[len(encoded)-lengthSize:]))
}

func (l *layout) configure(s *shuffle) {
	if l.isSorted {
		s.Group = bobbin.ByPrefix[[]byte](keyLength)
		s.Partition = func(key []byte, n int) int { return partitionOf(key[:keyLength(key)], n) }
	}
}

// encode returns bytes that are valid until its next call.
func (l *layout) encode(t *task, in row) (key, value []byte) {
	l.key = l.by.appendKey(t, l.key[:0], in)
	if !l.isSorted {
		t.begin(l.doing, in)
		l.value = l.rows.codec.Append(l.value[:0], in)
		return l.key, l.value
	}
	length := len(l.key)
	l.key = appendOrders(t, l.key, l.by.orders, in)
	start := len(l.key)
	t.begin(l.doing, in)
	return l.finish(l.rows.codec.Append(l.key, in), length, start)
}

// finish takes a key, its orders and its row, which is at start.
func (l *layout) finish(encoded []byte, keyLength, start int) (key, value []byte) {
	l.key, l.value = binary.BigEndian.AppendUint32(encoded, uint32(keyLength)), rowcodec.AppendInt(l.value[:0], int64(start))
	return l.key, l.value
}

func (l *layout) decode(group *values, value []byte) row {
	if l.isSorted {
		start, _ := rowcodec.CutInt(value)
		value = group.Key()[start:]
	}
	return l.rows.load(value)
}
