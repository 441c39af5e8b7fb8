package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// An ObjectStore has no rename. Its directories are only the common beginnings of its objects' names.
type ObjectStore interface {
	Bucket(dir string) Bucket
}

// ErrChanged reports that an object is not the version that a request required.
var ErrChanged = errors.New("someone else has made, changed or deleted the object")

// ErrBadParts reports an upload that no later request can complete either.
var ErrBadParts = errors.New("the store refuses the file's parts")

// A Bucket is the part of an object store below one directory, and its names are relative to that directory.
//
// A version follows from an object's bytes, so two objects with the same bytes may have the same version. A request that
// replaces a version fails with ErrChanged if another is there, and the empty version stands for no object.
// A request may be sent twice, so ErrChanged can also mean that its own first try has worked.
type Bucket interface {
	// Objects lists all that is below a subdirectory, or below the directory itself if that is empty, at any depth.
	// Each Path is a name, and each ID a version. The name of a directory's marker ends with a slash.
	Objects(ctx context.Context, below string) ([]Info, error)
	Get(ctx context.Context, name string) (data []byte, version string, err error)
	Put(ctx context.Context, name string, data []byte, replaces string) (version string, err error)
	// Head returns an object's version, and the label that its upload was given.
	Head(ctx context.Context, name string) (version, label string, err error)
	// Delete removes one version of an object. It is no error if that is not there.
	Delete(ctx context.Context, name, version string) error

	// Upload starts a file that no reader sees until Complete. It calls before, unless that is nil, ahead of its first request.
	Upload(ctx context.Context, name, label string, before func() error) Uploader
	// Complete turns an upload into an object. It fails with os.ErrNotExist if the upload is no longer open.
	Complete(ctx context.Context, name string, u Upload, replaces string) error
	// Abort drops an upload, unless it is no longer open.
	Abort(ctx context.Context, name, id string) error
	// Uploads returns the names of the open uploads by their ids. Some stores leave uploads out.
	Uploads(ctx context.Context) (map[string]string, error)
	IsOpen(ctx context.Context, name, id string) (bool, error)
}

// An Upload is all that it takes to complete a file whose bytes are in the store.
type Upload struct {
	ID    string
	Parts string // Only the store knows what this means.
}

// An Uploader is a file whose Close leaves its upload open.
type Uploader interface {
	Writer
	// Upload may be called once Close has returned nil.
	Upload() Upload
}

// A SecretHolder has keys that a job's other processes need too.
type SecretHolder interface {
	// Secret returns what those processes must find among their credentials, and under which alias.
	Secret(ctx context.Context) (alias string, secret []byte, err error)
}

// Entries turns the objects and prefixes that are directly in a directory into what Store.List returns.
// It leaves out the markers with which other programs stand for directories.
func Entries(objects []Info) ([]Info, error) {
	entries, dirs := make([]Info, 0, len(objects)), map[string]bool{}
	for _, o := range objects {
		dirs[o.Path] = o.IsDir
	}
	for _, o := range objects {
		if o.Path == "" || o.Size == 0 && (dirs[o.Path+"/"] || strings.HasSuffix(o.Path, "_$folder$")) {
			continue
		}
		if o.Path = strings.TrimSuffix(o.Path, "/"); o.Path == "" || o.Path == "." || o.Path == ".." {
			return nil, fmt.Errorf("it holds a key with /%s/ in it, which no path can name; rename that object", o.Path)
		}
		entries = append(entries, o)
	}
	slices.SortStableFunc(entries, ByPath)
	return entries, nil
}
