//go:build !race

// The race detector makes pools drop what they hold, which would show as allocations.

package bobbin

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"syscall"
	"testing"
)

// formatRun writes or reads some records, and returns the bytes of their keys and values.
type formatRun struct {
	name string
	run  func() int64
}

// formatRuns returns a writer's run and then its readers', for each format. Records have 60 bytes on average.
func formatRuns(t testing.TB, records int) (runs []formatRun) {
	rng := rand.New(rand.NewPCG(1, 1))
	var words []byte
	for len(words) < 1<<20 {
		words = fmt.Appendf(words, "%x ", rng.IntN(1<<rng.IntN(16))*40503)
	}
	add := func(name string, run func() int64) { runs = append(runs, formatRun{name, run}) }
	writer := func(l *fileLab, out Output[[]byte, []byte]) func() int64 {
		return func() int64 {
			_, err := writeRecords(l, out, func(emit func(key, value []byte)) {
				for i := range records {
					record := words[i*60%(len(words)-100):]
					emit(record[:10], record[10:10+i*37%101])
				}
			})
			if err != nil {
				t.Fatal(err)
			}
			return 60 * int64(records)
		}
	}
	for _, codec := range []string{"", "gzip", "zstd", "snappy", "lz4"} {
		l := newFileLab(t, compressSetting, fmt.Sprint(codec != ""), compressSetting+".codec", codec)
		add(filepath.Join("TextOutput", codec), writer(l, TextOutput(l.out(), Text, Text)))
		add(filepath.Join("Lines", codec), readingRun(l, Lines(l.out()), records))
		if codec == "" {
			add("KeyValueLines", readingRun(l, KeyValueLines(l.out()), records))
			add("NLines", readingRun(l, NLines(records/4, l.out()), records))
			whole := readingRun(l, WholeFiles(l.out()), 1)
			add("WholeFiles", func() int64 { return whole() * int64(records) })
			add("Packed", readingRun(l, Packed(Lines(l.out())), records))
		}
	}
	for _, form := range []string{"NONE", "RECORD", "BLOCK"} {
		l := newFileLab(t, compressSetting, "true", compressSetting+".codec", "snappy", compressSetting+".type", form)
		add("SequenceFileOutput/"+form, writer(l, SequenceFileOutput(l.out(), Text, Bytes)))
		add("SequenceFiles/"+form, readingRun(l, SequenceFiles(Text, Bytes, l.out()), records))
		if form == "NONE" {
			add("SequenceFilesAsText", readingRun(l, SequenceFilesAsText(l.out()), records))
		}
	}
	l := newFileLab(t)
	add("RawOutput", writer(l, RawOutput(l.out())))
	add("FixedLength", readingRun(l, FixedLength(60, l.out()), records))
	return runs
}

func readingRun[K any](l *fileLab, in Input[K, []byte], records int) func() int64 {
	return func() int64 {
		n := 0
		if err := Read(l.Context(), l.client, in, func(K, []byte) bool { n++; return true }); err != nil || n != records {
			l.Fatalf("%d of %d records: %v", n, records, err)
		}
		return 60 * int64(records)
	}
}

func TestFormatsAllocateNothingPerRecord(t *testing.T) {
	const records = 101 * 200
	for _, r := range formatRuns(t, records) {
		if n := testing.AllocsPerRun(1, func() { r.run() }); n > records/20 {
			t.Errorf("%s: %v allocations for %d records", r.name, n, records)
		}
	}
}

// BenchmarkFormats uses local files, which the page cache holds.
func BenchmarkFormats(b *testing.B) {
	for _, r := range formatRuns(b, 101*4000) {
		size := r.run() // a reader needs its writer's file, whichever benchmarks are chosen
		b.Run(r.name, func(b *testing.B) {
			b.SetBytes(size)
			b.ReportAllocs()
			start := cpuSeconds(b)
			for b.Loop() {
				r.run()
			}
			b.ReportMetric(float64(size)*float64(b.N)/1e6/(cpuSeconds(b)-start), "MB/cpu-s")
		})
	}
}

func cpuSeconds(b *testing.B) float64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}
