package flow

import (
	"iter"
	"reflect"
	"unsafe"

	"github.com/bobbin-mr/bobbin"
)

// Read gives the values of an input's records, such as the structs of parquetio.Input.
func Read[K, T any](j *bobbin.Job, in bobbin.Input[K, T]) Rows[T] {
	return read[T](j, newStep("Read"), in, func(t *task, records iter.Seq2[K, T], next func(row)) {
		var out T
		own := ownerOf(reflect.TypeFor[T]())
		records(func(_ K, value T) bool {
			if out = value; own != nil {
				own(row(&out))
			}
			next(row(&out))
			t.doing = nil
			return !t.stopped
		})
	})
}

// ReadPairs is [Read] for an input whose keys matter too, such as a SequenceFile.
func ReadPairs[K, V any](j *bobbin.Job, in bobbin.Input[K, V]) Rows[Pair[K, V]] {
	return read[Pair[K, V]](j, newStep("ReadPairs"), in, func(t *task, records iter.Seq2[K, V], next func(row)) {
		var out Pair[K, V]
		own := ownerOf(reflect.TypeOf(out))
		for out.Key, out.Value = range records {
			if own != nil {
				own(row(&out))
			}
			next(row(&out))
			if t.doing = nil; t.stopped {
				break
			}
		}
	})
}

// Lines gives the lines of text files. The paths are as for [bobbin.Lines].
func Lines(j *bobbin.Job, paths ...string) Rows[string] {
	return read[string](j, newStep("Lines"), bobbin.Lines(paths...), func(t *task, lines iter.Seq2[int64, []byte], next func(row)) {
		var (
			out string
			o   owner
		)
		for _, line := range lines {
			out = unsafe.String(unsafe.SliceData(o.copyOf(line)), len(line))
			next(row(&out))
			if t.doing = nil; t.stopped {
				break
			}
		}
	})
}

func read[T, K, V any](j *bobbin.Job, s *step, in bobbin.Input[K, V], f func(*task, iter.Seq2[K, V], func(row))) Rows[T] {
	in, size := bobbin.Measure(j, in)
	return Rows[T]{&node{
		job: j, rowType: reflect.TypeFor[T](), size: sized(size),
		addStages: func(to sink) { addMappers(j, s, in, to, f) },
	}}
}

// Reduce gives the rows that a reducer of the job API emits. With [WritePairs], which can feed the shuffle, it lets
// one stage of a flow use that API.
func Reduce[K, V, T any](j *bobbin.Job, from *bobbin.Shuffle[K, V], f func(*bobbin.Task, bobbin.Groups[K, V], func(T)) error,
) Rows[T] {
	const unknown = 1 << 40
	s := newStep("Reduce")
	return Rows[T]{&node{job: j, rowType: reflect.TypeFor[T](), size: sized(unknown), addStages: func(to sink) {
		addReducers(s, from, to, func(t *task, groups bobbin.Groups[K, V], next func(row)) {
			own := ownerOf(reflect.TypeFor[T]())
			t.begin(s.onRow(nil), nil)
			err := f(t.Task, groups, emitter[T](t, func(r row) {
				if own != nil {
					own(r)
				}
				next(r)
			}))
			if err != nil {
				t.Abort(err)
			}
		})
	}}}
}
