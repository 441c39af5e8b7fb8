package am

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/verdict"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
)

// A committer publishes a job's output, as commit.Committer describes.
type committer interface {
	Setup(context.Context) error
	Heartbeat(context.Context) error
	Commit(context.Context, []commit.Receipt) error
	Abort(context.Context) (committed bool, err error)
	Cleanup(ctx context.Context, committed bool) error
}

func (j *job) newCommitter(appAttempt int, resumed bool) (committer, error) {
	if j.Temporary {
		return &temporaryOutput{job: j, resumed: resumed}, nil
	}
	return j.Committer(j.conf, j.fs, func(message string) { slog.Warn(message) }, appAttempt)
}

// receipts holds what each task's first successful attempt has written.
type receipts map[ids.Task]commit.Receipt

func (r receipts) sorted() []commit.Receipt {
	return slices.SortedFunc(maps.Values(r), func(a, b commit.Receipt) int {
		return cmp.Or(cmp.Compare(a.Attempt.Task.Kind, b.Attempt.Task.Kind), cmp.Compare(a.Attempt.Task.Index, b.Attempt.Task.Index))
	})
}

// keepClaims shows other jobs that the output is in use, and ends this job early if it can no longer commit.
func (m *master) keepClaims() {
	ticker := time.NewTicker(commit.HeartbeatInterval)
	defer ticker.Stop()
	for {
		select {
		case <-m.ctx.Done():
			return
		case <-ticker.C:
		}
		if err := m.committer.Heartbeat(m.ctx); errors.Is(err, commit.ErrLost) {
			m.mu.Lock()
			m.fail(err)
			m.mu.Unlock()
			return
		}
	}
}

// endOutput commits or removes the output, and corrects the verdict by what came of that.
func (r *runner) endOutput(v *verdict.Verdict) error {
	if err := r.driver.Confirm(r.ctx); err != nil {
		return err
	}
	if v.Outcome == sched.Succeeded {
		slog.Info("committing the job")
		if err := r.committer.Commit(r.ctx, v.Receipts); err != nil {
			v.Outcome, v.Diagnostics, v.Receipts, v.CommitFailed = sched.Failed, "committing the job: "+err.Error(), nil, true
			if err := r.announce(v); err != nil {
				return err
			}
		}
	}
	if v.Outcome != sched.Succeeded {
		if committed, err := r.committer.Abort(r.ctx); committed {
			r.notice("the commit was completed at a second try, after this error: " + v.Diagnostics)
			v.Outcome, v.Diagnostics = sched.Succeeded, ""
		} else if err != nil {
			v.Diagnostics += "\ntaking its output back: " + err.Error()
		}
	}
	if err := r.committer.Cleanup(r.ctx, v.Outcome == sched.Succeeded); err != nil {
		r.notice("removing the job's working files: " + err.Error())
	}
	return nil
}
