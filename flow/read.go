package flow

import (
	"iter"
	"reflect"
	"slices"
	"unsafe"

	"github.com/bobbin-mr/bobbin"
)

// Read gives the values of an input's records, such as the structs of parquetio.Input.
func Read[K, T any](j *bobbin.Job, in bobbin.Input[K, T]) Rows[T] {
	s := newStep("Read")
	if batches, ok := bobbin.Batched(in); ok {
		return read[T](j, s, batches, readBatches[T])
	}
	own := ownerOf(reflect.TypeFor[T]())
	return readEach[T](j, s, in, func(_ *task, _ K, value T, to row) {
		if *(*T)(to) = value; own != nil {
			own(to)
		}
	})
}

// ReadPairs is [Read] for an input whose keys matter too, such as a SequenceFile.
func ReadPairs[K, V any](j *bobbin.Job, in bobbin.Input[K, V]) Rows[Pair[K, V]] {
	own := ownerOf(reflect.TypeFor[Pair[K, V]]())
	return readEach[Pair[K, V]](j, newStep("ReadPairs"), in, func(_ *task, key K, value V, to row) {
		if *(*Pair[K, V])(to) = (Pair[K, V]{Key: key, Value: value}); own != nil {
			own(to)
		}
	})
}

// Lines gives the lines of text files. The paths are as for [bobbin.Lines].
func Lines(j *bobbin.Job, paths ...string) Rows[string] {
	var o owner
	return readEach[string](j, newStep("Lines"), bobbin.Lines(paths...), func(_ *task, _ int64, line []byte, to row) {
		*(*string)(to) = unsafe.String(unsafe.SliceData(o.copyOf(line)), len(line))
	})
}

func read[T, K, V any](j *bobbin.Job, s *step, in bobbin.Input[K, V], f func(*task, iter.Seq2[K, V], func(batch))) Rows[T] {
	in, size := bobbin.Measure(j, in)
	uses := new(uses)
	return Rows[T]{&node{job: j, rowType: reflect.TypeFor[T](), size: sized(size), addStages: func(to sink) {
		use := uses.add()
		addMappers(j, s, in, to, func(t *task, records iter.Seq2[K, V], next func(batch)) {
			use(t) // The input counts its bad records in the first use too.
			f(t, records, next)
		})
	}}}
}

// readEach makes a row of each record. A batch never spans two files.
func readEach[T, K, V any](j *bobbin.Job, s *step, in bobbin.Input[K, V], convert func(*task, K, V, row)) Rows[T] {
	return read[T](j, s, in, func(t *task, records iter.Seq2[K, V], next func(batch)) {
		g := t.gather(reflect.TypeFor[T](), func(rows batch) { t.passOn(rows, next) })
		t.beginOne(nil, nil)
		records(func(key K, value V) bool {
			path, offset := t.Position()
			if path != t.path {
				g.flush()
				t.path = path
			}
			convert(t, key, value, g.room())
			g.add(offset)
			return !t.stopped
		})
		if t.Context().Err() == nil { // Otherwise the rows could fail in a way that hides the input's own error.
			g.flush()
		}
	})
}

func readBatches[T any](t *task, records iter.Seq2[struct{}, []T], next func(batch)) {
	items := make(batch, t.batchRows)
	t.beginOne(nil, nil)
	for _, values := range records {
		var offset int64
		t.path, offset = t.Position()
		for part := range slices.Chunk(values, len(items)) {
			for i := range part {
				items[i] = item{row: row(&part[i]), offset: offset}
			}
			t.passOn(items[:len(part)], next)
		}
		if t.stopped {
			return
		}
	}
}

// passOn leaves the task as the input had it.
func (t *task) passOn(rows batch, next func(batch)) {
	path, offset := t.Position()
	next(rows)
	t.SetPosition(path, offset)
	t.doing = nil
}

// FromReducer gives the rows that a reducer of the job API emits. With [WritePairs], which can feed the shuffle, it lets
// one stage of a flow use that API.
func FromReducer[K, V, T any](
	j *bobbin.Job, from *bobbin.Shuffle[K, V], f func(*bobbin.Task, bobbin.Groups[K, V], func(T)) error,
) Rows[T] {
	const unknown = 1 << 40
	s, rowType := newStep("FromReducer"), reflect.TypeFor[T]()
	uses := new(uses)
	return Rows[T]{&node{job: j, rowType: rowType, size: sized(unknown), addStages: func(to sink) {
		use := uses.add()
		addReducers(s, from, to, rowType, func(t *task, groups bobbin.Groups[K, V], g *gatherer) {
			if own, next := ownerOf(rowType), g.next; own != nil {
				g.next = func(rows batch) { own(rows[0].row); next(rows) } // Rows of such a type come one at a time.
			}
			t.beginOne(s.onRow(rowType), nil)
			if err := f(use(t), groups, emitter[T](g)); err != nil {
				t.Abort(err)
			}
		})
	}}}
}
