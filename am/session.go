package am

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/history"
	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/am/internal/server"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/staging"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
	"github.com/bobbin-mr/bobbin/internal/job/verdict"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// A session is staged as a job with no tasks, and ends as any job does. In place of tasks, it runs the jobs that its
// client sends. Nothing records those, since the client sends its job again to each new master.
type session struct {
	*master
	jobs  chan *master
	ended chan struct{}

	submitting sync.Mutex
	latest     *master

	lastEnd   sched.Finish
	only      *history.Record // While the session has run only its first job, this is that job's history.
	finishing sync.WaitGroup  // This waits for the notifications of jobs that have been reported.
}

func newSession(own *master) *session {
	return &session{
		master: own, jobs: make(chan *master), ended: make(chan struct{}), lastEnd: sched.Finish{Outcome: sched.Succeeded},
	}
}

// Submit implements server.Session.
func (s *session) Submit(submission *umbilical.Submission) *server.Server {
	s.submitting.Lock()
	defer s.submitting.Unlock()
	j, err := s.job.next(submission)
	if err != nil {
		return s.refuse(sched.Failed, "reading the job: "+err.Error())
	}
	if s.latest != nil && j.Job == s.latest.job.Job {
		return s.latest.server
	} else if s.latest != nil && j.Job.Cluster < s.latest.job.Job.Cluster {
		return s.refuse(sched.Failed, "a later job of its session has begun")
	}
	// The client sends one job at a time, so only a master's first can have been sent to another.
	m, err := s.newMaster(j, s.resumed && s.latest == nil)
	if err != nil {
		return s.refuse(sched.Failed, err.Error())
	}
	select {
	case s.jobs <- m:
		s.latest = m
		return m.server
	case <-s.ended:
		return s.refuse(sched.Killed, "its session has ended")
	}
}

func (s *session) refuse(outcome sched.Outcome, reason string) *server.Server {
	srv := s.server.Next(umbilical.Welcome{}, func(sched.Event) {})
	srv.Finish(umbilical.Report{Outcome: outcome, Diagnostics: reason})
	return srv
}

// Close implements server.Session. The application then ends as its last job did.
func (s *session) Close() { s.stop(sched.Stop{}) }

// run returns when the session is over. After an error the master must just exit.
func (s *session) run() (sched.Finish, error) {
	s.start(nil)
	if s.site.refusal != nil {
		s.stop(sched.Stop{Outcome: sched.Failed, Reason: s.site.refusal.Error()})
	}
	stop, err := s.serve()
	if close(s.ended); err != nil {
		return sched.Finish{}, err
	}
	s.pool.Step(sched.Close{})
	s.finishing.Wait()
	if s.resumed {
		// The client may have died with the last master, or have had no time to send its job again.
		if err := staging.EndSessionJobs(s.ctx, s.job.conf, s.job.fs, s.job.Dir, s.notice, s.site.appAttempt); err != nil {
			s.notice("taking back the output of an unfinished job: " + err.Error())
		}
	}
	if stop.Outcome == umbilical.Running {
		return s.lastEnd, nil
	}
	return sched.Finish(stop), nil
}

// serve runs jobs until it is told to stop, and the job that was running then has ended.
func (s *session) serve() (sched.Stop, error) {
	ctx, stopWatching := context.WithCancel(s.ctx)
	defer stopWatching()
	go s.watch(ctx)
	for {
		select {
		case m := <-s.jobs:
			if stop, err := s.runJob(m); err != nil {
				return sched.Stop{}, err
			} else if stop != nil {
				return *stop, nil
			}
		case stop := <-s.stops:
			return stop, nil
		case <-s.ctx.Done():
			return sched.Stop{}, context.Cause(s.ctx)
		}
	}
}

// runJob also returns the request to end the session, if one has come meanwhile.
func (s *session) runJob(m *master) (stop *sched.Stop, err error) {
	slog.Info("starting", "job", m.job.Job, "name", m.job.conf.Get("mapreduce.job.name", ""))
	r := m.newRunner(nil)
	r.within = s
	result := make(chan error, 1)
	go func() { result <- r.run() }()
	select {
	case err = <-result:
	case how := <-s.stops:
		stop = &how
		m.Step(sched.Stop{Outcome: sched.Killed, Reason: cmp.Or(how.Reason, "its session was closed")})
		err = <-result
	}
	return stop, err
}

// watch lets time pass for idle workers, and ends a session that has lost its client.
func (s *session) watch(ctx context.Context) {
	ticker := time.NewTicker(5 * tickInterval)
	defer ticker.Stop()
	for seen, limit := time.Now(), s.job.settings.SessionTimeout; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if s.pool.Step(sched.Tick{}); s.server.Watched() {
			seen = time.Now()
		} else if time.Since(seen) > limit {
			s.stop(sched.Stop{Outcome: sched.Killed, Reason: fmt.Sprintf("the session's client has not been connected to its master "+
				"for %v (%s), so it has died, or a firewall is between them", limit, plan.SessionTimeout)})
		}
	}
}

// recordOutput lets others take the output of a session's job back, if both its client and its master die.
func (r *runner) recordOutput() error {
	if !r.job.InSession || r.job.Temporary {
		return nil
	}
	data, err := r.job.Encode()
	if err != nil {
		return err
	}
	path := fs.Join(r.job.Dir, staging.ManifestFile)
	if r.resumed { // The last master may have written a part of it.
		if whole, _ := r.job.fs.ReadFile(r.ctx, path); bytes.Equal(whole, data) {
			return nil
		}
		err = r.job.fs.RemoveAll(r.ctx, path)
	}
	return errors.Join(err, r.job.fs.WriteFile(r.ctx, path, data, fs.CreateOptions{Perm: 0o600}))
}

// report ends one of the session's jobs. Its staging directory stays until the client has heard.
func (s *session) report(r *runner, v *verdict.Verdict, publishHistory func() string) {
	slog.Info("ended", "job", r.job.Job, "outcome", v.Outcome, "diagnostics", v.Diagnostics)
	r.status.EndJob(v.Outcome, v.Diagnostics, &v.Counters)
	r.reportStages()
	s.pages.Remember(r.status.Job())
	if s.only = nil; r.job.Job == s.job.Job {
		s.only = r.historyRecord(v)
	}
	publishHistory()
	awaitNotification := r.tellClient(v, r.diagnose(), r.pageFile())
	s.finishing.Go(awaitNotification)
	r.done()
	r.job.fs.Close()
	s.lastEnd = sched.Finish{Outcome: v.Outcome, Reason: v.Diagnostics}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.counters.values.Add(&v.Counters); s.counters.check() != nil {
		s.counters.values.User = nil // The history server would refuse so many.
	}
}
