package commit

import (
	"context"
	"errors"
	"os"
	"path"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin-mr/bobbin/internal/storage/fs"
	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

// FileSystem is the part of fs.FS that a commit uses, so that a test can stop a process between any two calls.
// Rename must be atomic, must fail if its target exists, and must not make the target's parent.
type FileSystem interface {
	Stat(ctx context.Context, p string) (fs.Info, error)
	List(ctx context.Context, dir string) ([]fs.Info, error)
	MkdirAll(ctx context.Context, dir string, perm os.FileMode) error
	Rename(ctx context.Context, from, to string) error
	Remove(ctx context.Context, p string) error
	RemoveAll(ctx context.Context, p string) error
	Open(ctx context.Context, p string) (fs.Reader, error)
	ReadFile(ctx context.Context, p string) ([]byte, error)
	WriteFile(ctx context.Context, p string, data []byte, o fs.CreateOptions) error
	// Bucket returns nil unless dir is in an object store.
	Bucket(dir string) store.Bucket
}

// parallelCalls is how many requests a commit has out at once.
const parallelCalls = 16

// tree adds steps on whole directories to a FileSystem.
type tree struct {
	FileSystem
	parallel int
}

func inParallel[T any](t tree, items []T, do func(T) error) error {
	if t.parallel <= 1 {
		return each(items, do)
	}
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(t.parallel)
	for _, item := range items {
		if failed.Err() == nil {
			group.Go(func() error { return do(item) })
		}
	}
	return group.Wait()
}

func call(step func() error) error { return step() }

func ignore(err, harmless error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}

func (t tree) exists(ctx context.Context, p string) (bool, error) {
	_, err := t.Stat(ctx, p)
	return err == nil, ignore(err, os.ErrNotExist)
}

// names lists a directory. One that is missing has no names.
func (t tree) names(ctx context.Context, dir string) ([]string, error) {
	entries, err := t.List(ctx, dir)
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = fs.Base(e.Path)
	}
	return names, ignore(err, os.ErrNotExist)
}

// An entry is a file or a directory, named by its path below some root.
type entry struct {
	Name  Name
	IsDir bool
	Size  int64
	ID    string
}

// walk lists what is below root, each directory before what it holds.
// It leaves out root's own _temporary, and the paths that keep refuses. A nil keep refuses none.
func (t tree) walk(ctx context.Context, root string, keep func(name string) bool) ([]entry, error) {
	var all []entry
	var visit func(dir string) error
	visit = func(dir string) error {
		infos, err := t.List(ctx, fs.Join(root, dir))
		if err != nil {
			return ignore(err, os.ErrNotExist)
		}
		return each(infos, func(info fs.Info) error {
			name := path.Join(dir, fs.Base(info.Path))
			if name == temporary || keep != nil && !keep(name) {
				return nil
			}
			all = append(all, entry{Name: Name(name), IsDir: info.IsDir, Size: info.Size, ID: info.ID})
			if info.IsDir {
				return visit(name)
			}
			return nil
		})
	}
	err := visit("")
	return all, err
}

// moveAll renames the named entries of one directory into another.
func (t tree) moveAll(ctx context.Context, names []string, from, to string) error {
	return inParallel(t, names, func(name string) error { return t.Rename(ctx, fs.Join(from, name), fs.Join(to, name)) })
}

// merge moves entries into a directory. It enters a subdirectory that is there already, and fails on a file that is.
func (t tree) merge(ctx context.Context, entries []fs.Info, to string, clash func(from, to string) error) error {
	return inParallel(t, entries, func(e fs.Info) error {
		target := fs.Join(to, fs.Base(e.Path))
		switch err := t.Rename(ctx, e.Path, target); {
		case !errors.Is(err, os.ErrExist):
			return err
		case !e.IsDir:
			return clash(e.Path, target)
		}
		inside, err := t.List(ctx, e.Path)
		if err != nil {
			return err
		}
		return t.merge(ctx, inside, target, clash)
	})
}
