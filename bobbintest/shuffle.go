package bobbintest

import (
	"bytes"
	"errors"
	"slices"

	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/record"
	"github.com/bobbin-mr/bobbin/internal/job/tuning"
)

// combining says how much use a run makes of the job's combiner.
type combining string

const (
	never      combining = "never"
	repeatedly combining = "repeatedly"
	once       combining = "once for each map"
)

// memory is what Task.Memory returns. Package flow combines for as long as that lasts, and spills a group beyond it.
func (c combining) memory(usual int) int {
	return map[combining]int{never: 0, repeatedly: 512, once: usual}[c]
}

// spillOften shrinks the sort buffer so that each map combines many small runs, and then combines the results.
// The buffer holds a few records, or more if that would make too many files for a quick test.
func spillOften(t *tuning.Settings, seen *counters.Values, maps int) {
	const overhead, fewestRecords, spills, smallest = 46, 4, 16, 256
	records := max(seen.Builtin[counters.MapOutputRecords], 1)
	recordSize := seen.Builtin[counters.MapOutputBytes]/records + overhead
	size := recordSize * max(fewestRecords, records/int64(max(maps, 1)*spills))
	t.SortBytes, t.CombineSpills, t.NoFoldTable = min(t.SortBytes, max(int(size), smallest)), 1, true
}

// makeUnkind makes the job's reducer and combiner read records that are spoiled as soon as their loan ends.
func (r *runner) makeUnkind(job *plan.Job, how combining) {
	for i, reduce := range job.Reducers {
		job.Reducers[i] = func(a *plan.Attempt, in record.Stream, collect record.Collector) error {
			return reduce(a, &lender{Stream: in}, collect)
		}
	}
	for i, shuffle := range job.Shuffles {
		job.Shuffles[i] = func(a *plan.Attempt, partitions int) record.Shuffle {
			s := shuffle(a, partitions)
			switch r.combines = r.combines || s.NewFold != nil || s.Combine != nil; {
			case how == never:
				s.NewFold, s.Combine = nil, nil
			case s.Combine != nil:
				s.Combine = checkedCombine(s)
			}
			return s
		}
	}
}

func checkedCombine(s record.Shuffle) func(record.Stream, func(key, value []byte) error) error {
	compare := s.Order.Comparer()
	return func(in record.Stream, emit func(key, value []byte) error) error {
		given := &lender{Stream: in, keepKeys: true}
		return s.Combine(given, func(key, value []byte) error {
			if _, found := slices.BinarySearchFunc(given.keys, key, compare); !found {
				return errors.New("the combiner emitted a key that it was not given")
			}
			return emit(key, value)
		})
	}
}

// lender is a record.Stream that spoils each record when the next is asked for.
type lender struct {
	record.Stream
	key, value []byte
	keepKeys   bool
	keys       [][]byte
}

func (l *lender) Next() (key, value []byte, ok bool) {
	plan.Spoil(l.key)
	plan.Spoil(l.value)
	if key, value, ok = l.Stream.Next(); ok && l.keepKeys {
		l.keys = append(l.keys, bytes.Clone(key))
	}
	l.key, l.value = bytes.Clone(key), bytes.Clone(value)
	return l.key, l.value, ok
}
