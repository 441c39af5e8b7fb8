package fs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"

	"github.com/bobbin-mr/bobbin/internal/hadoop/kms"
	"github.com/bobbin-mr/bobbin/internal/storage/store"
	"github.com/bobbin-mr/bobbin/ipc"
)

// KMS returns the key management server of a path's file system, or nil if that has none.
func (f *FS) KMS(ctx context.Context, p string) (*kms.Client, error) {
	return at(ctx, f, "find the KMS of", p, func(l location) (*kms.Client, error) {
		if zoner, ok := l.Store.(store.Zoner); ok {
			return zoner.KMS(ctx)
		}
		return nil, nil
	})
}

// Zone identifies the encryption zone that holds a path, or would hold it. It returns 0 if there is none.
func (f *FS) Zone(ctx context.Context, p string) (int64, error) {
	return at(ctx, f, "find the encryption zone of", p, func(l location) (int64, error) {
		if zoner, ok := l.Store.(store.Zoner); ok {
			return zoner.Zone(ctx, l.path)
		}
		return 0, nil
	})
}

// AddKMSTokens lets a job use the KMS of each file system of paths. It must follow the job's calls of CheckReadable and
// CheckKey, which show whether the job can do without.
func (f *FS) AddKMSTokens(ctx context.Context, renewer string, paths []string, job *ipc.Credentials, warn func(string)) error {
	paths, err := f.withViewTargets(paths)
	asked := map[*openStore]bool{}
	for i := 0; i < len(paths) && err == nil; i++ {
		err = f.do(ctx, "get a KMS token for", paths[i], func(l location) error {
			zoner, ok := l.Store.(store.Zoner)
			if !ok || asked[l.openStore] {
				return nil
			}
			asked[l.openStore] = true
			return zoner.AddKMSToken(ctx, renewer, job, warn)
		})
	}
	return err
}

// CheckKey fails if dir is in an encryption zone, or would be, and the user cannot write files with that zone's key.
// Only a real file's key can show that, so it makes an empty hidden file in the nearest directory that exists.
func (f *FS) CheckKey(ctx context.Context, dir string) error {
	l, err := f.locate(dir)
	if err != nil {
		return err
	}
	if _, ok := l.Store.(store.Zoner); !ok {
		return nil
	}
	nearest, err := f.Stat(ctx, l.resolved)
	for errors.Is(err, os.ErrNotExist) && l.resolved != Dir(l.resolved) {
		l.resolved = Dir(l.resolved)
		nearest, err = f.Stat(ctx, l.resolved)
	}
	if err != nil || !nearest.Encrypted {
		return err
	}
	w, err := f.Create(ctx, Join(nearest.Path, "_key-check-"+rand.Text()), CreateOptions{})
	if err == nil {
		w.Abort()
	} else if inner, ok := errors.AsType[*os.PathError](err); ok {
		return fmt.Errorf("%s: %w", l.qualified, inner.Err)
	}
	return err
}
