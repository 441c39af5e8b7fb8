package submit

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/hadoop/yarnsite"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
	"github.com/bobbin-mr/bobbin/internal/job/jobtls"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/staging"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// OpenSession chooses a session's id and directory. Its master starts with the first job. The request's job is not used.
func OpenSession(ctx context.Context, r Request) (_ *Session, err error) {
	c := r.Conf.Clone()
	s := &Session{
		submission: &submission{given: r.Conf, conf: c, user: r.User, fs: fs.New(c, r.User), console: r.Console.Brief()},
		launched:   make(chan struct{}), decided: make(chan struct{}), changed: make(chan struct{}), last: make(chan struct{}),
		running: map[*Job]bool{},
	}
	close(s.last)
	defer func() {
		if err != nil {
			s.releaseKey()
			s.fs.Close()
		}
	}()
	reader := c.Reader()
	yarn := reader.OneOf("mapreduce.framework.name", "local", "local", "yarn") == "yarn"
	if reader.Bool(DetachSetting, false) {
		reader.Reject(DetachSetting, noDetachedSession)
	}
	if err := cmp.Or(reader.Err(), ctx.Err()); err != nil {
		return nil, err
	}
	if err := s.claimKey(ctx, r.Run, yarn); err != nil {
		return nil, err
	}
	s.manifest = staging.Manifest{Session: true, Graph: graph.Simple(0, 0)}
	if yarn {
		err = s.nameOnYARN(ctx)
	} else if err = s.nameEmbedded(); err != nil {
		err = fmt.Errorf("%w; %s", err, chooseScratchDir)
	}
	if err != nil {
		return nil, err
	}
	var closing <-chan struct{}
	s.dir = s.manifest.Dir
	s.own, closing = newJob(s.manifest.Job)
	go s.yieldToLaterRuns(s.own)
	go s.seeThrough(closing)
	return s, nil
}

func (s *Session) nameOnYARN(ctx context.Context) error {
	rm, err := yarnsite.Client(s.conf, s.user)
	if err != nil {
		return err
	}
	defer rm.Close()
	id, largest, err := rm.NewApplication(ctx)
	if err != nil {
		return err
	}
	s.manifest.Job, s.largest = ids.Job(id), largest
	return s.findStagingDir(ctx)
}

// launch starts the master with the settings, the files and the file systems of the first job.
func (s *Session) launch(ctx context.Context, first *submission) (err error) {
	s.conf, s.settings, s.cache, s.firstPaths = first.conf.Clone(), first.settings, first.cache, first.paths()
	if s.conf.Get("mapreduce.job.name", "") == first.manifest.Definition {
		s.conf.Set("mapreduce.job.name", filepath.Base(os.Args[0]))
	}
	s.fs.Close()
	s.fs, s.credentials = fs.New(s.conf, s.user), newCredentials(s.user)
	if s.tls, err = jobtls.Config(s.credentials.Secrets[umbilical.JobSecret]); err != nil {
		return err
	}
	if plan.OnYARN(s.conf.Reader()) {
		s.host, err = s.launchOnYARN(ctx)
	} else {
		s.host, err = s.launchEmbedded(ctx)
	}
	return err
}
