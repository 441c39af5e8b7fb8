package commit

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// A swap's directory holds these.
const (
	planFile = "plan"  // This lists the new files.
	newDir   = "new"   // The new files wait here.
	oldDir   = "old"   // What the output directory held is kept here until the claim is given up.
	stateDir = "state" // The name of its one entry is the swap's state.
)

// A swap goes through these states.
const (
	gathered   = "gathered"   // The old files are leaving the output directory.
	publishing = "publishing" // They have all left, and the new files are entering.
	finished   = "finished"   // The new files are all in place, so whoever finds this swap keeps them.
)

// swap replaces what an output directory holds by one job's files. That job may be another, which has died.
type swap struct {
	*claim
	dir string
}

func (d *claim) ownSwap() swap { return swap{d, d.heldBy(d.self, d.self.job)} }

func (d *claim) publish(ctx context.Context) error { return d.ownSwap().publish(ctx) }

// replace has nothing to do, since every rename can be undone.
func (*claim) replace(context.Context) error { return nil }

func (d *claim) finish(ctx context.Context) error {
	if d.ended {
		return nil
	}
	return d.ownSwap().finish(ctx)
}

func (d *claim) swaps(ctx context.Context) (swaps []swap, err error) {
	entries, err := d.List(ctx, d.heldBy(d.self))
	for _, e := range entries {
		if strings.HasPrefix(fs.Base(e.Path), jobPrefix) {
			swaps = append(swaps, swap{d, e.Path})
		}
	}
	return swaps, d.explain(ctx, err)
}

// state is empty if the swap has not begun.
func (s swap) state(ctx context.Context) (string, error) {
	names, err := s.names(ctx, fs.Join(s.dir, stateDir))
	return strings.Join(names, ""), err
}

func (s swap) advance(ctx context.Context, from, to string) error {
	return s.Rename(ctx, fs.Join(s.dir, stateDir, from), fs.Join(s.dir, stateDir, to))
}

func without(names []string, unwanted ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(unwanted, name) })
}

// publish moves the old files out and the new ones in, all but _SUCCESS.
func (s swap) publish(ctx context.Context) error {
	state, err := s.state(ctx)
	if err == nil && state == gathered {
		if err = s.moveOldAside(ctx); err == nil {
			err = s.advance(ctx, gathered, publishing)
		}
	}
	if err != nil || state == finished {
		return err
	}
	waiting, err := s.List(ctx, fs.Join(s.dir, newDir))
	if err != nil {
		return err
	}
	err = s.merge(ctx, slices.DeleteFunc(waiting, isSuccess), s.Path, func(_, to string) error { return foreign(to) })
	if err != nil {
		return err
	}
	found, err := s.walk(ctx, s.Path, s.replaced())
	if err != nil {
		return err
	}
	return compare(s.Path, withoutSuccess(s.planned), found)
}

func (s swap) moveOldAside(ctx context.Context) error {
	names, err := s.names(ctx, s.Path)
	if err != nil {
		return err
	}
	if s.Mode == Create {
		if i := slices.IndexFunc(names, func(name string) bool { return name == success || !fs.IsHidden(name) }); i >= 0 {
			return foreign(fs.Join(s.Path, names[i]))
		}
		return nil
	}
	// _SUCCESS goes first, so that it never stands beside a part of the data.
	if slices.Contains(names, success) {
		if err := s.moveAll(ctx, []string{success}, s.Path, fs.Join(s.dir, oldDir)); err != nil {
			return err
		}
	}
	if s.Mode == Overwrite {
		return s.moveAll(ctx, without(names, success, temporary, trash), s.Path, fs.Join(s.dir, oldDir))
	}
	// A partition may be new. If it is the claim that is missing, the next step fails.
	return inParallel(s.tree, slices.Sorted(maps.Keys(s.partitions())), func(dir string) error {
		return ignore(s.Rename(ctx, fs.Join(s.Path, dir), fs.Join(s.dir, oldDir, dir)), os.ErrNotExist)
	})
}

// finish makes the swap final, and then says so to readers.
func (s swap) finish(ctx context.Context) error {
	state, err := s.state(ctx)
	if err == nil && state != finished {
		err = s.advance(ctx, publishing, finished)
	}
	if err != nil {
		return err
	}
	left, err := s.List(ctx, fs.Join(s.dir, newDir))
	if err != nil || !slices.ContainsFunc(left, isSuccess) {
		return err
	}
	return ignore(s.Rename(ctx, fs.Join(s.dir, newDir, success), fs.Join(s.Path, success)), os.ErrExist)
}

func isSuccess(e fs.Info) bool { return fs.Base(e.Path) == success }

func withoutSuccess(entries []entry) []entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.Name == success })
}
