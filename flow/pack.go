package flow

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"
)

// Where no order is asked for, records are hashed and not sorted. Each key belongs to a bucket, and the shuffle carries
// blocks of records, with the bucket as their key. So the engine has few things to sort, and a reducer takes one bucket
// at a time, which mostly fits in the processor's cache.
//
// A block is records one after another. A record is its key and its value, each after its length.
const (
	bucketBits = 12 // This gives each partition of an automatic shuffle two buckets at least.
	buckets    = 1 << bucketBits
)

func bucketOf(key []byte) uint16 { return uint16(xxhash.Sum64(key) >> (64 - bucketBits)) }

// A block's key in the shuffle is its bucket, and then the side of a join that it belongs to.
func cutBlockKey(key []byte) (bucket uint16, side byte) { return binary.BigEndian.Uint16(key), key[2] }

func partitionOfBlock(key []byte, n int) int {
	bucket, _ := cutBlockKey(key)
	return int(bucket) * n / buckets
}

func appendRecord(dst, key, value []byte) []byte {
	dst = append(binary.AppendUvarint(dst, uint64(len(key))), key...)
	return append(binary.AppendUvarint(dst, uint64(len(value))), value...)
}

func cutRecord(block []byte) (key, value, rest []byte) {
	if n := int(block[0]); n < 0x80 && block[n+1] < 0x80 {
		end := n + 2 + int(block[n+1])
		return block[1 : n+1], block[n+2 : end], block[end:]
	}
	n, block := cutLength(block)
	m, rest := cutLength(block[n:])
	return block[:n], rest[:m], rest[m:]
}

func cutLength(data []byte) (int, []byte) {
	if data[0] < 0x80 {
		return int(data[0]), data[1:]
	}
	n, size := binary.Uvarint(data)
	return int(n), data[size:]
}

// A packer writes records to a shuffle, in blocks.
type packer struct {
	task  *task
	emit  func(key, value []byte)
	key   [3]byte
	limit int
	*packRoom
}

// A packRoom outlives its task, because fresh memory is slow to get.
type packRoom struct {
	records, blocks []byte
	waiting         []waitingRecord
	sizes           [buckets]int32
}

type waitingRecord struct {
	size   int32
	bucket uint16
}

var packRooms = sync.Pool{New: func() any { return new(packRoom) }}

// pack calls write, and emits all that it gives to the packer.
func (t *task) pack(emit func(key, value []byte), side byte, write func(*packer)) {
	const mostWaiting = 4 << 20
	p := &packer{task: t, emit: emit, key: [3]byte{2: side}, limit: min(t.Memory()/8, mostWaiting)}
	p.packRoom = packRooms.Get().(*packRoom)
	write(p)
	p.flush()
	if max(cap(p.records), cap(p.blocks)) <= 2*mostWaiting {
		packRooms.Put(p.packRoom)
	}
}

func (p *packer) add(key, value []byte) { p.addTo(bucketOf(key), key, value) }

func (p *packer) addTo(bucket uint16, key, value []byte) {
	if len(key)+len(value) > p.limit/64 { // It is large enough to be a block by itself.
		p.blocks = appendRecord(p.blocks[:0], key, value)
		p.emitBlock(bucket, p.blocks)
		return
	}
	before := len(p.records)
	p.records = appendRecord(p.records, key, value)
	size := int32(len(p.records) - before)
	p.waiting = append(p.waiting, waitingRecord{size: size, bucket: bucket})
	if p.sizes[bucket%buckets] += size; len(p.records) >= p.limit {
		p.flush()
	}
}

func (p *packer) emitBlock(bucket uint16, block []byte) {
	binary.BigEndian.PutUint16(p.key[:], bucket)
	p.emit(p.key[:], block)
}

// flush puts the waiting records in the order of their buckets, by counting.
func (p *packer) flush() {
	if len(p.waiting) == 0 {
		return
	}
	places, total := &p.sizes, int32(0)
	for bucket, size := range places {
		places[bucket], total = total, total+size
	}
	p.blocks = slices.Grow(p.blocks[:0], len(p.records))[:len(p.records)]
	blocks, rest := p.blocks, p.records
	for _, r := range p.waiting {
		place := &places[r.bucket%buckets]
		copy(blocks[*place:], rest[:r.size])
		*place, rest = *place+r.size, rest[r.size:]
	}
	start, emitted := int32(0), 0
	for bucket, end := range places {
		if end > start {
			p.emitBlock(uint16(bucket), blocks[start:end])
			start, emitted = end, emitted+1
		}
	}
	p.task.CountPacked(0, len(p.waiting)-emitted)
	p.records, p.waiting, p.sizes = p.records[:0], p.waiting[:0], [buckets]int32{}
}
