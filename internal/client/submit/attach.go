package submit

import (
	"context"
	"fmt"
	"time"

	"github.com/bobbin-mr/bobbin/internal/client/console"
	"github.com/bobbin-mr/bobbin/internal/client/jobclient"
	"github.com/bobbin-mr/bobbin/internal/client/result"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
)

// historyWait is how long the history server gets to learn of a job that has just succeeded.
const historyWait = 10 * time.Second

// Attach follows a job that another process has submitted. Without the job's secret, it asks as Hadoop's client does.
func Attach(ctx context.Context, c *conf.Conf, user *login.User, log *console.Console, id ids.Job) (*Job, error) {
	other, err := NewCluster(c, user, log)
	if err != nil {
		return nil, err
	}
	first, err := other.Status(ctx, id)
	if err != nil {
		other.Close()
		return nil, err
	}
	job, killed := newJob(id)
	job.described.Store(&first.Job)
	log.Info(jobLogger, "Attached to job: %s", id)
	go func() {
		defer other.Close()
		final, err := other.follow(context.WithoutCancel(ctx), job, first, killed)
		if err != nil {
			final.State, final.Cause, final.Diagnostics = result.Unknown, result.Lost, err.Error()
		}
		job.end(final, err)
	}()
	return job, nil
}

// follow returns how a job has ended. An error means that this is unknown.
func (c *Cluster) follow(ctx context.Context, job *Job, s jobclient.Status, killed <-chan struct{}) (result.Job, error) {
	for pause := 50 * time.Millisecond; s.Live(); pause = min(pause*5/4, time.Second) {
		last := s.Job
		job.described.Store(&last)
		var err error
		select {
		case <-time.After(pause):
		case <-killed:
			killed, err = nil, c.Stop(ctx, job.ID, "by an attached client")
		}
		if err == nil {
			s, err = c.Status(ctx, job.ID)
		}
		if err != nil {
			return last, fmt.Errorf("lost track of %s, which may still be running: %w", job.ID, err)
		}
	}
	if me, _ := c.user.Name(); s.Abandoned && s.User == me { // Its own client may be gone too.
		if v, err := c.tidyUp(ctx, job.ID, s.User); err != nil {
			c.console.Warn(fmt.Sprintf("the files of %s remain: %v", job.ID, err))
		} else if v != nil {
			s.State, s.Cause, s.Diagnostics, s.Counters = result.Succeeded, "", "", result.Counters(&v.Counters)
			return s.Job, nil
		}
	}
	// A program may act on the counters, so it must not be given a success without them.
	for limit := time.Now().Add(historyWait); s.State == result.Succeeded && s.CountersErr != nil; {
		if time.Now().After(limit) {
			return s.Job, fmt.Errorf("%s has succeeded, but its counters cannot be read; a job with mapreduce.job.tags "+
				"keeps them in YARN: %w", job.ID, s.CountersErr)
		}
		time.Sleep(time.Second)
		if again, err := c.Status(ctx, job.ID); err == nil {
			s = again
		}
	}
	return s.Job, nil
}
