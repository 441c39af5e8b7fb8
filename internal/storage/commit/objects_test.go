package commit

import (
	"bytes"
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"path"
	"strconv"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/storage/fs"
	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

// newObjects returns a file system in which dir is in an object store.
func newObjects(dir string) *memory {
	m := newMemory()
	m.objects, m.uploads = dir, map[string]openUpload{}
	return m
}

type openUpload struct{ path, label, data string }

// objects is a directory in that store. As in S3, a version follows from the bytes alone.
type objects struct {
	*memory
	dir  string
	call func(do func() error, what ...string) error
	// twice says whether a request is sent again because its reply was lost.
	twice func() bool
}

func (m *memory) Bucket(dir string) store.Bucket {
	if m.objects == "" || !strings.HasPrefix(dir+"/", m.objects+"/") {
		return nil
	}
	return objects{m, dir, func(do func() error, _ ...string) error { return do() }, func() bool { return false }}
}

func (p *process) Bucket(dir string) store.Bucket {
	if p.memory.Bucket(dir) == nil {
		return nil
	}
	return objects{p.memory, dir, p.call, func() bool { return oneIn(p.world.random, 30) }}
}

func oneIn(random *rand.Rand, n int) bool { return random != nil && random.IntN(n) == 0 }

func (o objects) change(do func() error, what ...string) error {
	if o.twice() {
		_ = o.call(do, what...)
	}
	return o.call(do, what...)
}

func (o objects) version(name string) string {
	n := o.find(o.dir + "/" + name)
	if n == nil || n.children != nil {
		return ""
	}
	sum := fnv.New64()
	sum.Write([]byte(n.data))
	return fmt.Sprint(sum.Sum64())
}

func (o objects) set(name, data, label, replaces string) error {
	if o.version(name) != replaces {
		return store.ErrChanged
	}
	ctx, p := context.Background(), o.dir+"/"+name
	_ = o.RemoveAll(ctx, p)
	err := o.WriteFile(ctx, p, []byte(data), fs.CreateOptions{})
	o.find(p).label = label
	return err
}

func (o objects) Objects(ctx context.Context, below string) (infos []fs.Info, err error) {
	err = o.call(func() error {
		entries, err := tree{FileSystem: o.memory}.walk(ctx, path.Dir(o.dir), nil)
		for _, e := range entries {
			name, inside := strings.CutPrefix(string(e.Name), path.Base(o.dir)+"/")
			if inside && !e.IsDir && (below == "" || strings.HasPrefix(name, below+"/")) {
				infos = append(infos, fs.Info{Path: name, Size: e.Size, ID: o.version(name)})
			}
		}
		return err
	}, "list", below)
	return infos, err
}

func (o objects) Get(ctx context.Context, name string) (data []byte, version string, err error) {
	err = o.call(func() error {
		data, err = o.ReadFile(ctx, o.dir+"/"+name)
		version = o.version(name)
		return err
	}, "get", name)
	return data, version, err
}

func (o objects) Put(_ context.Context, name string, data []byte, replaces string) (version string, err error) {
	err = o.change(func() error {
		err := o.set(name, string(data), "", replaces)
		version = o.version(name)
		return err
	}, "put", name, string(data))
	return version, err
}

func (o objects) Head(_ context.Context, name string) (version, label string, err error) {
	err = o.call(func() error {
		if version = o.version(name); version == "" {
			return missing(name)
		}
		label = o.find(o.dir + "/" + name).label
		return nil
	}, "head", name)
	return version, label, err
}

func (o objects) Delete(ctx context.Context, name, version string) error {
	return o.change(func() error {
		if o.version(name) == version {
			for p := o.dir + "/" + name; p != "/" && o.Remove(ctx, p) == nil; {
				p = path.Dir(p)
			}
		}
		return nil
	}, "delete", name)
}

type uploader struct {
	bytes.Buffer
	close func() error
	id    string
}

func (u *uploader) Close() error         { return u.close() }
func (*uploader) Abort()                 {}
func (u *uploader) Upload() store.Upload { return store.Upload{ID: u.id} }

func (o objects) Upload(_ context.Context, name, label string, before func() error) store.Uploader {
	u := &uploader{}
	u.close = func() error {
		if before != nil {
			if err := before(); err != nil {
				return err
			}
		}
		return o.change(func() error {
			o.lastUpload++
			u.id = strconv.Itoa(o.lastUpload)
			o.uploads[u.id] = openUpload{o.dir + "/" + name, label, u.String()}
			return nil
		}, "upload", name)
	}
	return u
}

func (o objects) Complete(_ context.Context, name string, u store.Upload, replaces string) error {
	return o.change(func() error {
		open, ok := o.uploads[u.ID]
		if !ok {
			return missing(name)
		}
		err := o.set(name, open.data, open.label, replaces)
		if err == nil {
			delete(o.uploads, u.ID)
		}
		return err
	}, "complete", name)
}

func (o objects) Abort(_ context.Context, name, id string) error {
	return o.change(func() error { delete(o.uploads, id); return nil }, "abort", name)
}

func (o objects) Uploads(context.Context) (map[string]string, error) {
	names := map[string]string{}
	return names, o.call(func() error {
		for id, u := range o.uploads {
			if name, inside := strings.CutPrefix(u.path, o.dir+"/"); inside {
				names[id] = name
			}
		}
		return nil
	}, "list uploads")
}

func (o objects) IsOpen(_ context.Context, name, id string) (open bool, err error) {
	err = o.call(func() error { _, open = o.uploads[id]; return nil }, "list parts", name)
	return open, err
}
