package submit

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/staging"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// inSession is the host of one of a session's jobs.
type inSession struct {
	*submission
	session *Session
	sent    bool // A master may have been given the job.
}

// start queues a job that has passed the client's checks, once the session has a master.
func (s *Session) start(ctx context.Context, r Request, job *submission, linesOnly bool) (*Job, error) {
	if err := s.admit(ctx, job); err != nil {
		return nil, err
	}
	select {
	case <-s.decided:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.checkOpen(); err != nil {
		return nil, err
	}
	if s.alone.Load() {
		job.fs.Close()
		return s.startAlone(ctx, r)
	}
	s.jobs++
	m := &job.manifest
	m.Job, m.InSession, m.Racks = s.manifest.Job.InSession(s.jobs), true, s.manifest.Racks
	m.Dir = fs.Join(s.dir, staging.JobsDir, m.Job.String())
	for _, entry := range job.cache {
		m.Cache = append(m.Cache, staging.Resource{Name: entry.Name})
	}
	started, killed := newJob(m.Job)
	job.describe(started)
	h := &inSession{submission: job, session: s}
	f := &follower{job: started, host: h, tls: s.tls, display: newDisplay(job.console, started.ID, &m.Graph, linesOnly)}
	s.track(started, func(turn <-chan struct{}) { h.run(f, turn, killed) })
	return started, nil
}

func (s *Session) startAlone(ctx context.Context, r Request) (*Job, error) {
	r.Session = nil
	started, err := Start(ctx, r)
	if err == nil {
		s.track(started, func(<-chan struct{}) { <-started.done })
	}
	return started, err
}

// track is called with the lock held. It gives run a channel that is closed when the earlier jobs have ended.
func (s *Session) track(job *Job, run func(turn <-chan struct{})) {
	turn, ended := s.last, make(chan struct{})
	s.last, s.running[job] = ended, true
	go func() {
		defer close(ended)
		run(turn)
		s.mu.Lock()
		delete(s.running, job)
		s.mu.Unlock()
		<-turn
	}()
}

func (h *inSession) run(f *follower, turn, killed <-chan struct{}) {
	select {
	case <-turn:
	case <-killed:
		h.conclude(f, umbilical.Report{Outcome: umbilical.Killed}, false, nil)
		return
	}
	if seen, _ := h.session.latest(); seen.final != nil {
		h.conclude(f, *h.translate(seen).final, false, nil)
		return
	}
	var err error
	if f.watch.Job, err = h.pack(); err != nil {
		h.conclude(f, umbilical.Report{Outcome: umbilical.Failed, Diagnostics: err.Error()}, false, nil)
		return
	}
	h.sent = true
	ended, fromMaster, lost := f.follow(killed)
	if !fromMaster && lost == nil && !h.manifest.Temporary {
		lost = h.checkRecords()
	}
	h.conclude(f, ended, fromMaster, lost)
}

func (h *inSession) pack() (*umbilical.Submission, error) {
	h.manifest.Temporary = h.isTemporary()
	ctx, cancel := context.WithTimeout(context.Background(), tidyTimeout)
	defer cancel()
	files, err := h.jobFiles()
	manifest, encodeErr := h.manifest.Encode()
	return &umbilical.Submission{
		Conf: files[staging.LocalConf], Manifest: manifest, Splits: files[staging.LocalSplit], SplitInfo: files[staging.LocalSplitInfo],
		StoreKeys: h.storeKeys(ctx),
	}, errors.Join(err, encodeErr)
}

// isTemporary looks at the output directories again, since an earlier job may have made one while this job waited.
func (h *inSession) isTemporary() bool {
	ctx, cancel := context.WithTimeout(context.Background(), tidyTimeout)
	defer cancel()
	return !h.manifest.HasExternals && !slices.ContainsFunc(h.manifest.Output.Dirs, func(dir commit.Dir) bool {
		if !strings.HasPrefix(dir.Path, fs.Join(h.session.manifest.Dir, plan.TempDir)+"/") {
			return true
		}
		_, err := h.fs.Stat(ctx, dir.Path)
		return !errors.Is(err, os.ErrNotExist)
	})
}

// checkRecords fails if the master has removed the session's directory, which alone said whether the job has committed.
func (h *inSession) checkRecords() error {
	ctx, cancel := context.WithTimeout(context.Background(), tidyTimeout)
	defer cancel()
	if _, err := h.fs.Stat(ctx, h.session.manifest.Dir); !errors.Is(err, os.ErrNotExist) {
		return nil
	}
	seen, _ := h.session.latest()
	return errors.New("its output is either complete or as it was; " + h.session.whyEnded(seen.final))
}

// translate turns news of the session into news of the job.
func (h *inSession) translate(seen sighting) sighting {
	if seen.progress = 0; seen.final == nil {
		return seen
	}
	final := umbilical.Report{Outcome: umbilical.Failed, Diagnostics: h.session.whyEnded(seen.final)}
	if seen.final.Outcome == umbilical.Killed {
		final.Outcome = umbilical.Killed
	}
	return sighting{final: &final, err: seen.err}
}

func (h *inSession) observe(ctx context.Context, report func(sighting)) {
	for {
		seen, changed := h.session.latest()
		if report(h.translate(seen)); seen.final != nil {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

func (h *inSession) forceKill(ctx context.Context) error { return h.session.host.forceKill(ctx) }

func (h *inSession) release(ctx context.Context, final *umbilical.Report, tidy bool) {
	if !h.sent {
		return
	}
	if !tidy && !h.manifest.Temporary {
		h.endOutput(ctx, final)
	}
	if seen, _ := h.session.latest(); seen.final != nil || h.settings.KeepStaging {
		return
	}
	h.session.tidying.Go(func() { // The next job need not wait for this, and what it leaves goes with the session.
		ctx, cancel := context.WithTimeout(context.Background(), tidyTimeout)
		defer cancel()
		_ = h.session.fs.RemoveAll(ctx, h.manifest.Dir)
	})
}
