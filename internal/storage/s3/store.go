// Package s3 is the store for Amazon S3, and for the servers that speak its protocol. It follows Hadoop's fs.s3a settings.
package s3

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

// A Store is one bucket. A directory exists for as long as there is an object below it.
type Store struct {
	conf           *conf.Conf
	user           *login.User
	files          *fs.FS // Credential stores are read from these.
	scheme, bucket string

	mu     sync.Mutex
	client *client
}

// New is an fs.Connector.
func New(c *conf.Conf, u *login.User, files *fs.FS, scheme, bucket string) (store.Store, error) {
	if bucket == "" {
		return nil, fmt.Errorf("the path has no bucket; write %s://bucket/path", scheme)
	}
	return &Store{conf: c, user: u, files: files, scheme: scheme, bucket: bucket}, nil
}

// Close implements store.Store.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client != nil {
		s.client.transport.CloseIdleConnections()
	}
}

func keyOf(p string) string { return strings.TrimPrefix(p, "/") }

// prefixOf returns how the keys in a directory start.
func prefixOf(dir string) string { return keyOf(strings.TrimSuffix(dir, "/") + "/") }

// Stat asks both for an object and for what is below it, at the same time.
func (s *Store) Stat(ctx context.Context, p string) (store.Info, error) {
	c, err := s.connect(ctx)
	if err != nil {
		return store.Info{}, err
	}
	file, fileErr := object{}, errMissing
	var head sync.WaitGroup
	if p != "/" {
		head.Go(func() { file, fileErr = c.head(ctx, keyOf(p)) })
	}
	isDir, dirErr := c.hasAny(ctx, prefixOf(p))
	switch head.Wait(); {
	// Some tools mark a directory with an empty object of its name, and only the listing tells that from an empty file.
	case fileErr == nil && (file.Size > 0 || !isDir && dirErr == nil):
		return file.Info, nil
	case dirErr != nil: // A reply to HEAD has no body, so this error says more.
		return store.Info{}, dirErr
	case isDir || p == "/":
		return store.Info{IsDir: true}, nil
	}
	return store.Info{}, fileErr
}

// List implements store.Store.
func (s *Store) List(ctx context.Context, dir string) ([]store.Info, error) {
	c, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	found, err := c.list(ctx, prefixOf(dir), "/")
	if err != nil {
		return nil, err
	} else if len(found) == 0 && dir != "/" {
		return nil, errMissing
	}
	return store.Entries(found)
}

// Open implements store.Store.
func (s *Store) Open(ctx context.Context, p string) (store.Reader, error) {
	c, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	return c.open(ctx, keyOf(p))
}

// Create implements store.Store. The object appears when it is closed.
func (s *Store) Create(ctx context.Context, p string, _ store.CreateOptions) (store.Writer, error) {
	if _, err := s.connect(ctx); err != nil {
		return nil, err
	}
	return newFile(ctx, s, keyOf(p)), nil
}

// MkdirAll has nothing to make.
func (*Store) MkdirAll(context.Context, string, os.FileMode) error { return nil }

// Remove deletes the objects one by one, since S3 charges nothing for that and every store supports it.
func (s *Store) Remove(ctx context.Context, p string, recursive bool) error {
	info, err := s.Stat(ctx, p)
	if err != nil {
		return err
	}
	c, err := s.connect(ctx)
	if err != nil {
		return err
	}
	if !info.IsDir {
		return c.delete(ctx, keyOf(p), "")
	}
	found, err := c.list(ctx, prefixOf(p), "")
	if err != nil {
		return err
	}
	if !recursive && slices.ContainsFunc(found, func(o store.Info) bool { return o.Path != "" }) {
		return errors.New("the directory is not empty")
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(64)
	for _, o := range slices.Backward(found) {
		group.Go(func() error { return c.delete(ctx, prefixOf(p)+o.Path, "") })
	}
	return group.Wait()
}
