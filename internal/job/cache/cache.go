// Package cache handles -files and -archives: the files that every attempt finds in its working directory.
package cache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/job/staging"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// Entry is one file, directory or archive.
type Entry struct {
	Name    string // The file has this name in the working directory.
	Source  fs.Info
	Archive bool
}

// taken are the names that YARN, the master or the worker put in the same directory.
var taken = []string{
	staging.ConfFile, staging.BinaryFile, "jobSubmitDir", "tmp", "output", "container_tokens", "launch_container.sh",
}

// Resolve finds each "path" or "path#alias". A path with no scheme is on this machine.
func Resolve(ctx context.Context, files *fs.FS, plain, archives []string) ([]Entry, error) {
	var entries []Entry
	for i, spec := range slices.Concat(plain, archives) {
		e, err := resolve(ctx, files, spec, i >= len(plain))
		if err != nil {
			return nil, fmt.Errorf("cannot ship %s to the tasks: %w", spec, err)
		}
		at := slices.IndexFunc(entries, func(other Entry) bool { return other.Name == e.Name })
		switch {
		case at < 0:
			entries = append(entries, e)
		case entries[at].Source.Path != e.Source.Path || entries[at].Archive != e.Archive:
			return nil, fmt.Errorf("%s and %s would both be named %s in the tasks' directory; rename one with #alias",
				entries[at].Source.Path, e.Source.Path, e.Name)
		}
	}
	return entries, nil
}

func resolve(ctx context.Context, files *fs.FS, spec string, archive bool) (e Entry, err error) {
	path, alias, aliased := strings.Cut(spec, "#")
	if scheme, _, _ := fs.Split(path); scheme == "" {
		if path, err = filepath.Abs(path); err != nil {
			return e, err
		}
		path = "file:" + path
	}
	if e.Source, err = files.Stat(ctx, path); err != nil {
		return e, err
	}
	if err := checkReadable(ctx, files, e.Source); err != nil {
		return e, err
	}
	if e.Name, e.Archive = alias, archive; !aliased {
		e.Name = fs.Base(e.Source.Path)
	}
	switch {
	// YARN puts the name between double quotes in a shell script, unescaped.
	case e.Name == "" || e.Name == "." || e.Name == ".." || strings.ContainsAny(e.Name, "/\"$`\\\n"):
		return e, fmt.Errorf("%q cannot name a file in a container; choose another name with #alias", e.Name)
	case slices.Contains(taken, e.Name):
		return e, fmt.Errorf("the name %s is taken in a container; choose another with #alias", e.Name)
	case archive && (e.Source.IsDir || unpackerFor(e.Source.Path) == nil):
		return e, errors.New("an archive's name must end in .zip, .jar, .tar, .tar.gz or .tgz")
	}
	return e, nil
}

// checkReadable enters only directories in encryption zones, whose keys a job must not lack.
func checkReadable(ctx context.Context, files *fs.FS, entries ...fs.Info) error {
	var plain []fs.Info
	for i := 0; i < len(entries); i++ {
		if e := entries[i]; !e.IsDir {
			plain = append(plain, e)
		} else if e.Encrypted {
			inside, err := files.List(ctx, e.Path)
			if err != nil {
				return err
			}
			entries = append(entries, inside...)
		}
	}
	return files.CheckReadable(ctx, plain)
}

// Copy copies a file or a tree. All that it makes is private to the user, and executable, as YARN leaves it.
func Copy(ctx context.Context, files *fs.FS, from fs.Info, to string, replication int) error {
	return copyTree(ctx, files, from, to, replication, 0)
}

// maxDepth stops a symbolic link to a parent from being followed for ever.
const maxDepth = 32

func copyTree(ctx context.Context, files *fs.FS, from fs.Info, to string, replication, depth int) error {
	if !from.IsDir {
		return copyFile(ctx, files, from.Path, to, replication)
	}
	if depth == maxDepth {
		return fmt.Errorf("%s is more than %d directories deep", from.Path, maxDepth)
	}
	children, err := files.List(ctx, from.Path)
	if err != nil {
		return err
	}
	if err := files.MkdirAll(ctx, to, ownerOnly); err != nil {
		return err
	}
	for _, child := range children {
		if err := copyTree(ctx, files, child, fs.Join(to, fs.Base(child.Path)), replication, depth+1); err != nil {
			return err
		}
	}
	return nil
}

const ownerOnly os.FileMode = 0o700

func copyFile(ctx context.Context, files *fs.FS, from, to string, replication int) error {
	r, err := files.Open(ctx, from)
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	w, err := files.Create(ctx, to, fs.CreateOptions{Perm: ownerOnly, Replication: replication})
	if err != nil {
		return err
	}
	if _, err := io.CopyBuffer(w, r, make([]byte, 1<<20)); err != nil {
		w.Abort()
		return err
	}
	return w.Close()
}

// Install puts an entry in a local directory, as a NodeManager does for a container.
func Install(ctx context.Context, files *fs.FS, e Entry, dir string) error {
	target := filepath.Join(dir, e.Name)
	if !e.Archive {
		return Copy(ctx, files, e.Source, "file:"+target, 0)
	}
	scratch, err := os.MkdirTemp(dir, "archive")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	packed := filepath.Join(scratch, "packed")
	if err := Copy(ctx, files, e.Source, "file:"+packed, 0); err != nil {
		return err
	}
	if err := unpack(unpackerFor(e.Source.Path), packed, target); err != nil {
		return fmt.Errorf("unpacking %s: %w", e.Source.Path, err)
	}
	return nil
}
