package flow

import "encoding/binary"

// A keySet numbers encoded keys from 0, in the order in which they first come.
type keySet struct {
	slots   []uint32    // Each is 0, or else a key's number plus one below a few bits of its hash.
	keys    []packedKey // A long one has its place in long below its mark.
	long    []byte
	numbers [mostRows]int32
	touched uint64 // Loads that only bring memory into the cache are added up here, so that the compiler keeps them.

	memory int
	small  bool // It is to stay within cachedKeys.
	rows   int  // So many have come since the set was last empty.
	far    int  // So many of those had a key that a set of cachedKeys would no longer have held.
}

const (
	numberBits  = 24
	numberMask  = 1<<numberBits - 1
	mostKeys    = numberMask / 2 // This leaves room for the keys of one more batch or block.
	firstSlots  = 256
	cachedSlots = 1 << 14
	keySize     = 16 + 16 // It has two to eight slots.
	cachedKeys  = cachedSlots / 4
)

func newKeySet(memory int) *keySet { return &keySet{slots: make([]uint32, firstSlots), memory: memory} }

func (s *keySet) home(hash uint64) int { return int(hash) & (len(s.slots) - 1) }

func markOf(hash uint64) uint32 { return uint32(hash>>56) << numberBits }

// add returns the number of each key.
func (s *keySet) add(b *keyBatch) []int32 {
	b.hash()
	for s.rows += b.count; 2*(len(s.keys)+b.count) > len(s.slots); {
		s.grow()
	}
	if len(s.slots) > cachedSlots && len(s.keys) > 0 {
		s.touch(b.hashes[:b.count])
	}
	slots, mask := s.slots, len(s.slots)-1
	for i, hash := range b.hashes[:b.count] {
		// Most keys are short, and are found at the first try.
		k, number := b.packed[i], (slots[int(hash)&mask]^markOf(hash))-1
		if uint(number) >= uint(len(s.keys)) || s.keys[number] != k || k.isLong() {
			number = uint32(s.insert(k, hash, b.key(i)))
		}
		s.numbers[i] = int32(number)
	}
	if recent := int32(len(s.keys) - cachedKeys); recent > 0 {
		for _, number := range s.numbers[:b.count] {
			s.far += oneIf(number < recent)
		}
	}
	return s.numbers[:b.count]
}

// number is add for one key.
func (s *keySet) number(key []byte) int32 {
	if 2*len(s.keys) >= len(s.slots) {
		s.grow()
	}
	k := pack(key)
	return s.insert(k, k.hash(), key)
}

func (s *keySet) insert(k packedKey, hash uint64, key []byte) int32 {
	slot := s.slotOf(k, hash, key)
	if *slot == 0 {
		s.keep(k, key)
		*slot = markOf(hash) | uint32(len(s.keys))
	}
	return int32(*slot&numberMask - 1)
}

func (s *keySet) find(key []byte) (number int32, found bool) {
	k := pack(key)
	slot := *s.slotOf(k, k.hash(), key)
	return int32(slot&numberMask - 1), slot != 0
}

// slotOf returns the slot that has a key, or else the empty one where it belongs.
func (s *keySet) slotOf(k packedKey, hash uint64, key []byte) *uint32 {
	for at, mark := s.home(hash), markOf(hash); ; at = (at + 1) & (len(s.slots) - 1) {
		slot := &s.slots[at]
		if *slot == 0 {
			return slot
		}
		if *slot&^numberMask == mark {
			known := s.keys[*slot&numberMask-1]
			if known == k && !k.isLong() || known.low == k.low && known.isLong() && string(s.longKey(known)) == string(key) {
				return slot
			}
		}
	}
}

// touch reads what add will need in loops so short that the processor waits for many places at once.
func (s *keySet) touch(hashes []uint64) {
	var sum uint64
	for i, hash := range hashes {
		s.numbers[i] = int32(s.slots[s.home(hash)])
	}
	for i, hash := range hashes {
		number := (uint32(s.numbers[i]) ^ markOf(hash)) - 1
		if number >= uint32(len(s.keys)) {
			number = 0
		}
		sum += s.keys[number].low
	}
	s.touched += sum
}

func (s *keySet) keep(k packedKey, key []byte) {
	if k.isLong() {
		k.high |= uint64(len(s.long))
		s.long = append(binary.LittleEndian.AppendUint32(s.long, uint32(len(key))), key...)
	}
	s.keys = append(s.keys, k)
}

func (s *keySet) grow() {
	s.slots = make([]uint32, 4*len(s.slots))
	for number, k := range s.keys {
		hash := k.hash()
		i := s.home(hash)
		for s.slots[i] != 0 {
			i = (i + 1) & (len(s.slots) - 1)
		}
		s.slots[i] = markOf(hash) | uint32(number+1)
	}
}

func (s *keySet) longKey(k packedKey) []byte {
	rest := s.long[k.high&^longMark:]
	return rest[4:][:binary.LittleEndian.Uint32(rest)]
}

func (s *keySet) appendKey(dst []byte, number int) []byte {
	k := s.keys[number]
	if k.isLong() {
		return append(dst, s.longKey(k)...)
	}
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, k.low), k.high)[:len(dst)+int(k.high>>56)]
}

// isFull says whether the keys, with so many bytes that belong to them, have used up the memory.
func (s *keySet) isFull(belonging int) bool {
	return len(s.keys)*keySize+len(s.long)+belonging >= s.memory || len(s.keys) >= mostKeys
}

// wantsFlush is isFull for a set that only saves work. If equal keys come in runs, as in sorted input, it need not grow.
func (s *keySet) wantsFlush(belonging int) bool {
	inRuns := len(s.keys) > max(s.memory/keySize/16, 16*cachedKeys) && s.rows > 2*len(s.keys) && s.far < len(s.keys)/64
	return inRuns || s.small && len(s.keys) >= cachedKeys || s.isFull(belonging)
}

// clear empties the set. If its size has gained little, it stays so small from then on that it fits the processor's
// cache. That costs little, and still catches hot keys and runs.
func (s *keySet) clear() {
	if len(s.keys) > 4*cachedKeys && s.far < len(s.keys)/8 {
		s.small, s.slots = true, make([]uint32, firstSlots)
	}
	s.empty()
}

// empty takes time in proportion to the keys that the set has, however many it once had.
func (s *keySet) empty() {
	if len(s.slots) > max(64*len(s.keys), firstSlots) {
		s.slots = make([]uint32, firstSlots)
	} else if len(s.keys) > 0 {
		clear(s.slots)
	}
	s.keys, s.long, s.rows, s.far = s.keys[:0], s.long[:0], 0, 0
}
