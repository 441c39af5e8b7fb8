package format

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

const defaultThreads = 8

// Glob returns the files and directories that a pattern matches, hidden ones too, sorted by path.
// If there are none, the error matches os.ErrNotExist.
func Glob(ctx context.Context, files *fs.FS, pattern string) ([]fs.Info, error) {
	return glob(ctx, files, files.List, defaultThreads, pattern)
}

type missing string

func (m missing) Error() string      { return string(m) }
func (missing) Is(target error) bool { return target == os.ErrNotExist }

// A listFunc lists the directories in which the last name of a pattern is matched.
type listFunc func(ctx context.Context, dir string) ([]fs.Info, error)

func glob(ctx context.Context, files *fs.FS, listLast listFunc, threads int, pattern string) ([]fs.Info, error) {
	if pattern == "" {
		return nil, errors.New("path is empty; is there a stray comma?")
	}
	choices, err := expandBraces(pattern)
	if err != nil {
		return nil, fmt.Errorf("path %s is a bad pattern: %w", pattern, err)
	}
	matches, err := gather(ctx, threads, choices, func(ctx context.Context, choice string) ([]fs.Info, error) {
		root, names, err := parseGlob(choice)
		if err != nil {
			return nil, fmt.Errorf(`path %s is a bad pattern: %w (a backslash makes a character plain)`, pattern, err)
		}
		return descend(ctx, files, listLast, threads, root, names)
	})
	if err == nil && len(matches) == 0 {
		err = explainMissing(ctx, files, pattern)
	}
	slices.SortFunc(matches, func(a, b fs.Info) int { return strings.Compare(a.Path, b.Path) })
	return matches, err
}

func explainMissing(ctx context.Context, files *fs.FS, pattern string) error {
	full, err := files.Qualify(pattern)
	if err != nil {
		full = pattern
	}
	if !strings.ContainsAny(pattern, `*?[{\`) {
		return missing("path " + full + " does not exist")
	}
	if _, err := files.Stat(ctx, pattern); err == nil {
		return missing("path " + full + ` is read as a pattern, and matches nothing; put a backslash before each of *?[{\ in it`)
	}
	return missing("path " + full + " matches no files")
}

// descend matches names one level at a time.
func descend(
	ctx context.Context, files *fs.FS, listLast listFunc, threads int, root string, names []namePattern,
) ([]fs.Info, error) {
	found, err := statIfPresent(ctx, files, root)
	for i, name := range names {
		if err != nil {
			break
		}
		list := files.List
		if i == len(names)-1 {
			list = listLast
		}
		found, err = gather(ctx, threads, found, func(ctx context.Context, parent fs.Info) ([]fs.Info, error) {
			if !parent.IsDir {
				return nil, nil
			}
			if name.wildcard == nil {
				return statIfPresent(ctx, files, fs.Join(parent.Path, name.literal))
			}
			entries, err := list(ctx, parent.Path)
			return slices.DeleteFunc(entries, func(e fs.Info) bool {
				return !name.wildcard.MatchString(fs.Base(e.Path)) || isLocalChecksum(e.Path)
			}), err
		})
	}
	return found, err
}

func statIfPresent(ctx context.Context, files *fs.FS, path string) ([]fs.Info, error) {
	entry, err := files.Stat(ctx, path)
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return []fs.Info{entry}, err
}

// isLocalChecksum recognises the files that Java Hadoop writes beside local ones, and leaves out of listings.
func isLocalChecksum(path string) bool {
	return strings.HasPrefix(path, "file:") && strings.HasPrefix(fs.Base(path), ".") && strings.HasSuffix(path, ".crc")
}
