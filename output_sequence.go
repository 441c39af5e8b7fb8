package bobbin

import (
	"cmp"
	"encoding/binary"
	"io"

	"github.com/bobbin-mr/bobbin/internal/format"
	"github.com/bobbin-mr/bobbin/internal/format/seqfile"
)

// SequenceFileOutput writes Hadoop's SequenceFiles. If mapreduce.output.fileoutputformat.compress is true, they
// are compressed by RECORD or by BLOCK, as mapreduce.output.fileoutputformat.compress.type says.
// A codec with no Java class, such as a [Struct], is stored in a BytesWritable.
func SequenceFileOutput[K, V any](dir string, keys Codec[K], values Codec[V]) FileOutput[K, V] {
	return NewFileOutput(dir, FileFormat[K, V]{
		Check: func(e *Env) error {
			_, _, err := format.SequenceFileForm(e.plan.Conf)
			return cmp.Or(keys.check(), values.check(), err)
		},
		NewWriter: func(t *Task, dst io.Writer) (Writer[K, V], error) {
			h, interval, err := format.SequenceFileForm(t.env.plan.Conf)
			w := new(sequenceWriter[K, V])
			h.KeyClass, w.encodeKey = keys.asWritable()
			h.ValueClass, w.encodeValue = values.asWritable()
			w.file = seqfile.NewWriter(dst, h, interval)
			return w, err
		},
	})
}

// asWritable returns the Java class under which c's values are stored, and the encoder for it.
func (c Codec[T]) asWritable() (class string, encode func(dst []byte, v T) []byte) {
	if c.class != "" {
		return c.class, c.encode
	}
	return bytesClass, func(dst []byte, v T) []byte {
		start := len(dst)
		dst = c.encode(append(dst, 0, 0, 0, 0), v)
		binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
		return dst
	}
}

type sequenceWriter[K, V any] struct {
	file        *seqfile.Writer
	encodeKey   func([]byte, K) []byte
	encodeValue func([]byte, V) []byte
	key, value  []byte
}

func (w *sequenceWriter[K, V]) Write(key K, value V) error {
	w.key, w.value = w.encodeKey(w.key[:0], key), w.encodeValue(w.value[:0], value)
	return w.file.Write(w.key, w.value)
}

func (w *sequenceWriter[K, V]) Close() error { return w.file.Close() }
