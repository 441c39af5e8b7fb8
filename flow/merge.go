package flow

import (
	"encoding/binary"

	"github.com/bobbin-mr/bobbin"
)

// A merger joins the two sides of a shuffle. It holds the build rows of one key.
type merger struct {
	*join
	task    *task
	out     *gatherer
	key     []byte
	holding bool
	matched bool
	held    heldRows
}

type values = bobbin.Values[[]byte, []byte]

func (j *join) merge(t *task, groups groups, out *gatherer) {
	m := &merger{join: j, task: t, out: out}
	groups(func(key []byte, group *values) bool {
		switch key, tag := key[:len(key)-1], key[len(key)-1]; tag {
		case buildTag:
			m.hold(key, group)
		case nullBuildTag:
			for value, ok := group.Next(); ok; value, ok = group.Next() {
				m.unmatchedBuild(value)
			}
		default:
			m.pass(group, tag == probeTag && m.holding && string(key) == string(m.key))
		}
		return true
	})
	m.release()
}

func (m *merger) hold(key []byte, group *values) {
	m.release()
	m.key, m.holding, m.matched = append(m.key[:0], key...), true, false
	for value, ok := group.Next(); ok && m.pair != nil; value, ok = group.Next() {
		m.held.add(m.task, value)
	}
}

func (m *merger) release() {
	if m.keepsBuild && m.holding && !m.matched {
		m.held.each(m.unmatchedBuild)
	}
	m.held.clear()
}

func (m *merger) unmatchedBuild(value []byte) {
	build := m.builds.load(value)
	m.task.beginOne(m.onBuild, build)
	m.give(nil, build)
}

func (m *merger) give(probe, build row) {
	m.pair(probe, build, m.out.room())
	m.out.add(noOffset)
}

// pass takes the probe rows of one key.
func (m *merger) pass(group *values, matches bool) {
	if m.matched = m.matched || matches; !matches && !m.keepsProbe || matches && m.pair == nil && m.keepsProbe {
		return
	}
	for value, ok := group.Next(); ok; value, ok = group.Next() {
		if m.pair == nil {
			m.probes.give(m.out, value)
			continue
		}
		probe := m.probes.load(value)
		if m.task.beginOne(m.onProbe, probe); matches {
			m.held.each(func(value []byte) { m.give(probe, m.builds.load(value)) })
		} else {
			m.give(probe, nil)
		}
	}
}

// heldRows are encoded rows that can be read again and again. Those that do not fit in memory go to disk.
type heldRows struct {
	spilled      []func(room []byte) []byte
	newest, room []byte
}

func (h *heldRows) add(t *task, value []byte) {
	const leastPiece, mostPiece = 256, 16 << 20
	h.newest = append(binary.AppendUvarint(h.newest, uint64(len(value))), value...)
	// A piece is in memory three times over: as it is gathered, as it is sealed, and as it is read back.
	if len(h.newest) > min(max(t.Memory()/3, leastPiece), mostPiece) {
		h.spilled, h.newest = append(h.spilled, t.Spill(h.newest)), h.newest[:0]
	}
}

func (h *heldRows) each(f func(value []byte)) {
	for i := 0; i <= len(h.spilled); i++ {
		rest := h.newest
		if i < len(h.spilled) {
			h.room = h.spilled[i](h.room)
			rest = h.room
		}
		for len(rest) > 0 {
			n, data := cutLength(rest)
			f(data[:n])
			rest = data[n:]
		}
	}
}

func (h *heldRows) clear() { h.spilled, h.newest = h.spilled[:0], h.newest[:0] }
