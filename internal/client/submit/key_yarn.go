package submit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/client/jobclient"
	"github.com/bobbin-mr/bobbin/internal/client/result"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/hadoop/yarnsite"
	"github.com/bobbin-mr/bobbin/internal/job/staging"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// A submitted job shows its key and its run's rank in two tags. Between its staging and its submission it shows them
// in a ticket, which is the empty file .staging/keys/DIGEST.RANK.JOB. A job writes its ticket before it looks for
// other tickets and then for tags, so of two jobs that race, at least one sees the other.
const (
	keyTag    = "bobbin-key:"
	runTag    = "bobbin-run:"
	ticketDir = "keys"
)

func (k *key) tags() []string {
	if k.text == "" {
		return nil
	}
	return []string{keyTag + k.digest, runTag + k.rank.String()}
}

func (s *submission) claimKeyOnYARN(ctx context.Context, run *Run) (err error) {
	s.key.rank, err = run.rank(true, func() (rank, error) {
		rm, err := yarnsite.Client(s.conf, s.user)
		if err != nil {
			return rank{}, err
		}
		defer rm.Close()
		id, _, err := rm.NewApplication(ctx)
		return rank{epoch: id.Cluster, number: int64(id.Seq)}, err
	})
	if err != nil {
		return err
	}
	return s.endEarlierRuns(ctx)
}

// endEarlierRuns returns when none of this user's other runs with the key can write any more. It fails if one is later.
func (s *submission) endEarlierRuns(ctx context.Context) error {
	user, err := s.user.Name()
	if err != nil {
		return err
	}
	cluster, err := NewCluster(s.conf, s.user, s.console)
	if err != nil {
		return err
	}
	defer cluster.Close()
	jobs, err := cluster.List(ctx, jobclient.Filter{Ended: true, User: user, Tags: []string{keyTag + s.key.digest}})
	if err != nil {
		return fmt.Errorf("looking for earlier runs with the %s: %w", KeySetting, err)
	}
	var earlier []jobclient.Summary
	for _, job := range jobs {
		if theirs := rankIn(job.Tags); theirs.after(s.key.rank) {
			return s.key.superseded()
		} else if theirs != s.key.rank {
			earlier = append(earlier, job)
		}
	}
	for _, job := range earlier {
		if err := s.endEarlierJob(ctx, cluster, job); err != nil {
			return fmt.Errorf("ending %s, an earlier run with the %s %q: %w", job.ID, KeySetting, s.key.text, err)
		}
	}
	return nil
}

func rankIn(tags []string) (r rank) {
	for _, tag := range tags {
		if text, ok := strings.CutPrefix(tag, runTag); ok {
			r, _ = parseRank(text)
		}
	}
	return r
}

func (s *submission) endEarlierJob(ctx context.Context, cluster *Cluster, job jobclient.Summary) error {
	switch {
	case job.Live():
		s.console.Info(jobLogger, "Ending %s, an earlier run with the same key", job.ID)
		state, err := cluster.Kill(ctx, job.Job, "by a later run with the same "+KeySetting)
		if state == result.Succeeded {
			s.console.Warn(job.ID + " committed its output before it could be killed")
		}
		return err
	case job.Abandoned: // It can write no more, so a failure here need not stop this run.
		if _, err := cluster.tidyUp(ctx, job.Job, job.User); err != nil {
			s.console.Warn(fmt.Sprintf("the files of %s, an earlier run with the same key, remain: %v", job.ID, err))
		}
	}
	return nil
}

// submitAlone calls submit for a job that is staged, unless a later run with its key has started.
func (s *submission) submitAlone(ctx context.Context, submit func() error) error {
	if s.key.text == "" {
		return submit()
	}
	root := fs.Dir(s.manifest.Dir)
	ticket := fs.Join(root, ticketDir, fmt.Sprint(s.key.digest, ".", s.key.rank, ".", s.manifest.Job))
	if err := s.fs.WriteFile(ctx, ticket, nil, fs.CreateOptions{}); err != nil {
		return err
	}
	err := s.voidEarlierTickets(ctx, root)
	if err == nil {
		err = s.endEarlierRuns(ctx)
	}
	if err == nil {
		err = submit()
	}
	tidying, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
	defer cancel()
	if errors.Is(s.fs.Remove(tidying, ticket), os.ErrNotExist) { // After another error, the next run removes the ticket.
		return s.key.superseded()
	}
	return err
}

// voidEarlierTickets stops the jobs that other clients are about to submit. No master starts without its splits.
func (s *submission) voidEarlierTickets(ctx context.Context, root string) error {
	tickets, err := s.fs.List(ctx, fs.Join(root, ticketDir))
	if err != nil {
		return err
	}
	for _, ticket := range tickets {
		fields := strings.Split(fs.Base(ticket.Path), ".")
		if len(fields) != 3 || fields[0] != s.key.digest {
			continue
		}
		theirs, ok := parseRank(fields[1])
		job, err := ids.ParseJob(fields[2])
		if !ok || err != nil || theirs == s.key.rank {
			continue
		}
		if theirs.after(s.key.rank) {
			return s.key.superseded()
		}
		for _, path := range []string{fs.Join(root, job.String(), staging.SplitFile), ticket.Path} {
			if err := s.fs.RemoveAll(ctx, path); err != nil {
				return err
			}
		}
	}
	return nil
}
