// Package fs takes paths as Hadoop writes them, and passes each operation to the store that holds the path.
// A new kind of store implements store.Store and gets its scheme in FS.connect, or by Register.
package fs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/storage/hdfs"
	"github.com/bobbin-mr/bobbin/internal/storage/local"
	"github.com/bobbin-mr/bobbin/internal/storage/store"
	"github.com/bobbin-mr/bobbin/internal/storage/viewfs"
)

// These are the stores' types, so that callers need only this package.
type (
	Info          = store.Info
	Block         = store.Block
	CreateOptions = store.CreateOptions
	Reader        = store.Reader
	Writer        = store.Writer
)

// FS sends each path to its file system, and connects when that is first needed. It is safe for concurrent use.
type FS struct {
	conf *conf.Conf
	user *login.User

	mu     sync.Mutex
	stores map[string]*openStore // The key is the scheme and the authority.
}

// An openStore is a store that is in use, with the bytes that have passed through it.
type openStore struct {
	store.Store
	local         bool
	read, written atomic.Int64
}

// A location is a path together with the store that holds it.
type location struct {
	*openStore
	qualified  string // Users know the path by this name.
	resolved   string // This is the same, but with any viewfs link followed.
	path       string // The store knows it by this name.
	mountPoint bool
}

// New returns the file systems that the settings describe, as seen by a user.
func New(c *conf.Conf, u *login.User) *FS {
	return &FS{conf: c, user: u, stores: map[string]*openStore{}}
}

// Close drops all connections.
func (f *FS) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range f.stores {
		s.Close()
	}
	clear(f.stores)
}

// Qualify returns a path with its file system and from its root. A relative one starts at
// mapreduce.job.working.dir, or else at the current directory locally and at the user's home in HDFS.
func (f *FS) Qualify(p string) (string, error) {
	if p == "" {
		return "", fmt.Errorf("a path is empty: %w", os.ErrInvalid)
	}
	scheme, authority, rest := Split(p)
	defaultScheme, defaultAuthority, _ := Split(f.conf.Reader().String("fs.defaultFS", "file:///"))
	if scheme == "" && !path.IsAbs(rest) {
		dir, err := f.workingDir(defaultScheme, defaultAuthority)
		if err != nil {
			return "", err
		}
		scheme, authority, rest = Split(Join(dir, rest))
	}
	if scheme = cmp.Or(scheme, defaultScheme); scheme == defaultScheme {
		authority = cmp.Or(authority, defaultAuthority)
	}
	if scheme == "" {
		return "", errors.New("fs.defaultFS has no scheme; write it as hdfs://host:port or file:///")
	}
	return assemble(scheme, authority, path.Clean(rest)), nil
}

func (f *FS) workingDir(scheme, authority string) (string, error) {
	if dir := f.conf.Get("mapreduce.job.working.dir", ""); dir != "" {
		return dir, nil
	}
	if scheme == "file" {
		return os.Getwd()
	}
	homes := "dfs.user.home.dir.prefix"
	if scheme == "viewfs" {
		homes = viewfs.Prefix(f.conf, authority) + "homedir"
	}
	name, err := f.user.Name()
	return path.Join("/", f.conf.Reader().String(homes, "/user"), name), err
}

// Resolve is Qualify, but it also follows a viewfs link, for a reader that may not have the mount table.
func (f *FS) Resolve(p string) (string, error) {
	l, err := f.locate(p)
	return l.resolved, err
}

func (f *FS) locate(p string) (location, error) {
	l, err := f.locateInView(p)
	if err != nil {
		return l, err
	}
	if view, ok := l.Store.(*viewfs.Store); ok {
		if target, mountPoint := view.Follow(l.path); target != "" {
			linked, err := f.locate(target)
			linked.qualified, linked.mountPoint = l.qualified, mountPoint
			return linked, err
		}
	}
	return l, nil
}

// locateInView is locate without following a viewfs link.
func (f *FS) locateInView(p string) (location, error) {
	qualified, err := f.Qualify(p)
	if err != nil {
		return location{}, err
	}
	scheme, authority, rest := Split(qualified)
	if connectors[scheme] != nil && strings.ContainsAny(authority, ":@") { // The message must not repeat the path.
		return location{}, fmt.Errorf("a path that starts with %s:// may hold neither keys nor a port; "+
			"set fs.s3a.access.key, fs.s3a.secret.key and fs.s3a.endpoint", scheme)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	key := scheme + "://" + authority
	if f.stores[key] == nil {
		s, err := f.connect(scheme, authority)
		if err != nil {
			return location{}, fmt.Errorf("%s: %w", qualified, err)
		}
		f.stores[key] = &openStore{Store: s, local: scheme == "file"}
	}
	return location{openStore: f.stores[key], qualified: qualified, resolved: qualified, path: rest}, nil
}

// ErrUnknownScheme reports a path on a kind of file system that bobbin lacks.
var ErrUnknownScheme = errors.New("not supported; use hdfs, viewfs, s3a or file")

func (f *FS) connect(scheme, authority string) (store.Store, error) {
	switch scheme {
	case "file":
		if authority != "" && authority != "localhost" {
			return nil, errors.New("a local path has no host; write file:///path")
		}
		return local.New(f.conf)
	case "hdfs":
		return hdfs.New(f.conf, f.user, authority)
	case "viewfs":
		return viewfs.New(f.conf, authority, f)
	}
	if connect := connectors[scheme]; connect != nil {
		return connect(f.conf, f.user, f, scheme, authority)
	}
	if scheme == "s3a" || scheme == "s3" {
		const advice = `this program was built without S3; add the line import _ "github.com/bobbin-mr/bobbin/s3" to it`
		return nil, store.Meaning(errors.New(advice), ErrUnknownScheme)
	}
	return nil, fmt.Errorf("the file system %q is %w", scheme, ErrUnknownScheme)
}

// fail names the operation and the whole path in an error.
func (l location) fail(op string, err error) error {
	if inner, ok := err.(*os.PathError); ok { //nolint:errorlint // Only an outermost one repeats the path.
		err = inner.Err
	}
	if err == nil || err == io.EOF { //nolint:errorlint // Readers compare it by identity.
		return err
	}
	return &os.PathError{Op: op, Path: l.qualified, Err: err}
}

// at runs an operation on the store of a path.
func at[T any](ctx context.Context, f *FS, op, p string, do func(location) (T, error)) (result T, err error) {
	l, err := f.locate(p)
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return result, err
	}
	result, err = do(l)
	return result, l.fail(op, err)
}

func (f *FS) do(ctx context.Context, op, p string, do func(location) error) error {
	_, err := at(ctx, f, op, p, func(l location) (struct{}, error) { return struct{}{}, do(l) })
	return err
}

// takeAway is do for an operation that removes or moves a path, which a root or a mount point cannot be.
func (f *FS) takeAway(ctx context.Context, op, p string, do func(location) error) error {
	return f.do(ctx, op, p, func(l location) error {
		switch {
		case l.mountPoint:
			return viewfs.ErrMountPoint
		case l.path == "/":
			return fmt.Errorf("it is the root: %w", os.ErrInvalid)
		}
		return do(l)
	})
}
