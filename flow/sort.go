package flow

import (
	"bytes"
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/flow/internal/rowcodec"
)

// Sort puts all the rows in order. Steps that need no shuffle keep that order, and so does a write, whose files are
// then one sorted whole in the order of their names. As in Spark, the rows are made twice, once to draw a sample.
func (r Rows[T]) Sort(first Order[T], others ...Order[T]) Rows[T] {
	s, n := newStep("Sort"), r.node()
	orders, out, d := bind(n.job, append([]Order[T]{first}, others...)), n.newCell(s), s.onRow(n.rowType)
	// The row is part of the key, so that even a run of ties can be shared among reducers.
	appendKey := func(t *task, dst []byte, in row) (key []byte, start int) {
		dst = appendOrders(t, dst, orders, in)
		return out.codec.Append(dst, in), len(dst)
	}
	write := func(to *shuffle) {
		var bounds [][]byte
		to.Partition = func(key []byte, partitions int) int {
			i, _ := slices.BinarySearchFunc(bounds, key, bytes.Compare)
			return i * partitions / (len(bounds) + 1)
		}
		chosen := bobbin.NewBroadcast(n.job, raw, raw)
		load := bobbin.Load(chosen, func(_ *bobbin.Task, records iter.Seq2[[]byte, []byte]) (all [][]byte, _ error) {
			for bound := range records {
				all = append(all, bytes.Clone(bound))
			}
			return all, nil
		})
		needs := &lookup{broadcast: func() *bobbin.Broadcast[[]byte, []byte] { return chosen }}
		n.feed(sink{out: to, steps: []*step{s}, tables: []*lookup{needs}, consume: func(t *task, rows producer) {
			bounds = load(t.Task)
			var key, value []byte
			t.eachRow(d, rows, func(in row) {
				var start int
				key, start = appendKey(t, key[:0], in)
				value = rowcodec.AppendInt(value[:0], int64(start))
				t.emit(key, value)
			})
		}})
		n.chooseBounds(s, appendKey, chosen)
	}
	return Rows[T]{n.shuffled(s, n.rowType, n.size, write, func(_ *task, groups groups, sorted *gatherer) {
		for _, group := range groups {
			for encoded, ok := nextRow(group); ok; encoded, ok = nextRow(group) {
				out.give(sorted, encoded)
			}
		}
	})}
}

const (
	mostBounds     = 2048 // An automatic shuffle has no more partitions.
	samplesPerTask = 1024
	longestSample  = 256 // Any bytes serve as a bound, so the start of a key will do.
)

// chooseBounds adds the stages that sample the rows' keys, and pick those that divide them evenly.
func (n *node) chooseBounds(s *step, appendKey func(*task, []byte, row) ([]byte, int), out *bobbin.Broadcast[[]byte, []byte]) {
	samples, sampling := newShuffle(n.job), &step{name: "sample for " + s.name, place: s.place}
	samples.Reducers = 1
	n.end(sampling, samples, func(t *task, rows producer) {
		// A fixed seed makes a task that runs again draw the same sample.
		random, drawn, count := rand.New(rand.NewPCG(1, uint64(t.Index()))), [][]byte(nil), int64(0)
		var key []byte
		t.eachRow(sampling.onRow(n.rowType), rows, func(in row) {
			if count++; len(drawn) < samplesPerTask {
				drawn = append(drawn, nil)
			}
			place := count - 1
			if count > samplesPerTask {
				place = random.Int64N(count)
			}
			if place < samplesPerTask {
				key, _ = appendKey(t, append(key[:0], 0), in)
				drawn[place] = append(drawn[place][:0], key[:min(len(key), longestSample)]...)
			}
		})
		for _, key := range drawn {
			weight := rowcodec.AppendInt(nil, count/int64(len(drawn)))
			t.emit(key, weight)
			t.emit(nil, weight) // The empty key comes first, so the reducer learns the total before it needs it.
		}
	})
	bobbin.Reduce(samples, out, pickBounds).Named("choose the ranges of " + s.String())
}

func pickBounds(_ *bobbin.Task, samples groups, emit func(key, value []byte)) error {
	var total, passed, picked int64
	for key, weights := range samples {
		var weight int64
		for value := range weights.All() {
			part, _ := rowcodec.CutInt(value)
			weight += part
		}
		if len(key) == 0 {
			total = weight
		} else if passed += weight; passed*mostBounds/total > picked {
			picked = passed * mostBounds / total
			emit(key[1:], nil)
		}
	}
	return nil
}
