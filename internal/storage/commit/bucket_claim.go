package commit

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/bobbin-mr/bobbin/internal/storage/fs"
	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

// In an object store, each output directory has these inside it while a job runs:
//
//	_temporary/owner               the claim, which changes only by conditional writes
//	_temporary/JOB/plan-NONCE      the uploads that the commit completes, and the objects that it deletes
//	_temporary/JOB/uploads/DIR/_   a note that the job has started uploads in a subdirectory
//
// A file enters the directory only by the completion of an upload, and whoever takes a claim over completes or aborts
// the uploads that it finds. So a process that wakes up without its claim can publish nothing. It can at most
// delete what it had already chosen to, and only if the object there has the very same bytes.
const claimObject = temporary + "/" + ownerDir

// parallelRequests is how many requests a commit has out at once in an object store, where each takes much longer.
const parallelRequests = 64

// A claimRecord is what the claim's object holds.
type claimRecord struct {
	Version int
	Holder  string
	Nonce   string // Each write has a new one, so that no version of the claim ever comes back.

	// These describe a commit that has begun, and stay when the claim changes hands.
	Plan  string `json:",omitempty"` // This is the name of the plan's object.
	Final bool   `json:",omitempty"` // Old data may have gone, so the commit can only go on.
	// Damage says why a final commit could not go on. Only a job that replaces everything clears it.
	Damage string `json:",omitempty"`

	version string
}

func (r claimRecord) owner() holder { return parseHolder(r.Holder) }

// bucketClaim is one process's right to change one directory of an object store.
type bucketClaim struct {
	*directory
	bucket store.Bucket
	// tasksRan reports whether the job has got as far as running tasks.
	tasksRan func(context.Context) (bool, error)

	own      *bucketSwap // This is the job's own commit, once this process has made or read its plan.
	acquired bool        // This process has acquired the claim, and has not yet been asked to resume it.
	handedOn bool        // Another job has the claim, with this job's final commit in it.

	mu   sync.Mutex
	last claimRecord // This is the claim as this process last wrote or held it.
}

// read returns the claim, whose holder is empty if there is none.
func (d *bucketClaim) read(ctx context.Context) (r claimRecord, err error) {
	data, version, err := d.bucket.Get(ctx, claimObject)
	if err != nil {
		return r, ignore(err, os.ErrNotExist)
	}
	if json.Unmarshal(data, &r) != nil || r.Version != planVersion || r.owner().job == "" {
		return r, fmt.Errorf("%s is not a claim of version %d, which this program reads", fs.Join(d.Path, claimObject), planVersion)
	}
	r.version = version
	return r, nil
}

// write replaces the version of the claim that r was read from, and makes this process its holder. The caller holds mu.
func (d *bucketClaim) write(ctx context.Context, r claimRecord) error {
	r.Version, r.Holder, r.Nonce = planVersion, d.self.String(), rand.Text()
	data, err := json.Marshal(r)
	if err == nil {
		r.version, err = d.bucket.Put(ctx, claimObject, data, r.version)
	}
	if err == nil {
		d.last = r
	}
	return err
}

func (d *bucketClaim) take(ctx context.Context, r claimRecord) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.write(ctx, r)
}

func (d *bucketClaim) held() claimRecord {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.last
}

// update changes the claim, and so also proves that this process still has it. The change may be made twice.
func (d *bucketClaim) update(ctx context.Context, change func(*claimRecord)) (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	r := d.last
	for range claimTries {
		if r.owner() == d.self {
			change(&r)
			if err := d.write(ctx, r); !errors.Is(err, store.ErrChanged) {
				return err
			}
		}
		if r, err = d.read(ctx); err != nil {
			return err
		} else if r.owner() != d.self {
			return d.lostTo(r.owner())
		}
	}
	return d.restless()
}

func (d *bucketClaim) restless() error {
	return fmt.Errorf("%s keeps changing, or the store does not support If-Match", fs.Join(d.Path, claimObject))
}

func (d *bucketClaim) heartbeat(ctx context.Context) error {
	return d.update(ctx, func(*claimRecord) {})
}

func (d *bucketClaim) acquire(ctx context.Context) (err error) {
	for try := range claimTries {
		var r claimRecord
		if err = nil; try > 0 { // Most often there is no claim, and the write says if there is.
			r, err = d.read(ctx)
		}
		switch owner := r.owner(); {
		case err != nil:
		case owner.job == "":
			err = d.take(ctx, r)
		case owner.job == d.self.job:
			err = d.resume(ctx)
		case d.Mode == Create:
			return existsError{dir: d.Path, owner: owner.job}
		default:
			err = d.takeIfSilent(ctx, r)
		}
		if err == nil {
			err = d.explain(ctx, d.clear(ctx))
			d.acquired = err == nil
			return err
		}
		if !errors.Is(err, store.ErrChanged) && !errors.Is(err, ErrLost) {
			return err
		}
	}
	return d.restless()
}

func (d *bucketClaim) takeIfSilent(ctx context.Context, first claimRecord) error {
	for range watchCount {
		d.sleep(watchInterval)
		switch now, err := d.read(ctx); {
		case err != nil:
			return err
		case now.Holder != first.Holder:
			return store.ErrChanged
		case now.Nonce != first.Nonce:
			return d.stillRunning(first.owner())
		}
	}
	return d.take(ctx, first)
}

// clear makes sure that a directory which has just been claimed is ready for the job.
func (d *bucketClaim) clear(ctx context.Context) error {
	if err := d.mend(ctx); err != nil {
		return err
	}
	if damage := d.held().Damage; damage != "" && d.Mode != Overwrite {
		return fmt.Errorf("%s; overwrite the whole directory, or mend it by hand and delete %s", damage, fs.Join(d.Path, claimObject))
	}
	var left leftovers
	err := inParallel(d.tree, []func() error{
		func() error { return d.probe(ctx, "") },
		func() error { return d.probe(ctx, `"00000000000000000000000000000000"`) },
		// A commit that may not delete would find that out when it is too late to go back.
		func() error { return d.bucket.Delete(ctx, d.workName("probe"), d.held().version) },
		func() error { return d.checkEmpty(ctx) },
		func() (err error) {
			left, err = d.findLeftovers(ctx)
			return err
		},
	}, call)
	if err != nil || len(left.uploads)+len(left.files) == 0 {
		return err
	}
	return d.sweep(ctx, left)
}

// probe fails unless the store refuses a write on a false condition. Some stores ignore conditions.
func (d *bucketClaim) probe(ctx context.Context, version string) error {
	data, err := json.Marshal(d.held())
	if err != nil {
		return err
	}
	if _, err := d.bucket.Put(ctx, claimObject, data, version); err != nil {
		return ignore(err, store.ErrChanged)
	}
	if version == "" { // The write was in order if someone had just deleted the claim.
		if _, err := d.bucket.Put(ctx, claimObject, data, version); err != nil {
			return ignore(err, store.ErrChanged)
		}
	}
	return fmt.Errorf("the store of %s ignores If-Match or If-None-Match, without which two jobs could mix their output; "+
		"upgrade it, or write elsewhere", d.Path)
}

func (d *bucketClaim) checkEmpty(ctx context.Context) error {
	if d.Mode != Create {
		return nil
	}
	objects, err := d.bucket.Objects(ctx, "")
	for _, o := range objects {
		if o.Path != claimObject && !isWorkFile(o.Path) {
			return existsError{dir: d.Path}
		}
	}
	return err
}

func isWorkFile(name string) bool { return strings.HasPrefix(name, temporary+"/"+jobPrefix) }

func (d *bucketClaim) workName(name string) string { return temporary + "/" + d.self.job + "/" + name }

func (d *bucketClaim) isOwn(name string) bool { return strings.HasPrefix(name, d.workName("")) }

func (d *bucketClaim) resume(ctx context.Context) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.acquired { // The next change to the claim will show if it has been lost since.
		d.acquired = false
		return nil
	}
	for range claimTries {
		r, err := d.read(ctx)
		switch owner := r.owner(); {
		case err != nil:
			return err
		case owner == d.self:
			d.last = r
			return nil
		case owner.job != d.self.job || owner.rank > d.self.rank:
			return d.lostTo(owner)
		}
		if err := d.write(ctx, r); !errors.Is(err, store.ErrChanged) {
			return err
		}
	}
	return d.restless()
}

// reclaim is resume, but it claims the directory anew if nobody has it, so that the job can remove what it has left there.
func (d *bucketClaim) reclaim(ctx context.Context) error {
	d.acquired = false
	lost := d.resume(ctx)
	if !errors.Is(lost, ErrLost) {
		return lost
	}
	if ran, err := d.tasksRan(ctx); err != nil {
		return err
	} else if !ran {
		return lost
	}
	if err := ignore(d.take(ctx, claimRecord{}), store.ErrChanged); err != nil {
		return err
	}
	return d.resume(ctx)
}

func (d *bucketClaim) explain(ctx context.Context, err error) error {
	if err != nil && !errors.Is(err, errHandedOn) {
		if r, readErr := d.read(ctx); readErr == nil && r.owner() != d.self {
			return d.lostTo(r.owner())
		}
	}
	return err
}

func (d *bucketClaim) release(ctx context.Context, committed bool) error {
	if d.own == nil || !d.own.finished {
		if err := d.reclaim(ctx); err != nil {
			return ignore(err, ErrLost)
		}
		if d.held().Plan != "" && !committed {
			return fmt.Errorf("a commit in %s is half done; the next job that overwrites the directory will mend it", d.Path)
		}
		if err := d.mend(ctx); err != nil {
			return err
		}
	}
	ran, err := d.tasksRan(ctx)
	var left leftovers
	if err == nil && ran {
		left, err = d.findLeftovers(ctx)
	}
	if err != nil {
		return err
	}
	return ignore(d.sweep(ctx, left, func() error { return d.giveUp(ctx) }), ErrLost)
}

// giveUp deletes the claim, unless that is the record of some damage.
func (d *bucketClaim) giveUp(ctx context.Context) error {
	d.mu.Lock() // A heartbeat would change the version.
	defer d.mu.Unlock()
	if d.last.Damage != "" {
		return nil
	}
	return d.bucket.Delete(ctx, claimObject, d.last.version)
}
