package commit

import (
	"context"
	"fmt"
	"time"

	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// A publisher takes a commit's steps in one output directory. There is one kind for a file system that can rename,
// and one for an object store.
type publisher interface {
	// acquire claims the directory for a job that has not yet run a task.
	acquire(ctx context.Context) error
	// resume takes the claim over from an earlier process of the same job.
	resume(ctx context.Context) error
	heartbeat(ctx context.Context) error

	// prepare checks the job's files and records a plan. It changes nothing that a reader can see.
	prepare(ctx context.Context, receipts []Receipt, markSuccess bool) error
	// publish puts the job's files in place, as far as that can be undone.
	publish(ctx context.Context) error
	// replace puts the rest of them in place.
	replace(ctx context.Context) error
	// finish makes the commit final, and writes _SUCCESS.
	finish(ctx context.Context) error

	progress(ctx context.Context) (progress, error)
	// undo takes back what the job has published, if it has the claim.
	undo(ctx context.Context) error
	// release gives up the claim, if the job has it, and removes the job's working files.
	release(ctx context.Context, committed bool) error
	// explain replaces an error by its cause, if that is the loss of the claim.
	explain(ctx context.Context, err error) error
}

// directory is what both kinds of publisher know of their output directory.
type directory struct {
	Dir
	tree
	index   int
	self    holder
	sleep   func(time.Duration)
	planned []entry // These are the files that this process has begun to publish.
	ended   bool    // The record of the commit has gone, but progress has found its result whole.
}

func (d *directory) lostTo(owner holder) error {
	switch owner.job {
	case d.self.job:
		return errSuperseded
	case "":
		return fmt.Errorf("%w: %s was deleted by someone else, or another job has overwritten the directory",
			ErrLost, fs.Join(d.Path, temporary))
	}
	return fmt.Errorf("%w: %s now belongs to %s", ErrLost, d.Path, owner.job)
}

func (d *directory) stillRunning(owner holder) error {
	return fmt.Errorf("output directory %s belongs to %s, which is still running; wait for that job, or kill it", d.Path, owner.job)
}

func (d *directory) writtenTwice(name Name) error {
	return fmt.Errorf("more than one task wrote %s; give each task's files names of their own", fs.Join(d.Path, string(name)))
}
