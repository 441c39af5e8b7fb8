package bobbin

import (
	"cmp"
	"io"
)

// TextOutput writes a line for each record, as Hadoop's TextOutputFormat does: the key, a tab or
// mapreduce.output.textoutputformat.separator, and the value. A [Null] key or value is left out with the separator.
// The files are compressed if mapreduce.output.fileoutputformat.compress is true.
func TextOutput[K, V any](dir string, keys Codec[K], values Codec[V]) FileOutput[K, V] {
	return NewFileOutput(dir, FileFormat[K, V]{
		Compressible: true,
		Check:        func(*Env) error { return cmp.Or(keys.check(), values.check()) },
		NewWriter: func(t *Task, w io.Writer) (Writer[K, V], error) {
			text := &textWriter[K, V]{batch: batch{dst: w}, key: keys.text, value: values.text, end: "\n"}
			text.separator = t.env.plan.Conf.Get("mapreduce.output.textoutputformat.separator", "\t")
			if keys.class == nullClass {
				text.key, text.separator = printNothing[K], ""
			}
			if values.class == nullClass {
				text.value, text.separator = printNothing[V], ""
			}
			if keys.class == nullClass && values.class == nullClass {
				text.end = ""
			}
			return text, nil
		},
	})
}

func printNothing[T any](dst []byte, _ T) []byte { return dst }

type textWriter[K, V any] struct {
	batch
	key            func([]byte, K) []byte
	value          func([]byte, V) []byte
	separator, end string
}

func (w *textWriter[K, V]) Write(key K, value V) error {
	line := appendShort(w.key(w.buf, key), w.separator)
	w.buf = appendShort(w.value(line, value), w.end)
	return w.flushIfFull()
}

// appendShort spares one byte the cost of a call to copy.
func appendShort(dst []byte, s string) []byte {
	if len(s) == 1 {
		return append(dst, s[0])
	}
	return append(dst, s...)
}

// RawOutput writes the bytes of each key and value with nothing between, as TeraSort does.
// The files are compressed if mapreduce.output.fileoutputformat.compress is true.
func RawOutput(dir string) FileOutput[[]byte, []byte] {
	return NewFileOutput(dir, FileFormat[[]byte, []byte]{
		Compressible: true,
		NewWriter: func(_ *Task, w io.Writer) (Writer[[]byte, []byte], error) {
			return &rawWriter{batch{dst: w}}, nil
		},
	})
}

type rawWriter struct{ batch }

func (w *rawWriter) Write(key, value []byte) error {
	w.buf = append(append(w.buf, key...), value...)
	return w.flushIfFull()
}

// A batch gathers records into writes so large that the file's own buffer passes them straight on.
type batch struct {
	dst io.Writer
	buf []byte
}

func (b *batch) flushIfFull() error {
	if len(b.buf) <= outputBufferSize {
		return nil
	}
	return b.Close()
}

// Close writes what has been gathered.
func (b *batch) Close() error {
	_, err := b.dst.Write(b.buf)
	b.buf = b.buf[:0]
	return err
}
