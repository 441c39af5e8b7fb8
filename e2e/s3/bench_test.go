//go:build e2e

package s3

import (
	"fmt"
	"iter"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/e2e/s3/server"
)

const delay = 30 * time.Millisecond

type writing struct {
	Dir   string
	Files int
	Size  int64
}

var writeJob = bobbin.Define("write", func(j *bobbin.Job, p writing) error {
	out := p.Dir + "/out"
	bobbin.MapOnly(j, bobbin.Lines(p.Dir+"/in"), bobbin.RawOutput(out).Lazy().Overwrite(),
		func(t *bobbin.Task, _ iter.Seq2[int64, []byte], _ func(k, v []byte)) error {
			block := noise(int(min(p.Size, 1<<20)))
			for i := range p.Files {
				w, err := t.Create(out, t.PartName(fmt.Sprint("file", i)))
				for left := p.Size; left > 0 && err == nil; left -= int64(len(block)) {
					_, err = w.Write(block)
				}
				if err != nil {
					return err
				}
				_ = w.Close() // An error would fail the attempt.
			}
			return nil
		})
	return nil
})

// BenchmarkCommit times a job from the commit's first request, which lists the uploads, to the job's end.
func BenchmarkCommit(b *testing.B) {
	const tasks, files = 10, 10_000
	for b.Loop() {
		r := newRig(b)
		for i := range tasks {
			r.put(fmt.Sprint("in/", i), "\n")
		}
		var mu sync.Mutex
		var began time.Time
		var before server.Requests
		uploaded := false
		r.Set(func(w http.ResponseWriter, request *http.Request, real http.Handler) {
			mu.Lock()
			kind := server.Kind(request)
			if uploaded = uploaded || kind == "part"; uploaded && began.IsZero() && kind == "list" && request.URL.Query().Has("uploads") {
				began, before = time.Now(), r.Take()
			}
			mu.Unlock()
			server.Delay(delay)(w, request, real)
		})
		started := time.Now()
		_, err := writeJob.Run(b.Context(), r.client(), writing{Dir: r.dir, Files: files / tasks, Size: 1000})
		must(b, err)
		took := time.Since(began)
		b.ReportMetric(took.Seconds(), "s/commit")
		b.Logf("before the commit: %v, %v; the commit: %v, %v", began.Sub(started), before, took, r.Take())
		if listed, err := r.files().List(b.Context(), r.dir+"/out"); len(listed) < files+1 {
			b.Fatalf("%d files are listed: %v", len(listed), err)
		}
	}
}

// BenchmarkWriteMemory reports the most memory that a worker has had while it wrote one file.
func BenchmarkWriteMemory(b *testing.B) {
	for _, megabytes := range []int64{16, 256, 4096} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			for b.Loop() {
				r := newRig(b)
				r.put("in/1", "\n")
				r.Set(server.Delay(delay))
				result, err := writeJob.Run(b.Context(), r.client(), writing{Dir: r.dir, Files: 1, Size: megabytes << 20})
				must(b, err)
				for name, value := range result.Counters() {
					if strings.Contains(fmt.Sprint(name), "Peak Map Physical") {
						b.ReportMetric(float64(value>>20), "peak-MB")
					}
				}
				b.Log(r.Take())
				must(b, r.files().RemoveAll(b.Context(), r.dir))
			}
		})
	}
}
