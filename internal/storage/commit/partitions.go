package commit

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// partitions is the set of directories that a commit replaces, by their paths in the output directory.
type partitions map[string]bool

// partitions returns the outermost directories that the job has written files in.
// It is empty unless the mode is ReplacePartitions.
func (d *directory) partitions() partitions {
	if d.Mode != ReplacePartitions {
		return nil
	}
	set := partitions{}
	for _, e := range d.planned {
		if dir := path.Dir(string(e.Name)); !e.IsDir && dir != "." {
			set[dir] = true
		}
	}
	maps.DeleteFunc(set, func(dir string, _ bool) bool { return set.holding(path.Dir(dir)) != "" })
	return set
}

// holding returns the partition that is or holds name, or nothing.
func (p partitions) holding(name string) string {
	for ; name != "."; name = path.Dir(name) {
		if p[name] {
			return name
		}
	}
	return ""
}

// checkPartitions fails unless the partitions may be replaced.
func (d *directory) checkPartitions() error {
	for _, e := range d.planned {
		if !e.IsDir && e.Name != success && path.Dir(string(e.Name)) == "." {
			return fmt.Errorf("the job replaces partitions of %s, but it wrote %s outside any partition", d.Path, e.Name)
		}
	}
	set := d.partitions()
	for _, input := range d.Inputs {
		if dir := set.holding(string(input)); dir != "" {
			return fmt.Errorf("the job would replace %s, which holds its own input; write to another directory",
				fs.Join(d.Path, dir))
		}
	}
	return nil
}

// partitionParents checks that the partitions may be replaced, and returns those of their parents that exist.
func (d *claim) partitionParents(ctx context.Context) ([]string, error) {
	if d.Mode != ReplacePartitions {
		return nil, nil
	}
	if err := d.checkPartitions(); err != nil {
		return nil, err
	}
	parents := map[string]bool{}
	for dir := range d.partitions() {
		parents[path.Dir(dir)] = true
	}
	var existing []string
	for _, parent := range slices.Sorted(maps.Keys(parents)) {
		if there, err := d.exists(ctx, fs.Join(d.Path, parent)); err != nil {
			return nil, err
		} else if there {
			existing = append(existing, parent)
		}
	}
	return existing, nil
}

// replaced returns a test for the paths in the output directory that must be the job's own after its commit.
// The test also accepts the directories that lead to them.
func (d *claim) replaced() func(name string) bool {
	if d.Mode != ReplacePartitions {
		return func(name string) bool { return name != trash }
	}
	set, planned := d.partitions(), identities(d.planned)
	return func(name string) bool {
		_, ours := planned[Name(name)]
		return ours || set.holding(name) != ""
	}
}
