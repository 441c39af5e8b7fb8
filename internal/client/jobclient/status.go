package jobclient

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/bobbin-mr/bobbin/hadoopproto"
	"github.com/bobbin-mr/bobbin/internal/client/result"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
	"github.com/bobbin-mr/bobbin/yarnrpc"
)

// Summary is what the ResourceManager knows of a job.
type Summary struct {
	result.Summary
	Job       ids.Job `json:"-"`
	Abandoned bool    `json:"-"` // YARN has ended the job, so its master may not have tidied up.
}

// Status adds what the job itself says.
type Status struct {
	result.Job
	Abandoned   bool  `json:"-"`
	CountersErr error `json:"-"` // It says why there are no counters, though the job has started.
}

func state(r yarnrpc.Report) string {
	switch {
	case r.State < yarnrpc.StateRunning:
		return result.Preparing
	case !r.State.Done():
		return result.Running
	case r.FinalStatus == yarnrpc.Succeeded:
		return result.Succeeded
	case r.FinalStatus == yarnrpc.Killed:
		return result.Killed
	}
	return result.Failed
}

func summary(r yarnrpc.Report) Summary {
	s := result.Summary{
		ID: ids.Job(r.ID).String(), Name: r.Name, User: r.User, Queue: r.Queue, Tags: r.Tags, State: state(r),
		Submitted: r.Start, Finished: r.Finish, Page: r.TrackingURL,
	}
	switch {
	case s.State == result.Succeeded:
		s.Progress = new(float32(1))
	case s.State == result.Preparing || r.TrackingURL != "": // From one who may not see a job, YARN keeps its page and its progress.
		s.Progress = &r.Progress
	}
	s.Cause = result.CauseOf(s.State, strings.TrimSpace(r.Diagnostics))
	return Summary{Summary: s, Job: ids.Job(r.ID), Abandoned: r.State == yarnrpc.StateFailed || r.State == yarnrpc.StateKilled}
}

// Summary describes a job that the ResourceManager remembers.
func (c *Client) Summary(ctx context.Context, job ids.Job) (Summary, error) {
	r, err := c.rm.Report(ctx, yarnrpc.ApplicationID(job))
	return summary(r), err
}

// A Filter chooses jobs.
type Filter struct {
	Ended bool     // Jobs that have ended count too.
	User  string   // If this is empty, all users' jobs count.
	Tags  []string // A job must have one of these, unless there are none.
}

// List returns the MapReduce jobs that pass a filter, oldest first.
func (c *Client) List(ctx context.Context, f Filter) ([]Summary, error) {
	var states []yarnrpc.State
	for s := yarnrpc.StateNew; !f.Ended && !s.Done(); s++ {
		states = append(states, s)
	}
	var tags []string
	for _, tag := range f.Tags { // Most sites keep tags in lower case.
		tags = append(tags, strings.TrimSpace(tag), strings.ToLower(strings.TrimSpace(tag)))
	}
	reports, err := c.rm.Tagged(ctx, tags, states...)
	slices.SortFunc(reports, func(a, b yarnrpc.Report) int {
		return cmp.Or(cmp.Compare(a.ID.Cluster, b.ID.Cluster), cmp.Compare(a.ID.Seq, b.ID.Seq))
	})
	jobs := []Summary{}
	for _, r := range reports {
		if strings.EqualFold(r.Type, "MAPREDUCE") && (f.User == "" || f.User == r.User) {
			jobs = append(jobs, summary(r))
		}
	}
	return jobs, err
}

// Wait returns when a job has ended.
func (c *Client) Wait(ctx context.Context, job ids.Job) error {
	for pause := 50 * time.Millisecond; ; pause = min(pause*5/4, time.Second) {
		if r, err := c.rm.Report(ctx, yarnrpc.ApplicationID(job)); err != nil || r.State.Done() {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Status describes a job that the ResourceManager remembers.
func (c *Client) Status(ctx context.Context, job ids.Job) (Status, error) {
	r, err := c.rm.Report(ctx, yarnrpc.ApplicationID(job))
	if err != nil {
		return Status{}, err
	}
	final, counted := umbilical.Unpack(r.Diagnostics)
	brief := summary(r)
	s := Status{Abandoned: brief.Abandoned}
	s.Summary, s.Diagnostics, s.Advice = brief.Summary, strings.TrimSpace(final.Diagnostics), final.Advice
	switch {
	case counted:
		s.Counters = result.Counters(&final.Counters)
	case s.State != result.Preparing:
		s.CountersErr = c.addDetails(ctx, job, &s)
	}
	return s, nil
}

func (c *Client) addDetails(ctx context.Context, job ids.Job, s *Status) error {
	report, err := c.jobReport(ctx, job)
	if err != nil {
		return err
	}
	if s.State == result.Running {
		s.Map, s.Reduce = new(report.GetMapProgress()), new(report.GetReduceProgress())
	}
	var reply hadoopproto.GetCountersResponseProto
	err = c.askAbout(ctx, job, "getCounters", &hadoopproto.GetCountersRequestProto{JobId: jobID(job)}, &reply)
	for _, group := range reply.GetCounters().GetCounterGroups() {
		for _, entry := range group.GetValue().GetCounters() {
			counter := entry.GetValue()
			s.Counters = append(s.Counters, result.Counter{
				Group: strings.TrimSpace(group.GetValue().GetDisplayName()), Name: strings.TrimSpace(counter.GetDisplayName()),
				Value: counter.GetValue(), JavaGroup: group.GetValue().GetName(), JavaName: counter.GetName(),
			})
		}
	}
	return err
}
