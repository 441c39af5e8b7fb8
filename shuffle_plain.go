package bobbin

import (
	"unsafe"

	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/job/record"
)

// A larger value is folded in its encoded form, so that a batch of values stays small.
const maxPlainSize = 1024

// plain returns nil unless maps can fold the job's values without encoding them.
func (s *Shuffle[K, V]) plain() *record.Plain {
	var zero V
	if s.Fold == nil || !s.values.plain || unsafe.Sizeof(zero) > maxPlainSize {
		return nil
	}
	encode := s.values.encode
	return &record.Plain{
		Size:        int(unsafe.Sizeof(zero)),
		EncodedSize: len(encode(nil, zero)),
		Fold:        plainFold(s.Fold),
		Encode:      func(dst []byte, value unsafe.Pointer) []byte { return encode(dst, *(*V)(value)) },
	}
}

//go:noinline // An inlined copy of the closure would inline nothing itself.
func plainFold[V any](fold func(a, b V) V) func(base, values unsafe.Pointer, pairs []record.Pair) {
	return func(base, values unsafe.Pointer, pairs []record.Pair) {
		for _, p := range pairs {
			acc := (*V)(unsafe.Add(base, p.Offset))
			*acc = fold(*acc, *(*V)(unsafe.Add(values, uintptr(p.Index)*unsafe.Sizeof(*acc))))
		}
	}
}

// Generic code is compiled in the program's own package. There it can inline a function of a third package only if
// plain code of this package has done so, as these do.
func pack(key []byte) record.PackedKey      { return record.Pack(key) }
func packText(text []byte) record.PackedKey { return record.PackText(text) }
func canPackText(text []byte) bool          { return record.CanPackText(text) }

const plainBatchSize = 512

// A plainBatch gathers the records that have short keys and plain values, so that they cost no call to the sorter each.
type plainBatch[V any] struct {
	count  uint
	limit  uint // This grows to plainBatchSize, so that the first records are counted at once.
	passed int64
	ended  bool
	seen   uint32
	keys   [plainBatchSize]record.PackedKey
	values [plainBatchSize]V
	single V // This is the value of a record that is not gathered.

	calls   *callCheck
	collect record.Collector
}

// emitter returns a mapper's emit function, and what to call when the mapper has returned.
func (s *Shuffle[K, V]) emitter(t *Task, collect record.Collector) (emit func(K, V), flush func()) {
	calls := t.newCallCheck()
	if s.plain() == nil {
		return s.encoder(calls, collect.Record), func() {}
	}
	b := &plainBatch[V]{limit: 1, calls: calls, collect: collect}
	emit = plainEmitter(b, s.keys.encode)
	if !s.keys.isText {
		return emit, b.end
	}
	switch other := any(emit).(type) {
	case func([]byte, V):
		emit = any(b.ofText(other)).(func(K, V))
	case func(string, V):
		asBytes := b.ofText(func(key []byte, value V) { other(unsafe.String(unsafe.SliceData(key), len(key)), value) })
		emit = any(func(key string, value V) { asBytes(unsafe.Slice(unsafe.StringData(key), len(key)), value) }).(func(K, V))
	}
	return emit, b.end
}

//go:noinline // An inlined copy of the closure would inline nothing itself.
func plainEmitter[K, V any](b *plainBatch[V], encodeKey func([]byte, K) []byte) func(K, V) {
	t, a := b.calls.task, b.calls.task.attempt
	keyBytes := make([]byte, 0, 64) // Pack reads a word at a time.
	return func(key K, value V) {
		b.calls.enter()
		keyBytes = encodeKey(keyBytes[:0], key)
		if len(keyBytes) <= record.MaxPacked && !b.ended {
			i := b.count % plainBatchSize
			b.keys[i], b.values[i] = pack(keyBytes), value
			b.count++
		} else {
			b.single = value
			if err := b.collect.Record(keyBytes, memoryOf(&b.single, 1)); err != nil {
				t.Abort(err)
			}
		}
		b.calls.leave()
		if b.count == b.limit || a.Ticked(&b.seen) {
			b.flush()
		}
	}
}

// ofText returns an emit function that packs short texts without encoding them, and leaves the rest to other.
//
//go:noinline // An inlined copy of the closure would inline nothing itself.
func (b *plainBatch[V]) ofText(other func([]byte, V)) func([]byte, V) {
	a := b.calls.task.attempt
	return func(key []byte, value V) {
		if !canPackText(key) || b.ended {
			other(key, value)
			return
		}
		i := b.count % plainBatchSize
		b.keys[i], b.values[i] = packText(key), value
		if b.count++; b.count == b.limit || a.Ticked(&b.seen) {
			b.flush()
		}
	}
}

func memoryOf[V any](first *V, n uint) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(first)), uintptr(n)*unsafe.Sizeof(*first))
}

func (b *plainBatch[V]) flush() {
	n := b.count
	b.passed += int64(n)
	b.count, b.limit = 0, uint(min(1+counters.Slack(b.passed), plainBatchSize))
	b.calls.enter()
	if err := b.collect.Short(b.keys[:n], memoryOf(&b.values[0], n)); err != nil {
		b.calls.task.Abort(err)
	}
	b.calls.task.abortIfCancelled()
	b.calls.leave()
}

// end sends any later record straight to the sorter, which refuses it.
func (b *plainBatch[V]) end() {
	b.ended = true
	b.flush()
}
