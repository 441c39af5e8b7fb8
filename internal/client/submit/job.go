package submit

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bobbin-mr/bobbin/internal/client/result"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
)

// DetachSetting asks the client to leave once the job is submitted.
const DetachSetting = "bobbin.client.detach"

// Job is a submitted job.
type Job struct {
	ID       ids.Job
	Detached bool // its user does not want to wait for it

	described atomic.Pointer[result.Job] // Only the goroutine that follows the job changes it.
	kill      func()
	done      chan struct{}
	err       error // set before done is closed
}

func newJob(id ids.Job) (j *Job, killed <-chan struct{}) {
	signal := make(chan struct{})
	j = &Job{ID: id, done: make(chan struct{}), kill: sync.OnceFunc(func() { close(signal) })}
	j.described.Store(&result.Job{Summary: result.Summary{ID: id.String(), State: result.Preparing, Submitted: time.Now()}})
	return j, signal
}

// Describe returns the latest news of the job.
func (j *Job) Describe() result.Job { return *j.described.Load() }

func (j *Job) update(edit func(*result.Job)) {
	d := j.Describe()
	edit(&d)
	j.described.Store(&d)
}

// describe adds what a job's settings say of it.
func (s *submission) describe(j *Job) {
	j.update(func(d *result.Job) {
		r := s.conf.Reader()
		d.Name = r.String("mapreduce.job.name", "")
		if plan.OnYARN(r) {
			d.User, d.Queue, d.Tags = r.String("mapreduce.job.user.name", ""), r.String("mapreduce.job.queuename", "default"), s.tags()
		}
	})
}

var states = map[umbilical.Outcome]string{
	umbilical.Running: result.Running, umbilical.Succeeded: result.Succeeded,
	umbilical.Failed: result.Failed, umbilical.Killed: result.Killed,
}

func noteReport(d *result.Job, r umbilical.Report) {
	d.State, d.Map, d.Reduce = states[r.Outcome], new(float32(r.MapProgress)), new(float32(r.ReduceProgress))
}

// Kill asks for the job to end. Wait says when it has.
func (j *Job) Kill() { j.kill() }

// Wait returns nil once the job has succeeded. Cancelling ctx ends the wait, not the job.
func (j *Job) Wait(ctx context.Context) error {
	select {
	case <-j.done:
		return j.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (j *Job) finish(final umbilical.Report, lost error) {
	d := j.Describe()
	if lost != nil {
		lost = fmt.Errorf("lost track of %s, which may still be running: %w", j.ID, lost)
		d.State, d.Diagnostics = result.Unknown, lost.Error()
	} else {
		noteReport(&d, final)
		d.Finished, d.Diagnostics, d.Advice = time.Now(), strings.TrimSpace(final.Diagnostics), final.Advice
		d.Counters = result.Counters(&final.Counters)
	}
	d.Cause = result.CauseOf(d.State, d.Diagnostics)
	j.end(d, lost)
}

func (j *Job) end(final result.Job, lost error) {
	j.err = cmp.Or(lost, final.Err())
	j.described.Store(&final)
	close(j.done)
}
