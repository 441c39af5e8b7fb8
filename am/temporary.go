package am

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin-mr/bobbin/am/internal/journal"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// temporaryOutput commits a job whose output directories are all new, and private to its session. No other job can
// write there, nothing reads there before the job has ended, and there is no old data. So it needs no claim and no
// swap, and makes a tenth of the calls.
type temporaryOutput struct {
	*job
	resumed bool
}

const parallelMoves = 16

// Setup removes what an earlier master has written, unless that master left a journal. One that has none records no
// verdict either, so it may have moved any of its files into place. If it wakes up, it finds none left to move.
func (o *temporaryOutput) Setup(ctx context.Context) error {
	if !o.resumed {
		return nil
	}
	results, err := journal.Dir{FS: o.fs, Path: o.Dir}.Results(ctx)
	if err == nil && len(results) == 0 {
		_, err = o.Abort(ctx)
	}
	return err
}

func (*temporaryOutput) Heartbeat(context.Context) error { return nil }

// Commit can be repeated with the same receipts.
func (o *temporaryOutput) Commit(ctx context.Context, receipts []commit.Receipt) error {
	var calls errgroup.Group
	calls.SetLimit(parallelMoves)
	dirs, taken := o.Output.Paths(), map[string]bool{}
	for _, r := range receipts {
		for _, f := range r.Files {
			dir, name := dirs[f.Dir], string(f.Name)
			to := fs.Join(dir, name)
			if taken[to] {
				return errors.Join(fmt.Errorf("more than one task wrote %s; give each task's files names of their own", to), calls.Wait())
			}
			taken[to] = true
			calls.Go(func() error { return o.move(ctx, commit.AttemptDir(dir, r.Attempt), dir, name) })
		}
	}
	if err := calls.Wait(); err != nil {
		return err
	}
	for _, dir := range dirs {
		calls.Go(func() error { return o.fs.RemoveAll(ctx, fs.Join(dir, "_temporary")) })
		calls.Go(func() error { return o.mark(ctx, dir) })
	}
	return calls.Wait()
}

func (o *temporaryOutput) move(ctx context.Context, from, to, name string) error {
	if parent := path.Dir(name); parent != "." {
		if err := o.fs.MkdirAll(ctx, fs.Join(to, parent), 0); err != nil {
			return err
		}
	}
	err := o.fs.Rename(ctx, fs.Join(from, name), fs.Join(to, name))
	if o.resumed && (errors.Is(err, os.ErrNotExist) || errors.Is(err, os.ErrExist)) { // An earlier master may have moved it.
		_, err = o.fs.Stat(ctx, fs.Join(to, name))
	}
	return err
}

// mark also makes the directory of a job that has written no file.
func (o *temporaryOutput) mark(ctx context.Context, dir string) error {
	if !o.Output.MarkSuccess {
		return o.fs.MkdirAll(ctx, dir, 0)
	}
	if err := o.fs.WriteFile(ctx, fs.Join(dir, "_SUCCESS"), nil, fs.CreateOptions{}); !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}

func (o *temporaryOutput) Abort(ctx context.Context) (committed bool, err error) {
	for _, dir := range o.Output.Paths() {
		err = errors.Join(err, o.fs.RemoveAll(ctx, dir))
	}
	return false, err
}

func (*temporaryOutput) Cleanup(context.Context, bool) error { return nil }
