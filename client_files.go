package bobbin

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// A DirEntry is a file or a directory that [Client.List] has found.
type DirEntry struct {
	Name    string // This is the last element of the path.
	Path    string // It names the file system too, as in hdfs://namenode:8020/logs/monday.
	Size    int64
	IsDir   bool
	ModTime time.Time

	_ struct{} // This forces literals to name their fields, so that more can be added.
}

// List returns what a directory holds, sorted by name. That includes names such as _SUCCESS, which jobs do not read.
// If there is no such directory, the error matches [os.ErrNotExist].
//
// In this and the client's other calls on files, a path with no scheme is in the default file system, and no
// character is a wildcard.
func (c *Client) List(ctx context.Context, dir string) ([]DirEntry, error) {
	if err := c.checkAttached(); err != nil {
		return nil, err
	}
	infos, err := c.fs.List(ctx, dir)
	if err != nil {
		return nil, err
	}
	entries := make([]DirEntry, len(infos))
	for i, info := range infos {
		entries[i] = DirEntry{Name: fs.Base(info.Path), Path: info.Path, Size: info.Size, IsDir: info.IsDir, ModTime: info.ModTime}
	}
	return entries, nil
}

// Exists reports whether there is a file or a directory at path. It returns an error if it cannot tell.
func (c *Client) Exists(ctx context.Context, path string) (bool, error) {
	if err := c.checkAttached(); err != nil {
		return false, err
	}
	_, err := c.fs.Stat(ctx, path)
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return false, nil
	}
	return err == nil, err
}

// Rename gives a file or a directory another path in the same file system, in one step. The directory above the new
// path must exist. Rename never replaces anything, and never moves into a directory: if to exists, the error matches
// [os.ErrExist]. In an object store, which cannot rename, it matches [errors.ErrUnsupported].
func (c *Client) Rename(ctx context.Context, from, to string) error {
	if err := c.checkAttached(); err != nil {
		return err
	}
	if explains, err := c.explains(); explains || err != nil {
		return err
	}
	return c.fs.Rename(ctx, from, to)
}

// RemoveAll deletes a file or a directory tree, such as the output of an earlier job, without using the trash.
// A path that does not exist is no error. Like [Client.Rename], it does nothing under bobbin.client.explain.
func (c *Client) RemoveAll(ctx context.Context, path string) error {
	if err := c.checkAttached(); err != nil {
		return err
	}
	if explains, err := c.explains(); explains || err != nil {
		return err
	}
	return c.fs.RemoveAll(ctx, path)
}
