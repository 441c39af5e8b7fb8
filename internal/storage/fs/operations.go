package fs

import (
	"context"
	"errors"
	"os"

	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

// Stat describes a file or directory.
func (f *FS) Stat(ctx context.Context, p string) (Info, error) {
	return at(ctx, f, "stat", p, func(l location) (Info, error) {
		info, err := l.Stat(ctx, l.path)
		info.Path = l.qualified
		return info, err
	})
}

// List describes what a directory holds, sorted by name.
func (f *FS) List(ctx context.Context, dir string) ([]Info, error) {
	return at(ctx, f, "list", dir, func(l location) ([]Info, error) {
		infos, err := l.List(ctx, l.path)
		for i := range infos {
			infos[i].Path = Join(l.qualified, infos[i].Path)
		}
		return infos, err
	})
}

// MkdirAll makes a directory and its missing parents. The perm means what it does in CreateOptions.
func (f *FS) MkdirAll(ctx context.Context, dir string, perm os.FileMode) error {
	return f.do(ctx, "mkdir", dir, func(l location) error { return l.MkdirAll(ctx, l.path, perm) })
}

// Rename moves a file or directory within one file system. It fails with os.ErrExist if to exists, and with
// errors.ErrUnsupported in a store that cannot rename.
func (f *FS) Rename(ctx context.Context, from, to string) error {
	target, err := f.locate(to)
	if err != nil {
		return err
	}
	return f.takeAway(ctx, "rename to "+target.qualified+" from", from, func(l location) error {
		if l.openStore != target.openStore {
			return errors.New("they are in different file systems")
		}
		if renamer, ok := l.Store.(store.Renamer); ok {
			return renamer.Rename(ctx, l.path, target.path)
		}
		return errors.ErrUnsupported
	})
}

// Remove deletes a file or an empty directory.
func (f *FS) Remove(ctx context.Context, p string) error {
	return f.takeAway(ctx, "remove", p, func(l location) error { return l.Remove(ctx, l.path, false) })
}

// RemoveAll deletes a tree. One that does not exist is no error.
func (f *FS) RemoveAll(ctx context.Context, p string) error {
	return f.takeAway(ctx, "remove", p, func(l location) error {
		if err := l.Remove(ctx, l.path, true); !errors.Is(err, os.ErrNotExist) {
			return err
		}
		return nil
	})
}

// Chmod sets permissions. It fails with errors.ErrUnsupported in a store that has none.
func (f *FS) Chmod(ctx context.Context, p string, perm os.FileMode) error {
	return f.do(ctx, "chmod", p, func(l location) error {
		if chmoder, ok := l.Store.(store.Chmoder); ok {
			return chmoder.Chmod(ctx, l.path, perm)
		}
		return errors.ErrUnsupported
	})
}

// ErasureCoded reports whether Hadoop would erasure-code a new file at p. Create never does.
func (f *FS) ErasureCoded(ctx context.Context, p string) bool {
	if f.Bucket(p) != nil {
		return false
	}
	p, err := f.Resolve(p)
	for err == nil && p != Dir(p) {
		p = Dir(p)
		if info, err := f.Stat(ctx, p); !errors.Is(err, os.ErrNotExist) {
			return info.ErasureCoded
		}
	}
	return false
}
