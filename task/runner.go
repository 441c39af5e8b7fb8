package task

import (
	"context"
	"errors"
	"log/slog"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/record"
	"github.com/bobbin-mr/bobbin/internal/job/tuning"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
	"github.com/bobbin-mr/bobbin/task/internal/localdir"
)

// A runner holds what the attempts of one job share. Workers, replays and tests all run their attempts through one.
type runner struct {
	caller  caller
	job     *umbilical.Welcome
	conf    *conf.Conf
	tuning  tuning.Settings
	fs      *fs.FS
	dirs    localdir.Dirs
	secrets map[string][]byte
	loaded  map[loadKey]any // This holds what was made of the broadcasts of the latest attempt.

	// latestTable says how full the latest attempt's table was. The next one of its stage is likely to need the same room.
	latestTable struct{ stage, keys int }
}

// A caller is whatever runs attempts. A worker has its process to itself, and a test does not.
type caller interface {
	// prepare gets the process ready for an attempt.
	prepare(*plan.Attempt) error
	// limitHeap is told the size of the buffer that the attempt keeps outside Go's heap.
	limitHeap(buffer int)
	// send passes a message to the master.
	send(umbilical.Message)
}

func (r *runner) newAttempt(assign *umbilical.Assign) *attempt {
	a := &attempt{runner: r, assign: assign, granted: make(chan struct{}, 1)}
	a.ID, a.Split, a.To, a.Load = assign.Attempt, assign.Split, assign.To, a.load
	a.Memory = r.tuning.SortBytes / 6 // The heap has about as much room as the sort, and a growing table needs it twice.
	a.Ctx, a.Cancel = context.WithCancelCause(context.Background())
	a.Env = plan.Env{Conf: r.conf.Clone(), FS: r.fs, OutputDirs: r.job.OutputDirs}
	a.Warn = func(message string) { slog.Warn(message, "attempt", a.ID) }
	a.WorkDir = func(dir string) string { return commit.AttemptDir(dir, a.ID) }
	a.enter(func() (string, float64) { return a.ID.Task.Kind.String(), 0 })
	return a
}

var errOtherJob = plan.NoRetry(errors.New("the job came out differently in the worker than in the client; " +
	"its definition may depend only on its parameters and settings"))

// run takes an attempt from the job's definition to its commit. The caller must then call End.
func (a *attempt) run() (err error) {
	defer func() {
		// The master's cancellation outranks the errors that follow from it, and any cause outranks a bare Canceled.
		cause := context.Cause(a.Ctx)
		if err != nil && cause != nil && (errors.Is(cause, errCancelled) || errors.Is(err, context.Canceled)) {
			err = cause
		}
	}()
	defer record.Recover(&err)
	if err := a.runner.caller.prepare(&a.Attempt); err != nil {
		return err
	}
	a.Describe()
	job, err := plan.Build(a.runner.job.Definition, a.Conf, a.runner.job.Params)
	if err != nil {
		return err
	}
	if !job.Graph.SameShape(&a.runner.job.Graph) {
		return errOtherJob
	}
	if a.job, a.Conf = job, job.Conf; a.adjust != nil {
		a.adjust(&a.Attempt, job)
	}
	if err := a.runStage(); err != nil {
		return err
	}
	return a.commit()
}

// commit lists the attempt's files for the master. It then takes the steps given to OnCommit, once the master allows it.
func (a *attempt) commit() (err error) {
	if a.assign.Rerun {
		return context.Cause(a.Ctx)
	}
	if a.HasFiles.Load() {
		if a.receipt, err = commit.Collect(a.Ctx, a.FS, a.OutputDirs, a.ID, a.Files(), &a.Uploads); err != nil {
			return err
		}
	}
	steps := a.CommitSteps()
	if len(steps) == 0 || a.trial {
		return context.Cause(a.Ctx)
	}
	a.asking.Store(true)
	a.runner.caller.send(umbilical.Message{AskCommit: &a.ID})
	select {
	case <-a.granted:
	case <-a.Ctx.Done():
	}
	a.asking.Store(false)
	if a.Ctx.Err() != nil || !a.claimEnd() {
		return context.Cause(a.Ctx)
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// runAlone runs an attempt that no worker supervises, with its clean-up.
func (a *attempt) runAlone() (err error) {
	defer func() { err = errors.Join(err, a.End()) }()
	return a.run()
}
