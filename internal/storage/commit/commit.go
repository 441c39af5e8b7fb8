// Package commit publishes a job's output whole or not at all, whatever other jobs and people do there meanwhile.
//
// Each output directory has this inside it while a job runs:
//
//	_temporary/JOB/ATTEMPT/        what one attempt has written
//	_temporary/JOB/new/            the winning attempts' files, gathered at the start of the commit
//	_temporary/owner/HOLDER/       the claim, which is named after the one process that may change the directory
//	_temporary/owner/HOLDER/JOB/   the swap of old files for new ones, with all that it takes to finish or undo it
//
// One rule makes this safe. A file enters or leaves the output directory only by a rename from or into the claim,
// and nothing makes a claim's path again once it has gone. So a process that wakes up after its directory was
// removed, or after another process took the claim over, can change nothing: all its renames fail.
//
// An object store has no rename. The same steps are taken there by the means that bucket_claim.go describes.
package commit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// These empty files in the job's staging directory say how far it has come. The second has Hadoop's name.
const (
	claimedMarker   = "OUTPUT_CLAIMED"
	committedMarker = "COMMIT_SUCCESS"
)

// Client is the rank of a process that ends a job whose masters have all died.
const Client = math.MaxInt32

// Mode says what a commit does with the data that is in an output directory already.
type Mode int

// These are the modes.
const (
	Create            Mode = iota // There must be no such data.
	Overwrite                     // All of it is replaced.
	ReplacePartitions             // Each directory that the job has written files in is replaced, and the rest stays.
)

// Dir is an output directory.
type Dir struct {
	Path    string
	Mode    Mode
	Existed bool   // It was there before the job, so it stays even if the job fails and it is empty.
	Inputs  []Name `json:",omitempty"` // The job reads from these directories inside it, and so may not replace them.
}

// Output is all that one job writes.
type Output struct {
	Dirs        []Dir
	MarkSuccess bool       // The commit ends by writing _SUCCESS in each directory.
	Externals   []External `json:"-"` // Each process makes these from the job's definition.
}

// Paths returns the paths of the output directories.
func (o Output) Paths() (paths []string) {
	for _, dir := range o.Dirs {
		paths = append(paths, dir.Path)
	}
	return paths
}

// Committer is one process's part in a job's output. Only Heartbeat may run beside another method.
type Committer struct {
	output  Output
	staging string
	files   FileSystem
	claims  []publisher // They are in the order of their paths, so that two jobs cannot each win one of two directories.
}

// New returns the committer of a master, whose rank is its attempt number, or of the Client.
// A process takes the output over from those of its job that have no higher rank.
// The staging directory must be the job's alone, and outlive each of its masters.
func New(files FileSystem, job ids.Job, staging string, output Output, rank int) *Committer {
	return newCommitter(files, job, staging, output, rank, func(*directory) {})
}

// newCommitter lets tests adjust each directory.
func newCommitter(files FileSystem, job ids.Job, staging string, output Output, rank int, adjust func(*directory)) *Committer {
	c := &Committer{output: output, staging: staging, files: files}
	self := holder{job: job.String(), rank: rank, nonce: rand.Text()[:8]}
	var dirs []*directory
	for i, dir := range output.Dirs {
		dirs = append(dirs, &directory{Dir: dir, index: i, tree: tree{files, parallelCalls}, self: self, sleep: time.Sleep})
	}
	slices.SortFunc(dirs, func(a, b *directory) int { return strings.Compare(a.Path, b.Path) })
	tasksRan := func(ctx context.Context) (bool, error) { return c.marked(ctx, claimedMarker) }
	for _, d := range dirs {
		if b := files.Bucket(d.Path); b != nil {
			d.parallel = parallelRequests
			c.claims = append(c.claims, &bucketClaim{directory: d, bucket: b, tasksRan: tasksRan})
		} else {
			c.claims = append(c.claims, &claim{directory: d, planCopy: fs.Join(staging, fmt.Sprint("OUTPUT_PLAN_", d.index))})
		}
		adjust(d)
	}
	return c
}

func each[T any](items []T, do func(T) error) error {
	for _, item := range items {
		if err := do(item); err != nil {
			return err
		}
	}
	return nil
}

// Setup claims the output before any task runs. A restarted master takes over the claim of its job, and fails
// if that has gone, since whatever is in the directory by then is newer than this job.
func (c *Committer) Setup(ctx context.Context) error {
	claimed, err := c.marked(ctx, claimedMarker)
	if err != nil {
		return err
	}
	err = each(c.claims, func(d publisher) error {
		if claimed {
			return d.resume(ctx)
		}
		return d.acquire(ctx)
	})
	// Setting up again could replace a lost work table with an empty one, and so hide that finished tasks' rows are gone.
	if err != nil || claimed {
		return err
	}
	if err := each(c.output.Externals, func(e External) error { return e.Setup(ctx) }); err != nil {
		return err
	}
	return c.mark(ctx, claimedMarker)
}

// Heartbeat shows other jobs that this one is alive. It must be called every HeartbeatInterval.
// An error that is ErrLost means that the job can no longer commit.
func (c *Committer) Heartbeat(ctx context.Context) error {
	return each(c.claims, func(d publisher) error { return d.heartbeat(ctx) })
}

// Commit publishes what the receipts list, and nothing else. After a crash, a process of the same or a higher rank
// can repeat it with the same receipts. After an error, Abort must follow.
func (c *Committer) Commit(ctx context.Context, receipts []Receipt) error {
	if done, err := c.marked(ctx, committedMarker); done || err != nil {
		return err
	}
	// The steps that are likely to fail come first, for all directories, while the old data is still in place.
	if err := each(c.claims, func(d publisher) error { return d.resume(ctx) }); err != nil {
		return err
	}
	prepare := func(d publisher, ctx context.Context) error { return d.prepare(ctx, receipts, c.output.MarkSuccess) }
	if err := c.inEach(ctx, prepare, publisher.publish); err != nil {
		return err
	}
	winners := make([]ids.Attempt, len(receipts))
	for i, r := range receipts {
		winners[i] = r.Attempt
	}
	// A database cannot take its commit back, so it goes after the moves, which can be undone.
	if err := each(c.output.Externals, func(e External) error { return e.Commit(ctx, winners) }); err != nil {
		return err
	}
	if err := c.inEach(ctx, publisher.replace, publisher.finish); err != nil {
		return err
	}
	return c.mark(ctx, committedMarker)
}

// inEach takes each step in all directories before the next.
func (c *Committer) inEach(ctx context.Context, steps ...func(publisher, context.Context) error) error {
	return each(steps, func(step func(publisher, context.Context) error) error {
		return each(c.claims, func(d publisher) error { return d.explain(ctx, step(d, ctx)) })
	})
}

// Cleanup removes the job's working files and the data that it has replaced, and gives up its claims.
// It follows a Commit or an Abort. It leaves a claim whose swap could not be undone, for the next job to mend.
func (c *Committer) Cleanup(ctx context.Context, committed bool) (err error) {
	for _, d := range c.claims {
		err = errors.Join(err, d.release(ctx, committed))
	}
	for _, e := range c.output.Externals {
		err = errors.Join(err, e.Cleanup(ctx))
	}
	return err
}

func (c *Committer) marked(ctx context.Context, marker string) (bool, error) {
	return tree{FileSystem: c.files}.exists(ctx, fs.Join(c.staging, marker))
}

func (c *Committer) mark(ctx context.Context, marker string) error {
	err := c.files.WriteFile(ctx, fs.Join(c.staging, marker), nil, fs.CreateOptions{Perm: 0o600})
	if err != nil && !errors.Is(err, os.ErrExist) {
		return fmt.Errorf("recording the state of the output: %w", err)
	}
	return nil
}
