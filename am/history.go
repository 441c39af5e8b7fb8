package am

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/history"
	"github.com/bobbin-mr/bobbin/am/internal/jobstatus"
	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/internal/job/verdict"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// The history's file system may be stalled, and must not hold the job's end up for long.
const (
	historyTimeout = 30 * time.Second
	historyPerTask = 5 * time.Millisecond
)

// briefJob is the time within which a session's job leaves no history if it succeeds. Writing one would slow it much.
const briefJob = 5 * time.Second

// startHistory drafts the job's history while its output is committed, which seldom changes the verdict.
// The function that it returns publishes the history and gives its URL. No failure here fails the job.
func (r *runner) startHistory(v *verdict.Verdict) (publish func() (url string)) {
	if v.Master != r.site.appAttempt {
		results, _ := r.staging.Results(r.ctx) // Without them the history only lacks attempts.
		for i := range results {
			r.status.NoteRecovered(new(results[i].Result()))
		}
	}
	r.status.EndTasks(v.Outcome)
	brief := v.Outcome == sched.Succeeded && time.Since(r.status.Job().Started) < briefJob
	// The first job of a session shares its id, and so its history, with the session.
	if !r.site.onCluster() || r.job.InSession && (brief || r.job.Job == r.job.Job.Session()) {
		return func() string { return "" }
	}
	var (
		draft *history.Draft
		err   error
	)
	record := r.historyRecord(v)
	write := func(ctx context.Context) { draft, err = history.Write(ctx, r.job.fs, record) }
	r.drafting.Go(func() { r.withHistoryTimeout(write) })
	return func() string {
		began := time.Now()
		r.drafting.Wait()
		if jobstatus.StateOf(v.Outcome) != record.Job.State {
			record = r.historyRecord(v)
			r.withHistoryTimeout(write)
		}
		if err == nil {
			r.withHistoryTimeout(func(ctx context.Context) { err = draft.Publish(ctx) })
		}
		if errors.Is(err, fs.ErrUnknownScheme) {
			r.notice(fmt.Sprintf("the job keeps no history (%s): %v", history.DirSetting, err))
			return ""
		} else if err != nil {
			r.notice(fmt.Sprintf("the job's history could not be written (%s): %v", history.DirSetting, err))
			return ""
		}
		slog.Info("wrote the history", "delay", time.Since(began))
		return history.URL(r.job.conf, r.job.Job)
	}
}

func (r *runner) withHistoryTimeout(do func(context.Context)) {
	j := r.currentJob().job
	ctx, cancel := context.WithTimeout(r.ctx, historyTimeout+historyPerTask*time.Duration(len(j.splits)+j.Reducers()))
	defer cancel()
	do(ctx)
}

func (r *runner) historyRecord(v *verdict.Verdict) *history.Record {
	if s := r.session; s != nil && s.only != nil && s.only.Job.State == jobstatus.StateOf(v.Outcome) {
		return s.only
	}
	j := r.status.Job()
	j.State, j.Diagnostics, j.Finished = jobstatus.StateOf(v.Outcome), v.Diagnostics, time.Now()
	return &history.Record{
		Job: j, Tasks: r.status.Tasks, Counters: v.Counters, Splits: r.job.splits, Conf: r.job.conf,
		MapMB: r.job.settings.MapMemoryMB, ReduceMB: r.job.settings.ReduceMemoryMB,
	}
}
