package sorter

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/bobbin-mr/bobbin/internal/job/record"
	"github.com/bobbin-mr/bobbin/task/internal/prefetch"
)

// CollectShort is Collect for a batch of records with packed keys and plain values.
func (s *Sorter) CollectShort(keys []record.PackedKey, values []byte) error {
	plain := s.plain
	if s.table == nil {
		for i, key := range keys {
			if err := s.Collect(key.Unpack(&s.keyRoom), values[i*plain.Size:][:plain.Size]); err != nil {
				return err
			}
		}
		return nil
	}
	size := len(keys) * plain.EncodedSize
	for _, key := range keys {
		size += key.Len()
	}
	s.bytes += int64(size)
	if s.records += int64(len(keys)); s.records > s.due {
		s.count()
	}
	for part := range slices.Chunk(keys, shortBatch) {
		if err := s.table.addShortBatch(part, values, plain); err != nil {
			return err
		}
		values = values[len(part)*plain.Size:]
	}
	if s.table.futile {
		return s.dropTable()
	}
	return nil
}

func address(value []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(value)) }

// newFold returns the function with which the table folds the values that Collect is given.
func (s *Sorter) newFold() func(acc, value []byte) []byte {
	if s.plain == nil {
		return s.store.Shuffle.NewFold()
	}
	return func(acc, value []byte) []byte {
		s.plain.Fold(address(acc), address(value))
		return acc
	}
}

const (
	shortBatch    = 512
	prefetchAhead = 32 // A slot is asked for so many records before its turn.
	cacheLine     = 64
)

// addShortBatch first folds the records whose keys are in their own slots. The others need the slots that
// follow, which have time to come from memory meanwhile.
func (t *table) addShortBatch(keys []record.PackedKey, values []byte, plain *record.Plain) error {
	var (
		homes [shortBatch + prefetchAhead + 1]uint32
		later [shortBatch]uint16
	)
	slots, shift, fold, size, first := t.slots, t.shift&63, plain.Fold, plain.Size, address(values)
	for i, key := range keys {
		homes[i] = uint32(t.hash(key) >> shift)
	}
	for i := 0; i < prefetchAhead; i += 2 {
		prefetchSlots(slots, homes[i], homes[i+1])
	}
	displaced := later[:0]
	for i, key := range keys {
		if i%2 == 0 {
			prefetchSlots(slots, homes[i+prefetchAhead], homes[i+prefetchAhead+1])
		}
		if s := &slots[homes[i]]; (s.key.Low^key.Low)|(s.key.High^key.High) == 0 {
			fold(t.addressOf(s), unsafe.Add(first, i*size))
		} else {
			prefetch.Span(unsafe.Add(unsafe.Pointer(s), cacheLine), cacheLine)
			displaced = append(displaced, uint16(i))
		}
	}
	t.folded += int64(len(keys) - len(displaced))
	for _, i := range displaced {
		key, value := keys[i], values[int(i)*size:][:size]
		if s := t.find(key, t.hash(key)); s.key.High != 0 {
			fold(t.addressOf(s), address(value))
			t.folded++
		} else if err := t.put(s, key, value); err != nil {
			return err
		}
	}
	return nil
}

// addressOf is valueOf for a plain value.
func (t *table) addressOf(s *slot) unsafe.Pointer {
	if s.capacity == 0 {
		return unsafe.Pointer(&s.value)
	}
	return unsafe.Add(address(t.arena), binary.LittleEndian.Uint32(s.value[:]))
}

// prefetchSlots asks for two, which share the cost of the call.
func prefetchSlots(slots []slot, a, b uint32) {
	prefetch.Span(unsafe.Pointer(&slots[a]), (uintptr(b)-uintptr(a))*uintptr(slotSize))
}
