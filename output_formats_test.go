package bobbin

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/internal/hadoop/compress"
	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
)

const compressSetting = "mapreduce.output.fileoutputformat.compress"

// newTask returns a reduce task that writes straight into its output directories.
func (l *fileLab) newTask() *Task {
	a := &plan.Attempt{Env: *l.client.newEnv().plan, WorkDir: func(dir string) string { return dir }}
	a.ID.Task.Kind, a.ID.Task.Index = ids.Reduce, 2
	a.Ctx, a.Cancel = context.WithCancelCause(l.Context())
	return newTask(a)
}

func (l *fileLab) out() string { return filepath.Join(l.dir, "out") }

// writeRecords empties l.out(), and runs a task that writes there.
func writeRecords[K, V any](l *fileLab, out Output[K, V], body func(emit func(K, V))) (*Task, error) {
	if err := os.RemoveAll(l.out()); err != nil {
		l.Fatal(err)
	}
	t := l.newTask()
	if err := out.Check(l.Context(), t.env); err != nil {
		return t, err
	}
	return t, t.run(func() error {
		emit, _ := openOutput(t, out, func(int64) {})
		body(emit)
		return nil
	})
}

// wantFiles writes records, and compares the files, decompressed, with want.
func wantFiles[K, V any](l *fileLab, out Output[K, V], body func(emit func(K, V)), want map[string]string) {
	l.Helper()
	t, err := writeRecords(l, out, body)
	if err != nil {
		l.Fatal(err)
	}
	got, size := map[string]string{}, int64(0)
	_ = fs.WalkDir(os.DirFS(l.out()), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			data, _ := os.ReadFile(filepath.Join(l.out(), name))
			size += int64(len(data))
			if codec := compress.ByPath(name); codec != nil {
				data, _ = codec.AppendDecompressed(nil, data, 1<<24)
			}
			got[name] = string(data)
		}
		return nil
	})
	if counted := t.attempt.Counters.Get(counters.OutputBytesWritten); !maps.Equal(got, want) || counted != size {
		l.Errorf("counted %d of %d bytes; got %.100q\nwant %.100q", counted, size, got, want)
	}
}

func one[K, V any](key K, value V) func(func(K, V)) {
	return func(emit func(K, V)) { emit(key, value) }
}

func part(text string) map[string]string { return map[string]string{"part-r-00002": text} }

func TestTextOutput(t *testing.T) {
	l := newFileLab(t)
	wantFiles(l, TextOutput(l.out(), Text, Long), one([]byte("\xff"), int64(-1)), part("\xff\t-1\n"))
	wantFiles(l, TextOutput(l.out(), String, String), one("k", ""), part("k\t\n"))
	wantFiles(l, TextOutput(l.out(), Null, Double), one(struct{}{}, 1e10), part("1.0E10\n"))
	wantFiles(l, TextOutput(l.out(), Bytes, Null), one([]byte("ab"), struct{}{}), part("61 62\n"))
	wantFiles(l, TextOutput(l.out(), Null, Null), one(struct{}{}, struct{}{}), part(""))
	for _, separator := range []string{"", " | "} {
		l.set("mapreduce.output.textoutputformat.separator", separator)
		wantFiles(l, TextOutput(l.out(), Int, Bool), one(int32(1), true), part("1"+separator+"true\n"))
	}
	wantFiles(l, RawOutput(l.out()), one([]byte("k"), []byte("v")), part("kv"))
	_, err := writeRecords(l, TextOutput(l.out(), Int, Codec[bool]{}), nil)
	l.wantError(err, "not initialised")
}

func TestCompressedOutput(t *testing.T) {
	l := newFileLab(t, compressSetting, "true")
	out := TextOutput(l.out(), String, String)
	wantFiles(l, out, func(func(string, string)) {}, map[string]string{"part-r-00002.deflate": ""})
	for _, codec := range compress.All() {
		l.set(compressSetting+".codec", codec.Class)
		wantFiles(l, out, func(emit func(string, string)) {
			for range 40_000 {
				emit("key", "value")
			}
		}, map[string]string{"part-r-00002" + codec.Extension: strings.Repeat("key\tvalue\n", 40_000)})
	}
	l.set(compressSetting+".codec", "com.example.LzoCodec")
	l.wantError(out.Check(t.Context(), l.client.newEnv()), compressSetting+".codec", "com.example.LzoCodec")

	l.set(compressSetting+".codec", "gzip", "zlib.compress.level", "NO_COMPRESSION")
	task, err := writeRecords(l, out, one("k", strings.Repeat("v", 1000)))
	if size := task.attempt.Counters.Get(counters.OutputBytesWritten); err != nil || size < 1000 {
		t.Errorf("level 0 gave %d bytes: %v", size, err)
	}
}

func TestNamedAndLazyOutputs(t *testing.T) {
	l := newFileLab(t)
	out, none := TextOutput(l.out(), String, String), func(func(string, string)) {}
	wantFiles(l, out, none, part(""))
	wantFiles(l, out.Lazy(), none, nil)
	wantFiles(l, out.Lazy().Named("bad/rows"), one("k", "v"), map[string]string{"bad/rows-r-00002": "k\tv\n"})
}

func TestOutputNamedByKey(t *testing.T) {
	l := newFileLab(t, openFilesSetting, "2")
	out := TextOutput(l.out(), String, Null).NamedBy(func(key string, _ struct{}) string { return key + "/part" })
	keys := func(list string) func(func(string, struct{})) {
		return func(emit func(string, struct{})) {
			for key := range strings.FieldsSeq(list) {
				emit(key, struct{}{})
			}
		}
	}
	wantFiles(l, out, keys("a b a c a a"), map[string]string{
		"a/part-r-00002": "a\na\na\na\n", "b/part-r-00002": "b\n", "c/part-r-00002": "c\n",
	})
	_, err := writeRecords(l, out, keys("a b c a"))
	l.wantError(err, `"a/part"`, openFilesSetting)
	_, err = writeRecords(l, out, keys(".."))
	l.wantError(err, "plain path inside")
}

type csvRows struct{ w io.Writer }

func (c csvRows) Write(key, value int32) error {
	_, err := fmt.Fprintf(c.w, "%d,%d\n", key, value)
	return err
}

func (c csvRows) Close() error { return c.Write(-1, -1) }

func TestOwnFileFormat(t *testing.T) {
	l := newFileLab(t, compressSetting, "true", compressSetting+".codec", "zstd")
	format := FileFormat[int32, int32]{
		Extension: ".csv", NewWriter: func(_ *Task, w io.Writer) (Writer[int32, int32], error) { return csvRows{w}, nil },
	}
	wantFiles(l, NewFileOutput(l.out(), format), one[int32, int32](1, 2), map[string]string{"part-r-00002.csv": "1,2\n-1,-1\n"})
	format.Compressible = true
	wantFiles(l, NewFileOutput(l.out(), format), one[int32, int32](1, 2),
		map[string]string{"part-r-00002.csv.zst": "1,2\n-1,-1\n"})
}

func TestSequenceFilesRoundTrip(t *testing.T) {
	l := newFileLab(t, splitSizeSetting, "1", compressSetting+".codec", "lz4", "io.seqfile.compress.blocksize", "5000")
	var want []string
	for i := range 40_000 {
		want = append(want, fmt.Sprintf("%d=%x", i, i*i))
	}
	for _, form := range []string{"NONE", "RECORD", "BLOCK"} {
		l.set(compressSetting, "true", compressSetting+".type", form)
		_, err := writeRecords(l, SequenceFileOutput(l.out(), VInt, String), func(emit func(int32, string)) {
			for i := range want {
				emit(int32(i), fmt.Sprintf("%x", i*i))
			}
		})
		if n := len(splitsOf(l, SequenceFilesAsText(l.out()))); err != nil || n < 3 {
			t.Fatalf("%s: %d splits, %v", form, n, err)
		}
		wantRecords(l, SequenceFiles(VInt, Text, l.out()), want...)
		wantRecords(l, SequenceFilesAsText(l.out()), want...)
		file, _ := os.ReadFile(filepath.Join(l.out(), "part-r-00002"))
		wantFailure(l, SequenceFiles(VInt, Text, l.save("short", file[:len(file)-1])), "short at offset", "cut short")
	}
	l.set(compressSetting+".type", "BLOCKS")
	l.wantError(SequenceFileOutput(l.out(), VInt, String).Check(t.Context(), l.client.newEnv()), compressSetting+".type")
}

func TestSequenceFileClasses(t *testing.T) {
	type point struct{ X, Y int32 }
	l := newFileLab(t)
	own := Int.WithClass("com.example.Score")
	if _, err := writeRecords(l, SequenceFileOutput(l.out(), Struct[point](), own), one(point{1, 2}, int32(3))); err != nil {
		t.Fatal(err)
	}
	wantRecords(l, SequenceFiles(Struct[point](), own, l.out()), "{1 2}=3")
	wantFailure(l, SequenceFiles(Text, own, l.out()), "part-r-00002", "keys", "io.BytesWritable", "io.Text")
	wantFailure(l, SequenceFiles(Bytes, Struct[point](), l.out()), "values", "com.example.Score", "WithClass")
	wantFailure(l, SequenceFiles(Bytes, Long.WithClass("com.example.Score"), l.out()), "part-r-00002 at offset", "8 bytes, not 4")
	wantFailure(l, SequenceFilesAsText(l.out()), "com.example.Score")
	wantFailure(l, SequenceFilesAsText(l.put("text", "some text\n")), "/text", "not a SequenceFile")
}
