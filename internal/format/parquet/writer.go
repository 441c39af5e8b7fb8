package parquet

import (
	"errors"
	"io"
	"sync"
	"unsafe"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/bobbin-mr/bobbin/internal/format/column"
)

// Sizes are looked at whenever rows of about this many bytes have been added.
const checkBytes = 64 << 10

// Options say how a file is written.
type Options struct {
	Codec      format.CompressionCodec
	GroupBytes int
	Memory     *Memory
}

// A Writer writes structs to one file. After an error it writes nothing more.
type Writer struct {
	options Options
	schema  []format.SchemaElement
	shred   shredder

	mu        sync.Mutex // Another writer that shares the memory may end this one's row group.
	leaves    []*leafWriter
	scratch   writeScratch
	pending   int // The bytes that were added since sizes were last looked at.
	groupRows int64
	groups    []format.RowGroup
	file      io.Writer
	offset    int64
	err       error
}

// NewWriter starts a file with a column for each field.
func NewWriter(file io.Writer, fields []column.Field, options Options) (w *Writer, err error) {
	w = &Writer{options: options, file: file}
	w.schema = []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(fields)))}}
	if w.shred, err = w.record(fields, position{}); err != nil {
		return nil, err
	}
	w.write([]byte(magic))
	return w, w.err
}

func (w *Writer) write(data []byte) {
	if w.err == nil {
		_, w.err = w.file.Write(data)
		w.offset += int64(len(data))
	}
}

// Write adds the struct at row, and keeps none of its memory.
func (w *Writer) Write(row unsafe.Pointer) error {
	held, err := w.add(row)
	if held == 0 || err != nil {
		return err
	}
	return w.options.Memory.report(w, held)
}

// add returns how much memory the writer holds, if it has looked.
func (w *Writer) add(row unsafe.Pointer) (held int, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		w.err = w.shred(row, 0)
	}
	w.groupRows++
	if w.pending += len(w.leaves) * entryBytes; w.pending < min(checkBytes, w.options.GroupBytes) || w.err != nil {
		return 0, w.err
	}
	w.pending = 0
	size := 0
	for _, leaf := range w.leaves {
		if leaf.pageFull() && w.err == nil {
			w.err = leaf.endPage()
		}
		size += leaf.stored + leaf.plainSize(&leaf.page) + leaf.plainSize(&leaf.dict.values)
		held += leaf.heldBytes()
	}
	if size >= w.options.GroupBytes {
		w.endGroup()
		held = 0
	}
	return held + 1 + cap(w.scratch.body) + cap(w.scratch.part) + cap(w.scratch.packed), w.err
}

func (w *Writer) endGroup() {
	if w.groupRows == 0 || w.err != nil {
		return
	}
	group := format.RowGroup{NumRows: w.groupRows, FileOffset: w.offset, Ordinal: int16(len(w.groups))}
	for _, leaf := range w.leaves {
		pages, meta, err := leaf.endChunk(w.offset)
		if err != nil {
			w.err = err
			return
		}
		for _, page := range pages {
			w.write(page)
		}
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: meta})
		group.TotalByteSize += meta.TotalUncompressedSize
		group.TotalCompressedSize += meta.TotalCompressedSize
	}
	w.groups, w.groupRows, w.scratch = append(w.groups, group), 0, writeScratch{}
}

// Close writes the last row group and the footer.
func (w *Writer) Close() error {
	w.options.Memory.forget(w)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.endGroup()
	meta := format.FileMetaData{
		Version: 1, Schema: w.schema, RowGroups: w.groups, CreatedBy: createdBy,
		// These are the marks by which Spark 3 and Hive know that early dates are in today's calendar.
		KeyValueMetadata: []format.KeyValue{{Key: sparkVersionNote, Value: "3.1.0"}, {Key: hiveCalendarNote, Value: "true"}},
		ColumnOrders:     make([]format.ColumnOrder, len(w.leaves)),
	}
	fill(meta.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	for _, group := range w.groups {
		meta.NumRows += group.NumRows
	}
	footer, err := thrift.Marshal(&compact, &meta)
	if w.err = errors.Join(w.err, err); w.err == nil {
		w.write(append(le.AppendUint32(footer, uint32(len(footer))), magic...))
	}
	return w.err
}

// Memory is a limit that several writers share. When they pass it, the one that holds most ends its row group.
type Memory struct {
	mu           sync.Mutex
	limit, total int
	held         map[*Writer]int
}

// NewMemory makes a limit of so many bytes.
func NewMemory(limit int) *Memory { return &Memory{limit: limit, held: map[*Writer]int{}} }

func (m *Memory) forget(w *Writer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.total -= m.held[w]
	delete(m.held, w)
}

func (m *Memory) report(w *Writer, held int) (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.total += held - m.held[w]
	m.held[w] = held
	for m.total > m.limit && err == nil {
		largest := w
		for other, size := range m.held {
			if size > m.held[largest] {
				largest = other
			}
		}
		largest.mu.Lock()
		largest.endGroup()
		err = largest.err
		largest.mu.Unlock()
		m.total -= m.held[largest]
		m.held[largest] = 0
	}
	return err
}
