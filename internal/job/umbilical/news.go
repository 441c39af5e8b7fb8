package umbilical

import (
	"bytes"
	"encoding/binary"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
)

// A Page is MapOutputs as the master sends them. Every reducer hears of every map, a hundred million times in a large
// job, so the master encodes each output once, and tells a connection each host's name once.
type Page struct {
	Reducer   ids.Attempt
	FirstHost int
	Hosts     []string // These replace the connection's list of hosts from FirstHost on.
	News      []byte   // [MapOutput.Append] has made these.
}

// These are an output's flags. Its state is in the bits above them.
const (
	builtinFlag = 1 << iota
	reducerFlag
	stateUnit
)

// Append adds the output to a page's news, given its host's place in the list of hosts. Only an available output has a host.
func (o *MapOutput) Append(b []byte, host int) []byte {
	flags := int(o.State) * stateUnit
	if o.Builtin {
		flags |= builtinFlag
	}
	if o.Attempt.Task.Kind == ids.Reduce {
		flags |= reducerFlag
	}
	for _, n := range [...]int{o.Attempt.Task.Index, o.Attempt.Number, flags, o.Port, host, len(o.Empty)} {
		b = binary.AppendUvarint(b, uint64(n))
	}
	return append(b, o.Empty...)
}

// hostList holds the names that a connection's pages have given.
type hostList []string

func (hosts *hostList) read(p *Page) (*MapOutputs, error) {
	if p.FirstHost < 0 || p.FirstHost > len(*hosts) {
		return nil, errMalformed
	}
	*hosts = append((*hosts)[:p.FirstHost], p.Hosts...)
	const usualBytes = 8
	m, d := &MapOutputs{Reducer: p.Reducer, News: make([]MapOutput, 0, len(p.News)/usualBytes)}, decoder{rest: p.News}
	for len(d.rest) > 0 {
		index, number, flags, port, host := d.number(), d.number(), d.number(), d.number(), d.number()
		o := MapOutput{
			Attempt: ids.Attempt{Task: ids.Task{Job: p.Reducer.Task.Job, Kind: ids.Map, Index: int(index)}, Number: int(number)},
			State:   OutputState(flags / stateUnit), Port: int(port), Builtin: flags&builtinFlag != 0, Empty: bytes.Clone(d.bytes()),
		}
		if flags&reducerFlag != 0 {
			o.Attempt.Task.Kind = ids.Reduce
		}
		if o.State == Available {
			if host >= uint64(len(*hosts)) {
				return nil, errMalformed
			}
			o.Host = (*hosts)[host]
		}
		m.News = append(m.News, o)
	}
	return m, d.err()
}
