package bobbin

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/bobbin-mr/bobbin/internal/job/graph"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/record"
)

// A Broadcast is an [Output] for a small set of records, all of which every task of a later stage can [Load].
// It may hold a third of a task's memory at most.
type Broadcast[K, V any] struct {
	shuffle  *Shuffle[K, V]
	exchange int
}

// NewBroadcast adds a broadcast of keys and values of the given codecs to a job.
func NewBroadcast[K, V any](j *Job, keys Codec[K], values Codec[V]) *Broadcast[K, V] {
	s := NewShuffle(j, keys, values)
	s.Reducers, s.broadcast = 1, true
	return &Broadcast[K, V]{shuffle: s, exchange: s.exchanges[0]}
}

func (b *Broadcast[K, V]) feeds() (*Shuffle[K, V], int) { return b.shuffle, b.exchange }

// Check implements [Output], and always fails, as [Shuffle.Check] does.
func (*Broadcast[K, V]) Check(context.Context, *Env) error { return errNotMainOutput }

// Open implements [Output], and always fails too.
func (*Broadcast[K, V]) Open(*Task) (Writer[K, V], error) { return nil, errNotMainOutput }

// ReadBy makes a stage wait for the broadcast, and lets its tasks load it.
func (b *Broadcast[K, V]) ReadBy(s *Stage) {
	if s.job.mustOwn(b.shuffle.job); !slices.Contains(s.planned.Broadcasts, b.exchange) {
		s.planned.Broadcasts = append(s.planned.Broadcasts, b.exchange)
	}
}

var errCombinerLoads = plan.NoRetry(errors.New("a combiner cannot load a broadcast, because it also runs in other stages' tasks"))

// Load returns a function with which a task gets what load has made of a broadcast, such as a map to look keys up in.
// The records come in the order of their keys, and their bytes are borrowed until the next is read.
//
// A worker calls load once and gives the result to all its tasks, so they must not change it.
func Load[K, V, T any](b *Broadcast[K, V], load func(t *Task, records iter.Seq2[K, V]) (T, error)) func(*Task) T {
	s := b.shuffle
	s.job.loaders++
	loader := s.job.loaders
	return func(t *Task) T {
		if t.combining {
			t.Abort(errCombinerLoads)
		}
		defer t.failOnPanic()
		loaded, err := t.attempt.Load(b.exchange, loader, func(in record.Stream) (any, error) {
			made, err := load(t, func(yield func(K, V) bool) {
				for key, value, ok := in.Next(); ok && yield(s.keys.mustDecode(key), s.values.mustDecode(value)); {
					key, value, ok = in.Next()
				}
			})
			return &made, err
		})
		if err != nil {
			t.Abort(err)
		}
		return *loaded.(*T)
	}
}

// A Join is a shuffle with two sides, of which one may turn out small enough to broadcast.
//
// The Build side is written first. If it is small, the stages of the other side, which probe the join, load it and do
// the join themselves, and the shuffle's reducers do not run. Otherwise those stages write to the shuffle, whose
// reducers get both sides merged. So such a stage needs the same output as the reducers.
type Join[K, V any] struct {
	// Shuffle holds both sides. Its Reducers start as [Auto]. As an Output, it is the probing side.
	Shuffle *Shuffle[K, V]
	// Build is the Output for the side that may be broadcast.
	Build *Broadcast[K, V]

	// With DivideProbe, the probing side of a very large partition may be divided among several reducers, each of which
	// gets all of the build side. That is right if no result depends on two probing records. DivideBuild is the reverse.
	DivideProbe, DivideBuild bool
	// CompactBuild promises that the Build side, once loaded, takes at most about twice its encoded size. A Go map takes
	// more. If all of a job's joins promise this, the default of bobbin.join.broadcast.bytes is four times as large.
	CompactBuild bool
}

// NewJoin adds a join of keys and values of the given codecs to a job.
func NewJoin[K, V any](j *Job, keys Codec[K], values Codec[V]) *Join[K, V] {
	s := NewShuffle(j, keys, values)
	s.Reducers = Auto
	join := &Join[K, V]{Shuffle: s, Build: &Broadcast[K, V]{shuffle: s, exchange: s.exchanges[0]}}
	probe := s.addExchange()
	j.exchanges = append(j.exchanges, func() error {
		exchanges := j.plan.Graph.Exchanges
		exchanges[join.Build.exchange].Divisible, exchanges[probe].Divisible = join.DivideBuild, join.DivideProbe
		j.plan.LooseJoins = j.plan.LooseJoins || !join.CompactBuild
		return nil
	})
	return join
}

// ProbedBy says that a stage's records meet the join on their way to the stage's output.
// If they meet several, call it in that order.
func (j *Join[K, V]) ProbedBy(s *Stage) {
	s.job.mustOwn(j.Shuffle.job)
	_, probe := j.Shuffle.feeds()
	s.planned.Joins = append(s.planned.Joins, graph.Join{Build: j.Build.exchange, Probe: probe})
}

// Probe tells a task of a probing stage how the join is done. It returns nil if the task is to load the Build side.
// Otherwise the task gives its records to the function, and emits nothing else. Call it once in each task.
func (j *Join[K, V]) Probe(t *Task) (emit func(K, V)) {
	if _, probe := j.Shuffle.feeds(); t.attempt.To != probe {
		return nil
	}
	return j.Shuffle.open(t)
}
