//go:build e2e

package s3

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/avroio"
	"github.com/bobbin-mr/bobbin/csvio"
	"github.com/bobbin-mr/bobbin/e2e/pytools"
	"github.com/bobbin-mr/bobbin/e2e/s3/server"
	"github.com/bobbin-mr/bobbin/filter"
	"github.com/bobbin-mr/bobbin/jsonio"
	"github.com/bobbin-mr/bobbin/orcio"
	"github.com/bobbin-mr/bobbin/parquetio"
	"github.com/bobbin-mr/bobbin/table"
)

type row struct {
	N    int64
	Text string
	Day  int64
}

func rowOf(n int64) row { return row{n, fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, n))), n % 20} }

const rows = 30_000

var writeFormats = bobbin.Define("formats", func(j *bobbin.Job, dir string) error {
	outputs := []func(*bobbin.Task) func(struct{}, row){
		bobbin.AddOutput(j, csvio.Output[row](dir+"/csv", csvio.Options{})),
		bobbin.AddOutput(j, jsonio.Output[row](dir+"/json")),
		bobbin.AddOutput(j, avroio.Output[row](dir+"/avro")),
		bobbin.AddOutput(j, table.Output(parquetio.Output[row](dir+"/table"), "Day")),
	}
	out := bobbin.SequenceFileOutput(dir+"/sequence", bobbin.Long, bobbin.Struct[row]())
	in := bobbin.Lines(dir + "/in")
	bobbin.MapOnly(j, in, out, func(t *bobbin.Task, lines iter.Seq2[int64, []byte], emit func(int64, row)) error {
		var writers []func(struct{}, row)
		for _, output := range outputs {
			writers = append(writers, output(t))
		}
		for _, line := range lines {
			n, _ := strconv.ParseInt(string(line), 10, 64)
			emit(n, rowOf(n))
			for _, write := range writers {
				write(struct{}{}, rowOf(n))
			}
		}
		return nil
	})
	return nil
})

func count[K any](r *rig, in bobbin.Input[K, row]) (n int) {
	r.t.Helper()
	seen := map[int64]bool{}
	must(r.t, bobbin.Read(r.t.Context(), r.client(), in, func(_ K, got row) bool {
		if got != rowOf(got.N) || seen[got.N] {
			r.t.Errorf("%v is wrong, or has come twice", got)
		}
		seen[got.N] = true
		return !r.t.Failed()
	}))
	return len(seen)
}

func TestEveryFormatIsWrittenAndReadInSplits(t *testing.T) {
	r := newRig(t, "fs.s3a.block.size=700k")
	var text strings.Builder
	for n := range rows {
		fmt.Fprintln(&text, n)
	}
	r.put("in/numbers", text.String())
	_, err := writeFormats.Run(t.Context(), r.client(), r.dir)
	must(t, err)
	counts := []int{
		count(r, csvio.Input[row](csvio.Options{}, r.dir+"/csv")), count(r, jsonio.Input[row](r.dir+"/js*/part-*")),
		count(r, avroio.Input[row](r.dir+"/avro")),
		count(r, bobbin.SequenceFiles(bobbin.Long, bobbin.Struct[row](), r.dir+"/sequence")),
	}
	if slices.Min(counts) != rows || slices.Max(counts) != rows {
		t.Errorf("the formats have %v rows", counts)
	}

	var listings atomic.Int64
	r.Set(func(w http.ResponseWriter, request *http.Request, real http.Handler) {
		if query := request.URL.Query(); server.Kind(request) == "list" && query.Get("max-keys") != "1" {
			listings.Add(1)
		}
		real.ServeHTTP(w, request)
	})
	if n := count(r, table.Input(parquetio.Input[row](r.dir+"/table"))); n != rows || listings.Swap(0) != 2 {
		t.Errorf("the table has %d rows, or its 20 partitions took more than 2 listings", n)
	}
	one := table.Input(parquetio.InputWhere[row](filter.Equal("Day", 3), r.dir+"/table"))
	if n := count(r, one); n != rows/20 || listings.Load() != 2 {
		t.Errorf("one partition has %d rows, and took %d listings", n, listings.Load())
	}
}

func TestOnlyTheWantedColumnsAreFetched(t *testing.T) {
	type narrow struct{ First, Last int64 }
	r, dir := newRig(t), t.TempDir()
	pytools.Run(t, "testdata/wide.py", dir)
	var fetched atomic.Int64
	r.Set(func(w http.ResponseWriter, request *http.Request, real http.Handler) {
		reply := httptest.NewRecorder()
		real.ServeHTTP(reply, request)
		fetched.Add(int64(reply.Body.Len()))
		relay(w, reply, reply.Body.Len())
	})
	for name, open := range map[string]func(...string) bobbin.Input[struct{}, narrow]{
		"wide.parquet": parquetio.Input[narrow], "wide.orc": orcio.Input[narrow],
	} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		must(t, err)
		r.put(name, string(data))
		r.Take()
		fetched.Store(0)
		sum := int64(0)
		must(t, bobbin.Read(t.Context(), r.client(), open(r.dir+"/"+name), func(_ struct{}, got narrow) bool {
			sum += got.First + got.Last
			return true
		}))
		// There are 4 row groups. Each takes a request for each column, and in ORC one for its footer.
		if gets := r.Take()["get"]; sum != 40_000*39_999 || fetched.Load() > int64(len(data))/10 || gets > 2+4*3 {
			t.Errorf("%s: the sum is %d, from %d of %d bytes in %d requests", name, sum, fetched.Load(), len(data), gets)
		}
	}

	// This row group does not fit in memory, so its columns are read by turns. No byte may be fetched twice for that.
	type tall struct {
		A, B  []byte
		First int64
	}
	data, err := os.ReadFile(filepath.Join(dir, "tall.parquet"))
	must(t, err)
	r.put("tall", string(data))
	r.Take()
	fetched.Store(0)
	sum := int64(0)
	must(t, bobbin.Read(t.Context(), r.client(), parquetio.Input[tall](r.dir+"/tall"), func(_ struct{}, got tall) bool {
		sum += got.First + int64(len(got.A)+len(got.B))
		return true
	}))
	if gets := r.Take()["get"]; sum != 20_000*39_999+40_000_000 || fetched.Load() > int64(len(data))+512<<10 || gets > 12 {
		t.Errorf("the sum is %d, from %d of %d bytes in %d requests", sum, fetched.Load(), len(data), gets)
	}
}
