//go:build e2e

package s3

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/s3/server"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	return data
}

func TestFilesOfEverySizeComeBack(t *testing.T) {
	r := newRig(t, "fs.s3a.multipart.size=5M")
	files, ctx := r.files(), t.Context()
	for _, size := range []int{0, 1, 256 << 10, 256<<10 + 1, 5 << 20, 10<<20 + 1} {
		data, file := noise(size), fmt.Sprint(r.dir, "/", size, "/a b+c%20é&<.x")
		must(t, files.WriteFile(ctx, file, data, fs.CreateOptions{}))
		if err := files.WriteFile(ctx, file, data, fs.CreateOptions{}); !errors.Is(err, os.ErrExist) {
			t.Errorf("writing %d bytes again: %v", size, err)
		}
		r.holds(fmt.Sprint(size), fs.Base(file), string(data))
		back, err := files.ReadFile(ctx, file)
		listed, listErr := files.List(ctx, fs.Dir(file))
		must(t, errors.Join(err, listErr))
		if !bytes.Equal(back, data) || len(listed) != 1 || listed[0].Path != file || listed[0].Size != int64(size) {
			t.Errorf("%d bytes came back as %d, and are listed as %v", size, len(back), listed)
		}
	}
	must(t, files.RemoveAll(ctx, r.dir))
	if _, err := files.Stat(ctx, r.dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("after its removal, the directory gives %v", err)
	}
}

func TestListingsArePagedAndLeaveMarkersOut(t *testing.T) {
	r := newRig(t, "fs.s3a.paging.maximum=2")
	for _, name := range []string{"a", "b/c", "b-c", "d_$folder$", "d/e", "empty/", "z"} {
		r.put(name, "")
	}
	files, ctx := r.files(), t.Context()
	entries, err := files.List(ctx, r.dir)
	must(t, err)
	var got []string
	for _, e := range entries {
		got = append(got, fmt.Sprint(fs.Base(e.Path), " ", e.IsDir))
	}
	if want := []string{"a false", "b true", "b-c false", "d true", "empty true", "z false"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	bucket := files.Bucket(r.dir + "/up")
	for i := range 5 {
		must(t, bucket.Upload(ctx, fmt.Sprint("a +", i), "label", nil).Close())
	}
	open, err := bucket.Uploads(ctx)
	if must(t, err); len(open) != 5 {
		t.Errorf("the uploads are %v", open)
	}
	for id, name := range open {
		before, _ := bucket.IsOpen(ctx, name, id)
		must(t, bucket.Abort(ctx, name, id))
		if after, err := bucket.IsOpen(ctx, name, id); !before || after || err != nil {
			t.Errorf("%s was open %v before its abort, and %v after: %v", name, before, after, err)
		}
	}
}

// unreliable makes one request in four fail, in one of the ways that S3's reference describes.
func unreliable(seed uint64) server.Fault {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(seed, 0))
	return func(w http.ResponseWriter, r *http.Request, real http.Handler) {
		mu.Lock()
		n := random.IntN(20)
		mu.Unlock()
		reply := httptest.NewRecorder()
		switch kind := server.Kind(r); {
		case n == 0:
			server.Refuse(w, http.StatusServiceUnavailable, "SlowDown", "Please reduce your request rate.")
		case n == 1:
			server.Refuse(w, http.StatusInternalServerError, "InternalError", "Please try again.")
		case n == 2 && kind == "complete":
			server.Refuse(w, http.StatusOK, "InternalError", "Please try again.")
		case n == 2 && kind == "put":
			server.Refuse(w, http.StatusConflict, "ConditionalRequestConflict", "Please try again.")
		case n == 3: // The request works, and its reply is lost.
			real.ServeHTTP(reply, r)
			panic(http.ErrAbortHandler)
		case n == 4:
			real.ServeHTTP(reply, r)
			cut(w, reply, reply.Body.Len()/2)
		default:
			real.ServeHTTP(w, r)
		}
	}
}

// cut sends the start of a reply, and breaks the connection.
func cut(w http.ResponseWriter, reply *httptest.ResponseRecorder, length int) {
	relay(w, reply, length)
	w.(http.Flusher).Flush()
	panic(http.ErrAbortHandler)
}

func relay(w http.ResponseWriter, reply *httptest.ResponseRecorder, length int) {
	for name, values := range reply.Header() {
		w.Header()[name] = values
	}
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes()[:min(length, reply.Body.Len())])
}

func TestReadsGiveTheRightBytesWhateverTheirPatternAndForecast(t *testing.T) {
	r, data := newRig(t), noise(20<<20)
	r.put("f", string(data))
	r.Set(unreliable(1))
	files, random := r.files(), rand.New(rand.NewPCG(1, 1))
	for round := range 8 {
		f, err := files.Open(t.Context(), r.dir+"/f")
		must(t, err)
		anywhere := func() int64 { return random.Int64N(int64(len(data))) }
		store.Prefetch(f, store.Forecast{Stop: anywhere()})
		for range 8 {
			at, length := anywhere(), random.Int64N(1<<random.IntN(24))+1
			if round%2 == 1 {
				ranges := []store.Range{{Offset: anywhere(), Length: length}, {Offset: at + random.Int64N(3) - 1, Length: length}}
				store.Prefetch(f, store.Forecast{Ranges: ranges[random.IntN(3):]})
			}
			_, err := f.Seek(at, io.SeekStart)
			must(t, err)
			got, err := io.ReadAll(io.LimitReader(f, length))
			if must(t, err); !bytes.Equal(got, data[at:min(at+length, int64(len(data)))]) {
				t.Fatalf("round %d: %d bytes at %d are wrong", round, length, at)
			}
		}
		must(t, f.Close())
	}
}

func TestBrokenReadGoesOnFromWhereItWas(t *testing.T) {
	r, data := newRig(t, "fs.s3a.retry.limit=0"), noise(2<<20)
	r.put("f", string(data))
	f, err := r.files().Open(t.Context(), r.dir+"/f")
	must(t, err)
	r.Set(func(w http.ResponseWriter, r *http.Request, real http.Handler) {
		reply := httptest.NewRecorder()
		real.ServeHTTP(reply, r)
		cut(w, reply, 100_000)
	})
	if got, err := io.ReadAll(f); err != nil || !bytes.Equal(got, data) {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

func TestRefusalThatBreaksOffIsAskedForAgain(t *testing.T) {
	r := newRig(t)
	r.put("f", "text")
	var first atomic.Bool
	r.Set(func(w http.ResponseWriter, r *http.Request, real http.Handler) {
		if first.CompareAndSwap(false, true) {
			reply := httptest.NewRecorder()
			real.ServeHTTP(reply, r)
			cut(w, reply, 60)
		}
		real.ServeHTTP(w, r)
	})
	if _, err := r.files().Bucket(r.dir).Put(t.Context(), "f", nil, ""); !errors.Is(err, store.ErrChanged) {
		t.Errorf("got %v", err)
	}
}

func TestSilentServerIsAskedAgain(t *testing.T) {
	r := newRig(t, "fs.s3a.connection.timeout=500ms")
	r.put("f", "text")
	var first atomic.Bool
	r.Set(func(w http.ResponseWriter, r *http.Request, real http.Handler) {
		if first.CompareAndSwap(false, true) {
			<-r.Context().Done()
		}
		real.ServeHTTP(w, r)
	})
	if got, err := r.files().ReadFile(t.Context(), r.dir+"/f"); err != nil || string(got) != "text" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestReadIsTiedToOneVersion(t *testing.T) {
	r := newRig(t)
	r.put("f", strings.Repeat("a", 1<<20))
	f, err := r.files().Open(t.Context(), r.dir+"/f")
	must(t, err)
	r.put("f", strings.Repeat("b", 1<<20))
	_, err = io.ReadAll(f)
	says(t, err, r.dir+"/f", "replaced or removed while it was being read")
}

func TestErrorInAReplyWithStatus200IsAnError(t *testing.T) {
	r := newRig(t)
	bucket := r.files().Bucket(r.dir)
	w := bucket.Upload(t.Context(), "f", "label", nil)
	must(t, w.Close())
	for want, reply := range map[string]http.HandlerFunc{
		"InternalError": func(w http.ResponseWriter, _ *http.Request) { server.Refuse(w, http.StatusOK, "InternalError", "") },
		"the upload of": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "   ") },
	} {
		r.Take()
		r.Set(func(w http.ResponseWriter, r *http.Request, _ http.Handler) { reply(w, r) })
		if says(t, bucket.Complete(t.Context(), "f", w.Upload(), ""), want); r.Take()["complete"] != 8 {
			t.Errorf("%s: it was not tried 8 times", want)
		}
	}
	r.Set(nil)
	must(t, bucket.Complete(t.Context(), "f", w.Upload(), ""))
}

func TestFileThatACommandPutsInTheAttemptsDirectoryIsCommitted(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	files, attempt := r.files(), ids.Attempt{Task: ids.Task{Job: ids.RandomJob(), Kind: ids.Map}}
	output := commit.Output{Dirs: []commit.Dir{{Path: r.dir + "/out"}}}
	committer := commit.New(files, attempt.Task.Job, "file:"+t.TempDir(), output, 1)
	must(t, committer.Setup(ctx))
	r.put(commit.AttemptDir("out", attempt)+"/side/file", "text")
	receipt, err := commit.Collect(ctx, files, output.Paths(), attempt, nil, new(commit.Uploads))
	must(t, err)
	must(t, errors.Join(committer.Commit(ctx, []commit.Receipt{receipt}), committer.Cleanup(ctx, true)))
	r.holds("out", "side/file", "text")
}
