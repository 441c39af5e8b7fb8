package commit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// Abort takes back whatever the job has published, and puts the old data back. If the commit has gone too far
// for that, Abort completes it and reports so. The job has then succeeded, whatever the error.
func (c *Committer) Abort(ctx context.Context) (committed bool, err error) {
	// The claims are taken first, so that a master which is still running cannot change what is read next.
	if err := each(c.claims, func(d publisher) error { return ignore(d.resume(ctx), ErrLost) }); err != nil {
		return false, err
	}
	if done, err := c.marked(ctx, committedMarker); done || err != nil {
		return done, err
	}
	final, err := c.final(ctx)
	if err != nil {
		return false, fmt.Errorf("it is not known whether the job has committed: %w", err)
	}
	if final {
		if err = c.inEach(ctx, publisher.replace, finishBucket); err == nil {
			return true, errors.Join(c.mark(ctx, committedMarker), each(c.claims, func(d publisher) error { return d.finish(ctx) }))
		}
	}
	for _, e := range slices.Backward(c.output.Externals) {
		published, abortErr := e.Abort(ctx)
		if err = errors.Join(err, abortErr); published {
			err = errors.Join(err, errors.New("rows had been committed to a database already, and remain there"))
		}
	}
	for _, d := range c.claims {
		err = errors.Join(err, ignore(d.explain(ctx, d.undo(ctx)), ErrLost))
	}
	return false, err
}

// finishBucket keeps a job from succeeding without _SUCCESS in an object store, which may be out of reach for just that request.
func finishBucket(d publisher, ctx context.Context) error {
	if _, isBucket := d.(*bucketClaim); !isBucket {
		return nil
	}
	return ignore(d.explain(ctx, d.finish(ctx)), ErrLost)
}

// progress is how far a job has come in one directory.
type progress int

const (
	incomplete  progress = iota
	inPlace              // All its files are there, and can still be taken back.
	irrevocable          // Readers may have taken its files for final, or the old data has gone.
)

// final reports whether all the data is in place, and some of it for good.
func (c *Committer) final(ctx context.Context) (bool, error) {
	least, most := irrevocable, incomplete
	for _, d := range c.claims {
		p, err := d.progress(ctx)
		if err != nil {
			return false, err
		}
		least, most = min(least, p), max(most, p)
	}
	if n := len(c.output.Externals); n > 0 && least > incomplete {
		return c.output.Externals[n-1].Abort(ctx)
	}
	return least > incomplete && most == irrevocable, nil
}

func (d *claim) progress(ctx context.Context) (progress, error) {
	state, err := d.ownSwap().state(ctx)
	if err != nil || state == gathered {
		return incomplete, err
	}
	if state == finished {
		return irrevocable, nil
	}
	if d.planned, err = d.readPlan(ctx, d.planCopy); err != nil {
		return incomplete, ignore(err, os.ErrNotExist)
	}
	own, err := d.stillThere(ctx, d.planned)
	switch {
	case err != nil || len(own) == 0:
		return incomplete, err
	case state == "":
		return d.progressWithoutSwap(ctx)
	case countFiles(own) == countFiles(withoutSuccess(d.planned)):
		return inPlace, nil
	}
	return incomplete, nil
}

// progressWithoutSwap judges the files of a job whose claim was deleted or taken over during its commit.
func (d *claim) progressWithoutSwap(ctx context.Context) (progress, error) {
	// A new claim keeps other jobs from moving the files while they are counted, and lets undo take them back.
	if err := ignore(d.create(ctx), os.ErrExist); err != nil {
		return incomplete, err
	}
	owner, err := d.owner(ctx, d.Path)
	if err != nil {
		return incomplete, err
	}
	own, err := d.stillThere(ctx, d.planned)
	marked := len(withoutSuccess(own)) < len(own)
	if err == nil && countFiles(own) == countFiles(d.planned) && (marked || owner == d.self) {
		d.ended = true
		return irrevocable, nil
	}
	return incomplete, err
}

func countFiles(entries []entry) (n int) {
	for _, e := range entries {
		if !e.IsDir {
			n++
		}
	}
	return n
}

func (d *claim) undo(ctx context.Context) error {
	if err := d.mendSwaps(ctx); err != nil {
		return err
	}
	// Files are left only if the swap was deleted half way, or if another job has finished it and built on them.
	if builtOn, err := d.exists(ctx, fs.Join(d.Path, success)); builtOn || err != nil {
		return err
	}
	return d.takeBack(ctx, d.planned)
}

// mendSwaps finishes or undoes the swap that is in the claim, which may be that of a job that has died.
func (d *claim) mendSwaps(ctx context.Context) error {
	swaps, err := d.swaps(ctx)
	if err != nil {
		return err
	}
	return each(swaps, func(s swap) error {
		state, err := s.state(ctx)
		switch {
		case err != nil:
		case state == finished && s.dir != d.ownSwap().dir:
			err = s.finish(ctx)
		default:
			err = s.undo(ctx, state)
		}
		if err != nil {
			return err
		}
		return d.discard(ctx, s.dir)
	})
}

func (s swap) undo(ctx context.Context, state string) error {
	if state == finished {
		if err := s.advance(ctx, finished, publishing); err != nil {
			return err
		}
	}
	planned, err := s.readPlan(ctx, fs.Join(s.dir, planFile))
	if err != nil {
		return err
	}
	if err := s.takeBack(ctx, planned); err != nil {
		return err
	}
	return s.restore(ctx)
}

// stillThere returns the planned entries that are in the output directory, and are not others of the same name.
func (d *claim) stillThere(ctx context.Context, planned []entry) ([]entry, error) {
	if len(planned) == 0 {
		return nil, nil
	}
	ours := identities(planned)
	found, err := d.walk(ctx, d.Path, func(name string) bool {
		_, known := ours[Name(name)]
		return known
	})
	return slices.DeleteFunc(found, func(e entry) bool { return ours[e.Name] != e.ID }), err
}

// takeBack removes published files one by one, since someone may have added files of their own to the same directories.
func (d *claim) takeBack(ctx context.Context, planned []entry) error {
	own, err := d.stillThere(ctx, planned)
	if err != nil {
		return err
	}
	take := func(e entry) error {
		if e.IsDir {
			return nil
		}
		err := d.Rename(ctx, fs.Join(d.Path, string(e.Name)), d.heldBy(d.self, "undone-"+rand.Text()))
		return ignore(d.explain(ctx, err), os.ErrNotExist)
	}
	if i := slices.IndexFunc(own, func(e entry) bool { return e.Name == success }); i >= 0 {
		if err := take(own[i]); err != nil {
			return err
		}
	}
	if err := inParallel(d.tree, withoutSuccess(own), take); err != nil {
		return err
	}
	for _, e := range slices.Backward(own) {
		if e.IsDir {
			_ = d.Remove(ctx, fs.Join(d.Path, string(e.Name))) // This fails if it holds another's files.
		}
	}
	return nil
}

// restore moves the old files back, _SUCCESS last.
func (s swap) restore(ctx context.Context) error {
	old, err := s.List(ctx, fs.Join(s.dir, oldDir))
	if err != nil {
		return err
	}
	clash := func(from, to string) error {
		return fmt.Errorf("%s cannot be put back, because someone has made %s; move one of the two away", from, to)
	}
	if err := s.checkNotRewritten(ctx, clash); err != nil {
		return err
	}
	if err := s.merge(ctx, slices.DeleteFunc(slices.Clone(old), isSuccess), s.Path, clash); err != nil {
		return err
	}
	return s.merge(ctx, slices.DeleteFunc(old, func(e fs.Info) bool { return !isSuccess(e) }), s.Path, clash)
}

// checkNotRewritten fails if a job has committed to a subdirectory since its old files were moved aside.
// Such a job has a claim of its own there, and the old files would repeat its records.
func (s swap) checkNotRewritten(ctx context.Context, clash func(from, to string) error) error {
	old, err := s.walk(ctx, fs.Join(s.dir, oldDir), nil)
	if err != nil {
		return err
	}
	dirs := map[string]bool{}
	for _, e := range old {
		if dir := path.Dir(string(e.Name)); !e.IsDir && dir != "." && !fs.IsHidden(string(e.Name)) {
			dirs[dir] = true
		}
	}
	return inParallel(s.tree, slices.Sorted(maps.Keys(dirs)), func(dir string) error {
		rewritten, err := s.exists(ctx, fs.Join(s.Path, dir, success))
		if rewritten {
			return clash(fs.Join(s.dir, oldDir, dir), fs.Join(s.Path, dir))
		}
		return err
	})
}
