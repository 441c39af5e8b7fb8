package flow

import (
	"context"
	"fmt"
	"reflect"

	"github.com/cespare/xxhash/v2"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/flow/internal/rowcodec"
)

// Save writes the rows to a new directory, from which [Load] gives them back exactly. It takes any type of row, and is
// meant for passing rows between the jobs of a session. For files that other programs read, use [Rows.Write].
func (r Rows[T]) Save(dir string) {
	save[T](newStep("Save"), r.node(), dir, func(files recordWriter) (recordWriter, error) { return files, nil })
}

type recordWriter = bobbin.Writer[int32, []byte]

// Saved rows are SequenceFiles. Each value is a row, and each key is the format's version over a hash of the row's type.
func stampOf(c *rowcodec.Codec) int32 {
	return rowcodec.Version<<24 | int32(xxhash.Sum64String(c.Shape())>>40)
}

func save[T any](s *step, n *node, dir string, wrap func(recordWriter) (recordWriter, error)) {
	files := bobbin.SequenceFileOutput(dir, bobbin.Int, bobbin.Bytes)
	writeValues(s, n, savedOutput[T]{files: files, wrap: wrap, codec: newCodec(n.job, s, n.rowType, rowcodec.Row)})
}

// savedOutput takes rows rather than their bytes, so that bobbintest can compare floating-point numbers as numbers.
type savedOutput[T any] struct {
	files bobbin.Output[int32, []byte]
	wrap  func(recordWriter) (recordWriter, error)
	codec *rowcodec.Codec
}

func (o savedOutput[T]) Check(ctx context.Context, e *bobbin.Env) error { return o.files.Check(ctx, e) }

func (o savedOutput[T]) Open(t *bobbin.Task) (bobbin.Writer[struct{}, T], error) {
	w, err := o.files.Open(t)
	if err == nil {
		w, err = o.wrap(w)
	}
	return &savedWriter[T]{Writer: w, codec: o.codec, stamp: stampOf(o.codec)}, err
}

type savedWriter[T any] struct {
	bobbin.Writer[int32, []byte]
	codec   *rowcodec.Codec
	stamp   int32
	current T
	encoded []byte
}

func (w *savedWriter[T]) Write(_ struct{}, value T) error {
	w.current = value
	w.encoded = w.codec.Append(w.encoded[:0], row(&w.current))
	return w.Writer.Write(w.stamp, w.encoded)
}

// Load gives the rows that [Rows.Save] wrote. T must have the same fields as it had then.
func Load[T any](j *bobbin.Job, dir string) Rows[T] {
	s := newStep("Load")
	codec := newCodec(j, s, reflect.TypeFor[T](), rowcodec.Row)
	stamp := stampOf(codec)
	return readEach[T](j, s, savedInput(dir), func(t *task, saved int32, encoded []byte, to row) {
		if saved != stamp {
			t.Abort(fmt.Errorf("%v: the file does not hold saved rows of the type %v, as it is now; save them again",
				s, reflect.TypeFor[T]()))
		}
		codec.Decode(encoded, to)
	})
}

func savedInput(dir string) bobbin.Input[int32, []byte] {
	return bobbin.SequenceFiles(bobbin.Int, bobbin.Bytes, dir)
}
