package submit

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bobbin-mr/bobbin/internal/client/result"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// A Session is one master that runs many jobs, in turn. It is staged, started and followed as a job with no tasks.
type Session struct {
	*submission
	dir string
	own *Job

	launching sync.Once
	launched  chan struct{} // This is closed when the next three are set.
	launchErr error
	host      host
	tls       *tls.Config

	decided  chan struct{} // This is closed once the master has been reached, or never will be.
	deciding sync.Once
	alone    atomic.Bool // A firewall hides the master, so each job is an application of its own.

	mu      sync.Mutex
	seen    sighting      // This is the latest.
	changed chan struct{} // Each sighting closes and replaces this.
	closed  bool
	jobs    int
	dirs    int
	last    chan struct{} // This is closed when all the jobs so far have ended.
	running map[*Job]bool
	tidying sync.WaitGroup
}

var errClosed = errors.New("the session has been closed")

const noDetachedSession = "cannot be used in a session, which ends with its client"

func (s *Session) seeThrough(closing <-chan struct{}) {
	select {
	case <-s.launched:
	case <-closing:
		s.launching.Do(func() { s.launchErr = errClosed })
	}
	var lost error
	if s.launchErr == nil {
		lost = s.follow(closing)
	} else {
		s.removeUnused()
	}
	s.releaseKey()
	s.fs.Close()
	s.own.finish(umbilical.Report{Outcome: umbilical.Succeeded}, lost) // Each job has reported its own failure.
}

// removeUnused tidies up after a session that had no master. The program itself may have written temporary data.
func (s *Session) removeUnused() {
	ctx, cancel := context.WithTimeout(context.Background(), tidyTimeout)
	defer cancel()
	if err := s.fs.RemoveAll(ctx, s.dir); err != nil && errors.Is(s.launchErr, errClosed) {
		s.console.Warn("removing the session's temporary data: " + err.Error())
	}
}

// follow keeps a connection to the master, which shows that this process is alive.
func (s *Session) follow(closing <-chan struct{}) error {
	announce := sync.OnceFunc(func() { close(s.decided) })
	f := &follower{job: s.own, host: s.host, tls: s.tls, sighted: s.note, reached: func() { s.deciding.Do(announce) }}
	f.display = newDisplay(s.console, s.own.ID, &s.manifest.Graph, true)
	go s.detectFirewall()
	final, fromMaster, lost := f.follow(closing)
	s.note(sighting{final: &final, err: lost})
	s.deciding.Do(func() {})
	if announce(); s.alone.Load() {
		<-closing // The temporary directory is still needed.
	}
	s.awaitJobs() // A job may need the session's directory to take its output back.
	s.tidying.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), tidyTimeout)
	defer cancel()
	s.host.release(ctx, &final, fromMaster || lost != nil)
	return lost
}

// detectFirewall ends a master that YARN says is running, but that does not answer.
func (s *Session) detectFirewall() {
	seen, changed := s.latest()
	for ; seen.address == "" && seen.final == nil; seen, changed = s.latest() {
		<-changed
	}
	if _, onCluster := s.host.(*onYARN); !onCluster {
		return
	}
	select {
	case <-s.decided:
	case <-time.After(2 * dialTimeout):
	}
	if s.deciding.Do(func() { s.alone.Store(true) }); !s.alone.Load() {
		return
	}
	s.console.Warn("the session's master at " + seen.address + " cannot be reached, so each job will start an application " +
		"of its own; if a firewall is the cause, open the ports of yarn.app.mapreduce.am.job.client.port-range")
	ctx, cancel := context.WithTimeout(context.Background(), tidyTimeout)
	defer cancel()
	_ = s.host.forceKill(ctx) // A master that has no client also ends by itself.
}

func (s *Session) note(seen sighting) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.seen.final == nil {
		close(s.changed)
		s.seen, s.changed = seen, make(chan struct{})
	}
}

func (s *Session) latest() (sighting, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.seen, s.changed
}

func (s *Session) awaitJobs() {
	s.mu.Lock()
	last := s.last
	s.mu.Unlock()
	<-last
}

// TempDir returns a new path inside the session's staging directory.
func (s *Session) TempDir() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dirs++
	return fs.Join(s.dir, plan.TempDir, strconv.Itoa(s.dirs))
}

// Close kills the jobs that have not ended, and returns when the master and the staging directory have gone.
func (s *Session) Close() error {
	s.mu.Lock()
	s.closed = true
	for job := range s.running {
		job.Kill()
	}
	s.mu.Unlock()
	s.awaitJobs()
	s.tidying.Wait()
	s.own.Kill()
	return s.own.Wait(context.Background())
}

// ended returns the reason for which the session takes no more jobs, if there is one.
func (s *Session) ended() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.checkOpen()
}

// checkOpen is called with the lock held.
func (s *Session) checkOpen() error {
	switch {
	case s.closed:
		return errClosed
	case s.key.local != nil && s.key.local.yielded.Load():
		return s.key.superseded()
	case s.seen.final != nil && !s.alone.Load():
		err := errors.Join(errors.New(s.whyEnded(s.seen.final)), s.seen.err)
		if s.seen.final.Outcome == umbilical.Killed {
			return fmt.Errorf("%w: %w", result.ErrKilled, err)
		}
		return err
	case s.jobs == ids.SessionJobs:
		return fmt.Errorf("a session can run %d jobs; open another", ids.SessionJobs)
	}
	return nil
}

func (s *Session) whyEnded(final *umbilical.Report) string {
	cause := cmp.Or(strings.TrimSpace(final.Diagnostics), "no cause is known")
	return fmt.Sprintf("the session %s has ended: %s", s.manifest.Job, cause)
}
