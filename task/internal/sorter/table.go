package sorter

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"unsafe"

	"github.com/bobbin-mr/bobbin/internal/job/record"
	"github.com/bobbin-mr/bobbin/task/internal/prefetch"
)

const (
	slotSize    = int(unsafe.Sizeof(slot{}))
	shortKey    = record.MaxPacked // A slot holds a key of up to this length itself.
	shortValue  = 8
	longKeyTag  = 0xff
	maxRecord   = 1<<24 - 1 // A slot has three bytes for a long key's length.
	firstSlots  = 1 << 10
	denseSlots  = 1 << 20 // From this size on, growing costs more than longer probes.
	queueLength = 64
)

// isLong tells a key that is too long to pack. In its place are its hash, and then its place in the arena,
// its length and longKeyTag.
func isLong(k record.PackedKey) bool { return k.High>>56 == longKeyTag }

// A slot is half a cache line, so that folding a short record costs at most one miss.
type slot struct {
	key      record.PackedKey
	value    [shortValue]byte // If capacity is not 0, this is the value's place in the arena instead.
	size     uint32
	capacity uint32
}

type queued struct {
	key   record.PackedKey
	hash  uint64
	value [shortValue]byte
	size  int
}

// A table folds the values of equal keys, by open addressing with linear probing. When it is full, it
// passes all its records on and starts again.
type table struct {
	// Short records wait here, while their slots are fetched from memory.
	queue  [queueLength]queued
	queued int
	long   longQueue
	probe  probe

	slots      []slot
	shift      int // A hash shifted by this is the number of its slot.
	used, most int
	mostUsed   int       // The table held so many keys before it was emptied.
	areas      [2][]slot // The table doubles from one to the other, and ends up filling the first.
	arena      []byte    // Long keys and values are kept here.
	seeds      [2]uint64
	longSeed   maphash.Seed
	fold       func(acc, value []byte) []byte
	emit       func(key, value []byte) error
	keyBytes   [shortKey + 1]byte

	folded       int64 // So many records were merged into others.
	foldedBefore int64 // This was the count when the table was last empty.
	futile       bool  // The table filled up with few repeats, so sorting alone is cheaper.
}

func newTable(space []byte, expectedKeys int, fold func(acc, value []byte) []byte, emit func(key, value []byte) error) *table {
	// The slots take at most three quarters of the space, their half-size predecessor included.
	largest := 1 << (bits.Len(uint(len(space)/2/slotSize)) - 1)
	all := view[slot](space)
	t := &table{
		areas:    [2][]slot{all[:largest], all[largest : largest+largest/2]},
		arena:    space[(largest+largest/2)*slotSize:][:0],
		seeds:    [2]uint64{rand.Uint64(), rand.Uint64()},
		longSeed: maphash.MakeSeed(),
		fold:     fold,
		emit:     emit,
	}
	n := firstSlots
	for n < 2*expectedKeys || n < 4*expectedKeys && n < denseSlots {
		n *= 2
	}
	t.reset(min(n, largest))
	return t
}

// reset makes the table n empty slots, in the area that a table of half the size does not use.
func (t *table) reset(n int) {
	largest := len(t.areas[0])
	t.slots = t.areas[bits.TrailingZeros(uint(largest/n))%2][:n]
	clear(t.slots)
	t.shift = 64 - bits.TrailingZeros(uint(n))
	if t.most = n / 4; n == largest || n >= denseSlots {
		t.most = n * 3 / 4
	}
}

func (t *table) hash(k record.PackedKey) uint64 {
	high, low := bits.Mul64(k.Low^t.seeds[0], k.High^t.seeds[1])
	return (high ^ low) * 0x9e3779b97f4a7c15
}

// enqueue takes a record if that is quick. Otherwise the caller must call add.
func (t *table) enqueue(key, value []byte) bool {
	if len(key) > shortKey || len(value) > shortValue || uint(t.queued) >= queueLength {
		return false
	}
	q := &t.queue[t.queued]
	t.queued++
	k := record.Pack(key)
	q.key, q.hash, q.size = k, t.hash(k), len(value)
	if len(value) == shortValue {
		q.value = [shortValue]byte(value)
	} else {
		copy(q.value[:], value)
	}
	prefetch.Span(unsafe.Pointer(&t.slots[q.hash>>(t.shift&63)]), uintptr(slotSize))
	return true
}

func (t *table) add(key, value []byte) error {
	if len(key) <= shortKey {
		if err := t.flushQueue(); err != nil || t.enqueue(key, value) {
			return err
		}
	}
	switch {
	case len(key)+len(value) > min(cap(t.arena)/4, maxRecord):
		return t.emit(key, value)
	case len(key) > shortKey:
		return t.enqueueLong(key, value)
	}
	k := record.Pack(key)
	return t.put(t.find(k, t.hash(k)), k, value)
}

func (t *table) flushQueue() error {
	queue := t.queue[:t.queued]
	t.queued = 0
	for i := range queue {
		q := &queue[i]
		s, value := t.find(q.key, q.hash), q.value[:q.size]
		var err error
		if s.size != shortValue || s.capacity != 0 {
			err = t.put(s, q.key, value)
		} else if sum := t.fold(s.value[:], value); len(sum) == shortValue && &sum[0] == &s.value[0] {
			t.folded++
		} else {
			t.folded++
			err = t.store(s, sum)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// find returns the slot of a short key, or the empty one where it belongs.
func (t *table) find(k record.PackedKey, hash uint64) *slot {
	return t.findFrom(int(hash>>(t.shift&63)), k)
}

func (t *table) findFrom(i int, k record.PackedKey) *slot {
	for ; ; i = (i + 1) & (len(t.slots) - 1) {
		if s := &t.slots[i]; (s.key.Low^k.Low)|(s.key.High^k.High) == 0 || s.key.High == 0 {
			return s
		}
	}
}

// put folds a value into a slot, or starts the slot with it.
func (t *table) put(s *slot, k record.PackedKey, value []byte) error {
	if s.key.High != 0 {
		t.folded++
		return t.store(s, t.fold(t.valueOf(s), value))
	}
	s.key = k
	t.used++
	if err := t.store(s, value); err != nil {
		return err
	}
	return t.keepSparse()
}

// keepSparse makes room once the table is as full as it may be.
func (t *table) keepSparse() error {
	if t.used < t.most {
		return nil
	}
	if len(t.slots) == len(t.areas[0]) {
		return t.drain()
	}
	t.grow()
	return nil
}

// store sets a slot's value. If the arena has no room for it, all records are passed on.
func (t *table) store(s *slot, value []byte) error {
	if len(value) > max(int(s.capacity), shortValue) {
		// Doubling keeps a value that grows with each fold from being moved each time.
		capacity := max(len(value), 2*int(s.capacity))
		if capacity > cap(t.arena)-len(t.arena) {
			if err := t.emit(t.keyOf(s), value); err != nil {
				return err
			}
			*s = slot{}
			return t.drain()
		}
		binary.LittleEndian.PutUint32(s.value[:], uint32(len(t.arena)))
		s.capacity = uint32(capacity)
		t.arena = t.arena[:len(t.arena)+capacity]
	}
	s.size = uint32(len(value))
	copy(t.valueOf(s), value)
	return nil
}

// keyOf returns bytes that are valid until its next call.
func (t *table) keyOf(s *slot) []byte {
	if isLong(s.key) {
		return t.arena[uint32(s.key.High):][:s.key.High>>32&maxRecord]
	}
	return s.key.Unpack(&t.keyBytes)
}

func (t *table) valueOf(s *slot) []byte {
	if s.capacity == 0 {
		return s.value[:s.size:s.size]
	}
	return t.arena[binary.LittleEndian.Uint32(s.value[:]):][:s.size:s.capacity]
}

// grow doubles the table. Slots are chosen by a hash's high bits, so both tables are walked in order.
func (t *table) grow() {
	old := t.slots
	t.reset(2 * len(old))
	for i := range old {
		switch k := old[i].key; {
		case isLong(k):
			*t.find(k, k.Low) = old[i]
		case k.High != 0:
			*t.find(k, t.hash(k)) = old[i]
		}
	}
}

// drain passes all records on and empties the table.
func (t *table) drain() error {
	err := t.emitAll()
	t.futile = t.futile || t.folded-t.foldedBefore < int64(t.used)/2
	t.mostUsed = max(t.mostUsed, t.used)
	t.used, t.foldedBefore, t.arena = 0, t.folded, t.arena[:0]
	clear(t.slots)
	return err
}

func (t *table) emitAll() error {
	for i := range t.slots {
		if s := &t.slots[i]; s.key.High != 0 {
			if err := t.emit(t.keyOf(s), t.valueOf(s)); err != nil {
				return err
			}
		}
	}
	return nil
}

// close passes all records on, after which the table is not to be used.
func (t *table) close() error {
	if err := t.flushQueue(); err != nil {
		return err
	}
	if err := t.flushLong(); err != nil {
		return err
	}
	return t.emitAll()
}
