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
	one := []record.Pair{{}}
	return func(acc, value []byte) []byte {
		s.plain.Fold(address(acc), address(value), one)
		return acc
	}
}

const (
	shortBatch   = 512
	prefetchStep = 32 // So many slots are asked for at a time, and arrive while the next keys are hashed.
	cacheLine    = 64
)

// A probe is what addShortBatch works in. Its offsets count from the start of the table's space.
type probe struct {
	homes            [shortBatch]uint32 // These are the offsets of the keys' own slots.
	found, displaced [shortBatch]record.Pair
	wanted           [shortBatch]uint32 // These offsets are to be prefetched.
}

// addShortBatch takes each step for all the keys before the next, so that the loops are short and seldom mispredicted.
// It first folds the records whose keys are in their own slots. The others need the slots that follow, which have time
// to come from memory meanwhile.
func (t *table) addShortBatch(keys []record.PackedKey, values []byte, plain *record.Plain) error {
	p := &t.probe
	for at := 0; at < len(keys); at += prefetchStep {
		end := min(at+prefetchStep, len(keys))
		t.findHomes(keys[at:end], p.homes[at:end])
		prefetch.Each(t.base(), p.homes[at:end])
	}
	found, displaced := t.checkHomes(keys)
	for i, d := range displaced {
		p.wanted[i] = d.Offset + cacheLine
	}
	prefetch.Each(t.base(), p.wanted[:len(displaced)])
	t.foldInto(found, values, plain)

	found, absent, first := found[:0], displaced[:0], t.offsetOf(&t.slots[0])
	for _, d := range displaced {
		if s := t.findFrom(int(d.Offset-first)/slotSize, keys[d.Index]); s.key.High != 0 {
			found = append(found, record.Pair{Index: d.Index, Offset: t.offsetOf(s)})
		} else {
			absent = append(absent, d)
		}
	}
	t.foldInto(found, values, plain)
	// New keys come last, because they may move or empty the table.
	for _, a := range absent {
		key := keys[a.Index]
		if err := t.put(t.find(key, t.hash(key)), key, values[int(a.Index)*plain.Size:][:plain.Size]); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) base() unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(t.areas[0])) }

func (t *table) offsetOf(s *slot) uint32 {
	return uint32(uintptr(unsafe.Pointer(s)) - uintptr(t.base()))
}

func (t *table) findHomes(keys []record.PackedKey, homes []uint32) {
	first, shift := t.offsetOf(&t.slots[0]), t.shift&63
	homes = homes[:len(keys)]
	for i, key := range keys {
		homes[i] = first + uint32(t.hash(key)>>shift)*uint32(slotSize)
	}
}

// checkHomes tells the keys that are in their own slots from the others, without a branch that depends on them.
func (t *table) checkHomes(keys []record.PackedKey) (found, displaced []record.Pair) {
	p, base, n := &t.probe, t.base(), uint(0)
	for i, home := range p.homes[:len(keys)] {
		s, pair := (*slot)(unsafe.Add(base, home)), record.Pair{Index: uint32(i), Offset: home}
		difference := (s.key.Low ^ keys[i].Low) | (s.key.High ^ keys[i].High)
		p.found[(uint(i)-n)%shortBatch], p.displaced[n%shortBatch] = pair, pair
		n += uint((difference | -difference) >> 63)
	}
	return p.found[:uint(len(keys))-n], p.displaced[:n]
}

// foldInto takes pairs whose offsets are those of slots.
func (t *table) foldInto(pairs []record.Pair, values []byte, plain *record.Plain) {
	t.folded += int64(len(pairs))
	base := unsafe.Add(t.base(), unsafe.Offsetof(slot{}.value))
	if plain.Size > shortValue {
		for i, p := range pairs {
			place := binary.LittleEndian.Uint32((*[shortValue]byte)(unsafe.Add(base, p.Offset))[:])
			pairs[i].Offset, t.probe.wanted[i] = place, place
		}
		base = address(t.arena)
		prefetch.Each(base, t.probe.wanted[:len(pairs)])
	}
	plain.Fold(base, address(values), pairs)
}
