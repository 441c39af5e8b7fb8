package commit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/bobbin-mr/bobbin/internal/storage/fs"
	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

// A bucketSwap carries out the plan of one job, which may be another that has died. Each step can be repeated.
type bucketSwap struct {
	*bucketClaim
	bucketPlan
	name             string // This is the name of the plan's object.
	placed, finished bool   // This process has seen these steps through.
}

// damage is an error that no later try can get past.
type damage struct{ error }

func damageIfMissing(err error) error {
	if errors.Is(err, os.ErrNotExist) {
		return damage{err}
	}
	return err
}

func (d *bucketClaim) publish(ctx context.Context) error {
	if !d.own.undoable() {
		return nil
	}
	return d.own.place(ctx)
}

func (d *bucketClaim) replace(ctx context.Context) error {
	if d.ended {
		return nil
	}
	s, err := d.swap(ctx)
	if err != nil {
		return err
	}
	err = d.update(ctx, func(r *claimRecord) {
		if r.Final = true; d.Mode == Overwrite {
			r.Damage = ""
		}
	})
	if err != nil {
		return err
	}
	return s.place(ctx)
}

func (d *bucketClaim) finish(ctx context.Context) error {
	if d.ended {
		return nil
	}
	return d.own.mark(ctx)
}

// head returns an empty version if there is no such object.
func (d *bucketClaim) head(ctx context.Context, name Name) (version, label string, err error) {
	version, label, err = d.bucket.Head(ctx, string(name))
	return version, label, ignore(err, os.ErrNotExist)
}

// marked reports whether _SUCCESS is that of a job, which has then taken every step of its commit.
func (d *bucketClaim) marked(ctx context.Context, job string) (bool, error) {
	_, label, err := d.head(ctx, success)
	return label == job, err
}

// place removes _SUCCESS, completes the uploads, deletes the old objects that they have not replaced, and checks the result.
func (s *bucketSwap) place(ctx context.Context) error {
	if s.placed {
		return nil
	}
	if err := s.unmark(ctx); err != nil {
		return err
	}
	old, want := identities(s.Old), make([]entry, len(s.Files))
	if err := inParallel(s.tree, s.Files, func(f File) error { return s.complete(ctx, f, old[f.Name]) }); err != nil {
		return err
	}
	for i, f := range s.Files {
		delete(old, f.Name)
		want[i] = entry{Name: f.Name, Size: f.Size}
	}
	// The marker of a directory goes after the files in it.
	for _, dirs := range []bool{false, true} {
		rest := slices.DeleteFunc(slices.Clone(s.Old), func(e entry) bool { return old[e.Name] == "" || e.IsDir != dirs })
		err := whileHeld(ctx, s.bucketClaim, rest, func(e entry) error { return s.bucket.Delete(ctx, string(e.Name), e.ID) })
		if err != nil {
			return err
		}
	}
	found, err := s.list(ctx)
	if err != nil {
		return err
	}
	if err := compare(s.Path, want, found); err != nil {
		return damage{err}
	}
	s.placed = true
	return nil
}

// whileHeld checks the claim before each round of deletes, since nothing else stops those of a process that has lost it.
func whileHeld[T any](ctx context.Context, d *bucketClaim, items []T, do func(T) error) error {
	for round := range slices.Chunk(items, 16*parallelRequests) {
		if err := d.heartbeat(ctx); err != nil {
			return err
		}
		if err := inParallel(d.tree, round, do); err != nil {
			return err
		}
	}
	return nil
}

func (s *bucketSwap) unmark(ctx context.Context) error {
	if s.StandIn == nil {
		return nil
	}
	err := s.bucket.Complete(ctx, success, *s.StandIn, s.OldSuccess)
	if err := ignore(ignore(err, store.ErrChanged), os.ErrNotExist); err != nil {
		return err
	}
	version, label, err := s.head(ctx, success)
	switch {
	case err != nil || version == "" || label == s.Job:
		return err
	case label != s.standInLabel():
		return damage{fmt.Errorf("%s has changed, or the upload that replaces it was aborted", fs.Join(s.Path, success))}
	}
	return s.bucket.Delete(ctx, success, version)
}

func (s *bucketSwap) complete(ctx context.Context, f File, replaces string) error {
	refusal := s.bucket.Complete(ctx, string(f.Name), f.Upload, replaces)
	if errors.Is(refusal, store.ErrBadParts) {
		return damage{refusal}
	}
	if !errors.Is(refusal, store.ErrChanged) && !errors.Is(refusal, os.ErrNotExist) {
		return refusal
	}
	switch version, label, err := s.head(ctx, f.Name); {
	case err != nil || label == s.Job: // An earlier try has worked.
		return err
	case version == "" && replaces != "": // Someone has deleted the old object, which was to go anyway.
		return s.complete(ctx, f, "")
	case version != replaces:
		return damage{foreign(fs.Join(s.Path, string(f.Name)))}
	}
	return s.aborted(f.Name)
}

func (s *bucketSwap) mark(ctx context.Context) (err error) {
	if s.Success != nil {
		err = s.bucket.Complete(ctx, success, *s.Success, "")
	}
	if errors.Is(err, os.ErrNotExist) { // The data is whole, so it gets its mark even if the upload has been aborted.
		if err = s.heartbeat(ctx); err == nil {
			_, err = s.bucket.Put(ctx, success, nil, "")
		}
	}
	err = ignore(err, store.ErrChanged)
	s.finished = err == nil
	return err
}

// takeBack aborts each upload, and deletes its object if it had been completed.
func (s *bucketSwap) takeBack(ctx context.Context) error {
	s.placed = false
	return whileHeld(ctx, s.bucketClaim, s.Files, func(f File) error {
		if err := s.bucket.Abort(ctx, string(f.Name), f.Upload.ID); err != nil || !s.undoable() {
			return err
		}
		version, label, err := s.head(ctx, f.Name)
		if err != nil || label != s.Job {
			return err
		}
		return s.bucket.Delete(ctx, string(f.Name), version)
	})
}

// mend finishes the commit that the claim names if it is final, and otherwise undoes it. If neither can ever be done,
// it records that in the claim.
func (d *bucketClaim) mend(ctx context.Context) error {
	if d.held().Plan == "" {
		return nil
	}
	s, err := d.swap(ctx)
	if err == nil && d.held().Final {
		err = s.goOn(ctx)
	} else if err == nil {
		err = s.takeBack(ctx)
	}
	if _, lasting := errors.AsType[damage](err); lasting {
		return d.update(ctx, func(r *claimRecord) {
			dropPlan(r)
			r.Damage = fmt.Sprintf("a commit has left %s half changed, because %v", d.Path, err)
		})
	} else if err != nil {
		return err
	}
	return d.update(ctx, dropPlan)
}

func (s *bucketSwap) goOn(ctx context.Context) error {
	if done, err := s.marked(ctx, s.Job); done || err != nil {
		return err
	}
	if err := s.place(ctx); err != nil {
		return err
	}
	return s.mark(ctx)
}

// progress takes a plan for files in place. That only counts once the commit has gone past publish in every directory.
func (d *bucketClaim) progress(ctx context.Context) (progress, error) {
	r, err := d.read(ctx)
	switch {
	case err != nil:
		return incomplete, err
	case r.owner() != d.self || !d.isOwn(r.Plan):
		d.handedOn = r.Final && d.isOwn(r.Plan) && r.owner().job != d.self.job
		if done, err := d.marked(ctx, d.self.job); !done {
			return incomplete, err
		}
		d.ended = true
	case !r.Final:
		return inPlace, nil
	}
	return irrevocable, nil
}

// errHandedOn is no ErrLost, since the user must hear of it.
var errHandedOn = errors.New("another job has taken the directory over, and will finish this job's commit before it runs")

func (d *bucketClaim) undo(ctx context.Context) error {
	if d.handedOn {
		return fmt.Errorf("%s: %w", d.Path, errHandedOn)
	}
	if err := d.reclaim(ctx); err != nil {
		return err
	}
	before := d.held()
	if before.Plan == "" && d.own != nil && d.own.undoable() { // The claim was deleted, or another job has had it.
		if builtOn, _, err := d.head(ctx, success); builtOn != "" || err != nil {
			return err
		}
		return d.own.takeBack(ctx)
	}
	switch err := d.mend(ctx); {
	case err != nil || !d.isOwn(before.Plan) || !before.Final:
		return err
	case d.held().Damage != "":
		return errors.New(d.held().Damage)
	}
	return fmt.Errorf("the job's files had begun to replace those in %s, and are now all there", d.Path)
}
