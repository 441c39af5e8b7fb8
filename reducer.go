package bobbin

import (
	"errors"
	"fmt"
	"iter"

	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
	"github.com/bobbin-mr/bobbin/internal/job/keyorder"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/record"
)

// A Reducer is called once for each reduce task. It ranges over the groups of its partition, once and in
// order, and emits any number of records. emit behaves as a [Mapper]'s does.
type Reducer[K, V, KO, VO any] func(t *Task, groups Groups[K, V], emit func(KO, VO)) error

// Groups yields each group's first key and its values. The key stays valid for the whole group.
type Groups[K, V any] = iter.Seq2[K, *Values[K, V]]

// Values streams the values of the current group, which may be larger than memory.
// Those that are not read are skipped.
type Values[K, V any] struct {
	task     *Task
	calls    *callCheck
	stream   record.Stream
	keys     *Codec[K]
	values   *Codec[V]
	grouping keyorder.Grouping

	key, value []byte // These are the stream's current record.
	first      []byte // This is a copy of the group's first key.
	state      valuesState

	seen            uint32
	records, groups int64 // This count has not been added to the counters yet.
	published       int64

	hotKey     []byte // This is the key of the largest group so far.
	hotRecords int64
}

type valuesState uint8

const (
	beforeStart valuesState = iota
	atFirstValue
	inGroup
	atNextGroup
	atEnd
)

// Next returns the group's next value, if it has one. The value's bytes are borrowed until the next call.
func (v *Values[K, V]) Next() (value V, ok bool) {
	v.calls.enter()
	if ok = v.step(); ok {
		value = v.values.mustDecode(v.value)
	}
	v.calls.leave()
	return value, ok
}

// All yields the values that have not been read yet.
func (v *Values[K, V]) All() iter.Seq[V] {
	return func(yield func(V) bool) {
		for v.calls.enter(); v.step(); v.calls.enter() {
			value := v.values.mustDecode(v.value)
			if v.calls.leave(); !yield(value) {
				return
			}
		}
		v.calls.leave()
	}
}

// Key is the key that came with the latest value. It differs from the group's only under [Shuffle.Group].
// Its bytes are borrowed until the next value is read.
func (v *Values[K, V]) Key() K {
	v.calls.enter()
	encoded := v.first
	if v.state == inGroup {
		encoded = v.key
	}
	key := v.keys.mustDecode(encoded)
	v.calls.leave()
	return key
}

// step moves to the group's next record.
func (v *Values[K, V]) step() bool {
	if v.state == atFirstValue {
		v.state = inGroup
		return true
	}
	if v.state != inGroup || !v.read() {
		return false
	}
	if string(v.key) != string(v.first) && (v.grouping.Holds == nil || !v.grouping.Holds(v.key)) {
		v.state = atNextGroup
		return false
	}
	return true
}

func (v *Values[K, V]) read() (ok bool) {
	if a := v.task.attempt; a.Ticked(&v.seen) {
		v.publish()
		if a.Ctx.Err() != nil {
			v.state = atEnd
			return false
		}
	}
	if v.key, v.value, ok = v.stream.Next(); !ok {
		v.state = atEnd
		v.publish()
		_ = v.task.attempt.Fail(v.stream.Err())
		return false
	}
	if v.records++; v.records > counters.Slack(v.published) {
		v.publish()
	}
	return true
}

func (v *Values[K, V]) allGroups(yield func(K, *Values[K, V]) bool) {
	defer v.task.failOnPanic()
	if v.state != beforeStart {
		_ = v.task.attempt.Fail(plan.NoRetry(errors.New("a reducer can range over its groups only once")))
		return
	}
	for more := v.read(); more; more = v.state == atNextGroup {
		if v.task.attempt.SpoilBorrowed {
			plan.Spoil(v.first)
			v.first = nil
		}
		v.first, v.state = append(v.first[:0], v.key...), atFirstValue
		if v.grouping.Start != nil {
			v.grouping.Start(v.first)
		}
		v.groups++
		before := v.published + v.records
		if !yield(v.keys.mustDecode(v.first), v) {
			return
		}
		for v.step() {
		}
		if n := v.published + v.records - before; n > v.hotRecords {
			v.noteHot(n)
		}
	}
}

// noteHot is given how many records were read since the group's first, the next group's first among them.
func (v *Values[K, V]) noteHot(records int64) {
	const leastHot = 1000
	if v.state == atEnd {
		records++
	}
	if v.hotRecords = records; records >= leastHot && !v.task.combining {
		v.hotKey = append(v.hotKey[:0], v.first...)
	}
}

// publish adds to the reducer's counters. A combiner's are kept by whoever runs it.
func (v *Values[K, V]) publish() {
	if !v.task.combining {
		v.task.attempt.Counters.Add(counters.ReduceInputRecords, v.records)
		v.task.attempt.Counters.Add(counters.ReduceInputGroups, v.groups)
		v.task.attempt.Advance()
	}
	v.published, v.records, v.groups = v.published+v.records, 0, 0
}

// reduceStream runs a reducer or combiner over sorted records.
func reduceStream[K, V, KO, VO any](
	t *Task, s *Shuffle[K, V], g keyorder.Grouping, in record.Stream, r Reducer[K, V, KO, VO], emit func(KO, VO),
) error {
	v := &Values[K, V]{task: t, calls: t.newCallCheck(), stream: in, keys: &s.keys, values: &s.values, grouping: g}
	err := r(t, v.allGroups, emit)
	v.publish()
	if c := &t.attempt.Counters; t.ownGroups != nil && !t.combining {
		c.Add(counters.ReduceInputGroups, *t.ownGroups-c.Get(counters.ReduceInputGroups))
	} else if v.hotKey != nil {
		t.NoteGroup(string(s.keys.text(nil, s.keys.mustDecode(v.hotKey))), v.hotRecords)
	}
	return err
}

// Reduce adds a stage that reads a shuffle. Its output may be another shuffle, and several stages may read one.
//
// A nil reducer passes records on in order. If the shuffle has a Fold or
// a Combine, a nil reducer applies that once more, to all the values of each key, so that no partial result is written.
func Reduce[K, V, KO, VO any](s *Shuffle[K, V], out Output[KO, VO], r Reducer[K, V, KO, VO]) *Stage {
	j, isNil := s.job, r == nil
	if isNil {
		var ok bool
		if r, ok = any(Reducer[K, V, K, V](s.defaultReducer)).(Reducer[K, V, KO, VO]); !ok {
			j.Refuse(fmt.Errorf("a nil reducer cannot turn (%T, %T) into (%T, %T)", *new(K), *new(V), *new(KO), *new(VO)))
		}
	}
	s.output, s.nilReducer = out, s.nilReducer || isNil
	stage := addStage(j, graph.Stage{Name: "reduce", Input: len(j.plan.Reducers), From: s.exchanges}, out)
	j.plan.Reducers = append(j.plan.Reducers, func(a *plan.Attempt, in record.Stream, collect record.Collector) error {
		t := newTask(a)
		t.collect = collect
		return t.run(func() error {
			return writeOutput(t, stage, out, counters.ReduceOutputRecords, func(emit func(KO, VO)) error {
				return reduceStream(t, s, s.reducerGrouping(isNil), in, r, emit)
			})
		})
	})
	return stage
}

// reducerGrouping gives a nil reducer the groups that the job's combiner gets, since it finishes the combiner's work.
func (s *Shuffle[K, V]) reducerGrouping(isNil bool) keyorder.Grouping {
	switch {
	case isNil && s.Fold != nil:
		return keyorder.Grouping{}
	case isNil && s.Combine != nil:
		return s.sort.NewGrouping()
	}
	return s.group.NewGrouping()
}

func (s *Shuffle[K, V]) defaultReducer(t *Task, groups Groups[K, V], emit func(K, V)) error {
	switch {
	case s.Combine != nil:
		return s.Combine(t, groups, emit)
	case s.Fold == nil:
		return passOn(t, groups, emit)
	}
	// Values are folded as bytes, because a decoded value may be borrowed from a record that the next one overwrites.
	fold := s.newFold()
	var total []byte
	for key, values := range groups {
		values.step()
		for total = append(total[:0], values.value...); values.step(); {
			total = append(total[:0], fold(total, values.value)...)
		}
		emit(key, s.values.mustDecode(total))
	}
	return nil
}

func passOn[K, V any](_ *Task, groups Groups[K, V], emit func(K, V)) error {
	for _, values := range groups {
		for value, ok := values.Next(); ok; value, ok = values.Next() {
			emit(values.Key(), value)
		}
	}
	return nil
}

type number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Add is the [Shuffle.Fold] that adds integers or floating-point numbers.
func Add[V number](a, b V) V { return a + b }

// Sum is the [Reducer] that emits each key with the total of its values, which are as for [Add].
func Sum[K any, V number](_ *Task, groups Groups[K, V], emit func(K, V)) error {
	for key, values := range groups {
		var total V
		// In a generic function, the compiler may put a range over All on the heap.
		for value, ok := values.Next(); ok; value, ok = values.Next() {
			total += value
		}
		emit(key, total)
	}
	return nil
}
