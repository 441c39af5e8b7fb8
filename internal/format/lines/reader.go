// Package lines reads the delimited records of one split of a file.
//
// Splits are cut with no regard to records. A record belongs to the split in
// which the delimiter before it lies, so a reader passes over all up to its
// first delimiter, and reads beyond its end to finish its last record. With the
// default delimiters (LF, CR and CRLF) what counts is where a delimiter ends;
// with another, where it starts.
//
// A delimiter that can overlap itself, as "++" does in "+++++", cannot always
// be located from the middle of a file. Neighbouring splits then part at the
// first delimiter that no earlier match overlaps, which both can find.
package lines

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"sync"

	"github.com/bobbin-mr/bobbin/internal/format/scan"
)

const (
	bufferSize = 128 << 10
	// overRead is the least that is read at a time beyond the split, where data may be on another host.
	overRead = 4 << 10
	// shortLine is the length below which lines are found faster together than one by one.
	shortLine = 256
	// longestRun keeps a run in the processor's nearest cache while its lines are counted and copied.
	longestRun = 16 << 10
)

var (
	bom     = []byte("\xef\xbb\xbf")
	buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}
)

// A Source is the bytes of a file, decompressed, from a split's start onwards.
type Source interface {
	io.Reader
	// Edge returns how many of the bytes are the split's own. It may be
	// math.MaxInt64 until a Read has gone beyond them.
	Edge() int64
}

// Bounded returns the Source whose first length bytes are the split's own.
func Bounded(r io.Reader, length int64) Source { return bounded{r, length} }

type bounded struct {
	io.Reader
	length int64
}

func (b bounded) Edge() int64 { return b.length }

// Options say what a record is.
type Options struct {
	Delimiter []byte // If this is empty, a line ends at LF, CR or CRLF.
	MaxRecord int    // A longer record is a TooLongError.
	KeepEnds  bool   // The caller is to pass each line through WithEnd.
	InRuns    bool   // The caller is to use NextRun.
	AtRecord  bool   // The split is known to start with a record, so nothing is passed over.

	// SkipFrom, if positive, is the size with its delimiter from which a record is passed over and reported to Skipped.
	SkipFrom int
	Skipped  func(offset, size int64)

	bufferSize int // Only tests set this.
}

// A TooLongError reports a record of more than Options.MaxRecord bytes.
type TooLongError struct{ Limit int }

func (e TooLongError) Error() string {
	return fmt.Sprintf("a line is longer than the limit of %d bytes", e.Limit)
}

// A Reader returns the records of one split.
type Reader struct {
	src Source
	Options
	lag int // An overlapping match can start so far before a delimiter.

	pooled *[bufferSize]byte
	buf    []byte // This holds what has been read.
	base   int64  // This is the offset of buf[0] in the file.
	head   int    // The next record starts here.
	lf, cr int    // Each is the next from head on: len(buf) if none, below head if unknown.
	field  int    // This is the same for the byte that IndexByte looks for.

	ends     []uint16 // The next records end here, counted from endsBase.
	endsBase int
	places   scan.Places

	start, end int64
	offset     int64 // The current record starts at this offset.
	eof, done  bool
	err        error
}

// NewReader reads the split whose first byte has the offset start.
func NewReader(src Source, start int64, o Options) *Reader {
	r := &Reader{src: src, Options: o, base: start, start: start, offset: start, lf: -1, cr: -1, field: -1}
	r.pooled = buffers.Get().(*[bufferSize]byte)
	r.buf = r.pooled[:0:cmp.Or(o.bufferSize, bufferSize)]
	for n := 1; n < len(o.Delimiter); n++ {
		if bytes.HasPrefix(o.Delimiter, o.Delimiter[n:]) {
			r.lag = len(o.Delimiter) - 1
		}
	}
	r.findEnd()
	if start > 0 && !o.AtRecord {
		r.enter()
	}
	return r
}

// Close releases the buffer that records are in.
func (r *Reader) Close() {
	if r.pooled != nil {
		buffers.Put(r.pooled)
	}
	r.pooled, r.buf, r.ends, r.head, r.lf, r.cr, r.done = nil, nil, nil, 0, -1, -1, true
}

// Offset returns where the current record starts, or the one that could not be read.
func (r *Reader) Offset() int64 { return r.offset }

// Position returns where the next record starts.
func (r *Reader) Position() int64 { return r.base + int64(r.head) }

// Err returns what ended the reading early.
func (r *Reader) Err() error { return r.err }

// Next returns the next record without its delimiter, valid until the following call.
func (r *Reader) Next() ([]byte, bool) {
	if len(r.ends) == 0 {
		return r.findNext()
	}
	head, at := r.head, r.endsBase+int(r.ends[0])
	r.ends, r.offset, r.head = r.ends[1:], r.base+int64(head), at+1
	return r.buf[head:at:at], true
}

// NextRun is Next, except that it may return several lines at once, with an LF between each and the next.
// It also says how many.
func (r *Reader) NextRun() (run []byte, count int, ok bool) {
	if head := r.head; head > 0 && !r.done && r.SkipFrom == 0 && len(r.Delimiter) == 0 {
		_, after := r.search(head)
		if end := head + r.plainBytes(longestRun); after >= 0 && after <= end {
			at := head + bytes.LastIndexByte(r.buf[head:end], '\n')
			r.ends, r.offset, r.head = nil, r.Position(), at+1
			return r.buf[head:at:at], bytes.Count(r.buf[head:at+1], []byte{'\n'}), true
		}
	}
	run, ok = r.Next()
	return run, 1, ok
}

// IndexByte is bytes.IndexByte for the record that Next has just returned, and must always be given the same byte.
// It looks on past the record, which is quicker than stopping there and may settle the next records too.
func (r *Reader) IndexByte(record []byte, c byte) int {
	if r.offset == 0 { // A byte order mark may have been dropped.
		return bytes.IndexByte(record, c)
	}
	start := int(r.offset - r.base)
	if r.field < start {
		r.field = index(r.buf, start, c)
	}
	if r.field-start >= len(record) {
		return -1
	}
	return r.field - start
}

// plainBytes says how far ahead, up to a limit, lines can end only in a plain LF, within the split, and before they are too long.
func (r *Reader) plainBytes(limit int) int {
	return int(min(int64(min(r.cr-r.head, r.MaxRecord, limit)), r.end-r.Position()))
}

func (r *Reader) findNext() ([]byte, bool) {
	// Most records are whole in the buffer, and neither the first nor the last.
	if head := r.head; head > 0 && !r.done && r.SkipFrom == 0 {
		if at, after := r.search(head); after >= 0 && at-head <= r.MaxRecord && r.base+int64(after) <= r.end {
			r.offset, r.head = r.base+int64(head), after
			if after-head < shortLine {
				r.findEnds()
			}
			return r.buf[head:at:at], true
		}
	}
	return r.nextSlowly()
}

// findEnds looks ahead for short lines that end in a plain LF, within the split.
func (r *Reader) findEnds() {
	if size := r.plainBytes(scan.Window) &^ 63; size > 0 {
		r.ends, r.endsBase = scan.LineFeeds(&r.places, r.buf[r.head:][:size]), r.head
	}
}

func (r *Reader) nextSlowly() ([]byte, bool) {
	for !r.done {
		r.offset = r.Position()
		record, size, whole := r.scan(r.room(), false)
		if r.offset == 0 && bytes.HasPrefix(record, bom) {
			record, size = record[len(bom):], size-int64(len(bom))
		}
		switch {
		case r.err != nil || size == 0:
			r.done = true
		case r.SkipFrom > 0 && size >= int64(r.SkipFrom):
			r.Skipped(r.offset, size)
		case !whole || len(record) > r.MaxRecord:
			r.err, r.done = TooLongError{r.MaxRecord}, true
		default:
			return record, true
		}
	}
	return nil, false
}

// room is how many bytes must be kept while looking for a record's end.
func (r *Reader) room() int {
	if r.SkipFrom > 0 {
		return min(r.SkipFrom, r.MaxRecord) + len(bom)
	}
	return r.MaxRecord + len(bom)
}

// enter passes over what belongs to the split before.
func (r *Reader) enter() {
	for !r.done {
		r.scan(0, true)
		if r.done || r.parts(r.head-len(r.Delimiter), r.head, r.start) {
			return
		}
		r.done = r.Position()-int64(r.lag) >= r.end
	}
}

// scan passes the next record and its delimiter, which take size bytes. If the
// record is longer than room it may be dropped, and whole is false.
func (r *Reader) scan(room int, entering bool) (record []byte, size int64, whole bool) {
	offset := r.Position()
	for from, whole := r.head, true; ; {
		at, after := r.search(from)
		if after >= 0 || r.eof {
			if r.done = after < 0 || r.parts(at, after, r.end); after < 0 {
				at, after = len(r.buf), len(r.buf)
			}
			if whole {
				record = r.buf[r.head:at:at]
			}
			r.head = after
			return record, r.Position() - offset, whole
		}
		if at-r.head > room {
			r.head, whole = at, false
		}
		if entering && r.base+int64(at-r.lag) >= r.end || !entering && !whole && r.SkipFrom == 0 {
			r.done = true
			return nil, r.Position() - offset, false
		}
		searched := at - r.head
		if r.err = r.fill(room); r.err != nil {
			r.done = true
			return nil, 0, false
		}
		from = r.head + searched
	}
}

// search finds the first delimiter from an index on, in buf[at:after].
// If there is none yet, after is -1 and none can start before at.
func (r *Reader) search(from int) (at, after int) {
	if n := len(r.Delimiter); n > 0 {
		if i := bytes.Index(r.buf[from:], r.Delimiter); i >= 0 {
			return from + i, from + i + n
		}
		return max(from, len(r.buf)-n+1), -1
	}
	if r.lf < from {
		r.lf = index(r.buf, from, '\n')
	}
	if r.cr < from {
		r.cr = index(r.buf, from, '\r')
	}
	switch {
	case r.lf < r.cr:
		return r.lf, r.lf + 1
	case r.cr == len(r.buf), r.cr == len(r.buf)-1 && !r.eof:
		return r.cr, -1
	case r.lf == r.cr+1 && r.lf < len(r.buf):
		return r.cr, r.lf + 1
	}
	return r.cr, r.cr + 1
}

func index(b []byte, from int, c byte) int {
	if i := bytes.IndexByte(b[from:], c); i >= 0 {
		return from + i
	}
	return len(b)
}

// parts reports whether the records after the delimiter in buf[at:after] belong beyond edge.
func (r *Reader) parts(at, after int, edge int64) bool {
	if len(r.Delimiter) == 0 {
		return r.base+int64(after) > edge
	}
	return r.base+int64(at-r.lag) >= edge && bytes.Index(r.buf[at-r.lag:after], r.Delimiter) == r.lag
}

// fill reads more, keeping the current record and the bytes that parts looks back at.
func (r *Reader) fill(room int) error {
	if drop := r.head - r.lag; drop > 0 {
		r.buf = r.buf[:copy(r.buf, r.buf[drop:])]
		r.base += int64(drop)
		r.head -= drop
	}
	size := len(r.buf)
	if size == cap(r.buf) {
		most := room + 2*len(r.Delimiter) + 2
		r.buf = append(make([]byte, 0, max(size+1, min(2*size, most))), r.buf...)
	}
	want := min(int64(cap(r.buf)-size), max(r.end-r.base-int64(size), overRead, int64(size)))
	n, err := r.src.Read(r.buf[size : size+int(want)])
	r.buf, r.lf, r.cr, r.field = r.buf[:size+n], -1, -1, -1
	r.findEnd()
	if r.eof = err == io.EOF; r.eof {
		return nil
	}
	return err
}

func (r *Reader) findEnd() {
	if r.end = r.start + r.src.Edge(); r.end < r.start {
		r.end = r.src.Edge() // That is math.MaxInt64.
	}
}

// WithEnd extends the current line by the LF, CR or CRLF that ended it, if one did.
func (r *Reader) WithEnd(line []byte) []byte {
	return r.buf[len(TrimEnd(r.buf[:r.head]))-len(line) : r.head : r.head]
}

// TrimEnd removes one LF, CR or CRLF from a line's end.
func TrimEnd(line []byte) []byte {
	if n := len(line); n > 0 && line[n-1] == '\n' {
		line = line[:n-1]
	}
	if n := len(line); n > 0 && line[n-1] == '\r' {
		line = line[:n-1]
	}
	return line
}
