package flow

// A prober joins rows with a build side that was broadcast. A NULL key finds nothing, since none was written.
type prober struct {
	*join
	index   *index
	room    [mostRows]uint8
	kept    [mostRows]item
	touched byte
}

func (j *join) lookUp(t *task, x *index, rows producer, next func(batch)) {
	p, out := &prober{join: j, index: x}, t.gather(j.rowType, next)
	j.probe.each(t, j.onProbe, rows, func(in batch, keys *keyBatch) {
		places, touched := x.sift(keys, &p.room)
		if p.touched += touched; j.pair != nil {
			p.pairUp(in, keys, places, out)
			out.flush()
		} else if kept := p.choose(in, keys, places); len(kept) > 0 {
			next(kept)
		}
	})
}

// choose returns the rows that have a match, or for an anti join those that have none.
func (p *prober) choose(in batch, keys *keyBatch, places []uint8) batch {
	var matched [mostRows]bool
	for _, i := range places {
		_, matched[i] = p.index.find(keys.key(int(i)), keys.hashes[i])
	}
	count := 0
	for i := range in {
		p.kept[count] = in[i]
		count += oneIf(matched[i] != p.keepsProbe)
	}
	return p.kept[:count]
}

func (p *prober) pairUp(in batch, keys *keyBatch, places []uint8, out *gatherer) {
	var matched [mostRows]bool
	t := out.task
	for _, i := range places {
		m, found := p.index.find(keys.key(int(i)), keys.hashes[i])
		for t.i, matched[i] = int(i), found; found; found = p.index.next(&m) {
			p.pair(in[i].row, p.builds.load(m.value), out.room())
			out.add(in[i].offset)
		}
	}
	for i := 0; p.keepsProbe && i < len(in); i++ {
		if t.i = i; !matched[i] {
			p.pair(in[i].row, nil, out.room())
			out.add(in[i].offset)
		}
	}
}
