package parquet

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/bobbin-mr/bobbin/internal/format/column"
)

type part struct {
	Name  *string
	Sizes []*int16
}

type record struct {
	ID    int64
	Word  string // Its dictionary overflows in a large chunk.
	Rare  *float64
	Parts []*part
	Index map[string][]bool
	At    *time.Time `parquet:",int96"`
	Delta string     `parquet:",delta"`
	Split *int32     `parquet:",split"`
}

func records(n int) []record {
	random := rand.New(rand.NewPCG(1, 2))
	maybe := func() bool { return random.IntN(3) > 0 }
	all := make([]record, n)
	for i := range all {
		r := &all[i]
		r.ID, r.Word, r.Delta = int64(i), fmt.Sprintf("%080d", i/2), fmt.Sprint(i)
		if i < 25_000 || maybe() {
			r.Rare = new(float64(i % 5))
		}
		for maybe() {
			var p *part
			if maybe() {
				p = &part{Name: new("a"), Sizes: []*int16{nil, new(int16(i))}[random.IntN(3):]}
			}
			r.Parts = append(r.Parts, p)
		}
		if maybe() {
			r.Index, r.At, r.Split = map[string][]bool{"a": nil, "b": {maybe()}}, new(time.Unix(-int64(i)*1e6, 7).UTC()), new(int32(-i))
		}
	}
	return all
}

func newWriter[T any](t testing.TB, file io.Writer, memory *Memory, codec format.CompressionCodec) *Writer {
	fields, _ := column.Fields(reflect.TypeFor[T](), "parquet")
	w, err := NewWriter(file, fields, Options{Codec: codec, GroupBytes: 1 << 30, Memory: memory})
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func write[T any](t testing.TB, rows []T, codec format.CompressionCodec) []byte {
	var file bytes.Buffer
	w := newWriter[T](t, &file, NewMemory(1<<30), codec)
	for i := range rows {
		if err := w.Write(unsafe.Pointer(&rows[i])); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// read calls inspect after each batch.
func read[T any](data []byte, limit int64, held int, inspect func(*Scanner)) (rows []T, err error) {
	f, err := Open(bytes.NewReader(data), limit)
	if err != nil {
		return nil, err
	}
	r, err := column.NewReader[T]("parquet", column.Filter{}, f.Rows, nil)
	if err != nil {
		return nil, err
	}
	s := f.Scan(r.Wants, r.BatchRows())
	s.HeldBytes = held
	for i, g := range f.Groups {
		for _, t := range f.Rows.Fields {
			f.Stats(g, t)
		}
		for batch, err := range s.Batches(i) {
			if err != nil || int64(len(rows)) > limit {
				return rows, err
			}
			inspect(s)
			keep := func(_ struct{}, row T) bool { rows = append(rows, row); return true }
			if _, err = r.YieldBatches(batch, func(err error) error { return err }, column.OneByOne(keep)); err != nil {
				return rows, err
			}
		}
	}
	return rows, nil
}

func TestAnyMemoryLimitGivesTheSameRows(t *testing.T) {
	want := records(45_000)
	data := write(t, want, format.Snappy)
	for _, limit := range []int{1 << 30, 2 << 20} {
		spilled := false
		got, err := read[record](data, 1<<30, limit, func(s *Scanner) {
			spilled = spilled || s.spill != nil
		})
		if err != nil || !reflect.DeepEqual(got, want) || spilled != (limit < 1<<30) {
			t.Errorf("a limit of %d gives %d rows (%v); spilled is %v", limit, len(got), err, spilled)
		}
	}
}

func TestLargeValuesComeInSmallBatches(t *testing.T) {
	type row struct{ Blob []byte }
	rows := slices.Repeat([]row{{make([]byte, 200_000)}}, 100)
	_, err := read[row](write(t, rows, format.Snappy), 1<<30, 1<<30, func(s *Scanner) {
		if n := s.root.vector.Len; n*200_000 > batchBytes {
			t.Fatalf("a batch has %d rows", n)
		}
	})
	if err != nil {
		t.Error(err)
	}
}

func TestWritersShareTheirMemory(t *testing.T) {
	const limit = 1 << 20
	memory, want := NewMemory(limit), records(8000)
	files := make([]bytes.Buffer, 8)
	var writers []*Writer
	for i := range files {
		writers = append(writers, newWriter[record](t, &files[i], memory, format.Snappy))
	}
	for i := range want {
		if err := writers[i/1000].Write(unsafe.Pointer(&want[i])); err != nil {
			t.Fatal(err)
		}
	}
	held := 0
	var got []record
	for i, w := range writers {
		for _, leaf := range w.leaves {
			held += leaf.heldBytes()
		}
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		rows, _ := read[record](files[i].Bytes(), 1<<30, 1<<30, func(*Scanner) {})
		got = append(got, rows...)
	}
	if held > limit+len(files)*2*checkBytes || !reflect.DeepEqual(got, want) {
		t.Errorf("the writers held %d bytes, and wrote %d rows", held, len(got))
	}
}

// parse reads a schema such as "optional a LIST 1, repeated b": repetition, name, and for a group its annotation
// and number of children.
func parse(schema string) *File {
	f := &File{footer: footer{Schema: []format.SchemaElement{{NumChildren: thrift.New[int32](1)}}}}
	for line := range strings.SplitSeq(schema, ",") {
		var repetition, annotation string
		var e format.SchemaElement
		n, _ := fmt.Sscan(line, &repetition, &e.Name, &annotation, &e.NumChildren.V)
		e.RepetitionType.V = format.FieldRepetitionType(slices.Index([]string{"required", "optional", "repeated"}, repetition))
		e.ConvertedType.V, e.ConvertedType.Valid = map[string]deprecated.ConvertedType{
			"LIST": deprecated.List, "MAP": deprecated.Map, "PAIRS": deprecated.MapKeyValue,
		}[annotation]
		e.Type.Valid = n == 2
		f.footer.Schema = append(f.footer.Schema, e)
	}
	return f
}

func TestLayoutsOfListsAndMaps(t *testing.T) {
	for schema, want := range map[string]string{
		"repeated a": "LIST<BOOLEAN>",
		"optional a LIST 1, repeated bag - 1, optional array_element":    "LIST<BOOLEAN>",
		"optional a LIST 1, repeated array":                              "LIST<BOOLEAN>",
		"optional a LIST 1, repeated array - 1, required x":              "LIST<STRUCT<x>>",
		"optional a LIST 1, repeated a_tuple - 1, required x":            "LIST<STRUCT<x>>",
		"optional a LIST 1, repeated e - 2, required x, required y":      "LIST<STRUCT<x, y>>",
		"optional a LIST 1, repeated array LIST 1, repeated array":       "LIST<LIST<BOOLEAN>>",
		"optional a MAP 1, repeated map PAIRS 2, required k, optional v": "MAP<BOOLEAN, BOOLEAN>",
		"optional a PAIRS 1, repeated map - 2, required k, optional v":   "MAP<BOOLEAN, BOOLEAN>",
		"optional a - 1, repeated b":                                     "STRUCT<b>",
	} {
		f := parse(schema)
		if err := f.parseSchema(); err != nil || f.Rows.Fields[0].String() != want {
			t.Errorf("%s is %v (%v)", schema, f.Rows.Fields[0], err)
		}
	}
}

func TestOlderFramings(t *testing.T) {
	for _, c := range []struct {
		codec  format.CompressionCodec
		stored string
	}{
		{format.Lz4, "\x00\x00\x00\x02\x00\x00\x00\x03\x20ab" + "\x00\x00\x00\x02\x00\x00\x00\x03\x20cd"},
		{format.Lz4, "\x40abcd"},
		{format.LZO, "\x00\x00\x00\x04\x00\x00\x00\x08\x15abcd\x11\x00\x00"},
	} {
		got := make([]byte, 4)
		if err := decompress(c.codec, got, []byte(c.stored)); err != nil || string(got) != "abcd" {
			t.Errorf("%v %q gives %q, %v", c.codec, c.stored, got, err)
		}
		if decompress(c.codec, make([]byte, 5), []byte(c.stored)) == nil {
			t.Errorf("%v %q passes for five bytes", c.codec, c.stored)
		}
	}
	// This is the specification's example of BIT_PACKED.
	got, _, err := decodeOldLevels(nil, []byte{0b00000101, 0b00111001, 0b01110111}, 7, 8)
	if !bytes.Equal(got, []byte{0, 1, 2, 3, 4, 5, 6, 7}) {
		t.Errorf("got %v, %v", got, err)
	}
}

// FuzzRead checks that no file brings a panic. The seed has no checksums, so that changes reach the decoders.
func FuzzRead(f *testing.F) {
	data := write(f, records(12), format.Uncompressed)
	file, _ := Open(bytes.NewReader(data), 1<<20)
	for _, c := range file.Groups[0].chunks {
		for at := c.Meta.start(); at < c.Meta.start()+c.Meta.Size; {
			var h pageHeader
			size, _ := decodeThrift(data[at:], &h)
			// The checksum's field gets another type of the same length, which readers pass over.
			before, _ := thrift.Marshal(&compact, &struct {
				Type   int32 `thrift:"1,required"`
				Plain  int32 `thrift:"2,required"`
				Stored int32 `thrift:"3,required"`
			}{h.Type, h.Plain, h.Stored})
			data[int(at)+len(before)-1]++
			at += int64(size) + int64(h.Stored)
		}
	}
	if got, err := read[record](data, 1<<16, 1<<20, func(*Scanner) {}); !reflect.DeepEqual(got, records(12)) {
		f.Fatal(err)
	}
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, held := range []int{1 << 20, 100} {
			_, err := read[any](data, 1<<12, held, func(*Scanner) {})
			if err != nil && strings.Contains(err.Error(), "runtime error") {
				t.Error(err)
			}
		}
		_, _ = read[record](data, 1<<12, 1<<20, func(*Scanner) {})
	})
}

// FuzzDurations checks that no writer's schema brings a panic, and that those of pyarrow and Spark give the unit.
func FuzzDurations(f *testing.F) {
	arrow := "/////6AAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAEAAAAEAAAA1P///wAAAQwUAAAAHAAAAAQAAAABAA" +
		"AAJAAAAAEAAABhAAAABAAEAAQAAAAQABQACAAGAAcADAAAABAAEAAAAAAAARIQAAAAHAAAAAQAAAAAAAAABAAAAGl0ZW0AAAYACAAGAAYAAAAA" +
		"AAIA"
	spark := `{"type":"struct","fields":[{"name":"a","type":{"type":"array","elementType":"interval day to second"}}]}`
	unit := func(arrow, spark string) time.Duration {
		file := parse("repeated a")
		file.footer.Schema[1].Type.V = format.Int64
		file.footer.Notes = []note{{"ARROW:schema", arrow}, {sparkSchemaNote, spark}}
		_ = file.parseSchema()
		return file.leaves[0].Unit
	}
	if unit(arrow, "") != time.Microsecond || unit("", spark) != time.Microsecond || unit("", "") != 0 {
		f.Error("the unit is not found")
	}
	message, _ := base64.StdEncoding.DecodeString(arrow)
	f.Add(message, spark)
	f.Fuzz(func(_ *testing.T, message []byte, spark string) {
		unit(base64.StdEncoding.EncodeToString(message), spark)
	})
}
