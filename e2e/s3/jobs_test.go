//go:build e2e

package s3

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/e2e/s3/server"
)

type copying struct {
	In, Out               string
	Overwrite, Partitions bool
	Keys                  []string // The job sets these as its own keys.
}

// copyJob copies lines. If it replaces partitions, a line goes to the directory of its first letter.
// Some lines are orders, which a task follows once it has written and closed another file.
var copyJob = bobbin.Define("copy", func(j *bobbin.Job, p copying) error {
	if p.Keys != nil {
		j.Set("fs.s3a.access.key", p.Keys[0])
		j.Set("fs.s3a.secret.key", p.Keys[1])
	}
	out := bobbin.RawOutput(p.Out)
	if p.Overwrite {
		out = out.Overwrite()
	} else if p.Partitions {
		out = out.NamedBy(func(line, _ []byte) string { return "p=" + string(line[:1]) + "/part" }).ReplacePartitions()
	}
	bobbin.MapOnly(j, bobbin.Lines(p.In), out, func(t *bobbin.Task, lines iter.Seq2[int64, []byte], emit func(k, v []byte)) error {
		for _, line := range lines {
			if order, ok := bytes.CutPrefix(line, []byte("!")); ok {
				if err := follow(t, p.Out, string(order)); err != nil {
					return err
				}
			} else {
				emit(append(bytes.Clone(line), '\n'), nil)
			}
		}
		return nil
	})
	return nil
})

func follow(t *bobbin.Task, out, order string) error {
	if order == "die once" && !strings.HasSuffix(t.ID(), "_0") {
		return nil
	}
	w, err := t.Create(out, "side/"+t.PartName("file"))
	if err != nil {
		return err
	}
	_, _ = w.Write(make([]byte, 6<<20)) // That starts its upload, and an error would fail the attempt.
	_ = w.Close()
	switch order {
	case "die once":
		os.Exit(3)
	case "wait":
		<-t.Context().Done()
	}
	return errors.New("as ordered")
}

func (r *rig) start(p copying) (*bobbin.Handle, error) {
	p.In, p.Out = cmp.Or(p.In, r.dir+"/in"), cmp.Or(p.Out, r.dir+"/out")
	return copyJob.Start(r.t.Context(), r.with("fs.s3a.multipart.size=5M", "mapreduce.map.maxattempts=2").client(), p)
}

func (r *rig) copy(p copying) error {
	h, err := r.start(p)
	if err == nil {
		_, err = h.Wait(r.t.Context())
	}
	return err
}

func TestOutputIsCreatedOverwrittenAndReplacedByPartition(t *testing.T) {
	r := newRig(t)
	r.put("in/1", "a\n")
	r.put("in/2", "b\n")
	r.put("again/1", "bb\nc\n")
	h, err := r.start(copying{})
	must(t, err)
	result, err := h.Wait(t.Context())
	must(t, err)
	r.holds("out", "_SUCCESS", "", "part-m-00000", "a\n", "part-m-00001", "b\n")
	for _, name := range []string{"S3A_BYTES_READ", "S3A_BYTES_WRITTEN"} {
		if n := result.Counter("org.apache.hadoop.mapreduce.FileSystemCounter", name); n != 4 {
			t.Errorf("%s is %d", name, n)
		}
	}
	says(t, r.copy(copying{}), "already exists")
	other := strings.Replace(r.dir, "s3a:", "s3:", 1)
	says(t, r.copy(copying{In: other + "/out", Overwrite: true}), "holds the job's input")
	says(t, r.copy(copying{Out: "s3a://data/", Overwrite: true}), "is a whole bucket")

	r.put("out/marker/", "")
	must(t, r.copy(copying{In: other + "/again", Overwrite: true}))
	r.holds("out", "_SUCCESS", "", "part-m-00000", "bb\nc\n")

	table := r.dir + "/table"
	must(t, r.copy(copying{Out: table, Partitions: true}))
	must(t, r.copy(copying{In: r.dir + "/again", Out: table, Partitions: true}))
	r.holds("table", "_SUCCESS", "", "p=a/part-m-00000", "a\n", "p=b/part-m-00000", "bb\n", "p=c/part-m-00000", "c\n")
	if requests := r.Take(); requests["copy"] > 0 || requests["complete"] == 0 {
		t.Errorf("the jobs made %v", requests)
	}
}

func TestJobsOutliveAnUnreliableStore(t *testing.T) {
	r := newRig(t, "fs.s3a.retry.limit=12")
	want := []string{"_SUCCESS", ""}
	for i := range 8 {
		r.put(fmt.Sprint("in/", i), fmt.Sprintln(i))
		want = append(want, fmt.Sprint("part-m-0000", i), fmt.Sprintln(i))
	}
	for seed := range uint64(3) {
		r.put("out/old", "old")
		r.Set(unreliable(seed))
		must(t, r.copy(copying{Overwrite: true}))
		r.holds("out", want...)
	}
}

func TestAttemptsThatDoNotWinLeaveNothing(t *testing.T) {
	r := newRig(t)
	r.put("dies/1", "a\n!die once\n")
	must(t, r.copy(copying{In: r.dir + "/dies", Partitions: true}))
	old := []string{"_SUCCESS", "", "p=a/part-m-00000", "a\n"}
	r.holds("out", old...)

	r.put("fails/1", "aa\n")
	r.put("fails/2", "b\n!fail\n")
	says(t, r.copy(copying{In: r.dir + "/fails", Overwrite: true}), "as ordered")
	r.holds("out", old...)

	r.put("waits/1", "b\n!wait\n")
	h, err := r.start(copying{In: r.dir + "/waits", Overwrite: true})
	must(t, err)
	for r.Take(); r.Take()["part"] == 0; {
		time.Sleep(10 * time.Millisecond)
	}
	says(t, r.copy(copying{In: r.dir + "/dies", Overwrite: true}), "belongs to "+h.ID()+", which is still running")
	h.Kill()
	if _, err := h.Wait(t.Context()); !errors.Is(err, bobbin.ErrKilled) {
		t.Errorf("the killed job gives %v", err)
	}
	r.holds("out", old...)
}

func TestOfJobsThatStartTogetherOneWins(t *testing.T) {
	r := newRig(t)
	var winners []string
	var mu sync.Mutex
	var jobs sync.WaitGroup
	for _, name := range []string{"a", "b", "c"} {
		r.put(name+"/1", name+"\n")
		jobs.Go(func() {
			err := r.copy(copying{In: r.dir + "/" + name})
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				winners = append(winners, name)
			} else {
				says(t, err, "already exists")
			}
		})
	}
	if jobs.Wait(); len(winners) != 1 {
		t.Fatalf("the winners are %v", winners)
	}
	r.holds("out", "_SUCCESS", "", "part-m-00000", winners[0]+"\n")
}

func TestCommitThatIsRefusedHalfWayIsTakenBack(t *testing.T) {
	r := newRig(t)
	r.put("in/1", "a\n")
	r.put("in/2", "b\n")
	r.Set(func(w http.ResponseWriter, r *http.Request, real http.Handler) {
		if server.Kind(r) == "complete" && strings.HasSuffix(r.URL.Path, "1") {
			server.Refuse(w, http.StatusForbidden, "AccessDenied", "Access Denied")
		} else {
			real.ServeHTTP(w, r)
		}
	})
	says(t, r.copy(copying{}), "part-m-00001: access is denied")
	r.holds("out")
}

func TestStoreThatCannotCommitSafelyIsRefusedBeforeAnyTask(t *testing.T) {
	for want, fault := range map[string]server.Fault{
		"ignores If-Match or If-None-Match": func(w http.ResponseWriter, r *http.Request, real http.Handler) {
			reply := httptest.NewRecorder()
			if real.ServeHTTP(reply, r); reply.Code == http.StatusPreconditionFailed {
				w.Header().Set("ETag", `"1"`)
			} else {
				relay(w, reply, reply.Body.Len())
			}
		},
		"access is denied": func(w http.ResponseWriter, r *http.Request, real http.Handler) {
			if server.Kind(r) == "delete" {
				server.Refuse(w, http.StatusForbidden, "AccessDenied", "Access Denied")
			} else {
				real.ServeHTTP(w, r)
			}
		},
	} {
		r := newRig(t)
		r.put("in/1", "a\n")
		r.Set(fault)
		if says(t, r.copy(copying{}), want); r.Take()["start"] > 0 {
			t.Errorf("%s: a task has run", want)
		}
	}
}

func TestInputThatIsReplacedAfterItWasListedFailsTheJob(t *testing.T) {
	r := newRig(t)
	r.put("in/1", "a\n")
	var replaced atomic.Bool
	r.Set(func(w http.ResponseWriter, request *http.Request, real http.Handler) {
		if server.Kind(request) == "put" && replaced.CompareAndSwap(false, true) {
			r.put("in/1", "b\n")
		}
		real.ServeHTTP(w, request)
	})
	says(t, r.copy(copying{}), "in/1 was replaced after it was listed")
	r.holds("out")
}

func TestJobOfASessionBringsItsOwnKeys(t *testing.T) {
	r := newRig(t, "fs.s3a.access.key=", "fs.s3a.secret.key=")
	r.put("in/1", "a\n")
	session, err := r.client().Session(context.Background())
	must(t, err)
	defer session.Close()
	_, err = copyJob.Run(t.Context(), session, copying{
		In: r.dir + "/in", Out: r.dir + "/out", Keys: []string{server.AccessKey, server.SecretKey},
	})
	must(t, err)
	r.holds("out", "_SUCCESS", "", "part-m-00000", "a\n")
}
