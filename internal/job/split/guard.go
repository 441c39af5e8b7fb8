package split

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/bobbin-mr/bobbin/internal/storage/fs"
	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

// A Guard opens files for the reader of one split. It checks each of the split's Files when it is opened, and again
// when it is closed. It remembers what it finds, since readers often ignore the errors of Close.
type Guard struct {
	ctx    context.Context
	files  *fs.FS
	listed map[string]File
	split  Split

	mu   sync.Mutex
	open map[*guardedFile]bool
	err  error
}

// NewGuard returns the guard of a split. Its checks end with ctx.
func NewGuard(ctx context.Context, files *fs.FS, s Split) *Guard {
	g := &Guard{ctx: ctx, files: files, split: s, listed: map[string]File{}, open: map[*guardedFile]bool{}}
	for _, f := range s.Files {
		g.listed[f.Path] = f
	}
	return g
}

// Open opens any file. One that has changed since it was listed fails with a [ChangedError].
func (g *Guard) Open(ctx context.Context, path string) (io.ReadSeekCloser, error) {
	r, err := g.files.Open(ctx, path)
	qualified, _ := g.files.Qualify(path)
	listed, ok := g.listed[qualified]
	switch {
	case ok && errors.Is(err, os.ErrNotExist) && !listed.Copied:
		return nil, g.note(listed.changed("removed"))
	case !ok || err != nil:
		return r, err
	}
	if err = listed.check(r); err == nil {
		_, err = r.Seek(0, io.SeekStart)
	}
	if err != nil {
		_ = r.Close()
		return nil, g.note(err)
	}
	if path == g.split.Path {
		store.Prefetch(r, store.Forecast{Stop: g.split.Start + g.split.Length})
	}
	f := &guardedFile{Reader: r, guard: g, listed: listed}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.open[f] = true
	return f, nil
}

// Finish checks the files that are still open, and returns the first failure of any check.
func (g *Guard) Finish() error {
	g.mu.Lock()
	open := slices.Collect(maps.Keys(g.open))
	g.mu.Unlock()
	for _, f := range open {
		_ = f.lastCheck()
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.err
}

func (g *Guard) note(err error) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.err = cmp.Or(g.err, err)
	return err
}

type guardedFile struct {
	fs.Reader
	guard  *Guard
	listed File
}

// Read refuses an early end, because the file may be whole again by the time of the last check.
func (f *guardedFile) Read(p []byte) (int, error) {
	n, err := f.Reader.Read(p)
	if errors.Is(err, io.EOF) {
		if at, seekErr := f.Seek(0, io.SeekCurrent); seekErr == nil && at < f.listed.Size {
			err = f.guard.note(f.listed.changed("truncated"))
		}
	}
	return n, err
}

func (f *guardedFile) Prefetch(forecast store.Forecast) { store.Prefetch(f.Reader, forecast) }

func (f *guardedFile) Close() error { return errors.Join(f.lastCheck(), f.Reader.Close()) }

// lastCheck finds a change that was made during the read. It runs only once.
func (f *guardedFile) lastCheck() error {
	g := f.guard
	g.mu.Lock()
	open := g.open[f]
	delete(g.open, f)
	g.mu.Unlock()
	if !open || len(f.listed.Digest) == 0 {
		return nil
	}
	again, err := g.files.Open(g.ctx, f.listed.Path)
	if err == nil {
		defer again.Close()
	}
	switch {
	case err == nil && again.Info().ID == f.Info().ID:
		err = f.listed.check(again)
	case err == nil || errors.Is(err, os.ErrNotExist):
		// The path no longer leads to the open file, which does no harm if that file's bytes are as they were.
		err = f.listed.checkDigest(f.Reader)
	}
	return g.note(err)
}
