package commit

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

const notesDir = "uploads"

// noteName names the object by which a job says that it starts uploads in a subdirectory.
func noteName(job, dir string) string { return path.Join(temporary, job, notesDir, dir, "_") }

// leftovers are what attempts that did not win, and jobs that have died, have left in an output directory.
type leftovers struct {
	uploads map[string]string // These are the names of open uploads, by their ids.
	files   []fs.Info
}

// findLeftovers takes every open upload for a job's, except in partitions that no job has written to.
// Other programs may be filling those.
func (d *bucketClaim) findLeftovers(ctx context.Context) (left leftovers, err error) {
	err = inParallel(d.tree, []func() error{
		func() (err error) {
			left.uploads, err = d.bucket.Uploads(ctx)
			return err
		},
		func() (err error) {
			left.files, err = d.bucket.Objects(ctx, temporary)
			return err
		},
	}, call)
	left.files = slices.DeleteFunc(left.files, func(f fs.Info) bool { return !isWorkFile(f.Path) })
	if d.Mode == ReplacePartitions {
		noted := map[string]bool{".": true}
		for _, f := range left.files {
			if names := strings.SplitN(f.Path, "/", 4); len(names) == 4 && names[2] == notesDir {
				noted[path.Dir(names[3])] = true
			}
		}
		maps.DeleteFunc(left.uploads, func(_, name string) bool { return !noted[path.Dir(name)] })
	}
	return left, err
}

// sweep removes leftovers, and the record of a commit that has ended. It takes the last steps along with its own.
func (d *bucketClaim) sweep(ctx context.Context, left leftovers, last ...func() error) error {
	// The claim is checked after the listing, so nothing that was listed can belong to a later job.
	if err := d.update(ctx, dropPlan); err != nil {
		return err
	}
	err := inParallel(d.tree, slices.Sorted(maps.Keys(left.uploads)), func(id string) error {
		return d.bucket.Abort(ctx, left.uploads[id], id)
	})
	if err != nil {
		return err
	}
	var steps []func() error
	for _, f := range left.files {
		steps = append(steps, func() error { return d.bucket.Delete(ctx, f.Path, f.ID) })
	}
	return inParallel(d.tree, append(steps, last...), call)
}

func dropPlan(r *claimRecord) { r.Plan, r.Final = "", false }
