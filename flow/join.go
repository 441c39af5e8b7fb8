package flow

import (
	"math/bits"
	"reflect"

	"github.com/bobbin-mr/bobbin"
)

// Join gives what f makes of each pair of rows with equal keys.
//
// The side that looks smaller is made first. If it turns out small, it is broadcast, and the other side is never
// shuffled. Otherwise both are shuffled, and the rows of a hot key are shared among several reducers.
func Join[K, L, R, U any](left Keyed[K, L], right Keyed[K, R], f func(L, R) U) Rows[U] {
	s := newStep("Join")
	j := join{step: s, probe: left.unsorted(s), build: right.unsorted(s), rowType: reflect.TypeFor[U]()}
	j.pair = func(l, r, out row) { *(*U)(out) = f(*(*L)(l), *(*R)(r)) }
	if j.probe.size.smallerThan(j.build.size) {
		j.probe, j.build = j.build, j.probe
		j.pair = func(r, l, out row) { *(*U)(out) = f(*(*L)(l), *(*R)(r)) }
	}
	return Rows[U]{j.node(j.probe.size.joined(j.build.size))}
}

// LeftJoin is [Join] that also keeps each left row that has no match, for which f gets nil.
// Only the right side can be broadcast, and only the left side's hot keys can be shared.
func LeftJoin[K, L, R, U any](left Keyed[K, L], right Keyed[K, R], f func(L, *R) U) Rows[U] {
	s := newStep("LeftJoin")
	j := join{step: s, probe: left.unsorted(s), build: right.unsorted(s), rowType: reflect.TypeFor[U](), keepsProbe: true}
	j.pair = func(l, r, out row) { *(*U)(out) = f(*(*L)(l), ownPointer[R](r)) }
	return Rows[U]{j.node(j.probe.size)}
}

// FullJoin is [Join] that also keeps the rows of both sides that have no match. It always shuffles both.
func FullJoin[K, L, R, U any](left Keyed[K, L], right Keyed[K, R], f func(*L, *R) U) Rows[U] {
	s := newStep("FullJoin")
	j := join{step: s, probe: left.unsorted(s), build: right.unsorted(s), rowType: reflect.TypeFor[U]()}
	j.keepsProbe, j.keepsBuild = true, true
	j.pair = func(l, r, out row) { *(*U)(out) = f(ownPointer[L](l), ownPointer[R](r)) }
	return Rows[U]{j.node(j.probe.size.plus(j.build.size))}
}

// SemiJoin keeps the left rows that have a match on the right, each once, as SQL's EXISTS does.
func SemiJoin[K, L, R any](left Keyed[K, L], right Keyed[K, R]) Rows[L] {
	s := newStep("SemiJoin")
	j := join{step: s, probe: left.unsorted(s), build: right.unsorted(s), rowType: reflect.TypeFor[L]()}
	return Rows[L]{j.node(j.probe.size.joined(j.build.size))}
}

// AntiJoin keeps the left rows that have no match on the right, as SQL's NOT EXISTS does.
func AntiJoin[K, L, R any](left Keyed[K, L], right Keyed[K, R]) Rows[L] {
	s := newStep("AntiJoin")
	j := join{step: s, probe: left.unsorted(s), build: right.unsorted(s), rowType: reflect.TypeFor[L](), keepsProbe: true}
	return Rows[L]{j.node(j.probe.size.keeping(shrinkage))}
}

// ownPointer returns a pointer that the user's function may keep.
func ownPointer[T any](r row) *T {
	if r == nil {
		return nil
	}
	return new(*(*T)(r))
}

// A join has a build side, which is written first and held while the rows of the probe side pass it.
type join struct {
	step         *step
	probe, build keyed
	rowType      reflect.Type
	// pair makes a result of two rows, of which one may be nil. If pair itself is nil, the join only tests for a match.
	pair func(probe, build, out row)
	// These say whether rows with no match are kept.
	keepsProbe, keepsBuild bool

	probes, builds   cell
	onProbe, onBuild *doing
}

// A bucket's build side comes just before its probe side.
const (
	buildSide = iota
	probeSide
)

func (j *join) node(size estimate) *node {
	j.probes, j.onProbe, j.onBuild = j.probe.newCell(j.step), j.step.onRow(j.probe.rowType), j.step.onRow(j.build.rowType)
	if j.pair != nil {
		j.builds = j.build.newCell(j.step)
	}
	var n *node
	if j.keepsBuild {
		n = j.probe.shuffled(j.step, j.rowType, size, func(to *shuffle) {
			to.Partition = partitionOfBlock
			j.build.end(j.step, to, j.writeBuild)
			j.probe.end(j.step, to, func(t *task, rows producer) { j.writeProbe(t, rows, t.emit) })
		}, j.merge)
	} else {
		n = j.probe.derive(j.rowType, size, j.addStages)
	}
	n.adopt(j.step, j.build.node)
	return n
}

// addStages gives the sink both ways of joining. The job picks one for each probing stage, once it has the build side.
func (j *join) addStages(to sink) {
	both := bobbin.NewJoin(j.probe.job, raw, raw)
	both.Shuffle.Partition, both.CompactBuild = partitionOfBlock, true
	both.DivideProbe, both.DivideBuild = true, j.pair != nil && !j.keepsProbe
	load := bobbin.Load(both.Build, indexPacked)
	j.build.end(j.step, both.Build, j.writeBuild)

	probing := to.after(j.step, func(t *task, rows producer, next func(batch)) { j.lookUp(t, load(t.Task), rows, next) })
	lookUp := probing.consume
	probing.joins = append([]*bobbin.Join[[]byte, []byte]{both}, to.joins...)
	probing.consume = func(t *task, rows producer) {
		if emit := both.Probe(t.Task); emit != nil {
			j.writeProbe(t, rows, emit)
		} else {
			lookUp(t, rows)
		}
	}
	j.probe.feed(probing)
	addReducers(j.step, both.Shuffle, to, j.rowType, j.merge)
}

func (j *join) writeBuild(t *task, rows producer) {
	t.pack(t.emit, buildSide, func(p *packer) {
		if j.pair != nil {
			j.build.writeSide(p, rows, side{rows: j.builds, doing: j.onBuild, keepsNull: j.keepsBuild})
			return
		}
		j.build.distinctKeys(t, j.step, rows, func(key []byte, null bool) {
			if !null {
				p.add(key, nil)
			}
		})
	})
}

func (j *join) writeProbe(t *task, rows producer, emit func(key, value []byte)) {
	t.pack(emit, probeSide, func(p *packer) {
		j.probe.writeSide(p, rows, side{rows: j.probes, doing: j.onProbe, keepsNull: j.keepsProbe})
	})
}

type side struct {
	rows      cell
	doing     *doing
	keepsNull bool
}

// writeSide spreads the rows with a NULL key over all buckets, since it is often the hottest key. They must match nothing.
// So the probe side's lose their key, and no key that can be NULL is ever empty.
func (k keyed) writeSide(p *packer, rows producer, s side) {
	var (
		t, isProbe = p.task, p.key[2] == probeSide
		value      []byte
		nulls      uint16
	)
	k.each(t, s.doing, rows, func(in batch, keys *keyBatch) {
		for i := range in {
			if t.i = i; keys.null[i] && !s.keepsNull {
				continue
			}
			key := keys.key(i)
			if value = s.rows.codec.Append(value[:0], in[i].row); !keys.null[i] {
				p.add(key, value)
				continue
			}
			if nulls++; isProbe {
				key = nil
			}
			p.addTo(bits.Reverse16(nulls)>>(16-bucketBits), key, value)
		}
	})
}
