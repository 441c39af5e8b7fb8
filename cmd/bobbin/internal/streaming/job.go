// Package streaming is Hadoop Streaming: the command line of hadoop-streaming.jar, and the job that it describes.
//
// As in Hadoop, the command line only makes settings, and the job is defined from the settings alone.
package streaming

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/record"
	"github.com/bobbin-mr/bobbin/internal/job/split"
)

// Job is the Streaming job. Its settings are those that Hadoop's StreamJob leaves in job.xml.
var Job = bobbin.Define("bobbin.streaming", func(j *bobbin.Job, _ struct{}) error {
	planned := plan.Of(j)
	planned.Honours = []string{
		mapper.classSetting(), combiner.classSetting(), reducer.classSetting(), partitionerSetting,
		inputFormatSetting, outputFormatSetting, comparatorSetting, groupingSetting,
	}
	s := newSettings(planned.Conf)
	define(j, s)
	s.extend(planned)
	return withStatus(statusFailed, s.Err())
})

// extend adds to a job's plan the steps that need the file systems, which the typed API does not show.
func (s settings) extend(job *plan.Job) {
	in := job.Inputs[0]
	job.Inputs[0].Splits = func(ctx context.Context, e *plan.Env) ([]split.Split, error) {
		splits, err := in.Splits(ctx, e)
		if err = cmp.Or(err, qualifyInputs(e, unescapeList(s.verbatim(inputsSetting, "")))); err != nil {
			return nil, withStatus(statusNotSubmitted, err)
		}
		return splits, withStatus(statusFailed, s.preflight(ctx, e))
	}
	job.Inputs[0].Map = func(a *plan.Attempt, collect record.Collector) error {
		s.running.attempt = a
		return cmp.Or(in.Map(a, collect), commitSideFiles(a))
	}
	for i, reduce := range job.Reducers {
		job.Reducers[i] = func(a *plan.Attempt, sorted record.Stream, collect record.Collector) error {
			s.running.attempt = a
			return cmp.Or(reduce(a, sorted, collect), commitSideFiles(a))
		}
	}
}

// A step is a mapper, combiner or reducer. Those of the last two get their records sorted.
type step func(t *bobbin.Task, in records, emit func(key, value datum)) error

// abort ends the task from a function that has no error result. No other attempt would do better.
func abort(err error) { panic(record.Abort{Err: plan.NoRetry(err)}) }

// settings reads a job's settings, and keeps the first mistake in them.
type settings struct {
	*conf.Reader
	conf    *conf.Conf
	running *running
}

// running is filled in when a task starts. Each attempt defines the job anew.
type running struct{ attempt *plan.Attempt }

func newSettings(c *conf.Conf) settings { return settings{c.Reader(), c, new(running)} }

// verbatim keeps white space. An empty value counts as none, since Hadoop's tasks never see one.
func (s settings) verbatim(name, def string) string { return cmp.Or(s.conf.Get(name, ""), def) }

func (s settings) setDefault(name, value string) {
	if !s.conf.IsSet(name) {
		s.conf.Set(name, value)
	}
}

// chooseClass returns what stands for the Java class that a setting names.
func chooseClass[T any](s settings, setting, def string, known map[string]T) T {
	choice, ok := known[s.String(setting, def)]
	if !ok {
		s.Reject(setting, "is a Java class that bobbin lacks; it has "+strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		return known[def]
	}
	return choice
}

// shape is the classes of a record's key and value.
type shape struct{ key, value *class }

func define(j *bobbin.Job, s settings) {
	s.translateNewAPI()
	s.setDefault("mapreduce.job.name", "streaming")
	// Scripts find these in their environment on Hadoop.
	s.setDefault("mapreduce.job.queuename", "default")
	s.setDefault("mapreduce.job.user.name", s.String("user.name", ""))
	s.setDefault("mapreduce.task.timeout", "600000")
	chooseClass(s, "stream.io.identifier.resolver.class", streaming+"io.IdentifierResolver",
		map[string]bool{streaming + "io.IdentifierResolver": true})
	chooseClass(s, "mapred.map.runner.class", mapred+"MapRunner", map[string]bool{
		mapred + "MapRunner": true, streaming + "PipeMapRunner": true,
	})
	mapOnly := s.Int(reducersSetting, 1) == 0
	shuffled, written := s.shapes(mapOnly)
	in, out, mapStep := s.input(), s.output(written), s.step(mapper)
	if mapOnly {
		bobbin.MapOnly(j, in, out, bobbin.Mapper[datum, datum, datum, datum](mapStep))
		return
	}
	s.limitBuffers()
	shuffle := s.shuffle(j, shuffled)
	ranges := s.keyRanges(shuffled.key)
	if ranges != nil {
		shuffle.Partition = ranges.partition
	}
	bobbin.Map(shuffle, in, func(t *bobbin.Task, in records, emit func(key, value []byte)) error {
		if ranges != nil {
			if err := ranges.load(t); err != nil {
				return err
			}
		}
		return mapStep(t, in, shuffled.checked(mapper, emit))
	})
	if s.String(combiner.classSetting(), "") != "" {
		shuffle.Combine = s.combine(shuffled)
	}
	reduceStep := s.step(reducer)
	bobbin.Reduce(shuffle, out, func(t *bobbin.Task, groups bobbin.Groups[[]byte, []byte], emit func(key, value datum)) error {
		return reduceStep(t, shuffled.flatten(groups), emit)
	})
}

// shapes returns the declared classes of the mapper's records and of the job's. A command's follow from its protocol.
func (s settings) shapes(mapOnly bool) (shuffled, written shape) {
	declare := func(r role, keySetting, valueSetting string) {
		if setting := "stream." + r.side + ".output"; s.isCommand(r) || s.String(setting, "") != "" {
			emitted := s.protocol(setting).shape
			s.conf.Set(keySetting, emitted.key.name)
			s.conf.Set(valueSetting, emitted.value.name)
		}
	}
	declare(mapper, mapKeySetting, mapValueSetting)
	if mapOnly {
		declare(mapper, outputKeySetting, outputValueSetting)
	}
	if !mapOnly || s.String("stream.reduce.output", "") != "" {
		declare(reducer, outputKeySetting, outputValueSetting)
	}
	written = shape{classNamed(s.String(outputKeySetting, longClass.name)), classNamed(s.String(outputValueSetting, textClass.name))}
	key, value := s.String(mapKeySetting, written.key.name), s.String(mapValueSetting, written.value.name)
	return shape{classNamed(key), classNamed(value)}, written
}

// limitBuffers keeps the sort and the fetch to a third of the container at most, unless the job sizes them itself.
func (s settings) limitBuffers() {
	memory := plan.TaskMemory(s.Reader, ids.Map)
	s.setDefault("mapreduce.task.io.sort.mb", strconv.Itoa(min(max(memory/3, 1), 2047)))
	s.setDefault("mapreduce.reduce.shuffle.input.buffer.percent", "0.4")
}

// checked returns an emit function that takes only records of this shape.
func (sh shape) checked(r role, emit func(key, value []byte)) func(key, value datum) {
	return func(key, value datum) {
		if key.class != sh.key || value.class != sh.value {
			if err := sh.check(key, value); err != nil {
				abort(fmt.Errorf("type mismatch in the %s's output: %w; see %s and %s, or use cat in place of IdentityMapper",
					r.name, err, mapKeySetting, mapValueSetting))
			}
		}
		emit(key.data, value.data)
	}
}

func (sh shape) check(key, value datum) error {
	if key.class.is(sh.key) && value.class.is(sh.value) {
		return nil
	}
	return fmt.Errorf("a record is (%s, %s), not (%s, %s)", key.class.name, value.class.name, sh.key.name, sh.value.name)
}

func (sh shape) flatten(groups bobbin.Groups[[]byte, []byte]) records {
	return func(yield func(key, value datum) bool) {
		groups(func(key []byte, values *bobbin.Values[[]byte, []byte]) bool {
			for value, ok := values.Next(); ok; value, ok = values.Next() {
				if !yield(datum{sh.key, key}, datum{sh.value, value}) {
					return false
				}
			}
			return true
		})
	}
}
