package sorter

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ifile"
	"github.com/bobbin-mr/bobbin/internal/job/record"
	"github.com/bobbin-mr/bobbin/task/internal/prefetch"
	"github.com/bobbin-mr/bobbin/task/internal/runs"
)

const (
	partitionSize = 4
	entrySize     = int(unsafe.Sizeof(entry{}))
	// sortSpace is the most that the sort needs for a record: its entry, and a place to move that to.
	// Partitions are sorted in turn, so they share the second.
	sortSpace = 2 * entrySize
	// maxOverhead bounds what a record takes besides its key and value, the entries' alignment included.
	maxOverhead = partitionSize + ifile.MaxHeaderSize + sortSpace + entrySize
	// lookahead is how many records are fetched from memory early when they are read out of order.
	lookahead     = 16
	farthestReach = 1<<16 - 1
)

// A batch is the records of one spill, in the order of their arrival. Each is its partition and then
// the record as an IFile has it. The sort's entries are made later, in the space behind the data.
type batch struct {
	data    []byte
	counts  []uint32 // Each partition has so many records.
	records int
	largest int // This is the largest of the counts.
}

// An entry stands for a record while it is sorted.
type entry struct {
	word uint64
	// place holds at, reach and bucket, from its low bits up. Apart, the compiler would move them one by one.
	place uint64
}

// at is where the IFile record starts in the batch's data.
func (e entry) at() uint32 { return uint32(e.place) }

// reach is how much further the record's last byte lies, unless it is farthestReach.
func (e entry) reach() int { return int(uint16(e.place >> 32)) }

// bucket is for the use of one pass of the sort.
func (e entry) bucket() uint64 { return e.place >> 48 }

func (e entry) inBucket(b uint64) entry { return entry{e.word, e.place&(1<<48-1) | b<<48} }

func (e entry) prefetch(data []byte) {
	prefetch.Span(unsafe.Pointer(&data[e.at()]), uintptr(e.reach()))
}

func newBatch(space []byte, partitions int) batch {
	return batch{data: space[:0], counts: make([]uint32, partitions)}
}

// add returns the space that the record has taken. The caller has made sure of it.
func (b *batch) add(partition int, key, value []byte) int {
	start := len(b.data)
	tail := binary.LittleEndian.AppendUint32(b.data[start:], uint32(partition))
	tail = append(append(ifile.AppendHeader(tail, len(key), len(value)), key...), value...)
	b.data = b.data[:start+len(tail)]
	b.counts[partition]++
	b.records++
	before := b.largest
	b.largest = max(before, int(b.counts[partition]))
	return len(tail) + (1+b.largest-before)*entrySize
}

// footprint is the space that the batch needs until it has been written.
func (b *batch) footprint() int {
	return (len(b.data)+entrySize-1)&^(entrySize-1) + b.sortBytes()
}

func (b *batch) sortBytes() int { return (b.records + b.largest) * entrySize }

func (b *batch) moveTo(space []byte) {
	b.data = append(space[:0], b.data...)
}

// view sees memory as values of a type that holds no pointers. It must be aligned for that type.
func view[T any](b []byte) []T {
	var v T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/int(unsafe.Sizeof(v)))
}

// write sorts, combines and writes the batch. The name is as for runs.Store.WriteFile.
func (b *batch) write(store *runs.Store, name string) (runs.Run, error) {
	var space []entry
	if end := b.footprint(); end > 0 {
		space = view[entry](b.data[end-b.sortBytes() : end])
	}
	entries, scratch := space[:b.records], space[b.records:]
	order := store.Shuffle.Order
	b.index(&order, entries)
	sorted := &cursor{keySorter: keySorter{data: b.data, order: &order, scratch: scratch}, progress: store.Moved}
	combine := store.Combiner()
	return store.Write(name, int64(len(b.data)), len(b.counts), func(p int, w *ifile.Writer) error {
		if b.counts[p] == 0 {
			return nil
		}
		sorted.start(slices.Clip(entries[:b.counts[p]]))
		if entries = entries[b.counts[p]:]; store.Combines() {
			return combine(w, sorted)
		}
		return sorted.copyTo(w)
	})
}

// index makes the entries, grouped by partition and within that in the order of arrival.
func (b *batch) index(order *record.Order, entries []entry) {
	next := slices.Clone(b.counts)
	startsFromCounts(next)
	for at := 0; at < len(b.data); {
		partition := binary.LittleEndian.Uint32(b.data[at:])
		at += partitionSize
		keyStart, keyEnd, size := ifile.ParseHeader(b.data[at:])
		place := uint64(at) | uint64(min(size-1, farthestReach))<<32
		entries[next[partition]] = entry{order.Word(b.data[at+keyStart : at+keyEnd]), place}
		next[partition]++
		at += size
	}
}
