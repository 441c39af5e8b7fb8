package flow

import "reflect"

// A merger joins the two sides of a shuffle, a bucket at a time. It holds the build side while the probe side passes.
type merger struct {
	*join
	task    *task
	out     *gatherer
	held    *bucket
	matched []bool    // This tells, for each key that is held, whether a probe row has had it.
	waiting *division // If the build side has been divided, the probe side is too.
	keys    int64     // The build side has had so many.
	vote    vote
	largest int64 // The hottest key so far had so many records.
}

func (j *join) merge(t *task, groups groups, out *gatherer) {
	m, current := &merger{join: j, task: t, out: out, held: newBucket(t.Task), largest: leastNoted}, uint16(0)
	for key, blocks := range groups {
		bucket, side := cutBlockKey(key)
		if bucket != current {
			m.finish()
			m.noteHot()
			current = bucket
		}
		take := m.pass
		if side == buildSide {
			take = m.held.add
		}
		t.eachBlock(blocks, func(block []byte) int {
			m.vote.add(block)
			return take(block)
		})
	}
	m.finish()
	m.noteHot()
	t.CountGroups(m.keys)
}

// noteHot tells the job's diagnosis of the bucket's most common key. A probe row's NULL has lost its key, and is never hot.
func (m *merger) noteHot() {
	if v := m.vote; v.records > m.largest && (len(v.key) > 0 || m.probe.keyType.Size() == 0) {
		key := reflect.New(m.probe.keyType)
		m.probe.codec.Decode(v.key, key.UnsafePointer())
		m.task.noteGroup(key.Elem(), v.records)
		m.largest = v.records
	}
	m.vote.lead, m.vote.records = 0, 0
}

// pass joins a block of the probe side, and returns the number of its records.
func (m *merger) pass(block []byte) (records int) {
	if d := m.held.divided; d != nil {
		if m.waiting == nil {
			m.waiting = d.alike()
		}
		return m.waiting.add(block)
	}
	m.startMatching()
	for ; len(block) > 0; records++ {
		var key, probe []byte
		key, probe, block = cutRecord(block)
		if number, found := m.held.keys.find(key); found {
			builds := m.held.values(number)
			m.matched[number] = true
			m.match(probe, &builds)
		} else if m.keepsProbe {
			m.match(probe, nil)
		}
	}
	return records
}

func (m *merger) startMatching() {
	m.matched = append(m.matched, make([]bool, len(m.held.newest)-len(m.matched))...)
}

// match takes a probe row, and the build rows with its key if there are any.
func (m *merger) match(value []byte, builds *keyValues) {
	if m.pair == nil {
		if (builds == nil) == m.keepsProbe {
			m.probes.give(m.out, value)
		}
		return
	}
	probe := m.probes.load(value)
	if m.task.beginOne(m.onProbe, probe); builds == nil {
		m.give(probe, nil)
		return
	}
	for value, ok := builds.next(); ok; value, ok = builds.next() {
		m.give(probe, m.builds.load(value))
	}
}

func (m *merger) give(probe, build row) {
	m.pair(probe, build, m.out.room())
	m.out.add(noOffset)
}

// finish ends a bucket.
func (m *merger) finish() {
	if d := m.held.divided; d != nil {
		m.joinDivided(d)
		return
	}
	if m.keepsBuild {
		m.startMatching()
		for number, matched := range m.matched {
			if !matched {
				m.keepUnmatched(m.held.values(int32(number)))
			}
		}
	}
	m.keys += int64(len(m.held.newest))
	m.held.clear()
	m.matched = m.matched[:0]
}

func (m *merger) keepUnmatched(builds keyValues) {
	for value, ok := builds.next(); ok; value, ok = builds.next() {
		build := m.builds.load(value)
		m.task.beginOne(m.onBuild, build)
		m.give(nil, build)
	}
}

func (m *merger) joinDivided(build *division) {
	probe := m.waiting
	if probe == nil {
		probe = build.alike()
	}
	build.close()
	probe.close()
	m.held.clear()
	m.waiting, m.keys = nil, m.keys+1
	m.joinLargest(&build.own, &probe.own)
	for i := range build.others {
		build.others[i].each(m.held.add)
		probe.others[i].each(m.pass)
		m.finish()
	}
}

// joinLargest reads one key's build rows from the disk for each of its probe rows, unless they are a single block.
func (m *merger) joinLargest(build, probe *pile) {
	if len(probe.blocks) == 0 && m.keepsBuild {
		m.keepUnmatched(build.values())
	}
	probes, builds := probe.values(), build.values()
	for value, ok := probes.next(); ok; value, ok = probes.next() {
		if builds.unread, builds.rest = build.blocks, nil; len(build.blocks) == 1 && builds.block != nil {
			builds.unread, builds.rest = nil, builds.block
		}
		m.match(value, &builds)
	}
}
