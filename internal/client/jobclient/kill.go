package jobclient

import (
	"context"
	"fmt"
	"time"

	"github.com/bobbin-mr/bobbin/hadoopproto"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/ipc"
	"github.com/bobbin-mr/bobbin/yarnrpc"
)

// masterGrace is how long a master gets to tidy up and end, before YARN is asked to kill it.
const masterGrace = 30 * time.Second

// Stop returns when a job has ended. Its master is asked first, so that it can finish a commit or tidy up.
func (c *Client) Stop(ctx context.Context, job ids.Job, reason string) error {
	id := yarnrpc.ApplicationID(job)
	r, err := c.rm.Report(ctx, id)
	if err != nil || r.State.Done() {
		return err
	}
	if running(r) {
		if err := c.askToStop(ctx, r); err == nil {
			return nil
		} else if ipc.IsRemote(err, "AuthorizationException") || ipc.IsRemote(err, "AccessControlException") {
			return fmt.Errorf("killing %s: %w", job, err)
		}
	}
	if err := c.rm.Kill(ctx, id, reason); err != nil {
		return err
	}
	// The nodes hear of the kill at their next heartbeat, and YARN does not say when its containers have really gone.
	beat := c.conf.Reader().Duration("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", time.Second, time.Millisecond)
	select {
	case <-time.After(2 * min(beat, masterGrace)):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

func (c *Client) askToStop(ctx context.Context, r yarnrpc.Report) error {
	ctx, cancel := context.WithTimeout(ctx, masterGrace)
	defer cancel()
	job := ids.Job(r.ID)
	request := &hadoopproto.KillJobRequestProto{JobId: jobID(job)}
	if err := c.ask(ctx, r, "killJob", request, &hadoopproto.KillJobResponseProto{}); err != nil {
		return err
	}
	return c.Wait(ctx, job)
}
