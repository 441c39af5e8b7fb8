package orc

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bobbin-mr/bobbin/internal/format/column"
	"github.com/bobbin-mr/bobbin/internal/format/orc/internal/orcfile"
)

const limit = 1 << 20

// readAll gives up to 10,000 rows, and passes over bad records.
func readAll(source io.ReadSeeker) (got []any, err error) {
	f, err := Open(source, limit)
	if err != nil {
		return nil, err
	}
	rows, err := column.NewReader[any]("orc", column.Filter{}, f.Rows, nil)
	if err != nil {
		return nil, err
	}
	scan, err := f.Scan(rows.Wants, 100)
	if err != nil {
		return nil, err
	}
	seen := 0
	for i := range f.Parts {
		for _, t := range f.Rows.Fields {
			f.Stats(i, t)
		}
		for batch, err := range scan(i) {
			if err != nil {
				return got, err
			} else if seen += batch.Len; seen > 10_000 {
				return got, nil
			}
			keep := func(_ struct{}, row any) bool { got = append(got, row.(map[string]any)["c"]); return true }
			if _, err := rows.YieldBatches(batch, func(error) error { return nil }, column.OneByOne(keep)); err != nil {
				return got, err
			}
		}
	}
	return got, nil
}

func expect(t *testing.T, c crafted, want string) {
	t.Helper()
	if got, err := readAll(c.file()); err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s (%v)", got, want, err)
	}
}

func one(rows int, c craftedColumn) crafted { return crafted{rows: rows, columns: []craftedColumn{c}} }

func TestZonesAndCalendars(t *testing.T) {
	const summer2015 = 181 * daySeconds
	clock := func(zone string, seconds int64, footer []byte) crafted {
		c := one(1, craftedColumn{kind: orcfile.Timestamp, data: signed(seconds), second: unsigned(0)})
		c.zone, c.footer = zone, footer
		return c
	}
	for zone, want := range map[string]string{"PST": "01", "US/Eastern": "01", "GMT-03:30": "00", "Australia/Sydney": "23"} {
		got, err := readAll(clock(zone, summer2015, nil).file())
		if err != nil || got[0].(time.Time).Format("15") != want {
			t.Errorf("%s: got %v, want the hour %s (%v)", zone, got, want, err)
		}
	}
	// In 1850 New York's clocks were 3 minutes and 58 seconds ahead of the standard time that Java assumes.
	in1850 := time.Date(1850, 1, 1, 0, 0, 0, 0, time.UTC).Unix() - time.Date(2015, 1, 1, 0, 0, 0, 0, time.UTC).Unix()
	cpp := message(9, 1)
	expect(t, clock("America/New_York", in1850, nil), "[1850-01-01 00:00:00 +0000 UTC]")
	expect(t, clock("America/New_York", in1850, cpp), "[1850-01-01 00:03:58 +0000 UTC]")

	day := one(2, craftedColumn{kind: orcfile.Date, data: signed(gregorianDay-1, gregorianDay)})
	proleptic, julianCpp := message(11, 2), message(9, 1, 11, 1)
	for footer, want := range map[string]int{"": 4, string(proleptic): 14, string(cpp): 14, string(julianCpp): 4} {
		day.footer = []byte(footer)
		expect(t, day, fmt.Sprintf("[1582-10-%02d 00:00:00 +0000 UTC 1582-10-15 00:00:00 +0000 UTC]", want))
	}
}

func decimal(precision, scale int, numbers, scales []int64) crafted {
	var data []byte
	for _, number := range numbers {
		data = binary.AppendVarint(data, number)
	}
	return one(len(numbers), craftedColumn{
		kind: orcfile.Decimal, fields: message(5, precision, 6, scale), data: data, second: signed(scales...),
	})
}

func TestDecimalsTakeTheirColumnsScale(t *testing.T) {
	expect(t, decimal(9, 2, []int64{-15, 7, 1230}, []int64{1, -2, 3}), "[-1.50 700.00 1.23]")
	expect(t, decimal(30, 1, []int64{math.MaxInt64/10 + 1}, []int64{0}), "[922337203685477581.0]")
	expect(t, decimal(30, 1, []int64{math.MinInt64}, []int64{0}), "[-9223372036854775808.0]")
	expect(t, decimal(0, 0, []int64{12345}, []int64{4}), "[1.234500000000000000]")
}

func TestBadFilesAreRefused(t *testing.T) {
	ints := craftedColumn{kind: orcfile.Int, data: signed(1)}
	list := func(id int, lengths ...int64) craftedColumn {
		return craftedColumn{kind: orcfile.List, fields: message(2, id), length: unsigned(lengths...)}
	}
	dictionary := func(size int, index int64) crafted {
		return one(1, craftedColumn{
			kind: orcfile.String, encoding: message(1, 1, 2, size),
			data: unsigned(index), length: unsigned(1), words: []byte("a"),
		})
	}
	with := func(c crafted, change func(*crafted)) crafted { change(&c); return c }
	var deep []craftedColumn
	for i := range 200 {
		deep = append(deep, list(i+2))
	}
	clock := one(1, craftedColumn{kind: orcfile.Timestamp, data: signed(0), second: unsigned(1e9 << 3)})
	for want, c := range map[string]crafted{
		"transactional (ACID) table of Hive": {
			columns: slices.Repeat([]craftedColumn{ints}, 6), names: eventColumns,
		},
		"column c: the file is corrupt: a stream ends":                    one(2, ints),
		"column c: its type, number 99, is unknown":                       one(1, craftedColumn{kind: 99}),
		"column c: it holds 1234e-3, which is no decimal(9,2)":            decimal(9, 2, []int64{1234}, []int64{3}),
		"it has the type decimal(39,0)":                                   decimal(39, 0, nil, nil),
		"column c: the file is corrupt: a value is not in its dictionary": dictionary(1, 1),
		"column c: a dictionary is larger than 1048576 bytes":             dictionary(1<<40, 0),
		"column c: a row is larger than 1048576 bytes; see bobbin.input.max.record.size": one(1, craftedColumn{
			kind: orcfile.Binary, length: unsigned(limit),
		}),
		"column c.element: a row is larger": {rows: 1, columns: []craftedColumn{list(2, limit/2), {kind: orcfile.Struct}}},
		"column c: a row is larger":         {rows: 2, columns: []craftedColumn{list(2, -1, 2), ints}},
		"a union's tag names none": {
			rows: 1, columns: []craftedColumn{{kind: orcfile.Union, fields: message(2, 2), data: []byte{0xff, 1}}, ints},
		},
		"types do not form a tree":          one(1, list(1)),
		"nested more than 100 deep":         {columns: deep},
		"fraction is longer than a second":  clock,
		`the time zone "Mars/Olympus"`:      with(clock, func(c *crafted) { c.zone = "Mars/Olympus" }),
		"stripes hold 1 rows, not 2":        with(one(1, ints), func(c *crafted) { c.footer = message(6, 2) }),
		"stripe 1 is outside the file":      with(one(1, ints), func(c *crafted) { c.footer = message(3, message(1, 3, 3, 1)) }),
		"compression, number 9, is unknown": with(one(1, ints), func(c *crafted) { c.postscript = message(2, 9) }),
		"orc.write.format=0.12":             with(one(1, ints), func(c *crafted) { c.postscript = message(4, 1, 4, 9999) }),
		"the footer is larger than": with(one(1, ints), func(c *crafted) {
			c.chunk, c.footer = 1<<16, message(12, make([]byte, limit))
		}),
		"larger than the file's block size": with(one(1, ints), func(c *crafted) {
			c.chunk, c.footer, c.postscript = 1000, message(12, make([]byte, 1000)), message(3, 100)
		}),
	} {
		if _, err := readAll(c.file()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func TestLongValuesComeInSmallBatches(t *testing.T) {
	const rows, size = 40, limit / 4
	c := one(rows, craftedColumn{kind: orcfile.Binary, length: unsigned(slices.Repeat([]int64{size}, rows)...)})
	for i := range rows {
		c.columns[0].data = append(c.columns[0].data, bytes.Repeat([]byte{byte(i)}, size)...)
	}
	c.chunk = 10_000
	f, err := Open(c.file(), limit)
	if err != nil {
		t.Fatal(err)
	}
	scan, err := f.Scan(func(*column.Type) bool { return true }, 1024)
	if err != nil {
		t.Fatal(err)
	}
	var got []byte
	for batch, err := range scan(0) {
		if err != nil || len(batch.Fields[0].Data) > limit {
			t.Fatalf("a batch is too large, or has the error %v", err)
		}
		got = append(got, batch.Fields[0].Data...)
	}
	if !bytes.Equal(got, c.columns[0].data) {
		t.Error("the values differ")
	}
}

func TestUnsoundBoundsAreLeftOut(t *testing.T) {
	decimals, version := message(6, message(1, "-1.5", 2, "20")), func(n int) []byte { return message(6, n) }
	for i, c := range []struct {
		kind               orcfile.Kind
		bounds, postscript []byte
		sound              bool
	}{
		{orcfile.Int, message(2, message(1, 2, 2, 4)), nil, true},
		{orcfile.Int, message(2, message(1, 2, 2, 4)), version(0), false},
		{orcfile.Int, message(2, message(1, 2)), nil, false},
		{orcfile.Boolean, message(5, message(1, []byte{1})), nil, true},
		{orcfile.Double, message(3, message(1, 1.0, 2, 2.0, 3, 3.0)), nil, true},
		{orcfile.Double, message(3, message(1, 1.0, 2, 2.0, 3, math.NaN())), nil, false},
		{orcfile.String, message(4, message(1, "a", 2, "b")), nil, true},
		{orcfile.String, message(4, message(1, "a", 2, "\uFFFD")), nil, false},
		{orcfile.Char, message(4, message(1, "a ", 2, "b ")), nil, false},
		{orcfile.Decimal, decimals, nil, true},
		{orcfile.Decimal, decimals, version(6), false},
		{orcfile.Date, message(7, message(1, 1, 2, 2)), nil, true},
		{orcfile.Date, message(7, message(1, 1_000_001, 2, 2)), nil, false},
		{orcfile.Timestamp, message(9, message(3, 2, 4, 4)), nil, true},
		{orcfile.Timestamp, message(9, message(3, 2, 4, 4)), version(5), false},
	} {
		file := one(2, craftedColumn{kind: c.kind})
		file.statistics, file.postscript = append(message(1, 2), c.bounds...), c.postscript
		f, err := Open(file.file(), limit)
		if err != nil {
			t.Fatal(err)
		}
		if stats := f.Stats(0, f.Rows.Fields[0]); (stats.Bounds != nil) != c.sound || !stats.NoNulls || stats.NoValues ||
			stats.NoNaNs != (c.sound && c.kind == orcfile.Double) {
			t.Errorf("case %d: got %+v", i, stats)
		}
	}
}

// FuzzRead checks that no file makes the reader panic, hang or exhaust the memory.
func FuzzRead(f *testing.F) {
	paths, err := filepath.Glob("../../../orcio/testdata/*.orc")
	if err != nil || len(paths) == 0 {
		f.Fatalf("no files to start from: %v", err)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(_ *testing.T, data []byte) { _, _ = readAll(bytes.NewReader(data)) })
}

func TestAnyChangedByteGivesRowsOrAnError(t *testing.T) {
	data, err := os.ReadFile("../../../orcio/testdata/types.orc")
	if err != nil {
		t.Fatal(err)
	}
	for i := range data {
		for _, change := range []byte{0x01, 0x80} {
			data[i] ^= change
			if got, err := readAll(bytes.NewReader(data)); err == nil && len(got) > 3 {
				t.Errorf("a change to byte %d gave %d rows", i, len(got))
			}
			data[i] ^= change
		}
	}
}
