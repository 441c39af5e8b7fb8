package commit

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// prepare gathers the winners' files in one tree, checks it against the receipts, and moves it into the claim.
// It changes nothing that a reader of the output directory can see.
func (d *claim) prepare(ctx context.Context, receipts []Receipt, markSuccess bool) error {
	s := d.ownSwap()
	state, err := s.state(ctx)
	if err == nil && state == "" {
		if err = d.gather(ctx, receipts, markSuccess); err == nil {
			state, err = gathered, d.beginSwap(ctx)
		}
	} else if err == nil {
		d.planned, err = d.readPlan(ctx, fs.Join(s.dir, planFile))
	}
	if err != nil || state != gathered {
		return err
	}
	if moved, err := d.exists(ctx, fs.Join(s.dir, newDir)); moved || err != nil {
		return err
	}
	return d.Rename(ctx, d.work(newDir), fs.Join(s.dir, newDir))
}

func (d *claim) gather(ctx context.Context, receipts []Receipt, markSuccess bool) error {
	var (
		want    []entry
		sources = map[Name]string{}
		dirs    = map[string]bool{".": true}
	)
	for _, r := range receipts {
		for _, f := range r.Files {
			if f.Dir != d.index {
				continue
			}
			if sources[f.Name] != "" {
				return d.writtenTwice(f.Name)
			}
			sources[f.Name], dirs[path.Dir(string(f.Name))] = fs.Join(AttemptDir(d.Path, r.Attempt), string(f.Name)), true
			want = append(want, entry{Name: f.Name, Size: f.Size})
		}
	}
	err := inParallel(d.tree, slices.Sorted(maps.Keys(dirs)), func(dir string) error {
		return d.MkdirAll(ctx, d.work(newDir, dir), 0)
	})
	if err != nil {
		return err
	}
	// A file that is missing may have been moved by an earlier master. The comparison below tells.
	err = inParallel(d.tree, want, func(f entry) error {
		return ignore(d.Rename(ctx, sources[f.Name], d.work(newDir, string(f.Name))), os.ErrNotExist)
	})
	if err == nil && markSuccess {
		err = ignore(d.WriteFile(ctx, d.work(newDir, success), nil, fs.CreateOptions{}), os.ErrExist)
	}
	if err != nil {
		return err
	}
	found, err := d.walk(ctx, d.work(newDir), nil)
	if err != nil {
		return err
	}
	d.planned = found
	return compare(d.Path, want, found)
}

// beginSwap puts the plan in the claim, by one rename, so that nobody finds half of it there.
func (d *claim) beginSwap(ctx context.Context) error {
	if err := d.checkZones(ctx); err != nil {
		return err
	}
	draft := d.work("swap-" + rand.Text())
	if err := d.writePlan(ctx, fs.Join(draft, planFile)); err != nil {
		return err
	}
	// Nothing can be made inside the claim later, so the directories that old partitions move into are made now.
	parents, err := d.partitionParents(ctx)
	if err != nil {
		return err
	}
	dirs := []string{oldDir, path.Join(stateDir, gathered)}
	for _, parent := range parents {
		dirs = append(dirs, path.Join(oldDir, parent))
	}
	err = inParallel(d.tree, dirs, func(dir string) error {
		return d.MkdirAll(ctx, fs.Join(draft, dir), 0)
	})
	if err != nil {
		return err
	}
	return d.Rename(ctx, draft, d.ownSwap().dir)
}

// compare reports a wanted file that is missing or has another length, and any other file that readers would take for data.
func compare(dir string, want, found []entry) error {
	sizes := map[Name]int64{}
	for _, f := range found {
		if !f.IsDir {
			sizes[f.Name] = f.Size
		}
	}
	for _, f := range want {
		size, there := sizes[f.Name]
		delete(sizes, f.Name)
		switch file := fs.Join(dir, string(f.Name)); {
		case f.IsDir:
		case !there:
			return fmt.Errorf("the job's file for %s was deleted by someone else before it could be committed", file)
		case size != f.Size:
			return fmt.Errorf("the job's file for %s was changed by someone else: it has %d bytes, and its task wrote %d",
				file, size, f.Size)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sizes)) {
		if !fs.IsHidden(string(name)) {
			return foreign(fs.Join(dir, string(name)))
		}
	}
	return nil
}

func foreign(file string) error {
	return fmt.Errorf("%s has appeared in the output directory, and this job did not write it", file)
}
