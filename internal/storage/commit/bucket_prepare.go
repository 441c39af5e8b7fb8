package commit

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/storage/fs"
	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

// A bucketPlan is all that it takes to finish one job's commit in an object store.
type bucketPlan struct {
	Version int
	Job     string
	Scopes  []Name // These subdirectories are replaced. The empty name is the whole directory.
	Files   []File
	Old     []entry // The scopes held these objects before.

	Success *store.Upload `json:",omitempty"` // This upload becomes _SUCCESS.
	// One empty _SUCCESS has the same version as another, so a late delete could hit the wrong one. The old one, whose
	// version is OldSuccess, is therefore first replaced by the upload StandIn, whose bytes no other object has.
	OldSuccess string        `json:",omitempty"`
	StandIn    *store.Upload `json:",omitempty"`
}

// undoable reports whether the files can be put in place without the loss of anything.
func (p *bucketPlan) undoable() bool { return len(p.Old) == 0 && p.StandIn == nil }

func (p *bucketPlan) standInLabel() string { return p.Job + ".stand-in" }

func (d *bucketClaim) prepare(ctx context.Context, receipts []Receipt, markSuccess bool) error {
	if d.held().Plan != "" {
		_, err := d.swap(ctx)
		return err
	}
	s := &bucketSwap{bucketClaim: d, name: d.workName("plan-" + rand.Text())}
	if err := s.gather(receipts); err != nil {
		return err
	}
	err := inParallel(d.tree, []func() error{
		func() error { return s.checkUploads(ctx) },
		func() error { return s.findOld(ctx) },
		func() (err error) {
			if markSuccess {
				s.Success, err = s.uploadMark(ctx, s.Job, "")
			}
			return err
		},
	}, call)
	if err != nil {
		return err
	}
	data, err := json.Marshal(s.bucketPlan)
	if err != nil {
		return err
	}
	if _, err := d.bucket.Put(ctx, s.name, data, ""); ignore(err, store.ErrChanged) != nil {
		return err
	}
	d.own = s
	return d.update(ctx, func(r *claimRecord) { r.Plan = s.name })
}

func (s *bucketSwap) gather(receipts []Receipt) error {
	s.bucketPlan, s.planned = bucketPlan{Version: planVersion, Job: s.self.job, Scopes: []Name{""}}, nil
	seen := map[Name]bool{}
	for _, r := range receipts {
		for _, f := range r.Files {
			if f.Dir != s.index {
				continue
			}
			if seen[f.Name] {
				return s.writtenTwice(f.Name)
			}
			seen[f.Name], s.Files, s.planned = true, append(s.Files, f), append(s.planned, entry{Name: f.Name})
		}
	}
	if s.Mode != ReplacePartitions {
		return nil
	}
	s.Scopes = nil
	for _, dir := range slices.Sorted(maps.Keys(s.partitions())) {
		s.Scopes = append(s.Scopes, Name(dir))
	}
	return s.checkPartitions()
}

// checkUploads finds an upload that has been aborted while the old data can still be kept.
func (s *bucketSwap) checkUploads(ctx context.Context) error {
	listed, err := s.bucket.Uploads(ctx)
	if err != nil {
		return err
	}
	return inParallel(s.tree, s.Files, func(f File) error {
		if listed[f.Upload.ID] != "" {
			return nil
		}
		if open, err := s.bucket.IsOpen(ctx, string(f.Name), f.Upload.ID); open || err != nil {
			return err
		}
		return s.aborted(f.Name)
	})
}

func (s *bucketSwap) aborted(name Name) error {
	return damage{fmt.Errorf("the upload of %s was aborted by someone else, or by the bucket's lifecycle rule, "+
		"before it could be committed", fs.Join(s.Path, string(name)))}
}

func (s *bucketSwap) findOld(ctx context.Context) error {
	found, err := s.list(ctx)
	if err != nil {
		return err
	}
	if s.Mode == ReplacePartitions {
		if s.OldSuccess, _, err = s.head(ctx, success); err != nil {
			return err
		}
	}
	needed := map[Name]bool{} // The markers of these directories stay.
	for _, f := range s.Files {
		for dir := path.Dir(string(f.Name)); dir != "."; dir = path.Dir(dir) {
			needed[Name(dir+"/")] = true
		}
	}
	for _, e := range found {
		switch {
		case s.Mode == Create && (e.Name == success || !fs.IsHidden(string(e.Name))):
			return foreign(fs.Join(s.Path, string(e.Name)))
		case e.Name == success:
			s.OldSuccess = e.ID
		case s.Mode != Create && !needed[e.Name]:
			s.Old = append(s.Old, e)
		}
	}
	if s.OldSuccess != "" {
		s.StandIn, err = s.uploadMark(ctx, s.standInLabel(), rand.Text())
	}
	return err
}

// list returns the objects in the plan's scopes, without the jobs' working files.
func (s *bucketSwap) list(ctx context.Context) ([]entry, error) {
	found := make(map[Name]*[]entry, len(s.Scopes))
	for _, scope := range s.Scopes {
		found[scope] = new([]entry)
	}
	err := inParallel(s.tree, s.Scopes, func(scope Name) error {
		objects, err := s.bucket.Objects(ctx, string(scope))
		for _, o := range objects {
			if !strings.HasPrefix(o.Path, temporary+"/") {
				*found[scope] = append(*found[scope], entry{Name: Name(o.Path), IsDir: o.IsDir, Size: o.Size, ID: o.ID})
			}
		}
		return err
	})
	var all []entry
	for _, scope := range s.Scopes {
		all = append(all, *found[scope]...)
	}
	return all, err
}

func (s *bucketSwap) uploadMark(ctx context.Context, label, text string) (*store.Upload, error) {
	w := s.bucket.Upload(ctx, success, label, nil)
	if _, err := w.Write([]byte(text)); err != nil {
		w.Abort()
		return nil, err
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return new(w.Upload()), nil
}

// swap returns the commit that the claim names, which may be that of a job that has died.
func (d *bucketClaim) swap(ctx context.Context) (*bucketSwap, error) {
	name := d.held().Plan
	if d.own != nil && d.own.name == name {
		return d.own, nil
	}
	data, _, err := d.bucket.Get(ctx, name)
	if err != nil {
		return nil, damageIfMissing(err)
	}
	s := &bucketSwap{bucketClaim: d, name: name}
	if err := json.Unmarshal(data, &s.bucketPlan); err != nil || s.Version != planVersion {
		return nil, fmt.Errorf("%s is not a plan of version %d, which this program reads", fs.Join(d.Path, name), planVersion)
	}
	if s.Job == d.self.job {
		d.own = s
	}
	return s, nil
}
