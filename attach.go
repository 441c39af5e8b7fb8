package bobbin

import (
	"context"

	"github.com/bobbin-mr/bobbin/internal/client/jobclient"
	"github.com/bobbin-mr/bobbin/internal/client/result"
	"github.com/bobbin-mr/bobbin/internal/client/submit"
)

// Attach returns a handle of a job on YARN that another process has started, running or ended. The id is the job's or
// its application's, and the ResourceManager must still remember it. The context covers only this call.
func (c *Client) Attach(ctx context.Context, id string) (*Handle, error) {
	parsed, err := jobclient.ParseID(id)
	if err != nil {
		return nil, err
	}
	job, err := submit.Attach(ctx, c.conf, c.user, c.console, parsed)
	if err != nil {
		return nil, err
	}
	return c.newHandle(job), nil
}

// Find returns this user's jobs that have a tag in mapreduce.job.tags, oldest first, as far as the ResourceManager
// remembers them. The results have no counters; [Client.Attach] gets those.
func (c *Client) Find(ctx context.Context, tag string) ([]*Result, error) {
	user, err := c.user.Name()
	if err != nil {
		return nil, err
	}
	jobs, err := jobclient.New(c.conf, c.user)
	if err != nil {
		return nil, err
	}
	defer jobs.Close()
	found, err := jobs.List(ctx, jobclient.Filter{Ended: true, User: user, Tags: []string{tag}})
	var results []*Result
	for _, summary := range found {
		results = append(results, &Result{result.Job{Summary: summary.Summary}})
	}
	return results, err
}
