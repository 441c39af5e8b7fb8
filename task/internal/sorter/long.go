package sorter

import (
	"bytes"
	"hash/maphash"
	"unsafe"

	"github.com/bobbin-mr/bobbin/internal/job/record"
	"github.com/bobbin-mr/bobbin/task/internal/prefetch"
)

// A longQueue holds records with long keys, while their slots and then their keys are fetched from memory.
type longQueue struct {
	data    [queueLength * 16]uint64 // The words keep plain values aligned.
	records [queueLength]longRecord
	count   int
	used    int // This counts bytes of data.
}

// A longRecord's value comes first in the queue's data, and its key follows.
type longRecord struct {
	hash                 uint64
	start, keyStart, end uint16
}

func (q *longQueue) bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&q.data)), unsafe.Sizeof(q.data))
}

func (t *table) enqueueLong(key, value []byte) error {
	q, hash, size := &t.long, maphash.Bytes(t.longSeed, key), len(key)+len(value)
	data := q.bytes()
	if q.count == queueLength || q.used+size > len(data) {
		if err := t.flushLong(); err != nil {
			return err
		}
		if size > len(data) {
			return t.addLong(key, value, hash)
		}
	}
	prefetch.Span(unsafe.Pointer(&t.slots[hash>>(t.shift&63)]), cacheLine)
	keyStart := q.used + copy(data[q.used:], value)
	end := keyStart + copy(data[keyStart:], key)
	q.records[q.count] = longRecord{hash, uint16(q.used), uint16(keyStart), uint16(end)}
	q.count, q.used = q.count+1, (end+7)&^7
	return nil
}

func (t *table) flushLong() error {
	q := &t.long
	data, records := q.bytes(), q.records[:q.count]
	q.count, q.used = 0, 0
	for _, r := range records {
		if s := &t.slots[r.hash>>(t.shift&63)]; s.key.Low == r.hash && isLong(s.key) {
			prefetch.Span(address(t.keyOf(s)), uintptr(r.end-r.start))
		}
	}
	for _, r := range records {
		if err := t.addLong(data[r.keyStart:r.end], data[r.start:r.keyStart:r.keyStart], r.hash); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) addLong(key, value []byte, hash uint64) error {
	if len(key) > cap(t.arena)-len(t.arena) {
		if err := t.drain(); err != nil {
			return err
		}
	}
	for i := int(hash >> t.shift); ; i = (i + 1) & (len(t.slots) - 1) {
		switch s := &t.slots[i]; {
		case s.key.High == 0:
			k := record.PackedKey{Low: hash, High: longKeyTag<<56 | uint64(len(key))<<32 | uint64(len(t.arena))}
			t.arena = append(t.arena, key...)
			return t.put(s, k, value)
		case s.key.Low == hash && isLong(s.key) && bytes.Equal(t.keyOf(s), key):
			return t.put(s, s.key, value)
		}
	}
}
