package commit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// memory is a file system that is quick enough for thousands of simulated runs.
type memory struct {
	root   *node
	lastID int

	objects    string // What is below this directory is in an object store.
	uploads    map[string]openUpload
	lastUpload int
}

type node struct {
	id       int
	data     string
	label    string
	children map[string]*node // This is nil for a file.
}

func newMemory() *memory { return &memory{root: &node{children: map[string]*node{}}} }

func (m *memory) find(p string) *node {
	n := m.root
	for name := range strings.SplitSeq(p, "/") {
		if name != "" && n != nil {
			n = n.children[name]
		}
	}
	return n
}

func (n *node) info(p string) fs.Info {
	return fs.Info{Path: p, ID: strconv.Itoa(n.id), Size: int64(len(n.data)), IsDir: n.children != nil}
}

func missing(p string) error { return fmt.Errorf("%s: %w", p, os.ErrNotExist) }

func (m *memory) add(p string, n *node) error {
	parent := m.find(path.Dir(p))
	switch {
	case parent == nil || parent.children == nil:
		return missing(p)
	case parent.children[path.Base(p)] != nil:
		return fmt.Errorf("%s: %w", p, os.ErrExist)
	}
	if n.id == 0 {
		m.lastID++
		n.id = m.lastID
	}
	parent.children[path.Base(p)] = n
	return nil
}

func (m *memory) Stat(_ context.Context, p string) (fs.Info, error) {
	if n := m.find(p); n != nil {
		return n.info(p), nil
	}
	return fs.Info{}, missing(p)
}

func (m *memory) List(_ context.Context, dir string) (infos []fs.Info, _ error) {
	n := m.find(dir)
	if n == nil {
		return nil, missing(dir)
	}
	for _, name := range slices.Sorted(maps.Keys(n.children)) {
		infos = append(infos, n.children[name].info(dir+"/"+name))
	}
	return infos, nil
}

func (m *memory) MkdirAll(ctx context.Context, dir string, _ os.FileMode) error {
	if n := m.find(dir); n != nil && n.children != nil {
		return nil
	}
	if err := m.MkdirAll(ctx, path.Dir(dir), 0); err != nil {
		return err
	}
	return m.add(dir, &node{children: map[string]*node{}})
}

func (m *memory) Rename(ctx context.Context, from, to string) error {
	n := m.find(from)
	if n == nil {
		return missing(from)
	}
	if err := m.add(to, n); err != nil {
		return err
	}
	return m.RemoveAll(ctx, from)
}

func (m *memory) Remove(ctx context.Context, p string) error {
	if n := m.find(p); n == nil {
		return missing(p)
	} else if len(n.children) > 0 {
		return errors.New("the directory is not empty")
	}
	return m.RemoveAll(ctx, p)
}

func (m *memory) RemoveAll(_ context.Context, p string) error {
	if parent := m.find(path.Dir(p)); parent != nil {
		delete(parent.children, path.Base(p))
	}
	return nil
}

func (m *memory) ReadFile(_ context.Context, p string) ([]byte, error) {
	if n := m.find(p); n != nil {
		return []byte(n.data), nil
	}
	return nil, missing(p)
}

func (*memory) Open(context.Context, string) (fs.Reader, error) { return nil, errors.ErrUnsupported }

func (m *memory) WriteFile(ctx context.Context, p string, data []byte, _ fs.CreateOptions) error {
	if err := m.MkdirAll(ctx, path.Dir(p), 0); err != nil {
		return err
	}
	return m.add(p, &node{data: string(data)})
}

// The simulation proves nothing unless its file system fails where a real one does.
func TestMemoryBehavesLikeTheLocalFileSystem(t *testing.T) {
	ctx, random, root := t.Context(), rand.New(rand.NewPCG(1, 1)), t.TempDir()
	systems := []FileSystem{newMemory(), fs.New(conf.New(), nil)}
	dirs := []string{"/a", "/b", "/a/a", "/a/b", "/b/a", "/b/b"}
	for step := range 2000 {
		dir, other, op := root+dirs[random.IntN(len(dirs))], root+dirs[random.IntN(len(dirs))], random.IntN(7)
		if strings.HasPrefix(other, dir) {
			continue
		}
		var results [2]string
		for i, files := range systems {
			err := files.MkdirAll(ctx, root, 0)
			switch op {
			case 0:
				err = files.MkdirAll(ctx, dir, 0)
			case 1:
				err = files.WriteFile(ctx, dir+"/file", []byte("x"), fs.CreateOptions{})
			case 2, 3:
				from, to := dir+strings.Repeat("/file", op-2), other+strings.Repeat("/file", op-2)
				_, absent := files.Stat(ctx, from)
				if err = files.Rename(ctx, from, to); absent != nil && err != nil {
					err = absent // Either error will do if the target exists too.
				}
			case 4:
				if files.Remove(ctx, dir) != nil {
					err = os.ErrInvalid
				}
			case 5:
				err = files.RemoveAll(ctx, dir)
			case 6:
				_, err = files.List(ctx, dir)
			}
			results[i] = fmt.Sprint(err == nil, errors.Is(err, os.ErrExist), errors.Is(err, os.ErrNotExist))
			entries, _ := tree{FileSystem: files}.walk(ctx, root, nil)
			for _, e := range entries {
				results[i] += " " + string(e.Name)
			}
		}
		if results[0] != results[1] {
			t.Fatalf("step %d, operation %d on %s and %s:\nmemory: %s\nlocal:  %s", step, op, dir, other, results[0], results[1])
		}
	}
}
