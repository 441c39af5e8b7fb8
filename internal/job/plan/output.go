package plan

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// OverwriteSetting makes every output directory of a job replace what is there.
const OverwriteSetting = "bobbin.output.overwrite"

// ClaimOutput adds an output directory to the job, unless it is inside one that the job has already.
func (e *Env) ClaimOutput(ctx context.Context, dir string, mode commit.Mode) error {
	if dir == "" {
		return fmt.Errorf("the output directory's name is empty: %w", os.ErrInvalid)
	}
	r := e.Conf.Reader()
	if r.Bool(OverwriteSetting, false) && mode == commit.Create {
		mode = commit.Overwrite
	}
	dir, err := e.FS.Qualify(dir)
	if err := errors.Join(err, r.Err()); err != nil {
		return err
	}
	info, err := e.FS.Stat(ctx, dir)
	switch {
	case errors.Is(err, os.ErrNotExist):
		if err := e.checkParents(ctx, dir); err != nil {
			return err
		}
	case err != nil:
		return fmt.Errorf("checking the output directory: %w", err)
	case !info.IsDir:
		return fmt.Errorf("output directory %s already exists as a file; choose another: %w", dir, os.ErrExist)
	case mode == commit.Create:
		return commit.Exists(ctx, e.FS, dir)
	case fs.Dir(dir) == dir && e.FS.Bucket(dir) != nil: // An empty variable in a scheduler's command can make such a path.
		return fmt.Errorf("output directory %s is a whole bucket; choose a directory in it", dir)
	}
	for _, other := range e.claims {
		nested := overlap(dir, other.Path)
		if a, b := e.inBucket(dir), e.inBucket(other.Path); !nested && a != "" && b != "" && overlap(a, b) {
			return fmt.Errorf("the outputs in %s and %s overlap; start both paths in the same way", other.Path, dir)
		}
		if nested && (mode == commit.ReplacePartitions) != (other.Mode == commit.ReplacePartitions) {
			return fmt.Errorf("the outputs in %s and %s overlap, and only one of them replaces partitions; move one", other.Path, dir)
		}
	}
	if _, _, claimed := e.OutputDirOf(dir); claimed {
		return nil
	}
	if err := e.checkStorage(ctx, dir); err != nil {
		return err
	}
	e.claims = slices.DeleteFunc(e.claims, func(other commit.Dir) bool { return strings.HasPrefix(other.Path, dir+"/") })
	e.claims = append(e.claims, commit.Dir{Path: dir, Mode: mode, Existed: info.IsDir})
	e.OutputDirs = commit.Output{Dirs: e.claims}.Paths()
	return nil
}

func overlap(a, b string) bool { return strings.HasPrefix(a+"/", b+"/") || strings.HasPrefix(b, a+"/") }

// inBucket returns the bucket and the key that a path leads to, whatever its scheme. It is empty outside an object store.
func (e *Env) inBucket(dir string) string {
	resolved, err := e.FS.Resolve(dir)
	if err != nil || e.FS.Bucket(dir) == nil {
		return ""
	}
	_, bucket, key := fs.Split(resolved)
	return bucket + key
}

// checkParents refuses a new directory below an object. Some stores would turn that into a directory, and lose its data.
func (e *Env) checkParents(ctx context.Context, dir string) error {
	for parent := fs.Dir(dir); parent != fs.Dir(parent) && e.FS.Bucket(parent) != nil; parent = fs.Dir(parent) {
		switch info, err := e.FS.Stat(ctx, parent); {
		case errors.Is(err, os.ErrNotExist):
		case err != nil && !errors.Is(err, os.ErrPermission): // The keys need not reach above the output.
			return fmt.Errorf("checking the output directory: %w", err)
		case info.Size > 0:
			return fmt.Errorf("output directory %s is below the file %s; choose another", dir, parent)
		default:
			return nil
		}
	}
	return nil
}

func (e *Env) checkStorage(ctx context.Context, dir string) error {
	if IsTemporary(dir) {
		return nil
	}
	if err := e.FS.CheckKey(ctx, dir); err != nil {
		return fmt.Errorf("output directory %w", err)
	}
	if e.FS.ErasureCoded(ctx, dir) {
		e.Warn(dir + " is in an erasure-coded directory, but its files will be written as replicated ones (dfs.replication)")
	}
	return nil
}

// OutputDirOf finds the output directory that is, or holds, path. The rest of path is empty or starts with a slash.
func (e *Env) OutputDirOf(path string) (dir, rest string, ok bool) {
	for _, dir := range e.OutputDirs {
		if rest, ok := strings.CutPrefix(path, dir); ok && (rest == "" || rest[0] == '/') {
			return dir, rest, true
		}
	}
	return "", "", false
}

// Output describes the directories that the job's outputs have claimed.
func (e *Env) Output() (commit.Output, error) {
	mark, err := MarkSuccess(e.Conf)
	return commit.Output{Dirs: e.claims, MarkSuccess: mark}, err
}

// MarkSuccess reports whether a job's commit writes _SUCCESS.
func MarkSuccess(c *conf.Conf) (bool, error) {
	r := c.Reader()
	return r.Bool("mapreduce.fileoutputcommitter.marksuccessfuljobs", true), r.Err()
}
