package streaming

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/bobbin-mr/bobbin/cmd/bobbin/internal/streaming/typedbytes"
	"github.com/bobbin-mr/bobbin/internal/format"
	"github.com/bobbin-mr/bobbin/internal/format/lines"
	"github.com/bobbin-mr/bobbin/internal/format/scan"
)

// blockSize is how much moves through a pipe, or to a file, at a time.
const blockSize = 128 << 10

// A protocol is a way to write records to a command, and to read them from it.
type protocol struct {
	shape  shape // The records that are read have these classes.
	append func(b *block, key, value datum)
	read   func(f *framing, src io.Reader, emit func(key, value datum)) error
}

// framing holds the settings of one command's protocols.
type framing struct {
	inSeparator, outSeparator []byte
	keyFields                 int
	ignoreKey, trailing       bool
	limit                     int // A record may have this many bytes.

	// countJoined is set if a record would be written as the very line that it was cut from. Many lines may then be
	// emitted as one record, and this is told how many more there were.
	countJoined func(lines int)
}

// A block is records on their way to a command. It holds the bytes so that a record fits in the registers of a call.
type block struct {
	framing
	data []byte
}

var protocols = map[string]protocol{
	"text":        {shape{textClass, textClass}, (*block).appendLine, (*framing).readLines},
	"keyonlytext": {shape{textClass, nullClass}, (*block).appendKey, (*framing).readKeys},
	"rawbytes":    {shape{bytesClass, bytesClass}, (*block).appendRaw, (*framing).readRaw},
	"typedbytes":  {shape{typedClass, typedClass}, (*block).appendTyped, (*framing).readTyped},
}

// protocol takes an unknown name for text, as Hadoop does. The client warns of it.
func (s settings) protocol(setting string) protocol {
	if p, ok := protocols[strings.ToLower(s.String(setting, ""))]; ok {
		return p
	}
	return protocols["text"]
}

func (s settings) framing(r role) *framing {
	prefix := "stream." + r.side
	return &framing{
		inSeparator:  []byte(s.verbatim(prefix+".input.field.separator", "\t")),
		outSeparator: []byte(s.verbatim(prefix+".output.field.separator", "\t")),
		keyFields:    max(s.Int("stream.num."+r.side+".output.key.fields", 1), 1),
		ignoreKey:    r == mapper && s.Bool("stream.map.input.ignoreKey", s.readsPlainText()),
		trailing:     s.Bool(trailingSetting, true),
		limit:        format.RecordLimit(s.Reader),
	}
}

func (d datum) appendField(dst []byte) []byte {
	if d.class.isString() {
		return append(dst, d.data...)
	}
	return d.appendString(dst)
}

// appendLine spells out appendField, which is too long for the compiler to inline.
func (b *block) appendLine(key, value datum) {
	data := b.data
	if !b.ignoreKey {
		if key.class.isString() {
			data = append(data, key.data...)
		} else {
			data = key.appendString(data)
		}
		if b.trailing || len(value.data) > 0 {
			data = appendSeparator(data, b.inSeparator)
		}
	}
	if !value.class.isString() {
		data = value.appendString(data)
	} else if len(value.data) > 0 {
		data = append(data, value.data...)
	}
	b.data = append(data, '\n')
}

// appendSeparator spares the usual one the call that copies it.
func appendSeparator(dst, separator []byte) []byte {
	if len(separator) == 1 {
		return append(dst, separator[0])
	}
	return append(dst, separator...)
}

func (b *block) appendKey(key, _ datum) { b.data = append(key.appendField(b.data), '\n') }

func (b *block) appendTyped(key, value datum) { b.data = value.appendTyped(key.appendTyped(b.data)) }

func (b *block) appendRaw(key, value datum) { b.data = value.appendRaw(key.appendRaw(b.data)) }

func (d datum) appendRaw(dst []byte) []byte {
	if d.class != textClass {
		return appendSized(dst, d.data)
	}
	start := len(dst)
	dst = d.appendWritable(append(dst, 0, 0, 0, 0))
	binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}

// lineReader starts at offset 1, because only a file's byte order mark is dropped.
func (f *framing) lineReader(src io.Reader) *lines.Reader {
	return lines.NewReader(lines.Bounded(src, math.MaxInt64), 1, lines.Options{MaxRecord: f.limit, AtRecord: true})
}

func (f *framing) readLines(src io.Reader, emit func(key, value datum)) error {
	r := f.lineReader(src)
	defer r.Close()
	simple := f.keyFields == 1 && len(f.outSeparator) == 1
	if simple && f.countJoined != nil {
		f.readRuns(r, emit)
	}
	for line, ok := r.Next(); ok; line, ok = r.Next() {
		key, value := line, []byte(nil)
		if !simple {
			key, value = f.cut(line)
		} else if i := r.IndexByte(line, f.outSeparator[0]); i >= 0 {
			key, value = line[:i], line[i+1:]
		}
		emit(datum{textClass, key}, datum{textClass, value})
	}
	return explainLimit(r.Err())
}

// readRuns stops after the first run in which a line lacks the separator, since such a line gains one in the output.
func (f *framing) readRuns(r *lines.Reader, emit func(key, value datum)) {
	emitCut := func(text []byte) {
		key, value := f.cut(text)
		emit(datum{textClass, key}, datum{textClass, value})
	}
	for run, count, ok := r.NextRun(); ok; run, count, ok = r.NextRun() {
		if count > 1 && !scan.EachLineHas(run, f.outSeparator[0]) {
			for line := range bytes.SplitSeq(run, []byte{'\n'}) {
				emitCut(line)
			}
			return
		}
		emitCut(run)
		f.countJoined(count - 1)
	}
}

// cut divides a line after its key's fields. A line with too few is all key.
func (f *framing) cut(line []byte) (key, value []byte) {
	end := 0
	for range f.keyFields {
		i := bytes.Index(line[end:], f.outSeparator)
		if i < 0 {
			return line, nil
		}
		end += i + len(f.outSeparator)
	}
	return line[:end-len(f.outSeparator)], line[end:]
}

func (f *framing) readKeys(src io.Reader, emit func(key, value datum)) error {
	r := f.lineReader(src)
	defer r.Close()
	for line, ok := r.Next(); ok; line, ok = r.Next() {
		emit(datum{textClass, line}, datum{class: nullClass})
	}
	return explainLimit(r.Err())
}

func (f *framing) readRaw(src io.Reader, emit func(key, value datum)) error {
	return readPairs(f.binaryReader(src).Raw, bytesClass, emit)
}

func (f *framing) readTyped(src io.Reader, emit func(key, value datum)) error {
	return readPairs(f.binaryReader(src).Value, typedClass, emit)
}

func (f *framing) binaryReader(src io.Reader) typedbytes.Reader {
	return typedbytes.Reader{Reader: bufio.NewReaderSize(src, blockSize), Limit: f.limit}
}

func readPairs(next func(buf []byte) ([]byte, error), c *class, emit func(key, value datum)) (err error) {
	var key, value []byte
	for {
		if key, err = next(key); err == io.EOF {
			return nil
		} else if err == nil {
			value, err = next(value)
		}
		if err == io.EOF {
			return fmt.Errorf("the last key has no value: %w", io.ErrUnexpectedEOF)
		} else if err != nil {
			return explainLimit(err)
		}
		emit(datum{c, key}, datum{c, value})
	}
}

func explainLimit(err error) error {
	if _, long := errors.AsType[lines.TooLongError](err); long || errors.Is(err, typedbytes.ErrTooLarge) {
		return fmt.Errorf("%w; see %s", err, format.RecordLimitSetting)
	}
	return err
}
