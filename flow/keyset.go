package flow

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
)

// A keySet numbers encoded keys from 0, in the order in which they first come.
type keySet struct {
	slots []uint32 // Each is 0, or else a key's number plus one below a few bits of its hash.
	keys  []packedKey
	long  []byte
	seeds [2]uint64
	seed  maphash.Seed
}

// A packedKey is a short key's bytes with their count in the last. For a longer key it is its hash, and then longMark
// over its place in keySet.long.
type packedKey struct{ low, high uint64 }

const (
	mostPacked = 15
	longMark   = 0xFF << 56
	numberBits = 24
	numberMask = 1<<numberBits - 1
	firstSlots = 256
)

func newKeySet() *keySet {
	return &keySet{slots: make([]uint32, firstSlots), seeds: [2]uint64{rand.Uint64(), rand.Uint64()}, seed: maphash.MakeSeed()}
}

// newKeyRoom returns a buffer whose start can be read a word at a time, as pack does.
func newKeyRoom() []byte { return make([]byte, 0, 64) }

func pack(key []byte) packedKey {
	n, padded := uint(len(key)), key[:mostPacked+1]
	low, high := binary.LittleEndian.Uint64(padded), binary.LittleEndian.Uint64(padded[8:])
	return packedKey{low & (1<<(8*n) - 1), high&(1<<(8*(max(n, 8)-8))-1) | uint64(n)<<56}
}

func (s *keySet) hash(k packedKey) uint64 {
	if k.high >= longMark {
		return k.low
	}
	high, low := bits.Mul64(k.low^s.seeds[0], k.high^s.seeds[1])
	return (high ^ low) * 0x9e3779b97f4a7c15
}

func (s *keySet) home(hash uint64) int { return int(hash>>32) & (len(s.slots) - 1) }

func markOf(hash uint64) uint32 { return uint32(hash>>56) << numberBits }

// add returns the number of a key, which must be in a buffer from newKeyRoom.
func (s *keySet) add(key []byte) (number int, fresh bool) {
	isLong := len(key) > mostPacked
	var k packedKey
	if isLong {
		k = packedKey{maphash.Bytes(s.seed, key), longMark | uint64(len(s.long))}
	} else {
		k = pack(key)
	}
	hash := s.hash(k)
	mark, i := markOf(hash), s.home(hash)
	for ; s.slots[i] != 0; i = (i + 1) & (len(s.slots) - 1) {
		if s.slots[i]&^numberMask != mark {
			continue
		}
		number = int(s.slots[i]&numberMask) - 1
		if known := s.keys[number]; known == k || isLong && known.low == k.low && string(s.longKey(known)) == string(key) {
			return number, false
		}
	}
	if isLong {
		s.long = append(binary.LittleEndian.AppendUint32(s.long, uint32(len(key))), key...)
	}
	s.keys = append(s.keys, k)
	if s.slots[i] = mark | uint32(len(s.keys)); 2*len(s.keys) > len(s.slots) {
		s.grow()
	}
	return len(s.keys) - 1, true
}

func (s *keySet) grow() {
	s.slots = make([]uint32, 4*len(s.slots))
	for number, k := range s.keys {
		hash := s.hash(k)
		i := s.home(hash)
		for s.slots[i] != 0 {
			i = (i + 1) & (len(s.slots) - 1)
		}
		s.slots[i] = markOf(hash) | uint32(number+1)
	}
}

func (s *keySet) longKey(k packedKey) []byte {
	if k.high < longMark {
		return nil
	}
	rest := s.long[k.high&^longMark:]
	return rest[4:][:binary.LittleEndian.Uint32(rest)]
}

func (s *keySet) appendKey(dst []byte, number int) []byte {
	k := s.keys[number]
	if k.high >= longMark {
		return append(dst, s.longKey(k)...)
	}
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, k.low), k.high)[:len(dst)+int(k.high>>56)]
}

// isFull says whether the keys, with so many bytes that belong to them, have used up the memory.
func (s *keySet) isFull(belonging, memory int) bool {
	const keySize = 16 + 16 // It has two to eight slots.
	return len(s.keys)*keySize+len(s.long)+belonging >= memory || len(s.keys) == numberMask
}

func (s *keySet) clear() {
	clear(s.slots)
	s.keys, s.long = s.keys[:0], s.long[:0]
}

// A budget says when a table of partial results must be passed on to the shuffle.
type budget struct {
	memory int
	rows   int // So many have come since the table was last empty.
}

// spent is called when the table is emptied. If keys have hardly repeated, it shrinks the table to one that stays in the
// processor's cache, which costs little and still catches hot keys.
func (b *budget) spent(s *keySet) {
	const cached = 256 << 10
	if b.rows < len(s.keys)+len(s.keys)/8 && b.memory > cached {
		b.memory, s.slots = cached, make([]uint32, firstSlots)
	}
	b.rows = 0
	s.clear()
}
