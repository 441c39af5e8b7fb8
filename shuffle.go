package bobbin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/bobbin-mr/bobbin/internal/job/graph"
	"github.com/bobbin-mr/bobbin/internal/job/keyorder"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/record"
)

// maxReducers bounds what each map keeps for every partition.
const maxReducers = 100_000

// Auto, as [Shuffle.Reducers], makes the number of reducers follow the real size of the shuffle's data.
const Auto = -1

// A Shuffle says how records reach the reducers. All its fields are optional.
// It is also an [Output], so that the reducers of one shuffle can feed the next.
type Shuffle[K, V any] struct {
	// Reducers is the number of reduce tasks, or [Auto]. At 0, mapreduce.job.reduces decides. If that is 0 too,
	// the mappers write the output, unsorted.
	Reducers int

	// Fold merges two values of the same key, as they are emitted and again later. It must be associative
	// and commutative. It is the fastest way to combine.
	Fold func(a, b V) V
	// Combine is a general combiner, for when Fold will not do. It runs any number of times, also none, on
	// sorted runs grouped by Sort, perhaps while the mapper is running. It emits the keys it was given.
	Combine Reducer[K, V, K, V]

	// Sort is the order of keys. The default is that of the key's codec.
	Sort Order[K]
	// Group says which keys form one group for the reducer; the default is those that Sort finds equal.
	// With Group and no Sort, keys are sorted by Group and then by their codec.
	Group Order[K]

	// Partition chooses one of n partitions for a key. The default hashes what Group compares, and for
	// a Writable agrees with Hadoop's HashPartitioner. Under [Auto], a reducer gets a range of neighbouring partitions.
	Partition func(key K, n int) int

	job       *Job
	exchanges []int // Its reducers read these. As an Output, it writes to the last.
	broadcast bool
	keys      Codec[K]
	values    Codec[V]
	output    any          // This is an Output of the reducer's types.
	direct    Output[K, V] // This is the same output, if the mappers write to it.
	sample    *[]K
	sort      keyorder.Order
	group     keyorder.Order

	nilReducer bool
}

// NewShuffle adds a shuffle of keys and values of the given codecs to a job. Call [Map] for each input, and then [Reduce].
func NewShuffle[K, V any](j *Job, keys Codec[K], values Codec[V]) *Shuffle[K, V] {
	s := &Shuffle[K, V]{job: j, keys: keys, values: values}
	j.Refuse(cmp.Or(keys.check(), values.check()))
	j.exchanges = append(j.exchanges, s.complete)
	s.addExchange()
	return s
}

func (s *Shuffle[K, V]) addExchange() int {
	p := &s.job.plan
	p.Graph.Exchanges, p.Shuffles = append(p.Graph.Exchanges, graph.Exchange{}), append(p.Shuffles, s.planned)
	s.exchanges = append(s.exchanges, len(p.Shuffles)-1)
	return len(p.Shuffles) - 1
}

func (s *Shuffle[K, V]) feeds() (*Shuffle[K, V], int) { return s, s.exchanges[len(s.exchanges)-1] }

// Check implements [Output], and always fails. A stage whose output is the shuffle itself does not call it, so it only
// refuses a shuffle that is wrapped in another output or given to [AddOutput]. To convert records, use [Adapt].
func (*Shuffle[K, V]) Check(context.Context, *Env) error { return errNotMainOutput }

// Open implements [Output], and always fails, as Check does.
func (*Shuffle[K, V]) Open(*Task) (Writer[K, V], error) { return nil, errNotMainOutput }

// open returns the emit function of a task that writes to one of the shuffle's exchanges.
func (s *Shuffle[K, V]) open(t *Task) func(K, V) {
	emit, flush := s.emitter(t, t.collect)
	t.writers = append(t.writers, func() error { flush(); return nil })
	return emit
}

// TotalOrder gives each reducer a range of keys, so that the output files, in order, are one sorted whole.
// The ranges hold equal shares of sample, which [Sample] can draw.
func (s *Shuffle[K, V]) TotalOrder(sample []K) { s.sample = &sample }

func (s *Shuffle[K, V]) complete() error {
	p := &s.job.plan
	switch {
	case slices.ContainsFunc(s.exchanges, s.job.unwritten):
		return errors.New("it has no input; call Map")
	case s.output == nil && !s.broadcast:
		return errors.New("it has no output; call Reduce")
	case s.Fold != nil && s.Combine != nil:
		return errors.New("set Fold or Combine, not both")
	case s.Partition != nil && s.sample != nil:
		return errors.New("set Partition or call TotalOrder, not both")
	case s.Reducers < Auto || s.Reducers > maxReducers:
		return fmt.Errorf("Shuffle.Reducers is %d, outside 0 to %d", s.Reducers, maxReducers)
	}
	reducers := s.Reducers
	if reducers == 0 {
		r := p.Conf.Reader()
		if reducers = r.IntIn("mapreduce.job.reduces", 1, 0, maxReducers); r.Err() != nil {
			return r.Err()
		}
	}
	if reducers == 0 {
		return s.bypass()
	}
	for _, i := range s.exchanges {
		p.Graph.Exchanges[i].Partitions, p.Graph.Exchanges[i].Automatic = max(reducers, 0), reducers == Auto
	}
	if err := s.bindOrders(); err != nil {
		return err
	}
	if s.nilReducer && s.Fold != nil && s.Sort.bind != nil {
		// Sort may find different keys equal and mix them, but the records of one key must meet to be folded.
		s.sort = s.sort.Then(keyorder.Order{Order: s.keys.order})
	}
	if s.group.Hash == nil && s.Partition == nil && s.sample == nil && reducers != 1 {
		return errors.New("keys that a Compare order finds equal could go to different reducers; set Partition, or use By")
	}
	return nil
}

// bypass lets the mappers write the output, as Hadoop does when it is told to run no reducers.
func (s *Shuffle[K, V]) bypass() error {
	j := s.job
	var ok bool
	switch s.direct, ok = s.output.(Output[K, V]); {
	case len(j.plan.Shuffles) > 1 || len(j.plan.Reducers) > 1:
		return errors.New("mapreduce.job.reduces is 0, but a job of several stages needs its reducers; raise it")
	case s.nilReducer && (s.Fold != nil || s.Combine != nil):
		return errors.New("mapreduce.job.reduces is 0, but only a reducer can finish a Fold or a Combine; raise it")
	case !ok:
		return fmt.Errorf("mapreduce.job.reduces is 0, but the output does not take the mappers' (%T, %T)", *new(K), *new(V))
	}
	j.stages = slices.DeleteFunc(j.stages, func(stage *Stage) bool { return stage.planned.From != nil })
	for _, stage := range j.stages {
		stage.planned.To = graph.None
	}
	j.plan.Graph.Exchanges, j.plan.Shuffles = nil, nil
	return nil
}

func (s *Shuffle[K, V]) bindOrders() (err error) {
	if s.sort, err = s.Sort.boundTo(&s.keys); err != nil || s.Group.bind == nil {
		s.group = s.sort
		return err
	}
	if s.group, err = s.Group.boundTo(&s.keys); err == nil && s.Sort.bind == nil && !s.group.Natural {
		s.sort = s.group.Then(s.sort)
	}
	return err
}

func (s *Shuffle[K, V]) planned(a *plan.Attempt, n int) record.Shuffle {
	s.keys.fail, s.values.fail = a.Fail, a.Fail
	planned := record.Shuffle{Partitions: n, Partition: s.partitioner(a, n), Order: s.sort.Order}
	if s.Fold != nil {
		planned.NewFold, planned.Plain = s.newFold, s.plain()
	}
	if s.Combine != nil {
		planned.Combine = func(in record.Stream, collect func(key, value []byte) error) error {
			t := newTask(a)
			t.combining = true
			return t.run(func() error {
				return reduceStream(t, s, s.sort.NewGrouping(), in, s.Combine, s.encoder(t.newCallCheck(), collect))
			})
		}
	}
	return planned
}

func (s *Shuffle[K, V]) partitioner(a *plan.Attempt, n int) func(key []byte) int {
	switch {
	case n == 1:
		return func([]byte) int { return 0 }
	case s.sample != nil:
		encoded := make([][]byte, len(*s.sample))
		for i, key := range *s.sample {
			encoded[i] = s.keys.encode(nil, key)
		}
		var groupOrder func(a, b []byte) int
		if s.Group.bind != nil || s.Sort.bind != nil {
			groupOrder = s.group.Comparer()
		}
		return keyorder.RangePartitioner(encoded, s.sort.Order, groupOrder, n)
	case s.Partition != nil:
		return func(data []byte) int {
			p := s.Partition(s.keys.mustDecode(data), n)
			if p < 0 || p >= n {
				panic(record.Abort{Err: a.Fail(fmt.Errorf("Shuffle.Partition returned %d, outside 0 to %d", p, n-1))})
			}
			return p
		}
	}
	hash := s.group.Hash
	return func(key []byte) int { return int(uint32(hash(key)&math.MaxInt32) % uint32(n)) }
}

func (s *Shuffle[K, V]) newFold() func(acc, value []byte) []byte {
	var folded []byte
	return func(acc, value []byte) []byte {
		// The capacity is cut so that a Fold that appends to a borrowed slice cannot run over its neighbour.
		a, b := s.values.mustDecode(slices.Clip(acc)), s.values.mustDecode(slices.Clip(value))
		folded = s.values.encode(folded[:0], s.Fold(a, b))
		return folded
	}
}

// encoder returns an emit function that passes records to collect as bytes.
//
//go:noinline // An inlined copy of the closure would inline nothing itself.
func (s *Shuffle[K, V]) encoder(calls *callCheck, collect func(key, value []byte) error) func(K, V) {
	encodeKey, encodeValue, t, a := s.keys.encode, s.values.encode, calls.task, calls.task.attempt
	keyBytes, valueBytes := make([]byte, 0, 64), make([]byte, 0, 64) // The sorter reads short keys a word at a time.
	var seen uint32
	return func(key K, value V) {
		calls.enter()
		keyBytes, valueBytes = encodeKey(keyBytes[:0], key), encodeValue(valueBytes[:0], value)
		if err := collect(keyBytes, valueBytes); err != nil {
			t.Abort(err)
		}
		if a.Ticked(&seen) {
			t.abortIfCancelled()
		}
		calls.leave()
	}
}
