package commit

import (
	"context"
	"fmt"
	"net/url"
	"os"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

const (
	temporary = "_temporary"
	success   = "_SUCCESS"
)

// A Receipt is what a task's winning attempt has written.
type Receipt struct {
	Attempt ids.Attempt
	Files   []File `json:",omitempty"`
}

// File is one file of a Receipt.
type File struct {
	Dir  int // This is the place of its output directory among the job's.
	Name Name
	Size int64
	// Upload is set for a file in an object store.
	Upload store.Upload `json:",omitzero"`
}

// Name is a path inside an output directory. It may hold any bytes, so it is escaped on its way into JSON.
type Name string

// MarshalText implements encoding.TextMarshaler.
func (n Name) MarshalText() ([]byte, error) { return []byte(url.PathEscape(string(n))), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *Name) UnmarshalText(text []byte) error {
	name, err := url.PathUnescape(string(text))
	*n = Name(name)
	return err
}

// AttemptDir is where an attempt writes the files that are meant for dir.
func AttemptDir(dir string, attempt ids.Attempt) string {
	return fs.Join(dir, temporary, attempt.Task.Job.String(), attempt.String())
}

// Collect makes the receipt of an attempt that has closed its files. It lists the attempt's directories, since a
// Streaming command may put files there by itself. It fails if one of the paths in written has gone.
func Collect(ctx context.Context, files FileSystem, dirs []string, attempt ids.Attempt, written []string, uploads *Uploads,
) (Receipt, error) {
	receipt, found := Receipt{Attempt: attempt}, map[string]bool{}
	for i, dir := range dirs {
		entries, err := tree{FileSystem: files}.walk(ctx, AttemptDir(dir, attempt), nil)
		if err != nil {
			return Receipt{}, err
		}
		bucket := files.Bucket(dir)
		for _, e := range entries {
			switch file := fs.Join(AttemptDir(dir, attempt), string(e.Name)); {
			case e.IsDir:
			case bucket == nil:
				receipt.Files, found[file] = append(receipt.Files, File{Dir: i, Name: e.Name, Size: e.Size}), true
			default:
				if err := uploads.adopt(ctx, files, file, bucket, attempt.Task.Job, place{i, string(e.Name)}); err != nil {
					return Receipt{}, err
				}
			}
		}
	}
	uploaded, err := uploads.wait()
	if err != nil {
		return Receipt{}, err
	}
	for _, f := range uploaded {
		receipt.Files, found[fs.Join(AttemptDir(dirs[f.Dir], attempt), string(f.Name))] = append(receipt.Files, f), true
	}
	for _, file := range written {
		if !found[file] {
			return Receipt{}, fmt.Errorf("%s was deleted before it could be committed: %w", file, os.ErrNotExist)
		}
	}
	return receipt, nil
}

// Discard removes what an attempt has written. That only frees the space early, since no receipt lists those files.
func Discard(ctx context.Context, files FileSystem, dirs []string, attempt ids.Attempt) error {
	return each(dirs, func(dir string) error { return files.RemoveAll(ctx, AttemptDir(dir, attempt)) })
}
