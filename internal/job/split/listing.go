package split

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// A Listing collects the files that an input lists while it makes its splits. It is safe for concurrent use.
type Listing struct {
	mu    sync.Mutex
	files map[string]*File
	fixed map[string]bool // These files cannot change without changing their ID, so they need no digest.
}

// Add notes a file, unless its path is known already. A nil Listing notes nothing.
func (l *Listing) Add(info fs.Info) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.files == nil {
		l.files, l.fixed = map[string]*File{}, map[string]bool{}
	}
	if l.files[info.Path] == nil {
		l.files[info.Path] = &File{Path: info.Path, ID: info.ID, Size: info.Size, ModTime: info.ModTime.UnixNano()}
		l.fixed[info.Path] = info.Immutable
	}
}

// Tie gives each split the listed files that it names, as its Path or anywhere in its Data. An input therefore need
// not take any care when it cuts, copies or packs its splits. onCluster says that other machines will read them.
func (l *Listing) Tie(ctx context.Context, files *fs.FS, splits []Split, onCluster bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.files) == 0 {
		return nil
	}
	search := newPathSearch(l.files)
	named, readers := make([][]*File, len(splits)), map[*File]int{}
	for i, s := range splits {
		found := search.in(s.Data)
		if path, err := files.Qualify(s.Path); err == nil && l.files[path] != nil {
			found = append(found, l.files[path])
		}
		slices.SortFunc(found, func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
		named[i] = slices.Compact(found)
		for _, f := range named[i] {
			readers[f]++
		}
	}
	var group errgroup.Group
	group.SetLimit(16)
	for f, count := range readers {
		actual, _ := files.Resolve(f.Path)
		f.Local = strings.HasPrefix(actual, "file:")
		f.Copied = f.Local && onCluster
		// A sample of each small file in HDFS would cost as much as the job. Such a file needs none: if it is
		// truncated and grows again, its one map reads it as it was at some moment of that growth.
		if f.Size > 0 && !l.fixed[f.Path] && (f.Local || count > 1) {
			group.Go(func() error {
				f.takeDigest(ctx, files)
				return context.Cause(ctx)
			})
		}
	}
	err := group.Wait()
	for i := range splits {
		for _, f := range named[i] {
			splits[i].Files = append(splits[i].Files, *f)
		}
	}
	return err
}

// takeDigest leaves a file that cannot be read to its map, which will retry and then report the cause.
func (f *File) takeDigest(ctx context.Context, files *fs.FS) {
	if r, err := files.Open(ctx, f.Path); err == nil {
		f.Digest, _ = f.digest(r)
		_ = r.Close()
	}
}

// A pathSearch finds known paths in bytes of an unknown layout.
type pathSearch struct {
	files   map[string]*File
	schemes []string // The paths start with these, such as "hdfs:/".
	lengths []int    // The paths have these lengths.
}

func newPathSearch(files map[string]*File) pathSearch {
	schemes, lengths := map[string]bool{}, map[int]bool{}
	for path := range files {
		schemes[path[:strings.IndexByte(path, '/')+1]], lengths[len(path)] = true, true
	}
	return pathSearch{files: files, schemes: slices.Collect(maps.Keys(schemes)), lengths: slices.Collect(maps.Keys(lengths))}
}

func (p pathSearch) in(data []byte) (found []*File) {
	for _, scheme := range p.schemes {
		for rest := data; ; rest = rest[1:] {
			start := bytes.Index(rest, []byte(scheme))
			if start < 0 {
				break
			}
			rest = rest[start:]
			for _, length := range p.lengths {
				if f := p.files[string(rest[:min(length, len(rest))])]; f != nil {
					found = append(found, f)
				}
			}
		}
	}
	return found
}
