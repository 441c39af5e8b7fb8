package flow

import (
	"hash/maphash"
	"slices"

	"github.com/bobbin-mr/bobbin"
)

// A bucket gathers records by their keys. If they outgrow its memory, they all go to a division instead.
type bucket struct {
	task    *bobbin.Task
	keys    *keySet
	blocks  []byte
	links   []link
	newest  []int32 // This is the place in links of each key's last record.
	divided *division
	drained int64 // So many keys have been given out.
}

// A link is one record's value, and the way to the one before it with the same key.
type link struct {
	start, size uint32
	earlier     int32
}

const (
	noLink   = -1
	linkSize = 12
)

func newBucket(t *bobbin.Task) *bucket { return &bucket{task: t, keys: newKeySet(t.Memory())} }

// add returns the number of records in the block.
func (b *bucket) add(block []byte) (records int) {
	if b.divided != nil {
		return b.divided.add(block)
	}
	start, before := len(b.blocks), len(b.links)
	b.blocks = append(slices.Grow(b.blocks, len(block)+mostPacked+1), block...)
	for rest := b.blocks[start:]; len(rest) > 0; {
		var key, value []byte
		key, value, rest = cutRecord(rest)
		number := b.keys.number(key)
		if int(number) == len(b.newest) {
			b.newest = append(b.newest, noLink)
		}
		end := len(b.blocks) - len(rest)
		b.links = append(b.links, link{start: uint32(end - len(value)), size: uint32(len(value)), earlier: b.newest[number]})
		b.newest[number] = int32(len(b.links) - 1)
	}
	if records = len(b.links) - before; len(b.links) > 1 && b.keys.isFull(len(b.blocks)+len(b.links)*linkSize) {
		b.divide()
	}
	return records
}

func (b *bucket) divide() {
	largest, most := 0, 0
	for number, at := range b.newest {
		size := 0
		for ; at != noLink; at = b.links[at].earlier {
			size += linkSize + int(b.links[at].size)
		}
		if size > most {
			largest, most = number, size
		}
	}
	d := &division{task: b.task, seed: maphash.MakeSeed(), largest: b.keys.appendKey(nil, largest)}
	d.add(b.blocks)
	b.clear()
	b.divided = d
}

func (b *bucket) clear() {
	b.keys.empty()
	b.blocks, b.links, b.newest, b.divided = b.blocks[:0], b.links[:0], b.newest[:0], nil
}

// drain calls f once for each key, and leaves the bucket empty.
func (b *bucket) drain(f func(key []byte, values *keyValues)) {
	values := new(keyValues)
	if d := b.divided; d != nil {
		d.close()
		b.clear()
		*values, b.drained = d.own.values(), b.drained+1
		f(d.largest, values)
		for i := range d.others {
			d.others[i].each(b.add)
			b.drain(f)
		}
		return
	}
	var room [2 * mostPacked]byte
	key := room[:0]
	values.bucket, b.drained = b, b.drained+int64(len(b.newest))
	for number, at := range b.newest {
		key, values.at = b.keys.appendKey(key[:0], number), at
		f(key, values)
	}
	b.clear()
}

// keyValues reads the values of one key, from a bucket or else from a pile. Each is valid until the next is read.
type keyValues struct {
	bucket *bucket
	at     int32

	unread      []func(room []byte) []byte
	block, rest []byte
}

func (b *bucket) values(number int32) keyValues { return keyValues{bucket: b, at: b.newest[number]} }

func (p *pile) values() keyValues { return keyValues{at: noLink, unread: p.blocks} }

func (v *keyValues) next() (value []byte, ok bool) {
	if v.at != noLink {
		l := &v.bucket.links[v.at]
		v.at = l.earlier
		return v.bucket.blocks[l.start:][:l.size], true
	}
	if len(v.rest) == 0 {
		if len(v.unread) == 0 {
			return nil, false
		}
		v.block, v.unread = v.unread[0](v.block), v.unread[1:]
		v.rest = v.block
	}
	_, value, v.rest = cutRecord(v.rest)
	return value, true
}

// eachBlock gives add the blocks of one key of a shuffle, and counts the records that it finds in them.
func (t *task) eachBlock(blocks *values, add func(block []byte) int) {
	more := 0
	for block, ok := blocks.Next(); ok; block, ok = blocks.Next() {
		more += add(block) - 1
	}
	t.CountPacked(more, 0)
}

// eachKey calls f once for each key of the records that a packer has written.
func (t *task) eachKey(groups groups, f func(key []byte, values *keyValues)) {
	b := newBucket(t.Task)
	for _, blocks := range groups {
		t.eachBlock(blocks, b.add)
		b.drain(f)
	}
	t.CountGroups(b.drained)
}
