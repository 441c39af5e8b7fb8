package fs

import (
	"context"
	"os"

	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

// ListWithBlocks is List, but it also fills in the Blocks of files in HDFS.
func (f *FS) ListWithBlocks(ctx context.Context, dir string) ([]Info, error) {
	return at(ctx, f, "list", dir, func(l location) ([]Info, error) {
		list := l.List
		if locator, ok := l.Store.(store.Locator); ok {
			list = locator.ListWithBlocks
		}
		infos, err := list(ctx, l.path)
		for i := range infos {
			infos[i].Path = Join(l.qualified, infos[i].Path)
		}
		return infos, err
	})
}

// Blocks says where a file is stored, and asks only if its listing has not told. Only HDFS has blocks.
func (f *FS) Blocks(ctx context.Context, file Info) ([]Block, error) {
	if file.Blocks != nil {
		return file.Blocks, nil
	}
	return at(ctx, f, "locate", file.Path, func(l location) ([]Block, error) {
		if locator, ok := l.Store.(store.Locator); ok {
			return locator.Blocks(ctx, l.path, file.Size)
		}
		return nil, nil
	})
}

// CheckReadable fails if the user may not read files in HDFS, or may not use their keys. Of the files that have the same
// owner, group, mode and key it tries only the first, so it can miss a file with an ACL of its own.
func (f *FS) CheckReadable(ctx context.Context, files []Info) error {
	type kind struct {
		scheme, authority, owner, group, key string
		perm                                 os.FileMode
	}
	tried := map[kind]bool{}
	for _, file := range files {
		k := kind{owner: file.Owner, group: file.Group, key: file.Key, perm: file.Perm}
		if k.scheme, k.authority, _ = Split(file.Path); tried[k] {
			continue
		}
		tried[k] = true
		err := f.do(ctx, "open", file.Path, func(l location) error {
			if locator, ok := l.Store.(store.Locator); ok {
				return locator.CheckReadable(ctx, l.path)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
