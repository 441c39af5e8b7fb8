package format

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/storage/fs"
	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

// listObjects is FS.List for a directory in an object store, where each request costs time and money.
// If the listing will go on into all the subdirectories, it fetches the whole tree at once, a thousand objects to a request.
func (l *lister) listObjects(ctx context.Context, bucket store.Bucket, dir string, depth int) ([]fs.Info, error) {
	if known, ok := l.trees.Load(dir); ok {
		return entriesOf(dir, known.([]fs.Info))
	}
	entries, err := l.fs.List(ctx, dir)
	if depth > 0 && errors.Is(err, os.ErrNotExist) { // Some stores list a directory for a while after it has been emptied.
		return nil, nil
	}
	subdirs := slices.DeleteFunc(slices.Clone(entries), func(e fs.Info) bool {
		return !l.table.hasPartition(e) && (!e.IsDir || !l.recursive || isHidden(e))
	})
	if err != nil || len(subdirs) < 2 || slices.ContainsFunc(subdirs, func(e fs.Info) bool { return l.table.prunes(e, depth+1) }) {
		return entries, err
	}
	objects, err := bucket.Objects(ctx, "")
	if err != nil {
		return nil, err
	}
	tree := byDirectory(objects)
	for below, inside := range tree {
		l.trees.Store(strings.TrimSuffix(dir, "/")+strings.TrimSuffix("/"+below, "/"), inside)
	}
	return entriesOf(dir, tree[""])
}

// byDirectory returns what a listing of each directory would. A directory's name is empty or ends with a slash.
func byDirectory(objects []fs.Info) map[string][]fs.Info {
	tree := map[string][]fs.Info{}
	for _, o := range objects {
		dir := ""
		for {
			name, rest, nested := strings.Cut(o.Path, "/")
			if !nested {
				break
			}
			subdir := dir + name + "/"
			if _, known := tree[subdir]; !known {
				tree[dir], tree[subdir] = append(tree[dir], fs.Info{Path: name + "/", IsDir: true}), nil
			}
			dir, o.Path = subdir, rest
		}
		tree[dir] = append(tree[dir], o)
	}
	return tree
}

func entriesOf(dir string, objects []fs.Info) ([]fs.Info, error) {
	entries, err := store.Entries(objects)
	if err != nil {
		return nil, &os.PathError{Op: "list", Path: dir, Err: err}
	}
	for i := range entries {
		entries[i].Path = fs.Join(dir, entries[i].Path)
	}
	return entries, nil
}
