package parquetio

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/bobbintest"
	"github.com/bobbin-mr/bobbin/filter"
	"github.com/bobbin-mr/bobbin/internal/blockfile"
	"github.com/bobbin-mr/bobbin/internal/testkit/inputtest"
)

type sale struct {
	ID   int64    `parquet:"id"`
	Shop string   `parquet:"shop,dict"`
	Note *string  `parquet:"note"`
	Tags []string `parquet:"tags,list"`
}

func sales(n int) (all []sale) {
	for i := range n {
		all = append(all, sale{ID: int64(i), Shop: fmt.Sprint("shop ", i%3), Tags: []string{"a", fmt.Sprint(i)}[i%2:]})
		if i%3 == 0 {
			all[i].Note = new(fmt.Sprint("note ", i))
		}
	}
	return all
}

func encode[T any](t testing.TB, rows []T, perGroup int64, options ...parquet.WriterOption) string {
	var file bytes.Buffer
	if err := parquet.Write(&file, rows, append(options, parquet.MaxRowsPerRowGroup(perGroup))...); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestAnyCuts(t *testing.T) {
	for _, n := range []int{0, 300} {
		path := bobbintest.File(t, encode(t, sales(n), 130, parquet.Compression(&parquet.Snappy)))
		inputtest.AnyCuts(t, Input[sale](path), path, sales(n))
	}
}

func TestSplitsShareTheRowGroups(t *testing.T) {
	data := encode(t, sales(4000), 1000)
	if got, err := readBytes(data, len(data)/2); err != nil || len(got) != 2000 {
		t.Errorf("the first half has %d rows (%v)", len(got), err)
	}
}

func TestPageHeadersAcrossBuffers(t *testing.T) {
	type row struct{ Text string }
	var want []row
	for i := range 3000 {
		want = append(want, row{strings.Repeat(fmt.Sprint(i), 100)})
	}
	data := encode(t, want, 3000, parquet.PageBufferSize(1), parquet.DataPageStatistics(true))
	inputtest.Expect(t, Input[row](bobbintest.File(t, data)), want)
}

func readFrom[T any](source io.ReadSeeker, end int, keep filter.Filter) (rows []T, err error) {
	refuse := func(err error) error { return err }
	in := InputWhere[T](keep).(blockfile.Columns[T])
	err = in.Decode(source, bobbin.Split{Length: int64(end)}, 1<<20, func(int64) {}, refuse, func(batch []T) bool {
		rows = append(rows, batch...)
		return true
	})
	return rows, err
}

func readBytes(data string, end int) ([]sale, error) {
	return readFrom[sale](strings.NewReader(data), end, filter.Filter{})
}

func TestDamageFailsAndIsNamed(t *testing.T) {
	data := encode(t, sales(20), 10)
	altered := strings.Replace(data, "note 6", "nose 6", 1)
	for _, damaged := range []string{data[:3], data[:len(data)/2], data[:len(data)-1], data[100:], altered} {
		path := bobbintest.File(t, damaged)
		inputtest.Refused(t, Input[sale](path), []string{path})
	}
	inputtest.Expect(t, Input[sale](bobbintest.File(t, "")), nil)
}

// Headers and the footer have no checksum, so damage there may pass; but it must not lose rows.
func TestNoDamagedByteLosesRows(t *testing.T) {
	data := encode(t, sales(20), 10)
	for i := range len(data) {
		got, err := readBytes(data[:i]+string([]byte{data[i] ^ 0x55})+data[i+1:], len(data))
		if err == nil && len(got) != 20 {
			t.Errorf("damage at %d gives %d rows", i, len(got))
		}
	}
}

func TestRecordLimit(t *testing.T) {
	const setting = "bobbin.input.max.record.size"
	type row struct{ Text string }
	path := bobbintest.File(t,
		encode(t, []row{{"a"}, {"b" + strings.Repeat("x", 90_000)}, {"c"}}, 10, parquet.Compression(&parquet.Gzip)))
	inputtest.Refused(t, Input[row](path), []string{path, "a page", setting}, setting+"=64k")
	inputtest.Refused(t, Input[sale](bobbintest.File(t, "PAR1\xff\xff\xff\x7fPAR1")), []string{"a footer", setting})
}

// FuzzRead checks that no file brings a panic, and that a good one is read right.
func FuzzRead(f *testing.F) {
	good := encode(f, sales(5), 3)
	f.Add(good)
	for _, codec := range []compress.Codec{&parquet.Snappy, &parquet.Zstd, &parquet.Lz4Raw} {
		f.Add(encode(f, sales(5), 3, parquet.Compression(codec), parquet.DataPageVersion(1)))
	}
	f.Fuzz(func(t *testing.T, data string) {
		if got, err := readBytes(data, len(data)); data == good && !reflect.DeepEqual(got, sales(5)) {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	path := bobbintest.File(b, encode(b, sales(50_000), 20_000, parquet.Compression(&parquet.Snappy)))
	inputtest.BenchmarkRead(b, Input[sale](path), path, 50_000)
}

// counting counts the reads of a file.
type counting struct {
	io.ReadSeeker
	reads int
}

func (c *counting) Read(p []byte) (int, error) {
	c.reads++
	return c.ReadSeeker.Read(p)
}

func TestFilterSkipsRowGroups(t *testing.T) {
	all := sales(4000)
	data := encode(t, all, 1000)
	for _, c := range []struct {
		keep   filter.Filter
		groups int
		want   []sale
	}{
		{filter.Filter{}, 4, all},
		{filter.And(filter.AtLeast("id", 999), filter.Less("ID", 2000)), 2, all[999:2000]},
		{filter.In("id", 5, 3999), 2, []sale{all[5], all[3999]}},
		{filter.Greater("shop", "shop 2"), 0, nil},
		{filter.Equal("note", "note 3003"), 3, all[3003:3004]},
		{filter.NotNull("note"), 4, slices.DeleteFunc(slices.Clone(all), func(s sale) bool { return s.Note == nil })},
	} {
		file := &counting{ReadSeeker: strings.NewReader(data)}
		got, err := readFrom[sale](file, len(data), c.keep)
		// The footer takes one read, and so does each row group.
		if err != nil || !reflect.DeepEqual(got, c.want) || file.reads-1 > c.groups {
			t.Errorf("%v gives %d rows in %d reads (%v)", c.keep, len(got), file.reads, err)
		}
	}
	inputtest.Refused(t, InputWhere[sale](filter.Equal("shops", ""), "/nowhere"), []string{"shops", `nearest is "shop"`})
}

func TestNaNIsGreaterThanEveryNumber(t *testing.T) {
	type row struct{ X float64 }
	rows := []row{{1}, {math.NaN()}, {2}}
	for writer, path := range map[string]string{
		"parquet-go": bobbintest.File(t, encode(t, rows, 10)), // Its bounds are 1 and 2.
		"bobbin":     inputtest.Write(t, rows, Output[row]),
	} {
		for _, c := range []struct {
			keep filter.Filter
			want string
		}{
			{filter.Greater("x", math.Inf(1)), "[{NaN}]"},
			{filter.AtLeast("x", 5), "[{NaN}]"},
			{filter.Greater("x", 1), "[{NaN} {2}]"},
			{filter.NotEqual("x", 2), "[{1} {NaN}]"},
			{filter.AtMost("x", math.Inf(1)), "[{1} {2}]"},
			{filter.Less("x", 2), "[{1}]"},
			{filter.Equal("x", 2), "[{2}]"},
		} {
			if got, err := inputtest.Read(t, InputWhere[row](c.keep, path)); err != nil || fmt.Sprint(got) != c.want {
				t.Errorf("in the file of %s, %v gives %v (%v), want %s", writer, c.keep, got, err, c.want)
			}
		}
	}
}

func TestOwnFloatsWithoutNaNAreSkipped(t *testing.T) {
	type row struct{ X float64 }
	rows := make([]row, 100_000)
	for i := range rows {
		rows[i].X = math.Sqrt(float64(i))
	}
	data, err := os.ReadFile(inputtest.Write(t, rows, Output[row]))
	if err != nil {
		t.Fatal(err)
	}
	file := &counting{ReadSeeker: bytes.NewReader(data)}
	if got, err := readFrom[row](file, len(data), filter.Greater("x", 1000)); err != nil || len(got) > 0 || file.reads > 1 {
		t.Errorf("got %d rows in %d reads (%v), want only the footer read", len(got), file.reads, err)
	}
}
