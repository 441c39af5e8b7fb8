package orcfile

import (
	"errors"
	"fmt"

	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

const (
	// fetchBudget is about as much of a stripe as is held in its stored form. Streams that add up to more share it.
	fetchBudget = 32 << 20
	// widestGap is the most that is read and dropped between two streams, to save a request.
	widestGap = 256 << 10
)

// A StreamKind is the role of a stream in its column.
type StreamKind uint64

// The kinds of stream that hold values. Indexes and Bloom filters are not read.
const (
	Present        StreamKind = 0
	Data           StreamKind = 1
	Length         StreamKind = 2
	DictionaryData StreamKind = 3
	Secondary      StreamKind = 5
)

type streamName struct {
	column int
	kind   StreamKind
}

// An Encoding says how a column is stored in one stripe.
type Encoding struct {
	Version2       bool // of the integers' encoding
	Dictionary     bool
	DictionarySize int64
}

// A Stripe is open for reading until its file opens the next.
type Stripe struct {
	file      *File
	encodings []Encoding
	streams   map[streamName]*Stream
	zone      string
}

// OpenStripe reads a stripe's footer, and fetches the streams of the wanted columns in as few reads as it can.
func (f *File) OpenStripe(info StripeInfo, wanted func(column int) bool) (*Stripe, error) {
	footer := extent{offset: info.Offset + info.Length - info.footerLength, length: info.footerLength}
	store.Prefetch(f.source, store.Forecast{Ranges: []store.Range{{Offset: footer.offset, Length: footer.length}}})
	message, err := f.readWhole(footer, "a stripe's footer")
	if err != nil {
		return nil, err
	}
	s := &Stripe{file: f, streams: map[streamName]*Stream{}}
	var p parser
	var inOrder []*Stream
	offset := info.Offset
	for field := range p.fields(message) {
		switch field.number {
		case 1:
			name, length := p.stream(field.data)
			at := extent{offset: offset, length: length}
			if offset = at.end(); offset > footer.offset {
				return nil, errors.New("the file is corrupt: a stream runs past the end of its stripe")
			}
			if length == 0 || name.kind > Secondary || name.column >= len(f.columns) || !wanted(name.column) {
				continue
			} else if s.streams[name] != nil {
				return nil, errors.New("the file is corrupt: a stream is listed twice")
			}
			s.streams[name] = f.reuseStream(name, at)
			inOrder = append(inOrder, s.streams[name])
		case 2:
			if len(s.encodings) < len(f.columns) {
				s.encodings = append(s.encodings, p.encoding(field.data))
			}
		case 3:
			s.zone = string(field.data)
		}
	}
	if p.err != nil {
		return nil, p.err
	} else if len(s.encodings) < len(f.columns) {
		return nil, fmt.Errorf("the file is corrupt: a stripe has %d of its %d columns", len(s.encodings), len(f.columns))
	}
	f.streams = s.streams
	return s, f.fetch(inOrder)
}

// reuseStream takes over the buffer that the same stream had in the stripe before.
func (f *File) reuseStream(name streamName, at extent) *Stream {
	s := &Stream{file: f, unread: at}
	if old := f.streams[name]; old != nil {
		s.data = old.data[:0]
	}
	return s
}

// fetch gives each stream a window in proportion to its length, and fills neighbouring windows with one read.
func (f *File) fetch(streams []*Stream) error {
	var total int64
	for _, s := range streams {
		total += s.unread.length
	}
	parts := total/(f.fetchBudget+1) + 1
	var reads []extent
	var size int64
	spare := f.fetchBudget / 4              // for gaps
	windows := make([]extent, len(streams)) // in f.fetched
	for i, s := range streams {
		if i == 0 || s.unread.offset-reads[len(reads)-1].end() > min(widestGap, spare) {
			reads = append(reads, extent{offset: s.unread.offset})
		}
		read := &reads[len(reads)-1]
		gap := s.unread.offset - read.end()
		windows[i] = extent{offset: size + gap, length: (s.unread.length + parts - 1) / parts}
		read.length += gap + windows[i].length
		size, spare = windows[i].end(), spare-gap
	}
	if int64(len(f.fetched)) < size {
		f.fetched = make([]byte, size)
	}
	var ranges []store.Range
	for _, read := range reads {
		ranges = append(ranges, store.Range{Offset: read.offset, Length: read.length})
	}
	store.Prefetch(f.source, store.Forecast{Ranges: ranges})
	room := f.fetched
	for _, read := range reads {
		if err := f.read(room[:read.length], read.offset); err != nil {
			return err
		}
		room = room[read.length:]
	}
	for i, s := range streams {
		w := windows[i]
		s.window = f.fetched[w.offset:w.end():w.end()]
		s.unread = extent{offset: s.unread.offset + w.length, length: s.unread.length - w.length}
	}
	return nil
}

// Encoding returns the encoding of a column.
func (s *Stripe) Encoding(t *Type) Encoding { return s.encodings[t.ID] }

// Has says whether a column has a stream with any bytes.
func (s *Stripe) Has(t *Type, kind StreamKind) bool { return s.streams[streamName{t.ID, kind}] != nil }

// Stream returns a stream of a wanted column. Writers may leave out one that is empty.
func (s *Stripe) Stream(t *Type, kind StreamKind) *Stream {
	if stream := s.streams[streamName{t.ID, kind}]; stream != nil {
		return stream
	}
	return &Stream{file: s.file}
}

func (p *parser) stream(message []byte) (name streamName, length int64) {
	for field := range p.fields(message) {
		switch field.number {
		case 1:
			name.kind = StreamKind(field.value)
		case 2:
			name.column = int(field.size())
		case 3:
			length = field.size()
		}
	}
	return name, length
}

func (p *parser) encoding(message []byte) (e Encoding) {
	for field := range p.fields(message) {
		switch field.number {
		case 1:
			if e.Dictionary, e.Version2 = field.value&1 != 0, field.value&2 != 0; field.value > 3 {
				p.err = fmt.Errorf("a column has the unknown encoding %d", field.value)
			}
		case 2:
			e.DictionarySize = field.size()
		}
	}
	return e
}
