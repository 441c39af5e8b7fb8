package commit

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

// Uploads are the files that one attempt writes for object stores. Each is uploaded under its final name, and is left open
// for the job's commit to complete. The zero value is ready, and is safe for concurrent use.
type Uploads struct {
	mu      sync.Mutex
	files   []*upload
	taken   map[place]bool
	notes   map[place]func() error
	closing errgroup.Group
	serial  bool // The simulation allows no goroutines.
}

// A place is a name in one of the job's output directories.
type place struct {
	dir  int
	name string
}

type upload struct {
	store.Uploader
	place
	all    *Uploads
	bucket store.Bucket
	size   int64
	closed bool
	done   bool
}

// Create starts a file for the job's output directory with the given index, whose bucket b is.
// Its Close returns at once, since a task may write thousands of small files. Collect reports what came of it.
func (u *Uploads) Create(ctx context.Context, b store.Bucket, job ids.Job, dir int, name string) (fs.Writer, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.taken == nil {
		u.taken, u.notes = map[place]bool{}, map[place]func() error{}
		u.closing.SetLimit(parallelCalls)
	}
	at, parent := place{dir, name}, place{dir, path.Dir(name)}
	if u.taken[at] {
		return nil, fmt.Errorf("the task has written %s before: %w", name, os.ErrExist)
	}
	if parent.name != "." && u.notes[parent] == nil {
		note := func() error {
			_, err := b.Put(ctx, noteName(job.String(), parent.name), nil, "")
			return ignore(err, store.ErrChanged)
		}
		if u.notes[parent] = note; !u.serial {
			u.notes[parent] = sync.OnceValue(note)
		}
	}
	f := &upload{Uploader: b.Upload(ctx, name, job.String(), u.notes[parent]), place: at, all: u, bucket: b}
	u.taken[at], u.files = true, append(u.files, f)
	return f, nil
}

func (f *upload) Write(p []byte) (int, error) {
	if f.closed {
		return 0, os.ErrClosed
	}
	n, err := f.Uploader.Write(p)
	f.size += int64(n)
	return n, err
}

func (f *upload) Close() error {
	finish := func() error {
		err := f.Uploader.Close()
		f.done = err == nil
		return err
	}
	if f.closed = true; f.all.serial {
		return finish()
	}
	f.all.closing.Go(finish)
	return nil
}

// adopt uploads a file that a Streaming command has put in the attempt's directory, since that cannot be renamed.
func (u *Uploads) adopt(ctx context.Context, files FileSystem, from string, b store.Bucket, job ids.Job, at place) error {
	r, err := files.Open(ctx, from)
	if err != nil {
		return err
	}
	defer r.Close()
	w, err := u.Create(ctx, b, job, at.dir, at.name)
	if err != nil {
		return err
	}
	if _, err := io.Copy(w, r); err != nil {
		w.Abort()
		return err
	}
	return w.Close()
}

func (u *Uploads) wait() (files []File, err error) {
	if err := u.closing.Wait(); err != nil {
		return nil, err
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, f := range u.files {
		if !f.done {
			return nil, fmt.Errorf("the output file %s was not closed", f.name)
		}
		files = append(files, File{Dir: f.dir, Name: Name(f.name), Size: f.size, Upload: f.Upload()})
	}
	return files, nil
}

// Abort drops the closed files of an attempt that has not succeeded. The job's end drops those that this misses.
func (u *Uploads) Abort(ctx context.Context) error {
	_ = u.closing.Wait() // A file that fails aborts itself.
	u.mu.Lock()
	defer u.mu.Unlock()
	return inParallel(tree{parallel: parallelCalls}, u.files, func(f *upload) error {
		if !f.done {
			return nil
		}
		return f.bucket.Abort(ctx, f.name, f.Upload().ID)
	})
}
