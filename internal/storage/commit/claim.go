package commit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// HeartbeatInterval is how often a job shows that it still uses its output directories.
const HeartbeatInterval = 2 * time.Second

// A job that overwrites watches another job's claim this often and this many times, and takes it over if no heartbeat
// shows. That needs no clock that two hosts agree on, and a wrong guess only fails the job that was silent.
const (
	watchInterval = 250 * time.Millisecond
	watchCount    = 40
)

// claimTries bounds the tries at a claim while other jobs keep making and removing the directories above it.
const claimTries = 20

const (
	ownerDir     = "owner"
	heartbeatDir = "heartbeat"
	jobPrefix    = "job_"
)

// ErrLost marks the error of a job whose claim on an output directory has gone.
var ErrLost = errors.New("the job has lost its output directory")

var errSuperseded = errors.New("a later process of this job has taken its output over")

// A holder is a process that holds a claim or wants to.
type holder struct {
	job   string
	rank  int
	nonce string // This tells two clients apart.
}

func (h holder) String() string { return fmt.Sprintf("%s.%d.%s", h.job, h.rank, h.nonce) }

// parseHolder returns a holder with no job if name is not that of one.
func parseHolder(name string) holder {
	if fields := strings.Split(name, "."); len(fields) == 3 {
		if rank, err := strconv.Atoi(fields[1]); err == nil {
			return holder{job: fields[0], rank: rank, nonce: fields[2]}
		}
	}
	return holder{}
}

// owner returns the holder of a directory's claim. Its job is empty if there is none.
func (t tree) owner(ctx context.Context, dir string) (holder, error) {
	if b := t.Bucket(dir); b != nil {
		r, err := (&bucketClaim{directory: &directory{}, bucket: b}).read(ctx)
		return r.owner(), err
	}
	names, err := t.names(ctx, fs.Join(dir, temporary, ownerDir))
	for _, name := range names {
		if h := parseHolder(name); h.job != "" {
			return h, nil
		}
	}
	return holder{}, err
}

// Exists returns the error for a job that may not overwrite dir and finds it in use. That error is os.ErrExist.
func Exists(ctx context.Context, files FileSystem, dir string) error {
	owner, _ := tree{FileSystem: files}.owner(ctx, dir) // The name only improves the message.
	return existsError{dir: dir, owner: owner.job}
}

type existsError struct{ dir, owner string }

func (e existsError) Error() string {
	text := "output directory " + e.dir + " already exists"
	if e.owner != "" {
		text += ", and belongs to " + e.owner + ", which is running or has died"
	}
	return text + "; choose another, or set bobbin.output.overwrite=true to replace its contents when this job commits"
}

func (existsError) Is(target error) bool { return target == os.ErrExist }

// claim is one process's right to change one directory of a file system that can rename.
type claim struct {
	*directory
	planCopy string // This file in the staging directory names the job's files even after the claim has gone.
}

func (d *claim) work(names ...string) string {
	return fs.Join(fs.Join(d.Path, temporary, d.self.job), names...)
}

func (d *claim) heldBy(h holder, names ...string) string {
	return fs.Join(fs.Join(d.Path, temporary, ownerDir, h.String()), names...)
}

func (d *claim) acquire(ctx context.Context) error {
	for range claimTries {
		owner, err := d.owner(ctx, d.Path)
		switch {
		case err != nil:
		case owner.job == "":
			err = d.create(ctx)
		case owner.job == d.self.job:
			err = d.resume(ctx)
		case d.Mode == Create:
			return existsError{dir: d.Path, owner: owner.job}
		default:
			err = d.takeIfSilent(ctx, owner)
		}
		if err == nil {
			err = d.unite(ctx)
		}
		if err == nil {
			return d.clear(ctx)
		}
		if !errors.Is(err, os.ErrExist) && !errors.Is(err, os.ErrNotExist) && !errors.Is(err, ErrLost) {
			return err
		}
	}
	return fmt.Errorf("%s keeps changing, or holds something that no job put there", fs.Join(d.Path, temporary, ownerDir))
}

// create makes the claim aside and renames it into place, so that it appears whole and for one job only.
func (d *claim) create(ctx context.Context) error {
	draft, owner := d.work("claim-"+rand.Text()), fs.Join(d.Path, temporary, ownerDir)
	if err := d.MkdirAll(ctx, fs.Join(draft, d.self.String(), heartbeatDir, "0"), 0); err != nil {
		return err
	}
	err := d.Rename(ctx, draft, owner)
	if errors.Is(err, os.ErrExist) {
		_ = d.Remove(ctx, owner) // This works only if it is empty, as a crash during release leaves it.
	}
	return err
}

func (d *claim) takeIfSilent(ctx context.Context, owner holder) error {
	first, err := d.names(ctx, d.heldBy(owner, heartbeatDir))
	for i := 0; i < watchCount && err == nil; i++ {
		d.sleep(watchInterval)
		var now []fs.Info
		if now, err = d.List(ctx, d.heldBy(owner, heartbeatDir)); len(now) > 0 && !slices.Contains(first, fs.Base(now[0].Path)) {
			return d.stillRunning(owner)
		}
	}
	if err != nil {
		return err
	}
	return d.Rename(ctx, d.heldBy(owner), d.heldBy(d.self))
}

func (d *claim) heartbeat(ctx context.Context) error {
	dir := d.heldBy(d.self, heartbeatDir)
	beats, err := d.List(ctx, dir)
	if len(beats) > 0 {
		err = d.Rename(ctx, beats[0].Path, fs.Join(dir, rand.Text()))
	}
	return d.explain(ctx, err)
}

// clear makes sure that a directory which has just been claimed is ready for the job.
func (d *claim) clear(ctx context.Context) error {
	if err := d.mendSwaps(ctx); err != nil {
		return d.explain(ctx, err)
	}
	others, err := d.names(ctx, fs.Join(d.Path, temporary))
	if err != nil {
		return err
	}
	others = slices.DeleteFunc(others, func(name string) bool { return name == ownerDir || name == d.self.job })
	if d.Mode != Create {
		// No other job can commit without the claim, so its working files are of no more use.
		return each(others, func(name string) error {
			if !strings.HasPrefix(name, jobPrefix) {
				return nil
			}
			return ignore(d.discard(ctx, fs.Join(d.Path, temporary, name)), os.ErrNotExist)
		})
	}
	// Hadoop's and Spark's jobs make no claim, but they show by their own names in _temporary.
	foreign := slices.ContainsFunc(others, func(name string) bool { return !strings.HasPrefix(name, jobPrefix) })
	names, err := d.names(ctx, d.Path)
	if err == nil && (foreign || len(names) > 1) {
		return existsError{dir: d.Path}
	}
	return err
}

// discard removes a path, if the claim is still this process's.
func (d *claim) discard(ctx context.Context, p string) error {
	aside := d.heldBy(d.self, "discarded-"+rand.Text())
	if err := d.Rename(ctx, p, aside); err != nil {
		return err
	}
	return d.RemoveAll(ctx, aside)
}

func (d *claim) resume(ctx context.Context) error {
	for {
		owner, err := d.owner(ctx, d.Path)
		switch {
		case err != nil || owner == d.self:
			return err
		case owner.job != d.self.job || owner.rank > d.self.rank:
			return d.lostTo(owner)
		}
		if err = d.Rename(ctx, d.heldBy(owner), d.heldBy(d.self)); err == nil {
			err = d.unite(ctx)
		}
		if !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
}

func (d *claim) explain(ctx context.Context, err error) error {
	if err != nil {
		if owner, ownerErr := d.owner(ctx, d.Path); ownerErr == nil && owner != d.self {
			return d.lostTo(owner)
		}
	}
	return err
}

func (d *claim) release(ctx context.Context, committed bool) error {
	err := d.resume(ctx)
	if err == nil {
		err = d.giveUp(ctx, committed)
	}
	if err = ignore(err, ErrLost); err != nil {
		return err
	}
	// Remove takes only an empty directory, so its failures are those of directories that others still use.
	_ = d.Remove(ctx, fs.Join(d.Path, temporary, ownerDir))
	err = d.RemoveAll(ctx, d.work())
	_ = d.Remove(ctx, fs.Join(d.Path, temporary))
	if !committed && !d.Existed {
		if info, err := d.Stat(ctx, d.Path); err == nil && info.IsDir {
			_ = d.Remove(ctx, d.Path)
		}
	}
	return err
}

func (d *claim) giveUp(ctx context.Context, committed bool) error {
	swaps, err := d.swaps(ctx)
	if err != nil {
		return err
	}
	if len(swaps) > 0 && !committed {
		return fmt.Errorf("what %s held before is partly in %s; the next job that overwrites the directory will put it back",
			d.Path, fs.Join(swaps[0].dir, oldDir))
	}
	if err := d.MkdirAll(ctx, d.work(), 0); err != nil {
		return err
	}
	return d.explain(ctx, d.Rename(ctx, d.heldBy(d.self), d.work("released-"+rand.Text())))
}
