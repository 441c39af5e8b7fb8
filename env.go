package bobbin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"sync/atomic"

	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/split"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

// An Env gives inputs, outputs and tasks the job's settings and file systems.
type Env struct {
	plan         *plan.Env
	attempt      *plan.Attempt // It is nil in the client.
	hasCommitter bool

	// The rest is used by the Env that a Read is given.
	task       *Task // It is nil in the client.
	readsAgain bool  // Another stage reads the same records, and deals with the bad ones.
	guard      *split.Guard
	path       string
	offset     int64
	batched    int64 // So many records have come in batches, beyond one for each, and have not been counted yet.
	bytesRead  atomic.Int64
}

// Setting returns a setting's value, with its variables expanded, and whether it has one.
func (e *Env) Setting(name string) (string, bool) { return e.plan.Conf.Lookup(name) }

// Settings yields all settings, sorted by name.
func (e *Env) Settings() iter.Seq2[string, string] { return e.plan.Conf.All() }

// Set changes a setting. From [Input.Splits] and [Output.Check] the change holds for the whole job.
func (e *Env) Set(name, value string) { e.plan.Conf.Set(name, value) }

// Warn tells the user something that does not stop the job. From a task it goes to the task's log.
func (e *Env) Warn(message string) { e.plan.Warn(message) }

// Open opens a file in any of the job's file systems. A path with no scheme is in the default one.
//
// A file that [Env.SplitFiles] or [Env.ListFiles] listed, and whose path is the split's Path or is spelled out in its
// Data, must still be the same file, though it may have grown. Otherwise the job fails.
// In a task, an error in reading the file fails the attempt, so that it cannot be taken for the end of the file.
func (e *Env) Open(ctx context.Context, path string) (f io.ReadSeekCloser, err error) {
	if e.guard != nil {
		f, err = e.guard.Open(ctx, path)
	} else {
		f, err = e.plan.FS.Open(ctx, path)
	}
	if err != nil {
		return nil, err
	}
	return countedFile{ReadSeekCloser: f, ctx: ctx, env: e}, nil
}

type countedFile struct {
	io.ReadSeekCloser
	ctx context.Context
	env *Env
}

func (f countedFile) Prefetch(forecast store.Forecast) { store.Prefetch(f.ReadSeekCloser, forecast) }

func (f countedFile) Read(p []byte) (int, error) {
	n, err := f.ReadSeekCloser.Read(p)
	f.env.bytesRead.Add(int64(n))
	// A reader that works ahead may be stopped on purpose, by cancelling its context or closing its file.
	if err != nil && err != io.EOF && f.env.attempt != nil && f.ctx.Err() == nil && !errors.Is(err, os.ErrClosed) {
		_ = f.env.attempt.Fail(err)
	}
	return n, err
}

// At records where the next record comes from, for [Task.Position] and for messages.
// [Input.Read] calls it before each yield; it costs next to nothing.
func (e *Env) At(path string, offset int64) { e.path, e.offset = path, offset }

// Skip is [Task.Skip] for an [Input.Read] that meets a record it cannot parse. Call [Env.At] first.
// Outside a task nothing may be skipped.
func (e *Env) Skip(cause error) error {
	if e.task == nil {
		return cause
	}
	if e.readsAgain {
		e.task.Progress()
		return nil
	}
	return e.task.Skip(cause)
}

// fractionOf estimates how much of a split has been read: by bytes where it is read with Open, else by offset.
func (e *Env) fractionOf(s Split) float64 {
	done := e.bytesRead.Load()
	if done == 0 {
		done = e.offset - s.Start
	}
	return float64(done) / float64(max(s.Length, 1))
}

// locate adds the current record's place to an error.
func (e *Env) locate(err error) error {
	if e.offset < 0 {
		return fmt.Errorf("%s: %w", e.path, err)
	}
	return fmt.Errorf("%s at offset %d: %w", e.path, e.offset, err)
}

// ClaimOutput makes dir a directory that the job creates and commits, and that tasks can write to with
// [Task.Create]. It fails with an error that matches [os.ErrExist] if dir exists, unless the setting
// bobbin.output.overwrite is true. Several outputs may claim the same directory, or one inside another.
func (e *Env) ClaimOutput(ctx context.Context, dir string) error {
	return e.plan.ClaimOutput(ctx, dir, commit.Create)
}

// OverwriteOutput is [Env.ClaimOutput] for a directory that may exist, as [FileOutput.Overwrite] describes.
func (e *Env) OverwriteOutput(ctx context.Context, dir string) error {
	return e.plan.ClaimOutput(ctx, dir, commit.Overwrite)
}
