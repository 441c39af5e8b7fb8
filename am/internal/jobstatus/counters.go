package jobstatus

import (
	"encoding/binary"

	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
)

// Counters is a reading of an attempt's counters, packed because a job may have 100,000 of them.
type Counters struct {
	names  *[]counters.Name // These name the job's own counters. The slice is never changed.
	packed string           // Varints give Hadoop's counters in order, then pairs of an index in names and a value.
}

// Values unpacks the reading.
func (c Counters) Values() counters.Values {
	v, rest := c.builtin()
	for len(rest) > 0 {
		name := (*c.names)[nextVarint(&rest)]
		v.AddUser(name, nextVarint(&rest))
	}
	return v
}

// builtin unpacks only Hadoop's counters.
func (c Counters) builtin() (v counters.Values, rest []byte) {
	rest = []byte(c.packed)
	for id := range v.Builtin {
		v.Builtin[id] = nextVarint(&rest)
	}
	return v, rest
}

func nextVarint(b *[]byte) int64 {
	n, size := binary.Varint(*b)
	*b = (*b)[size:]
	return n
}

// packer numbers the names of the job's own counters.
type packer struct {
	names   *[]counters.Name
	numbers map[counters.Name]int
	buffer  []byte
}

func (p *packer) pack(v *counters.Values) Counters {
	b := p.buffer[:0]
	for _, n := range v.Builtin {
		b = binary.AppendVarint(b, n)
	}
	for name, n := range v.User {
		b = binary.AppendVarint(binary.AppendVarint(b, int64(p.number(name))), n)
	}
	p.buffer = b
	return Counters{p.names, string(b)}
}

func (p *packer) number(name counters.Name) int {
	number, known := p.numbers[name]
	if !known {
		number = len(p.numbers)
		p.numbers[name], p.names = number, new(append(*p.names, name))
	}
	return number
}
