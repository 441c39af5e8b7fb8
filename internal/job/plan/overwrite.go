package plan

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/job/split"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// inputPaths returns the files that splits name.
func inputPaths(splits []split.Split) []string {
	paths := make([]string, 0, len(splits))
	for _, s := range splits {
		paths = append(paths, s.Path)
		for _, f := range s.Files {
			paths = append(paths, f.Path)
		}
	}
	return slices.Compact(paths)
}

// Protect refuses a job that would overwrite any of paths, which what describes. If the job replaces only
// partitions, it is not yet known which, so the paths are noted for the commit to check.
// The path of a directory ends with a slash.
func (e *Env) Protect(ctx context.Context, what string, paths []string) error {
	for i := range e.claims {
		claim := &e.claims[i]
		if claim.Mode == commit.Create || !claim.Existed {
			continue
		}
		output, err := e.FS.Stat(ctx, claim.Path)
		if err != nil {
			return fmt.Errorf("checking the output directory: %w", err)
		}
		search := ancestorSearch{files: e.FS, wanted: output, known: map[string]bool{}}
		for _, p := range paths {
			for _, spelling := range e.spellings(p) {
				if strings.HasSuffix(p, "/") {
					spelling = strings.TrimSuffix(spelling, "/") + "/"
				}
				rest, inside := search.below(ctx, spelling)
				switch dir := commit.Name(path.Dir(rest)); {
				case !inside:
				case claim.Mode == commit.Overwrite:
					return fmt.Errorf("output directory %s cannot be overwritten, because it holds %s %s; choose another",
						claim.Path, what, p)
				default:
					claim.Inputs = append(claim.Inputs, dir)
				}
			}
		}
		slices.Sort(claim.Inputs)
		claim.Inputs = slices.Compact(claim.Inputs)
	}
	return nil
}

// spellings returns a path as it was given and with its links followed. What is no path has no spellings.
func (e *Env) spellings(p string) []string {
	given, err := e.FS.Qualify(p)
	if err != nil || p == "" {
		return nil
	}
	actual, err := e.FS.Resolve(given)
	if err != nil {
		return []string{given}
	}
	if scheme, _, local := fs.Split(actual); scheme == "file" {
		if target, err := filepath.EvalSymlinks(local); err == nil {
			actual = "file:" + target
		}
	}
	return slices.Compact([]string{given, actual})
}

// An ancestorSearch looks for one directory above paths. It goes by identity, since one HDFS has many addresses.
type ancestorSearch struct {
	files  *fs.FS
	wanted fs.Info
	known  map[string]bool
}

// below returns the part of p that follows the wanted directory, if p is that directory or is inside it.
func (s ancestorSearch) below(ctx context.Context, p string) (rest string, inside bool) {
	if p == s.wanted.Path {
		return ".", true
	}
	_, _, name := fs.Split(p)
	for dir := path.Dir(name); ; dir = path.Dir(dir) {
		if s.matches(ctx, strings.TrimSuffix(p, name)+dir) {
			return strings.TrimPrefix(name[len(dir):], "/"), true
		}
		if dir == path.Dir(dir) {
			return "", false
		}
	}
}

func (s ancestorSearch) matches(ctx context.Context, dir string) bool {
	same, seen := s.known[dir]
	if seen || dir == s.wanted.Path {
		return same || !seen
	}
	if s.files.Bucket(dir) != nil { // A bucket has two schemes, and a request for each directory would be slow.
		wanted, _ := s.files.Resolve(s.wanted.Path)
		_, a, _ := strings.Cut(dir, ":")
		_, b, _ := strings.Cut(wanted, ":")
		return a == b && s.files.Bucket(wanted) != nil
	}
	// Two clusters number their directories alike, so an equal ID needs an equal name or time beside it.
	info, err := s.files.Stat(ctx, dir)
	same = err == nil && info.ID != "" && info.ID == s.wanted.ID &&
		(fs.Base(dir) == fs.Base(s.wanted.Path) || info.ModTime.Equal(s.wanted.ModTime))
	s.known[dir] = same
	return same
}
