package submit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/bobbin-mr/bobbin/internal/client/console"
	"github.com/bobbin-mr/bobbin/internal/client/jobclient"
	"github.com/bobbin-mr/bobbin/internal/client/result"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/job/staging"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// Cluster deals with jobs that other processes have submitted, and tidies up after them as their clients would.
type Cluster struct {
	*jobclient.Client
	conf    *conf.Conf
	user    *login.User
	console *console.Console
}

// NewCluster connects to nothing until that is needed.
func NewCluster(c *conf.Conf, user *login.User, log *console.Console) (*Cluster, error) {
	jobs, err := jobclient.New(c, user)
	return &Cluster{Client: jobs, conf: c, user: user, console: log}, err
}

// Kill ends a job, and returns its final state once it can write no more. That is not Killed if the job was quicker.
func (c *Cluster) Kill(ctx context.Context, job ids.Job, reason string) (string, error) {
	s, err := c.Summary(ctx, job)
	if err != nil || !s.Live() {
		return s.State, err
	}
	if err := c.Stop(ctx, job, reason); err != nil {
		return "", err
	}
	if s, err = c.Summary(ctx, job); err != nil || !s.Abandoned {
		return s.State, err
	}
	if committed, err := c.tidyUp(ctx, job, s.User); committed != nil {
		return result.Succeeded, nil
	} else if err != nil {
		return "", fmt.Errorf("%s is killed, but its files remain: %w", job, err)
	}
	return s.State, nil
}

// tidyUp removes the staged files and the partial output of a job that YARN has ended without its master.
// If the job had committed by then, tidyUp returns its report.
func (c *Cluster) tidyUp(ctx context.Context, job ids.Job, owner string) (committed *umbilical.Report, err error) {
	files := fs.New(c.conf, c.user)
	defer files.Close()
	dir := fs.Join(c.conf.Reader().String(stagingSetting, ""), owner, ".staging", job.String())
	s := &submission{fs: files, console: c.console}
	if err := s.readStaged(ctx, dir); errors.Is(err, os.ErrNotExist) { // Its own client was quicker, or it is not bobbin's.
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if _, err := s.manifest.Committer(s.conf, files, c.console.Warn, 0); err != nil {
		return nil, fmt.Errorf("it writes to a database, and only its own program can tidy that up: %w", err)
	}
	if s.manifest.Session {
		if err := staging.EndSessionJobs(ctx, s.conf, files, dir, c.console.Warn, commit.Client); err != nil {
			return nil, err
		}
	}
	final := &umbilical.Report{Outcome: umbilical.Killed}
	if s.endOutput(ctx, final); final.Outcome == umbilical.Succeeded { // The job's own client may still need the record of that.
		return final, nil
	}
	if final.Diagnostics != "" {
		c.console.Warn(job.String() + final.Diagnostics)
	}
	if s.conf.Reader().Bool("mapreduce.task.files.preserve.failedtasks", false) {
		return nil, nil
	}
	return nil, files.RemoveAll(ctx, dir)
}

func (s *submission) readStaged(ctx context.Context, dir string) error {
	manifest, err := s.fs.ReadFile(ctx, fs.Join(dir, staging.ManifestFile))
	if err != nil {
		return err
	}
	xml, err := s.fs.ReadFile(ctx, fs.Join(dir, staging.ConfFile))
	if err != nil {
		return err
	}
	if s.manifest, err = staging.DecodeManifest(manifest); err != nil {
		return err
	}
	s.conf, err = conf.Parse(bytes.NewReader(xml))
	return err
}
