package bobbin

import (
	"encoding/binary"
	"fmt"
	"strconv"

	"github.com/bobbin-mr/bobbin/internal/hadoop/writable"
	"github.com/bobbin-mr/bobbin/internal/job/record"
)

// A Codec says how values of type T are stored, ordered, hashed and printed.
// Those named after a Hadoop Writable have its bytes, order, hash and text.
type Codec[T any] struct {
	class  string // This is the Writable's Java class, if there is one.
	encode func(dst []byte, v T) []byte
	decode func(data []byte) (T, error) // The result may share data's bytes.
	text   func(dst []byte, v T) []byte
	hash   func(data []byte) int32
	order  record.Order

	// isText marks Text and String, whose short values can be packed without being encoded first.
	isText bool
	// plain says that values hold no pointers, that encoding keeps all of a value, and that its size is fixed.
	plain bool
	// leading, if set, returns a function that cuts an encoded value off after the named fields.
	leading func(fields []string) (func(data []byte) []byte, error)
	err     error // This says why the codec cannot be used.
	// fail is set in a Shuffle's own copy of a codec. It fails the attempt that uses the copy.
	fail func(error) error
}

// NewCodec makes a codec from a function that appends the bytes of a value to dst, and its inverse.
// Keys are ordered by those bytes, and values print as they do with package fmt.
func NewCodec[T any](encode func(dst []byte, v T) []byte, decode func(data []byte) (T, error)) Codec[T] {
	return Codec[T]{
		encode: encode,
		decode: decode,
		text:   func(dst []byte, v T) []byte { return fmt.Append(dst, v) },
		hash:   writable.HashBytes,
		order:  record.Order{Layout: record.Raw},
	}
}

// WithText returns a copy of c that prints a value in text output by appending it to dst.
func (c Codec[T]) WithText(text func(dst []byte, v T) []byte) Codec[T] {
	c.text = text
	return c
}

// check reports a codec that was not made by this package, or for a type that it cannot store.
func (c Codec[T]) check() error {
	if c.err == nil && c.encode == nil {
		return fmt.Errorf("%T is not initialised; use one of bobbin's codecs, or NewCodec", c)
	}
	return c.err
}

const textClass = "org.apache.hadoop.io.Text"

var textCodec = Codec[[]byte]{
	class:  textClass,
	encode: writable.AppendText,
	decode: decodeText,
	text:   func(dst, v []byte) []byte { return append(dst, v...) },
	hash:   hashText,
	order:  record.Order{Layout: record.Text},

	isText: true,
}

var stringCodec = Codec[string]{
	class:  textClass,
	encode: writable.AppendString,
	decode: func(data []byte) (string, error) {
		body, err := decodeText(data)
		return string(body), err
	},
	text:  func(dst []byte, v string) []byte { return append(dst, v...) },
	hash:  hashText,
	order: record.Order{Layout: record.Text},

	isText: true,
}

var longCodec = Codec[int64]{
	class:  "org.apache.hadoop.io.LongWritable",
	encode: func(dst []byte, v int64) []byte { return binary.BigEndian.AppendUint64(dst, uint64(v)) },
	decode: func(data []byte) (int64, error) {
		if len(data) != 8 {
			return 0, fmt.Errorf("a LongWritable has 8 bytes, not %d", len(data))
		}
		return int64(binary.BigEndian.Uint64(data)), nil
	},
	text:  func(dst []byte, v int64) []byte { return strconv.AppendInt(dst, v, 10) },
	hash:  func(data []byte) int32 { return int32(binary.BigEndian.Uint64(data)) },
	order: record.Order{Layout: record.Signed},
	plain: true,
}

func decodeText(data []byte) ([]byte, error) {
	if len(data) > 0 && int(int8(data[0])) == len(data)-1 {
		return data[1:len(data):len(data)], nil
	}
	length, n := writable.VLong(data)
	if n == 0 || length != int64(len(data)-n) {
		return nil, fmt.Errorf("a Text of %d bytes does not start with its length", len(data))
	}
	return data[n:len(data):len(data)], nil
}

func hashText(data []byte) int32 { return writable.HashBytes(record.TextBody(data)) }

// mustDecode is for bytes that the job itself encoded, in places that cannot return an error.
func (c *Codec[T]) mustDecode(data []byte) T {
	v, err := c.decode(data)
	if err != nil {
		panic(record.Abort{Err: c.fail(fmt.Errorf("decoding map output: %w", err))})
	}
	return v
}
