package s3

import (
	"context"
	"math"
	"os"
	"slices"

	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

// directory implements store.Bucket.
type directory struct {
	store  *Store
	prefix string
}

// Bucket implements store.ObjectStore.
func (s *Store) Bucket(dir string) store.Bucket { return directory{s, prefixOf(dir)} }

// fail names the operation and the whole path in an error.
func (s *Store) fail(op, key string, err error) error {
	if err == nil {
		return nil
	}
	return &os.PathError{Op: op, Path: s.scheme + "://" + s.bucket + "/" + key, Err: err}
}

func (d directory) do(ctx context.Context, op, name string, request func(c *client, key string) error) error {
	c, err := d.store.connect(ctx)
	if err == nil {
		err = request(c, d.prefix+name)
	}
	return d.store.fail(op, d.prefix+name, err)
}

func (d directory) Objects(ctx context.Context, below string) (found []store.Info, err error) {
	if below != "" {
		below += "/"
	}
	err = d.do(ctx, "list", below, func(c *client, prefix string) (err error) {
		found, err = c.list(ctx, prefix, "")
		return err
	})
	found = slices.DeleteFunc(found, func(o store.Info) bool { return o.Path == "" }) // That is the directory's own marker.
	for i := range found {
		found[i].Path = below + found[i].Path
	}
	return found, err
}

func (d directory) Get(ctx context.Context, name string) (data []byte, version string, err error) {
	err = d.do(ctx, "read", name, func(c *client, key string) error {
		body, out, err := c.get(ctx, key, "", math.MaxInt32)
		if err == nil {
			data, version = body, bare(out.ETag)
		}
		return err
	})
	return data, version, err
}

func (d directory) Put(ctx context.Context, name string, data []byte, replaces string) (version string, err error) {
	err = d.do(ctx, "write", name, func(c *client, key string) (err error) {
		version, err = c.put(ctx, key, "", sectionOf(data), replaces)
		return err
	})
	return version, err
}

func (d directory) Head(ctx context.Context, name string) (version, label string, err error) {
	err = d.do(ctx, "stat", name, func(c *client, key string) error {
		o, err := c.head(ctx, key)
		version, label = o.ID, o.label
		return err
	})
	return version, label, err
}

func (d directory) Delete(ctx context.Context, name, version string) error {
	return d.do(ctx, "remove", name, func(c *client, key string) error { return c.delete(ctx, key, version) })
}

func (d directory) Upload(ctx context.Context, name, label string, before func() error) store.Uploader {
	return &writer{ctx: ctx, store: d.store, key: d.prefix + name, label: label, before: before}
}

func (d directory) Complete(ctx context.Context, name string, u store.Upload, replaces string) error {
	return d.do(ctx, "complete the upload of", name, func(c *client, key string) error { return c.complete(ctx, key, u, replaces) })
}

func (d directory) Abort(ctx context.Context, name, id string) error {
	return d.do(ctx, "abort the upload of", name, func(c *client, key string) error { return c.abort(ctx, key, id) })
}

func (d directory) Uploads(ctx context.Context) (names map[string]string, err error) {
	err = d.do(ctx, "list the uploads in", "", func(c *client, prefix string) (err error) {
		names, err = c.uploads(ctx, prefix)
		return err
	})
	return names, err
}

func (d directory) IsOpen(ctx context.Context, name, id string) (open bool, err error) {
	err = d.do(ctx, "list the parts of", name, func(c *client, key string) (err error) {
		open, err = c.isOpen(ctx, key, id)
		return err
	})
	return open, err
}
