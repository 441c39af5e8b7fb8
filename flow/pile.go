package flow

import (
	"hash/maphash"

	"github.com/bobbin-mr/bobbin"
)

// A pile is records on the local disk, which can be read again and again once it has been closed.
type pile struct {
	blocks []func(room []byte) []byte
	newest []byte
}

func (p *pile) add(t *bobbin.Task, key, value []byte) {
	const leastBlock, mostBlock = 256, 1 << 20
	if p.newest = appendRecord(p.newest, key, value); len(p.newest) > min(max(t.Memory()/64, leastBlock), mostBlock) {
		p.blocks, p.newest = append(p.blocks, t.Spill(p.newest)), p.newest[:0]
		if cap(p.newest) > 2*mostBlock { // One large record must not leave each pile with as much room.
			p.newest = nil
		}
	}
}

func (p *pile) close(t *bobbin.Task) {
	if len(p.newest) > 0 {
		p.blocks = append(p.blocks, t.Spill(p.newest))
	}
	p.newest = nil
}

func (p *pile) each(f func(block []byte) int) {
	var block []byte
	for _, read := range p.blocks {
		block = read(block)
		f(block)
	}
}

const pilesPerDivision = 16

// A division is a bucket that does not fit in memory, in piles that each may. The key that seemed largest has a pile to
// itself, which can be read as a stream. So even a single key may be of any size, and is mostly written only once.
type division struct {
	task    *bobbin.Task
	seed    maphash.Seed
	largest []byte
	own     pile
	others  [pilesPerDivision]pile
}

// alike returns an empty division that puts each key in the same place.
func (d *division) alike() *division {
	return &division{task: d.task, seed: d.seed, largest: d.largest}
}

// add returns the number of records in the block.
func (d *division) add(block []byte) (records int) {
	for ; len(block) > 0; records++ {
		var key, value []byte
		if key, value, block = cutRecord(block); string(key) == string(d.largest) {
			d.own.add(d.task, nil, value)
		} else {
			d.others[maphash.Bytes(d.seed, key)%pilesPerDivision].add(d.task, key, value)
		}
	}
	return records
}

func (d *division) close() {
	d.own.close(d.task)
	for i := range d.others {
		d.others[i].close(d.task)
	}
}
