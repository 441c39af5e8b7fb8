package parquet

import (
	"unsafe"

	"github.com/bobbin-mr/bobbin/internal/format/column"
	scratchfile "github.com/bobbin-mr/bobbin/internal/storage/scratch"
)

// A spill is a temporary file for the columns whose pages do not fit in memory beside those of the others.
// It holds their decoded entries in small pieces.
type spill struct {
	file   scratchfile.File
	buffer []byte
}

// A piece is the place of some of one column's entries in the spill.
type piece struct {
	at      scratchfile.Piece
	entries int
}

func memoryOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(s[0])))
}

func appendSlice[T any](dst []byte, s []T) []byte {
	return append(le.AppendUint64(dst, uint64(len(s))), memoryOf(s)...)
}

func cutSlice[T any](src []byte, to *[]T) (rest []byte) {
	*to = resize(*to, int(le.Uint64(src)))
	return src[8+copy(memoryOf(*to), src[8:]):]
}

func (s *spill) write(entries int, rep, def []uint8, v *column.Vector) (piece, error) {
	b := appendSlice(appendSlice(s.buffer[:0], rep), def)
	b = appendSlice(appendSlice(appendSlice(b, v.Ints), v.Nanos), v.Floats)
	b = appendSlice(appendSlice(b, v.Data), v.Offsets)
	at, err := s.file.Put(b)
	s.buffer = b
	return piece{at: at, entries: entries}, err
}

func (s *spill) read(p piece, to *page) error {
	b, err := s.file.Get(s.buffer, p.at)
	if err != nil {
		return err
	}
	s.buffer = b
	v := &to.values
	b = cutSlice(cutSlice(b, &to.rep), &to.def)
	b = cutSlice(cutSlice(cutSlice(b, &v.Ints), &v.Nanos), &v.Floats)
	cutSlice(cutSlice(b, &v.Data), &v.Offsets)
	to.entries = p.entries
	return nil
}

// spillRest moves what is left of the chunk to the spill, in pieces of about the given size, and frees its memory.
func (c *cursor) spillRest(to *spill, pieceBytes int) error {
	var pieces []piece
	for {
		more, err := c.ready()
		if err != nil {
			return err
		}
		if !more {
			break
		}
		c.clearBatch()
		each := entryBytes + c.longest + len(c.page.values.Data)/c.page.entries
		c.takeEntries(min(max(pieceBytes/each, 1), c.page.entries-c.entry))
		if c.out.Dict != nil {
			expand(c.out)
		}
		p, err := to.write(c.entries, c.batchRep, c.batchDef, c.out)
		if err != nil {
			return err
		}
		pieces = append(pieces, p)
	}
	*c.out = column.Vector{}
	*c = cursor{pager: pager{node: c.node, file: c.file, scratch: c.scratch}, out: c.out, spill: to, pieces: pieces}
	return nil
}
