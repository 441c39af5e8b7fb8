package umbilical

import (
	"encoding/binary"
	"errors"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
)

// Every reducer hears of every map, a hundred million times in a large job, which is too often for gob's
// reflection. A page is varints: the reducer's cluster, job, kind, index and attempt. Then each output has its index,
// attempt, flags, port, and the lengths of its host and of its bits of empty partitions, followed by those two.

// These are an output's flags. Its state is in the bits above them.
const (
	builtinFlag = 1 << iota
	reducerFlag
	stateUnit
)

var errBadPage = errors.New("umbilical: a page of map outputs is malformed")

// StartPage appends the start of a page of news for a reducer.
func StartPage(b []byte, reducer ids.Attempt) []byte {
	task, job := reducer.Task, reducer.Task.Job
	for _, n := range [...]int64{job.Cluster, int64(job.Seq), int64(task.Kind), int64(task.Index), int64(reducer.Number)} {
		b = binary.AppendUvarint(b, uint64(n))
	}
	return b
}

// Append adds the output to a page. Its bytes do not depend on the reducer, so they can be made once for all.
func (o *MapOutput) Append(b []byte) []byte {
	flags := int(o.State) * stateUnit
	if o.Builtin {
		flags |= builtinFlag
	}
	if o.Attempt.Task.Kind == ids.Reduce {
		flags |= reducerFlag
	}
	for _, n := range [...]int{o.Attempt.Task.Index, o.Attempt.Number, flags, o.Port, len(o.Host), len(o.Empty)} {
		b = binary.AppendUvarint(b, uint64(n))
	}
	return append(append(b, o.Host...), o.Empty...)
}

func (m *MapOutputs) encode() []byte {
	b := StartPage(nil, m.Reducer)
	for i := range m.News {
		b = m.News[i].Append(b)
	}
	return b
}

func (m *MapOutputs) decode(b []byte) error {
	bad := false
	next := func() int {
		n, size := binary.Uvarint(b)
		bad = bad || size <= 0
		b = b[max(size, 0):]
		return int(n)
	}
	job := ids.Job{Cluster: int64(next()), Seq: int32(next())}
	*m = MapOutputs{Reducer: ids.Attempt{Task: ids.Task{Job: job, Kind: ids.Kind(next()), Index: next()}, Number: next()}}
	for len(b) > 0 && !bad {
		attempt := ids.Attempt{Task: ids.Task{Job: job, Kind: ids.Map, Index: next()}, Number: next()}
		flags, port, host, bits := next(), next(), next(), next()
		if min(host, bits) < 0 || host > len(b) || bits > len(b)-host {
			return errBadPage
		}
		if flags&reducerFlag != 0 {
			attempt.Task.Kind = ids.Reduce
		}
		m.News = append(m.News, MapOutput{
			Attempt: attempt, State: OutputState(uint(flags) / stateUnit), Port: port, Builtin: flags&builtinFlag != 0,
			Host: string(b[:host]), Empty: append([]byte(nil), b[host:host+bits]...),
		})
		b = b[host+bits:]
	}
	if bad {
		return errBadPage
	}
	return nil
}
