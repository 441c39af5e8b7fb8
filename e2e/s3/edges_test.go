//go:build e2e

package s3

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/e2e/s3/server"
)

func TestRequestThatIsOnItsWayWhenTheJobIsKilledLeavesNothing(t *testing.T) {
	for kind, name := range map[string]string{"put": "/uploads/", "start": "/part-"} {
		r := newRig(t)
		r.put("in/1", "a\n")
		arrived, served := make(chan struct{}), make(chan struct{})
		var first atomic.Bool
		r.Set(func(w http.ResponseWriter, r *http.Request, real http.Handler) {
			if server.Kind(r) == kind && strings.Contains(r.URL.Path, name) && first.CompareAndSwap(false, true) {
				close(arrived)
				defer close(served)
				time.Sleep(500 * time.Millisecond)
				// A store carries a request out even if its sender has hung up.
				ctx, cancel := context.WithCancel(context.Background())
				defer cancel()
				r = r.WithContext(ctx)
			}
			real.ServeHTTP(w, r)
		})
		h, err := r.start(copying{Partitions: true})
		must(t, err)
		<-arrived
		h.Kill()
		if _, err := h.Wait(t.Context()); !errors.Is(err, bobbin.ErrKilled) {
			t.Errorf("the killed job gives %v", err)
		}
		<-served
		r.holds("out")
	}
}

func TestJobThatCannotWriteItsMarkFails(t *testing.T) {
	r := newRig(t, "fs.s3a.retry.limit=0")
	r.put("in/1", "a\n")
	r.Set(func(w http.ResponseWriter, r *http.Request, real http.Handler) {
		if server.Kind(r) == "complete" && strings.HasSuffix(r.URL.Path, "/_SUCCESS") {
			server.Refuse(w, http.StatusInternalServerError, "InternalError", "")
		} else {
			real.ServeHTTP(w, r)
		}
	})
	says(t, r.copy(copying{}), "out/_SUCCESS", "InternalError")
}

func TestUploadThatCanNeverBeCompletedDoesNotBlockTheNextJob(t *testing.T) {
	r := newRig(t)
	r.put("in/1", "a\n")
	r.put("out/old", "old")
	var once sync.Once
	var spoilt string
	r.Set(func(w http.ResponseWriter, r *http.Request, real http.Handler) {
		if id := r.URL.Query().Get("uploadId"); server.Kind(r) == "complete" {
			if once.Do(func() { spoilt = id }); id == spoilt {
				server.Refuse(w, http.StatusBadRequest, "InvalidPart", "")
				return
			}
		}
		real.ServeHTTP(w, r)
	})
	says(t, r.copy(copying{Overwrite: true}), "InvalidPart", "half changed")
	must(t, r.copy(copying{Overwrite: true}))
	r.holds("out", "_SUCCESS", "", "part-m-00000", "a\n")
}

func TestOutputBelowAFileIsRefused(t *testing.T) {
	r := newRig(t)
	r.put("in/1", "a\n")
	says(t, r.copy(copying{Out: r.dir + "/in/1/x/out"}), "is below the file "+r.dir+"/in/1")
	r.holds("in", "1", "a\n")
}

var twoOutputs = bobbin.Define("two", func(j *bobbin.Job, paths []string) error {
	for _, out := range paths[1:] {
		bobbin.MapOnly(j, bobbin.Lines(paths[0]), bobbin.TextOutput(out, bobbin.Long, bobbin.Bytes).Overwrite(), nil)
	}
	return nil
})

func TestOutputsThatOverlapUnderTwoSchemesAreRefused(t *testing.T) {
	r := newRig(t)
	r.put("in/1", "a\n")
	other := strings.Replace(r.dir, "s3a:", "s3:", 1)
	for _, second := range []string{other + "/out", other + "/out/sub"} {
		_, err := twoOutputs.Run(t.Context(), r.client(), []string{r.dir + "/in", r.dir + "/out", second})
		says(t, err, "overlap")
	}
	_, err := twoOutputs.Run(t.Context(), r.client(), []string{r.dir + "/in", r.dir + "/out", other + "/out2"})
	must(t, err)
}

func TestNameThatS3CannotHoldIsBlamed(t *testing.T) {
	r := newRig(t)
	r.put("in/1", "\xff\n")
	says(t, r.copy(copying{Partitions: true}), "must be UTF-8")
	r.holds("out")
	_, err := r.files().Bucket(r.dir).Put(t.Context(), strings.Repeat("x", 1100), nil, "")
	says(t, err, "shorten")
}

func TestMarkerIsNotTakenForAnEmptyFileWhenTheListingFails(t *testing.T) {
	r := newRig(t)
	r.put("in", "")
	r.Set(func(w http.ResponseWriter, r *http.Request, real http.Handler) {
		if server.Kind(r) == "list" {
			server.Refuse(w, http.StatusForbidden, "AccessDenied", "")
		} else {
			real.ServeHTTP(w, r)
		}
	})
	if info, err := r.files().Stat(t.Context(), r.dir+"/in"); !errors.Is(err, os.ErrPermission) {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestDirectoryThatHasJustBeenEmptiedDoesNotStopTheNextReader(t *testing.T) {
	r := newRig(t)
	r.put("in/1", "a\n")
	r.put("out/sub/old", "old")
	must(t, r.copy(copying{Overwrite: true}))
	must(t, r.copy(copying{In: r.dir + "/out", Out: r.dir + "/next"}))
	r.holds("next", "_SUCCESS", "", "part-m-00000", "a\n")
}
