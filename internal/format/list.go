package format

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
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

const (
	recursiveSetting     = "mapreduce.input.fileinputformat.input.dir.recursive"
	ignoreSubdirsSetting = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs"

	// maxDepth stops a walk that symbolic links lead in a circle.
	maxDepth = 100
)

type lister struct {
	fs                       *fs.FS
	threads                  int
	recursive, ignoreSubdirs bool
	mapFiles, rawFiles       bool
	table                    *Table   // It is nil unless the paths are the roots of a table.
	roots                    []string // These are the directories that the paths name, each with a slash at its end.
	trees                    sync.Map // It holds the objects in each directory that a flat listing has covered.
}

func newLister(files *fs.FS, r *conf.Reader, mapFiles bool) *lister {
	const filterSetting = "mapreduce.input.pathFilter.class"
	if r.String(filterSetting, "") != "" {
		r.Reject(filterSetting, "names a Java class, which bobbin cannot run; use a glob")
	}
	return &lister{
		fs:            files,
		threads:       r.IntIn("mapreduce.input.fileinputformat.list-status.num-threads", defaultThreads, 1, 1024),
		recursive:     r.Bool(recursiveSetting, false),
		ignoreSubdirs: r.Bool(ignoreSubdirsSetting, false),
		mapFiles:      mapFiles,
		rawFiles:      r.Bool(rawFilesSetting, false),
	}
}

// list returns the files that paths name, in the order of paths and then of names. A file named twice comes twice.
func (l *lister) list(ctx context.Context, paths []string) ([]fs.Info, error) {
	var patterns []string
	for _, list := range paths {
		patterns = append(patterns, SplitList(list)...)
	}
	if len(patterns) == 0 {
		return nil, errors.New("the input has no paths")
	}
	l.table, _ = ctx.Value(tableKey{}).(*Table)
	named, err := gather(ctx, l.threads, patterns, l.match)
	if err == nil && !l.rawFiles {
		err = l.refuseManagedParents(ctx, named)
	}
	if err != nil {
		return nil, err
	}
	for _, entry := range named {
		if entry.IsDir {
			l.roots = append(l.roots, strings.TrimSuffix(entry.Path, "/")+"/")
		}
	}
	// Each round replaces all directories by their entries, so that one level is listed in parallel.
	l.table.noteFiles(named, 0)
	for depth := 0; slices.ContainsFunc(named, isDir); depth++ {
		named, err = gather(ctx, l.threads, named, func(ctx context.Context, entry fs.Info) ([]fs.Info, error) {
			return l.open(ctx, entry, depth)
		})
		if err != nil {
			return nil, err
		}
		l.table.noteFiles(named, depth)
		if len(named) > MaxSplits {
			return nil, fmt.Errorf("the input has more than %d files; divide the job", MaxSplits)
		}
	}
	if err := l.fs.CheckReadable(ctx, named); err != nil {
		return nil, err
	}
	return gather(ctx, l.threads, named, func(ctx context.Context, file fs.Info) (_ []fs.Info, err error) {
		file.Blocks, err = l.fs.Blocks(ctx, file) // This asks only about a file that no listing has held.
		return []fs.Info{file}, err
	})
}

func isDir(entry fs.Info) bool { return entry.IsDir }

func isHidden(entry fs.Info) bool { return fs.IsHidden(fs.Base(entry.Path)) }

// match returns the visible files and directories that a pattern matches, which must be some.
func (l *lister) match(ctx context.Context, pattern string) ([]fs.Info, error) {
	matches, err := glob(ctx, l.fs, l.fs.ListWithBlocks, l.threads, pattern)
	if err != nil {
		return nil, fmt.Errorf("input %w", err)
	}
	first := matches[0].Path
	if matches = slices.DeleteFunc(matches, isHidden); len(matches) == 0 {
		return nil, fmt.Errorf(`input %s is hidden: as in Hadoop, names that start with "_" or "." are never read; rename it`, first)
	}
	return matches, nil
}

// open returns what stands for an entry: itself, or what is inside it.
func (l *lister) open(ctx context.Context, entry fs.Info, depth int) ([]fs.Info, error) {
	switch {
	case !entry.IsDir:
		return []fs.Info{entry}, nil
	case depth == maxDepth:
		return nil, fmt.Errorf("input %s is more than %d directories deep", entry.Path, maxDepth)
	case depth > 0 && l.table.prunes(entry, depth):
		return nil, nil
	case depth == 0 || l.recursive || l.table.hasPartition(entry):
		entries, err := l.entries(ctx, entry.Path, depth)
		if err == nil {
			err = l.refuseManagedTable(ctx, entries)
		}
		return slices.DeleteFunc(entries, func(e fs.Info) bool { return isHidden(e) && !l.table.hasPartition(e) }), err
	}
	if l.mapFiles {
		if data, err := l.fs.Stat(ctx, fs.Join(entry.Path, "data")); !errors.Is(err, os.ErrNotExist) {
			return []fs.Info{data}, err
		}
	}
	if l.ignoreSubdirs {
		return nil, nil
	}
	if l.fs.Bucket(entry.Path) != nil { // Some stores list a directory for a while after it has been emptied.
		if _, err := l.fs.Stat(ctx, entry.Path); errors.Is(err, os.ErrNotExist) {
			return nil, nil
		}
	}
	if isPartition(entry) {
		return nil, fmt.Errorf("the input holds the partition %s; read it with table.Input, or set %s=true",
			entry.Path, recursiveSetting)
	}
	return nil, fmt.Errorf("the input holds the directory %s; set %s=true to read it, or %s=true to pass over it",
		entry.Path, recursiveSetting, ignoreSubdirsSetting)
}

func (l *lister) entries(ctx context.Context, dir string, depth int) ([]fs.Info, error) {
	if bucket := l.fs.Bucket(dir); bucket != nil {
		return l.listObjects(ctx, bucket, dir, depth)
	}
	return l.fs.ListWithBlocks(ctx, dir)
}

// gather calls f for every item, several at a time, and joins the results in the items' order.
func gather[T, R any](ctx context.Context, threads int, items []T, f func(context.Context, T) ([]R, error)) ([]R, error) {
	results := make([][]R, len(items))
	group, ctx := errgroup.WithContext(ctx)
	for first := range min(threads, len(items)) {
		group.Go(func() (err error) {
			for i := first; i < len(items) && err == nil; i += threads {
				if err = context.Cause(ctx); err == nil {
					results[i], err = f(ctx, items[i])
				}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(results...), nil
}
