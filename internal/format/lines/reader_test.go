package lines

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

type line struct {
	Offset int64
	Text   string
}

func drain(src Source, start int64, o Options) (got []line, err error) {
	if o.MaxRecord == 0 {
		o.MaxRecord = 1 << 20
	}
	r := NewReader(src, start, o)
	defer r.Close()
	for text, ok := r.Next(); ok; text, ok = r.Next() {
		got = append(got, line{r.Offset(), string(text)})
	}
	return got, r.Err()
}

func readRange(t testing.TB, data string, start, end int, o Options) []line {
	t.Helper()
	got, err := drain(bounded{strings.NewReader(data[start:]), int64(end - start)}, int64(start), o)
	if err != nil {
		t.Fatalf("%q from %d to %d: %v", data, start, end, err)
	}
	return got
}

// readInPieces joins the splits whose sizes come from size.
func readInPieces(t testing.TB, data string, o Options, size func() int) (got []line) {
	t.Helper()
	for start := 0; start < len(data); {
		end := min(len(data), start+size())
		got = append(got, readRange(t, data, start, end, o)...)
		start = end
	}
	return got
}

var lineEnd = regexp.MustCompile("\r\n|\r|\n")

// model finds the records of a whole file in the plainest way.
func model(data, delimiter string) (want []line) {
	for offset := 0; offset < len(data); {
		rest := data[offset:]
		at, after := len(rest), len(rest)
		if delimiter == "" {
			if m := lineEnd.FindStringIndex(rest); m != nil {
				at, after = m[0], m[1]
			}
		} else if i := strings.Index(rest, delimiter); i >= 0 {
			at, after = i, i+len(delimiter)
		}
		text := rest[:at]
		if offset == 0 {
			text = strings.TrimPrefix(text, string(bom))
		}
		if text != "" || after > at {
			want = append(want, line{int64(offset), text})
		}
		offset += after
	}
	return want
}

func TestEverySplitSizeAndBufferSize(t *testing.T) {
	for _, c := range []struct {
		data, delimiter string
		want            []line
	}{
		{"a\r\nb\rc\nd\r\n", "", []line{{0, "a"}, {3, "b"}, {5, "c"}, {7, "d"}}},
		{"\n\r\r\n\nz\r", "", []line{{0, ""}, {1, ""}, {2, ""}, {4, ""}, {5, "z"}}},
		{"\xef\xbb\xbfa\n\xef\xbb\xbfb", "", []line{{0, "a"}, {5, "\xef\xbb\xbfb"}}},
		{"\xef\xbb\xbf", "", nil},
		{"\xef\xbb\xbf\n", "", []line{{0, ""}}},
		{strings.Repeat("x", 100) + "\ny", "", []line{{0, strings.Repeat("x", 100)}, {101, "y"}}},
		{"a|+|+||+|b|+", "|+|", []line{{0, "a"}, {4, "+|"}, {9, "b|+"}}},
		{"a+++++b++c", "++", []line{{0, "a"}, {3, ""}, {5, "+b"}, {9, "c"}}},
		{"a++-+-\r\n+", "+-", []line{{0, "a+"}, {4, ""}, {6, "\r\n+"}}},
		{"a\n\n+b\n+", "\n+", []line{{0, "a\n"}, {4, "b"}}},
	} {
		for buffer := 1; buffer <= len(c.data)+1; buffer++ {
			for size := 1; size <= len(c.data); size++ {
				o := Options{Delimiter: []byte(c.delimiter), bufferSize: buffer}
				if got := readInPieces(t, c.data, o, func() int { return size }); !slices.Equal(got, c.want) {
					t.Fatalf("%q in splits of %d with a buffer of %d: %#v", c.data, size, buffer, got)
				}
			}
		}
	}
}

func TestSplitsPartWhereHadoopsDo(t *testing.T) {
	for _, c := range []struct {
		data, delimiter string
		cut, inFirst    int
	}{
		{"1234567890\r\n12\r\n345", "", 15, 2},
		{"ab\ncd\nef", "", 3, 2},
		{"ab\ncd\nef", "", 2, 1},
		{"ab+-cd+-ef", "+-", 2, 1},
		{"ab+-cd+-ef", "+-", 3, 2},
	} {
		if got := readRange(t, c.data, 0, c.cut, Options{Delimiter: []byte(c.delimiter)}); len(got) != c.inFirst {
			t.Errorf("%q up to %d: %#v", c.data, c.cut, got)
		}
	}
}

func TestAnyCutsYieldEachRecordOnce(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	delimiters := []string{"", "", "|+|", "++", "+-", "\n+", "\n\n", "+", "+-+-", "\r\n"}
	for range 20000 {
		delimiter := delimiters[rng.IntN(len(delimiters))]
		pieces := []string{"a", "bcd", "\r", "\n", "+", "-", "|", delimiter, string(bom)}
		var data string
		for range rng.IntN(30) {
			data += pieces[rng.IntN(len(pieces))]
		}
		o := Options{Delimiter: []byte(delimiter), bufferSize: 1 + rng.IntN(40)}
		most := 1 + rng.IntN(30)
		if got, want := readInPieces(t, data, o,
			func() int { return 1 + rng.IntN(most) }), model(data, delimiter); !slices.Equal(got, want) {
			t.Fatalf("%q with delimiter %q:\ngot  %#v\nwant %#v", data, delimiter, got, want)
		}
	}
}

func TestRunsOfShortLines(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var text strings.Builder
		for range rng.IntN(400) {
			text.WriteString(strings.Repeat("x", rng.IntN(1<<rng.IntN(10))))
			text.WriteString([]string{"\r", "\r\n", "\n"}[min(rng.IntN(60), 2)])
		}
		o, most := Options{bufferSize: 1 + rng.IntN(9000)}, 1+rng.IntN(9000)
		if got := readInPieces(t, text.String(), o, func() int { return 1 + rng.IntN(most) }); !slices.Equal(got,
			model(text.String(), "")) {
			t.Fatalf("%q:\ngot %#v", text.String(), got)
		}
	}
	got, err := drain(Bounded(strings.NewReader("a\nb\nc\n"+strings.Repeat("x", 101)+strings.Repeat("\n", 200)), 1000), 0,
		Options{MaxRecord: 100})
	if len(got) != 3 || err != (TooLongError{100}) {
		t.Errorf("a long line among short ones: %d lines, %v", len(got), err)
	}
}

func FuzzSplits(f *testing.F) {
	f.Add("a\r\nb\rc\n", "", uint8(2), uint8(3))
	f.Add("\xef\xbb\xbfa+++++b", "++", uint8(1), uint8(0))
	f.Fuzz(func(t *testing.T, data, delimiter string, size, buffer uint8) {
		o := Options{Delimiter: []byte(delimiter), bufferSize: int(buffer)}
		if got, want := readInPieces(t, data, o, func() int { return 1 + int(size) }), model(data, delimiter); !slices.Equal(got,
			want) {
			t.Fatalf("got  %#v\nwant %#v", got, want)
		}
	})
}

func TestLongLinesAreSkippedOnceWhenAsked(t *testing.T) {
	data := "ab\nabcd\n" + strings.Repeat("x", 50) + "\r\nabc\nlast line"
	for buffer := 1; buffer < 80; buffer += 3 {
		for size := 1; size <= len(data); size++ {
			var skipped []int64
			o := Options{SkipFrom: 5, bufferSize: buffer, Skipped: func(offset, size int64) { skipped = append(skipped, offset, size) }}
			got := readInPieces(t, data, o, func() int { return size })
			if !slices.Equal(got, []line{{0, "ab"}, {60, "abc"}}) || !slices.Equal(skipped, []int64{3, 5, 8, 52, 64, 9}) {
				t.Fatalf("splits of %d, buffer of %d: %#v, skipped %v", size, buffer, got, skipped)
			}
		}
	}
}

type endless string

func (e endless) Read(p []byte) (int, error) {
	p = p[:len(p)-len(p)%len(e)]
	for n := copy(p, e); n < len(p); n *= 2 {
		copy(p[n:], p[:n])
	}
	return len(p), nil
}

func TestRecordLimit(t *testing.T) {
	for _, rest := range []io.Reader{strings.NewReader("123456\n"), endless("x")} {
		src := bounded{io.MultiReader(strings.NewReader("1\n12345\n"), rest), math.MaxInt64}
		if got, err := drain(src, 0, Options{MaxRecord: 5}); len(got) != 2 || err != (TooLongError{5}) {
			t.Errorf("got %#v, %v", got, err)
		}
	}
}

func TestSplitInsideALongLineStopsAtItsEnd(t *testing.T) {
	for _, delimiter := range []string{"", "x+", "xx"} {
		if got, err := drain(bounded{endless("x"), 1000}, 10, Options{Delimiter: []byte(delimiter)}); got != nil || err != nil {
			t.Errorf("delimiter %q: %#v, %v", delimiter, got, err)
		}
	}
}

func TestSplitOver4GiB(t *testing.T) {
	const start, size, width = 1 << 33, 1<<32 + 1<<20, 1 << 12
	r := NewReader(bounded{endless(strings.Repeat("x", width-1) + "\n"), size}, start, Options{MaxRecord: width})
	defer r.Close()
	count := 0
	for _, ok := r.Next(); ok; _, ok = r.Next() {
		count++
	}
	if count != size/width || r.Offset() != start+size || r.Err() != nil {
		t.Errorf("%d lines, the last at %d: %v", count, r.Offset(), r.Err())
	}
}

func TestFailedReadYieldsNoPartialLine(t *testing.T) {
	src := bounded{io.MultiReader(strings.NewReader("a\nb"), iotest.ErrReader(io.ErrUnexpectedEOF)), 100}
	if got, err := drain(src, 0, Options{}); !slices.Equal(got, []line{{0, "a"}}) || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %#v, %v", got, err)
	}
}

func sample(size, meanWidth int, end string) []byte {
	rng := rand.New(rand.NewPCG(1, 1))
	var data []byte
	for len(data) < size {
		data = append(append(data, bytes.Repeat([]byte("x"), rng.IntN(2*meanWidth))...), end...)
	}
	return data
}

func countLines(data []byte, delimiter string) (n int) {
	r := NewReader(bounded{bytes.NewReader(data), int64(len(data))}, 0, Options{MaxRecord: 1 << 20, Delimiter: []byte(delimiter)})
	defer r.Close()
	for _, ok := r.Next(); ok; _, ok = r.Next() {
		n++
	}
	return n
}

func TestNoAllocationPerLine(t *testing.T) {
	data := sample(1<<20, 30, "\r\n")
	if n := testing.AllocsPerRun(3, func() { countLines(data, "") }); n > 10 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkRead(b *testing.B) {
	for _, c := range []struct{ name, end, delimiter string }{{"LF", "\n", ""}, {"CRLF", "\r\n", ""}, {"custom", "|+|", "|+|"}} {
		for _, width := range []int{30, 100} {
			data := sample(8<<20, width, c.end)
			b.Run(fmt.Sprintf("%s/%d", c.name, width), func(b *testing.B) {
				b.SetBytes(int64(len(data)))
				b.ReportAllocs()
				for b.Loop() {
					countLines(data, c.delimiter)
				}
			})
		}
	}
}

func TestRunsAndIndexByteAgreeWithSingleLines(t *testing.T) {
	random, joined := rand.New(rand.NewPCG(3, 4)), 0
	for range 2000 {
		data := []string{"", string(bom)}[random.IntN(2)]
		for range random.IntN(300) {
			data += []string{"a", "bcd", "efghijk", "\t", "\n", "\n", "\r"}[random.IntN(6+random.IntN(20)/19)]
		}
		start := random.IntN(len(data)+1) * random.IntN(2)
		length := int64(random.IntN(len(data) - start + 1))
		o := Options{
			Delimiter: []byte([]string{"", "", "a"}[random.IntN(3)]), bufferSize: 1 + random.IntN(400),
			MaxRecord: 20 + random.IntN(200), SkipFrom: 10 * (random.IntN(8) / 7), Skipped: func(_, _ int64) {},
		}
		single := NewReader(bounded{strings.NewReader(data[start:]), length}, int64(start), o)
		runs := NewReader(bounded{strings.NewReader(data[start:]), length}, int64(start), o)
		for run, count, ok := runs.NextRun(); ok; run, count, ok = runs.NextRun() {
			var want []string
			for range count {
				text, ok := single.Next()
				if !ok || single.IndexByte(text, '\t') != bytes.IndexByte(text, '\t') {
					t.Fatalf("%q: %q is missing, or its tab is not found", data, text)
				}
				want = append(want, string(text))
			}
			if joined += count - 1; string(run) != strings.Join(want, "\n") {
				t.Fatalf("%q: the run %q stands for %q", data, run, want)
			}
		}
		if text, ok := single.Next(); ok || !errors.Is(runs.Err(), single.Err()) {
			t.Fatalf("%q: the runs end before %q, with %v and not %v", data, text, runs.Err(), single.Err())
		}
	}
	if joined == 0 {
		t.Error("no run had more than one line")
	}
}
