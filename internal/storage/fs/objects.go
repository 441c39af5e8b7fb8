package fs

import (
	"context"
	"maps"
	"slices"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

// A Connector makes the store of a scheme and an authority. It must not use files before it has returned.
type Connector func(c *conf.Conf, u *login.User, files *FS, scheme, authority string) (store.Store, error)

var connectors = map[string]Connector{}

// Register adds a kind of store that only some programs link. It is called while packages are initialised.
func Register(scheme string, c Connector) { connectors[scheme] = c }

// Bucket returns the objects below a directory, or nil if that is not in an object store.
func (f *FS) Bucket(dir string) store.Bucket {
	if l, err := f.locate(dir); err == nil {
		if objects, ok := l.Store.(store.ObjectStore); ok {
			return countedBucket{objects.Bucket(l.path), l}
		}
	}
	return nil
}

type countedBucket struct {
	store.Bucket
	at location
}

func (b countedBucket) Upload(ctx context.Context, name, label string, before func() error) store.Uploader {
	return countedUploader{b.Bucket.Upload(ctx, name, label, before), b.at}
}

type countedUploader struct {
	store.Uploader
	at location
}

func (u countedUploader) Write(p []byte) (int, error) {
	n, err := u.Uploader.Write(p)
	u.at.written.Add(int64(n))
	return n, err
}

// Secrets returns the keys of the stores that have been used, by their aliases. A store whose keys cannot be had is left out.
// It would have failed the job by now if the job needed it, so it is one that only the site's settings name.
func (f *FS) Secrets(ctx context.Context) map[string][]byte {
	f.mu.Lock()
	stores := slices.Collect(maps.Values(f.stores))
	f.mu.Unlock()
	secrets := map[string][]byte{}
	for _, s := range stores {
		if holder, ok := s.Store.(store.SecretHolder); ok {
			if alias, secret, err := holder.Secret(ctx); err == nil {
				secrets[alias] = secret
			}
		}
	}
	return secrets
}
