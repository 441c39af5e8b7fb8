package fs

import (
	"context"
	"errors"
	"io"

	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

// Open opens a file for reading. Reads may fail once ctx has ended.
func (f *FS) Open(ctx context.Context, p string) (Reader, error) {
	return at(ctx, f, "open", p, func(l location) (Reader, error) {
		r, err := l.Open(ctx, l.path)
		if err != nil {
			return nil, err
		}
		return reader{r, l}, nil
	})
}

// Create makes a new file and its missing parents. It fails with os.ErrExist if the file exists.
// Small writes are slow, so put a buffer in front.
func (f *FS) Create(ctx context.Context, p string, o CreateOptions) (Writer, error) {
	return at(ctx, f, "create", p, func(l location) (Writer, error) {
		w, err := l.Create(ctx, l.path, o)
		if err != nil {
			return nil, err
		}
		return writer{w, l}, nil
	})
}

// ReadFile returns all of a file.
func (f *FS) ReadFile(ctx context.Context, p string) ([]byte, error) {
	r, err := f.Open(ctx, p)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(r)
	return data, errors.Join(err, r.Close())
}

// WriteFile is Create, Write and Close.
func (f *FS) WriteFile(ctx context.Context, p string, data []byte, o CreateOptions) error {
	w, err := f.Create(ctx, p, o)
	if err != nil {
		return err
	}
	if _, err := w.Write(data); err != nil {
		w.Abort()
		return err
	}
	return w.Close()
}

// Traffic is how many bytes of files have been read and written.
type Traffic struct{ LocalRead, LocalWritten, HDFSRead, HDFSWritten, S3Read, S3Written int64 }

// Traffic returns the totals so far.
func (f *FS) Traffic() (t Traffic) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range f.stores {
		read, written := &t.HDFSRead, &t.HDFSWritten
		if s.local {
			read, written = &t.LocalRead, &t.LocalWritten
		} else if _, ok := s.Store.(store.ObjectStore); ok {
			read, written = &t.S3Read, &t.S3Written
		}
		*read += s.read.Load()
		*written += s.written.Load()
	}
	return t
}

type reader struct {
	Reader
	at location
}

func (r reader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.at.read.Add(int64(n))
	return n, r.at.fail("read", err)
}

func (r reader) Prefetch(f store.Forecast) { store.Prefetch(r.Reader, f) }

func (r reader) Info() Info {
	info := r.Reader.Info()
	info.Path = r.at.qualified
	return info
}

type writer struct {
	Writer
	at location
}

func (w writer) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.at.written.Add(int64(n))
	return n, w.at.fail("write", err)
}

func (w writer) Close() error { return w.at.fail("close", w.Writer.Close()) }
