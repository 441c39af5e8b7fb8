package avroio

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

const (
	limitSetting = "bobbin.input.max.record.size"
	markerSize   = 16
)

var errCutShort = errors.New("the file is cut short")

func tooLarge(what string, limit int64) error {
	return fmt.Errorf("%s is larger than %d bytes; see %s", what, limit, limitSetting)
}

// blocks reads as a container file that has the whole file's header and one split's blocks.
//
// The header and every block end with the same random marker. A block is a count of records, a size, and that many
// bytes. It belongs to the split in which the marker before it starts.
type blocks struct {
	file  io.ReadSeeker
	in    *bufio.Reader
	limit int64
	at    func(offset int64) // hears of each block

	marker      [markerSize]byte // until enter, the last bytes read
	entered     bool
	offset, end int64
	left        int64 // of the current block
}

func newBlocks(file io.ReadSeeker, limit int64, at func(int64)) *blocks {
	return &blocks{file: file, in: bufio.NewReaderSize(file, 64<<10), limit: limit, at: at}
}

func (b *blocks) Read(p []byte) (n int, err error) {
	if !b.entered {
		return b.readHeader(p)
	}
	if b.left == 0 {
		if err := b.startBlock(); err != nil {
			return 0, err
		}
	}
	n, err = b.in.Read(p[:min(int64(len(p)), b.left)])
	b.offset, b.left = b.offset+int64(n), b.left-int64(n)
	if err == io.EOF {
		err = errCutShort
	}
	return n, err
}

// readHeader gives one byte at a time, so that the library's buffer stops where the header does.
func (b *blocks) readHeader(p []byte) (n int, err error) {
	if b.offset >= b.limit {
		return 0, tooLarge("the header", b.limit)
	}
	if n, err = b.in.Read(p[:min(len(p), 1)]); n == 1 {
		copy(b.marker[:], b.marker[1:])
		b.marker[markerSize-1] = p[0]
		b.offset++
	}
	return n, err
}

// enter moves from the header's end to a split's first block.
func (b *blocks) enter(start, end int64) error {
	b.entered, b.end = true, end
	if start <= b.offset-markerSize {
		return nil
	}
	if _, err := b.file.Seek(start, io.SeekStart); err != nil {
		return err
	}
	b.in.Reset(b.file)
	for b.offset = start; b.offset < end; {
		window, err := b.in.Peek(b.in.Size())
		if i := bytes.Index(window, b.marker[:]); i >= 0 && (err == nil || err == io.EOF) {
			return b.discard(i + markerSize)
		}
		if err == io.EOF {
			break
		} else if err != nil {
			return err
		}
		if err := b.discard(len(window) - markerSize + 1); err != nil {
			return err
		}
	}
	b.offset = end + markerSize // no block is this split's
	return nil
}

func (b *blocks) discard(n int) error {
	n, err := b.in.Discard(n)
	b.offset += int64(n)
	return err
}

func (b *blocks) startBlock() error {
	if b.offset-markerSize >= b.end {
		return io.EOF
	}
	b.at(b.offset)
	// Even an empty block, with its marker, is this long.
	head, err := b.in.Peek(2 + markerSize)
	if err == io.EOF && len(head) > 0 {
		return errCutShort
	} else if err != nil {
		return err
	}
	_, countBytes := binary.Varint(head)
	size, sizeBytes := binary.Varint(head[max(countBytes, 0):])
	if countBytes <= 0 || sizeBytes <= 0 || size < 0 {
		return errors.New("the block is corrupt")
	}
	if size > b.limit {
		return tooLarge("a block", b.limit)
	}
	b.left = int64(countBytes+sizeBytes) + size + markerSize
	return nil
}
