package flow

import (
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/flow/internal/rowcodec"
)

// A step is one call of this package in the user's source.
type step struct {
	name, place string
}

// newStep must be called straight from the exported function.
func newStep(name string) *step {
	_, file, line, _ := runtime.Caller(2)
	return &step{name: name, place: fmt.Sprintf("%s:%d", filepath.Base(file), line)}
}

func (s *step) String() string { return s.name + " at " + s.place }

func (s *step) refuse(j *bobbin.Job, err error) { j.Refuse(fmt.Errorf("%v: %w", s, err)) }

// A node is the rows that a step gives.
type node struct {
	job     *bobbin.Job
	rowType reflect.Type
	size    estimate
	tables  []*lookup // This step and all later ones may use these.
	// addStages adds whatever stages it takes to give the rows to a sink.
	addStages func(to sink)
}

// A sink is the rest of a stage, from some step to the stage's output. It grows backwards until it meets an input or
// a shuffle, which is where the stage starts.
type sink struct {
	out bobbin.Output[[]byte, []byte]
	// consume calls rows once.
	consume func(t *task, rows producer)
	steps   []*step
	joins   []*bobbin.Join[[]byte, []byte]
	tables  []*lookup
}

var errUnset = errors.New("flow: these rows are a zero value; they must come from Read or from another step")

func (n *node) feed(to sink) {
	if n.job.Err() == nil { // Rows that are used again and again could otherwise add stages without end.
		to.tables = union(to.tables, n.tables)
		n.addStages(to)
	}
}

func union[T comparable](a, b []T) []T {
	return append(slices.Clip(a), slices.DeleteFunc(slices.Clone(b), func(x T) bool { return slices.Contains(a, x) })...)
}

// derive returns rows that are made from n's.
func (n *node) derive(rowType reflect.Type, size estimate, addStages func(sink)) *node {
	return &node{job: n.job, rowType: rowType, size: size, tables: n.tables, addStages: addStages}
}

// A transform passes on what it makes of the rows.
type transform = func(t *task, rows producer, next func(batch))

// after returns the sink with one more step at its start.
func (to sink) after(s *step, f transform) sink {
	rest := to.consume
	to.steps = append([]*step{s}, to.steps...)
	to.consume = func(t *task, rows producer) { rest(t, func(next func(batch)) { f(t, rows, next) }) }
	return to
}

// then adds a step that needs no shuffle.
func (n *node) then(s *step, rowType reflect.Type, size estimate, f transform) *node {
	return n.derive(rowType, size, func(to sink) { n.feed(to.after(s, f)) })
}

// end makes a step the last of the stages that give n's rows. It writes to out by task.emit.
func (n *node) end(s *step, out bobbin.Output[[]byte, []byte], consume func(t *task, rows producer)) {
	n.feed(sink{out: out, consume: consume, steps: []*step{s}})
}

// describe tells a stage its name and what it needs from others.
func (to sink) describe(stage *bobbin.Stage, first *step) {
	const mostNames = 6
	names := []string{fmt.Sprintf("%s (%s)", first.name, first.place)}
	for i, s := range to.steps {
		if i == len(to.steps)-1 {
			names = append(names, fmt.Sprintf("%s (%s)", s.name, s.place))
		} else if i < mostNames {
			names = append(names, s.name)
		} else if i == mostNames {
			names = append(names, "...")
		}
	}
	stage.Named(strings.Join(names, ", "))
	for _, join := range to.joins {
		join.ProbedBy(stage)
	}
	for _, table := range to.tables {
		table.broadcast().ReadBy(stage)
	}
}

// raw is the codec of all that flow shuffles, since it encodes rows itself.
var raw = bobbin.NewCodec(
	func(dst, v []byte) []byte { return append(dst, v...) },
	func(v []byte) ([]byte, error) { return v, nil })

type (
	shuffle = bobbin.Shuffle[[]byte, []byte]
	groups  = bobbin.Groups[[]byte, []byte]
	values  = bobbin.Values[[]byte, []byte]
	// A reduction makes rows of a shuffle's records.
	reduction = func(t *task, groups groups, out *gatherer)
)

func newShuffle(j *bobbin.Job) *shuffle {
	s := bobbin.NewShuffle(j, raw, raw)
	s.Reducers = bobbin.Auto
	return s
}

// shuffled adds a step that reads a shuffle. The shuffle is written once, however often the rows are used.
func (n *node) shuffled(s *step, rowType reflect.Type, size estimate, write func(*shuffle), reduce reduction) *node {
	written := sync.OnceValue(func() *shuffle {
		exchange := newShuffle(n.job)
		write(exchange)
		return exchange
	})
	return n.derive(rowType, size, func(to sink) { addReducers(s, written(), to, rowType, reduce) })
}

// hashed is shuffled for a step that needs no order. It packs the records that write makes of n's rows.
func (n *node) hashed(s *step, rowType reflect.Type, write func(*task, producer, *packer), reduce reduction) *node {
	return n.shuffled(s, rowType, n.size.folded(), func(to *shuffle) {
		to.Partition = partitionOfBlock
		n.end(s, to, func(t *task, rows producer) { t.pack(t.emit, 0, func(p *packer) { write(t, rows, p) }) })
	}, reduce)
}

func addReducers[K, V any](s *step, from *bobbin.Shuffle[K, V], to sink, rowType reflect.Type,
	reduce func(*task, bobbin.Groups[K, V], *gatherer),
) {
	to.describe(bobbin.Reduce(from, to.out, func(t *bobbin.Task, groups bobbin.Groups[K, V], emit func(_, _ []byte)) error {
		return to.run(t, emit, func(t *task, next func(batch)) {
			out := t.gather(rowType, next)
			reduce(t, groups, out)
			out.flush()
		})
	}), s)
}

func addMappers[K, V any](j *bobbin.Job, s *step, in bobbin.Input[K, V], to sink, read func(*task, iter.Seq2[K, V], func(batch)),
) {
	to.describe(bobbin.MapOnly(j, in, to.out, func(t *bobbin.Task, records iter.Seq2[K, V], emit func(_, _ []byte)) error {
		return to.run(t, emit, func(t *task, next func(batch)) { read(t, records, next) })
	}), s)
}

// newCodec refuses the job if values of the type cannot be stored.
func newCodec(j *bobbin.Job, s *step, t reflect.Type, use rowcodec.Use) *rowcodec.Codec {
	c, err := rowcodec.New(t, use)
	if err != nil {
		s.refuse(j, err)
		return new(rowcodec.Codec)
	}
	return c
}

// A cell is room for one value of a type that is known only as a reflect.Type.
type cell struct {
	codec *rowcodec.Codec
	at    row
}

func (n *node) newCell(s *step) cell {
	return cell{codec: newCodec(n.job, s, n.rowType, rowcodec.Row), at: reflect.New(n.rowType).UnsafePointer()}
}

// load decodes a value, which stays until the next call.
func (c cell) load(data []byte) row {
	c.codec.Decode(data, c.at)
	return c.at
}

// give decodes a value as the next row of out.
func (c cell) give(out *gatherer, data []byte) {
	c.codec.Decode(data, out.room())
	out.add(noOffset)
}
