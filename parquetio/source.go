package parquetio

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	columnBuffer  = 256 << 10 // each refill is a seek, which in HDFS is a request
	maxPageHeader = 1 << 20
)

// A source is the file as the library sees it. The library allocates whatever size a page's header states,
// so the source checks each header on its way there.
type source struct {
	file        io.ReadSeeker
	size, limit int64
	chunks      []chunk // of the current row group
}

// A chunk is one column's pages in a row group.
type chunk struct{ nextPage, end, values int64 }

func (s *source) tooLarge(what string, size int64) error {
	return fmt.Errorf("%s of %d bytes is larger than %d; see bobbin.input.max.record.size", what, size, s.limit)
}

func (s *source) open() (f *parquet.File, err error) {
	if s.size, err = s.file.Seek(0, io.SeekEnd); err != nil {
		return nil, err
	}
	var tail [8]byte
	if _, err := s.read(tail[:], max(s.size-8, 0)); err != nil && err != io.EOF {
		return nil, err
	}
	if magic := string(tail[4:]); magic == "PARE" {
		return nil, errors.New("encrypted Parquet files are not supported")
	} else if magic != "PAR1" {
		return nil, errors.New("the file does not end as a Parquet file does: it is cut short, or of another format")
	}
	if footer := int64(binary.LittleEndian.Uint32(tail[:])); footer > s.limit {
		return nil, s.tooLarge("a footer", footer)
	}
	f, err = parquet.OpenFile(s, s.size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(columnBuffer))
	if err != nil {
		return nil, err
	}
	return f, s.checkFooter(f.Metadata())
}

// checkFooter makes sure that every row is in a group that some split owns.
func (s *source) checkFooter(footer *format.FileMetaData) error {
	var rows int64
	for i, group := range footer.RowGroups {
		rows += group.NumRows
		if start, middle := s.expect(group); group.NumRows != 0 && (start < 0 || middle < start || middle >= s.size) {
			return fmt.Errorf("the footer is corrupt: row group %d is outside the file", i)
		}
	}
	if rows != footer.NumRows {
		return fmt.Errorf("the footer is corrupt: its row groups hold %d rows, not %d", rows, footer.NumRows)
	}
	return nil
}

// expect prepares for a row group's pages, and says where they lie.
func (s *source) expect(group format.RowGroup) (start, middle int64) {
	s.chunks, start = s.chunks[:0], s.size
	var size int64
	for _, column := range group.Columns {
		meta := column.MetaData
		first := cmp.Or(meta.DictionaryPageOffset, meta.DataPageOffset)
		s.chunks = append(s.chunks, chunk{first, first + meta.TotalCompressedSize, meta.NumValues})
		start, size = min(start, first), size+meta.TotalCompressedSize
	}
	return start, start + size/2
}

func (s *source) read(p []byte, offset int64) (int, error) {
	if _, err := s.file.Seek(offset, io.SeekStart); err != nil {
		return 0, err
	}
	n, err := io.ReadFull(s.file, p)
	if err == io.ErrUnexpectedEOF && offset+int64(n) == s.size {
		err = io.EOF
	}
	return n, err
}

func (s *source) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.read(p, offset)
	for i := range s.chunks {
		for c := &s.chunks[i]; offset <= c.nextPage && c.nextPage < min(c.end, offset+int64(n)); {
			if err := s.checkPage(c, p[c.nextPage-offset:n]); err != nil {
				return 0, fmt.Errorf("the page at offset %d: %w", c.nextPage, err)
			}
		}
	}
	return n, err
}

// checkPage moves past a chunk's next page, whose first bytes are at hand.
func (s *source) checkPage(c *chunk, data []byte) error {
	header, headerSize, err := decodePageHeader(data)
	if most := min(maxPageHeader, c.end-c.nextPage); err != nil && int64(len(data)) < most {
		data = make([]byte, most)
		if _, err = s.read(data, c.nextPage); err == nil {
			header, headerSize, err = decodePageHeader(data)
		}
	}
	if err != nil {
		return fmt.Errorf("its header is corrupt: %s", err) // an EOF must not pass for the column's end
	}
	if size := int64(max(header.CompressedPageSize, header.UncompressedPageSize)); size > s.limit {
		return s.tooLarge("a page", size)
	}
	next := c.nextPage + headerSize + int64(header.CompressedPageSize)
	values := max(header.DataPageHeader.V.NumValues, header.DataPageHeaderV2.V.NumValues)
	if header.CompressedPageSize < 0 || next > c.end || int64(values) > c.values || int64(header.DictionaryPageHeader.V.NumValues) > s.limit {
		return errors.New("its header is corrupt: it states more than its column holds")
	}
	c.nextPage = next
	return nil
}

func decodePageHeader(data []byte) (header format.PageHeader, size int64, err error) {
	r := new(thrift.CompactProtocol).NewReaderFromBytes(data)
	err = thrift.NewDecoder(r).Decode(&header)
	return header, int64(r.BytesRead()), err
}
