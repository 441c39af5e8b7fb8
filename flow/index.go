package flow

import (
	"encoding/binary"
	"iter"
	"math/bits"

	"github.com/bobbin-mr/bobbin"
)

// An index finds the rows of a broadcast by their key. They stay encoded. So it takes little more memory than the
// broadcast, the collector need not scan it, and no task can change what another will read.
//
// Each entry is the length of its key plus one, the key, the length of its row and the row. One that has the same key
// as the entry before it starts with 0 instead.
type index struct {
	chunks [][]byte
	slots  []uint32 // Each is 0, or else the place of a key's first entry plus one.
	filter []uint64 // This Bloom filter is small enough for the cache, and turns most absent keys away.
}

const (
	chunkBits = 18
	chunkSize = 1 << chunkBits
)

// An indexer makes an index of records whose equal keys come together.
type indexer struct {
	index
	task *bobbin.Task
	last []byte
	keys int
}

// indexSorted loads a broadcast of single records.
func indexSorted(t *bobbin.Task, records iter.Seq2[[]byte, []byte]) (*index, error) {
	x := &indexer{task: t}
	for key, value := range records {
		x.add(key, value)
	}
	return x.finish(), nil
}

// indexPacked loads a broadcast that a packer has written.
func indexPacked(t *bobbin.Task, blocks iter.Seq2[[]byte, []byte]) (*index, error) {
	x, held, current := &indexer{task: t}, newBucket(t), uint16(0)
	addAll := func(key []byte, values *keyValues) {
		for value, ok := values.next(); ok; value, ok = values.next() {
			x.add(key, value)
		}
	}
	for key, block := range blocks {
		if bucket, _ := cutBlockKey(key); bucket != current {
			held.drain(addAll)
			current = bucket
		}
		held.add(block)
	}
	held.drain(addAll)
	return x.finish(), nil
}

func (x *indexer) add(key, value []byte) {
	size, n := len(key)+len(value)+2*binary.MaxVarintLen32, len(x.chunks)
	if n == 0 || len(x.chunks[n-1])+size > chunkSize {
		if n == 1<<(32-chunkBits)-1 {
			x.task.Abort(errHugeTable)
		}
		x.chunks, n = append(x.chunks, make([]byte, 0, max(size, min(chunkSize, size<<12)))), n+1
	}
	chunk := x.chunks[n-1]
	if x.keys > 0 && string(key) == string(x.last) {
		chunk = append(chunk, 0)
	} else {
		chunk = append(binary.AppendUvarint(chunk, uint64(len(key)+1)), key...)
		x.last, x.keys = chunk[len(chunk)-len(key):], x.keys+1
	}
	x.chunks[n-1] = append(binary.AppendUvarint(chunk, uint64(len(value))), value...)
}

func (x *indexer) finish() *index {
	x.slots, x.filter = make([]uint32, 2*x.keys+1), make([]uint64, x.keys/4+1)
	var (
		hashes []uint64
		places []uint32
	)
	for i, chunk := range x.chunks {
		hashes, places = hashes[:0], places[:0]
		for rest := chunk; len(rest) > 0; {
			place := uint32(i<<chunkBits + len(chunk) - len(rest))
			var key []byte
			if key, _, rest = cutEntry(rest); key == nil {
				continue
			}
			hashes, places = append(hashes, pack(key).hash()), append(places, place)
		}
		for n, hash := range hashes {
			x.insert(hash, places[n])
		}
		x.task.Progress()
	}
	return new(x.index)
}

// cutEntry returns a nil key if it is the same as that of the entry before.
func cutEntry(data []byte) (key, value, rest []byte) {
	n, data := cutLength(data)
	if n > 0 {
		key, data = data[:n-1], data[n-1:]
	}
	n, data = cutLength(data)
	return key, data[:n], data[n:]
}

// scale maps a hash to a number below n.
func scale(hash uint64, n int) int {
	high, _ := bits.Mul64(hash, uint64(n))
	return int(high)
}

func filterBits(hash uint64) uint64 {
	return 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63)
}

func (x *index) insert(hash uint64, place uint32) {
	x.filter[scale(hash, len(x.filter))] |= filterBits(hash)
	i := scale(hash, len(x.slots))
	for x.slots[i] != 0 {
		if i++; i == len(x.slots) {
			i = 0
		}
	}
	x.slots[i] = place + 1
}

// A match is one row of an index, and the way to the next.
type match struct {
	value []byte
	rest  []byte
	chunk int
}

// sift returns the places of the keys that may be in the index. It also brings what find will read for them into the
// cache, in loops so short that the processor waits for many places at once.
func (x *index) sift(keys *keyBatch, room *[mostRows]uint8) (places []uint8, touched byte) {
	keys.hash()
	count := 0
	for i, hash := range keys.hashes[:keys.count] {
		want := filterBits(hash)
		room[count] = uint8(i)
		count += oneIf(x.filter[scale(hash, len(x.filter))]&want == want)
	}
	var slots [mostRows]uint32
	for n, i := range room[:count] {
		slots[n] = x.slots[scale(keys.hashes[i], len(x.slots))]
	}
	for _, slot := range slots[:count] {
		place := max(slot, 1) - 1
		touched += x.chunks[place>>chunkBits][place%chunkSize]
	}
	return room[:count], touched
}

func (x *index) find(key []byte, hash uint64) (m match, found bool) {
	for i := scale(hash, len(x.slots)); x.slots[i] != 0; {
		place := x.slots[i] - 1
		known, value, rest := cutEntry(x.chunks[place>>chunkBits][place%chunkSize:])
		if string(known) == string(key) {
			return match{value: value, rest: rest, chunk: int(place >> chunkBits)}, true
		}
		if i++; i == len(x.slots) {
			i = 0
		}
	}
	return m, false
}

// next moves to the following row of the same key.
func (x *index) next(m *match) bool {
	if len(m.rest) == 0 && m.chunk+1 < len(x.chunks) {
		m.chunk++
		m.rest = x.chunks[m.chunk]
	}
	if len(m.rest) == 0 || m.rest[0] != 0 {
		return false
	}
	_, m.value, m.rest = cutEntry(m.rest)
	return true
}

func (x *index) all(yield func(key, value []byte) bool) {
	var last, key, value []byte
	for _, rest := range x.chunks {
		for len(rest) > 0 {
			if key, value, rest = cutEntry(rest); key != nil {
				last = key
			}
			if !yield(last, value) {
				return
			}
		}
	}
}
