package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// Inputs lie under one of two roots. Those in HDFS are written from the client host, which has no DataNode, so their
// blocks spread. The local ones outlive the cluster.
const hdfsRoot, localPrefix = "/tmp/bench", "file://"

func localRoot() string { return localPrefix + *dataDir }

// plainPath is for programs that do not know Hadoop's paths.
func plainPath(path string) string { return strings.TrimPrefix(path, localPrefix) }

var files *fs.FS

func openFiles() error {
	settings, err := conf.Load(cluster.Current().ConfDir())
	if err != nil {
		return err
	}
	user, err := login.Current(settings)
	if err == nil {
		files = fs.New(settings, user)
	}
	return err
}

// store makes a file or a directory under root, unless an earlier run did.
func store(root, name string, write func(path string) error) (path string, err error) {
	ctx, began := context.Background(), time.Now()
	path = root + "/" + name
	if _, err := files.Stat(ctx, path); !errors.Is(err, os.ErrNotExist) {
		return path, err
	}
	partial := path + "-partial"
	if err := errors.Join(files.RemoveAll(ctx, partial), files.MkdirAll(ctx, root, 0)); err != nil {
		return "", err
	}
	if err := write(partial); err != nil {
		return "", err
	}
	syscall.Sync() // Otherwise the first engine would share the disk with this.
	fmt.Fprintf(os.Stderr, "Made %s in %.0f s.\n", path, time.Since(began).Seconds())
	return path, files.Rename(ctx, partial, path)
}

// storeOnce is store for what is slow to make. That is made on the local disk, and only copied to each new cluster.
func storeOnce(root, name string, write func(path string) error) (string, error) {
	local, err := store(localRoot(), name, write)
	if err != nil || root == localRoot() {
		return local, err
	}
	return store(root, name, func(path string) error {
		return walk(local, func(name string, r io.Reader) error {
			return create(path+name, func(w io.Writer) error {
				_, err := io.Copy(w, r)
				return err
			})
		})
	})
}

func create(path string, write func(io.Writer) error) error {
	file, err := files.Create(context.Background(), path, fs.CreateOptions{Replication: *replication})
	if err != nil {
		return err
	}
	defer file.Abort()
	buffer := bufio.NewWriterSize(struct{ io.Writer }{file}, 1<<20)
	if err := errors.Join(write(buffer), buffer.Flush()); err != nil {
		return err
	}
	return file.Close()
}

func createWith(path string, content []byte) error {
	return create(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// walk reads the files at or under a path, in order, but for those that Hadoop hides. Their names are what follows the path.
func walk(path string, read func(name string, r io.Reader) error) error {
	ctx := context.Background()
	if info, err := files.Stat(ctx, path); err != nil {
		return err
	} else if !info.IsDir {
		file, err := files.Open(ctx, path)
		if err != nil {
			return err
		}
		defer file.Close()
		return read("", file)
	}
	entries, err := files.List(ctx, path)
	for _, entry := range entries {
		if base := fs.Base(entry.Path); err == nil && !fs.IsHidden(base) {
			err = walk(entry.Path, func(name string, r io.Reader) error { return read("/"+base+name, r) })
		}
	}
	return err
}

// concatenated reads all that walk finds as one stream.
func concatenated(path string) io.ReadCloser {
	r, w := io.Pipe()
	go func() {
		buffer := make([]byte, 1<<20)
		w.CloseWithError(walk(path, func(_ string, file io.Reader) error {
			_, err := io.CopyBuffer(w, struct{ io.Reader }{file}, buffer)
			return err
		}))
	}()
	return r
}
