package bobbin

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/bobbin-mr/bobbin/internal/client/result"
	"github.com/bobbin-mr/bobbin/internal/client/submit"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
)

// ErrKilled is matched by the error of a job that was killed, by this program or by anyone else.
var ErrKilled = result.ErrKilled

// Run runs a job and waits for it. Cancelling ctx kills the job, and Run returns once it is gone.
// It refuses bobbin.client.detach, because the code that follows it needs the job to have succeeded.
func (d *Def[P]) Run(ctx context.Context, c *Client, params P) (*Result, error) {
	h, err := d.start(ctx, c, params, true)
	if err != nil {
		return nil, err
	}
	return h.waitOrKill(ctx)
}

// RunOrDetach is [Def.Run] for a program that has nothing to do after this job. If its user sets
// bobbin.client.detach, RunOrDetach prints the job's id to standard output and returns as soon as YARN has accepted
// the job. From then on c refuses all work, since that might depend on a job that has not ended.
func (d *Def[P]) RunOrDetach(ctx context.Context, c *Client, params P) error {
	h, err := d.Start(ctx, c, params)
	if err != nil {
		return err
	}
	if h.job.Detached {
		c.detached.Store(h)
		_, err = fmt.Println(h.ID())
	} else {
		_, err = h.waitOrKill(ctx)
	}
	return err
}

func (h *Handle) waitOrKill(ctx context.Context) (*Result, error) {
	defer context.AfterFunc(ctx, h.Kill)()
	r, err := h.Wait(context.WithoutCancel(ctx))
	if errors.Is(err, ErrKilled) && ctx.Err() != nil {
		err = cancelled{err, ctx.Err()}
	}
	return r, err
}

// cancelled reads as the job's error, and also matches the context's.
type cancelled struct{ job, context error }

func (c cancelled) Error() string   { return c.job.Error() }
func (c cancelled) Unwrap() []error { return []error{c.job, c.context} }

// Start checks and submits a job; ctx covers only that. A job on YARN goes on if the program exits,
// but an embedded one, or one of a session, is killed.
//
// Its error is a [*JobError]. That matches [os.ErrNotExist] for missing input, and [os.ErrExist] for existing output.
func (d *Def[P]) Start(ctx context.Context, c *Client, params P) (*Handle, error) {
	return d.start(ctx, c, params, false)
}

func (d *Def[P]) start(ctx context.Context, c *Client, params P, mustWait bool) (*Handle, error) {
	job, err := d.submit(ctx, c, params, mustWait)
	if errors.Is(err, ErrExplained) {
		return nil, err
	} else if err != nil {
		refused := result.NotSubmitted(d.name, err)
		c.record(func() result.Job { return refused })
		return nil, newJobError(refused, err)
	}
	return c.newHandle(job), nil
}

func (c *Client) newHandle(job *submit.Job) *Handle {
	c.record(job.Describe)
	return &Handle{job}
}

// record only warns, since the job has started. The program fails if the file still cannot be written at its end.
func (c *Client) record(describe func() result.Job) {
	if err := c.results.Add(describe); err != nil {
		c.console.Warn(err.Error())
	}
}

func (d *Def[P]) submit(ctx context.Context, c *Client, params P, mustWait bool) (*submit.Job, error) {
	if err := cmp.Or(c.checkAttached(), c.checkInitialised()); err != nil {
		return nil, err
	}
	if err := d.explainIfAsked(ctx, c, params); err != nil {
		return nil, err
	}
	encoded, err := plan.EncodeParams(params)
	if err != nil {
		return nil, err
	}
	if c.standIn != nil {
		return submit.RunOn(ctx, c.standIn, d.name, encoded)
	}
	return submit.Start(ctx, submit.Request{
		Definition: d.name, Params: encoded, Conf: c.conf, User: c.user, MustWait: mustWait,
		Files: c.files, Archives: c.archives, Console: c.console, Run: c.run, Session: c.session,
	})
}

// A Handle is a job that has been started. It is safe for concurrent use.
type Handle struct{ job *submit.Job }

// ID identifies the job to Hadoop and the bobbin command, as in job_1700000000000_0001.
func (h *Handle) ID() string { return h.job.ID.String() }

// Status says how far a job has come.
type Status struct {
	Map, Reduce float64 // Each runs from 0 to 1.
	Done        bool    // Wait says how it ended.

	_ struct{} // This forces literals to name their fields, so that more can be added.
}

// Status returns the latest news of the job, without waiting.
func (h *Handle) Status() Status {
	d := h.job.Describe()
	s := Status{Done: !d.Live()}
	if d.Map != nil {
		s.Map, s.Reduce = float64(*d.Map), float64(*d.Reduce)
	} else if d.State == result.Succeeded {
		s.Map, s.Reduce = 1, 1
	}
	return s
}

// Kill asks for the job to end and its output to be removed; [Handle.Wait] says when that is done.
// A job that has begun to commit may still succeed.
func (h *Handle) Kill() { h.job.Kill() }

// Wait returns when the job has ended. Unless it has succeeded, the error is a [*JobError].
// Cancelling ctx ends the wait, not the job.
func (h *Handle) Wait(ctx context.Context) (*Result, error) {
	err := h.job.Wait(ctx)
	switch d := h.job.Describe(); {
	case err == nil:
		return &Result{d}, nil
	case d.Cause == "" || errors.Is(err, context.Cause(ctx)):
		return nil, err
	default:
		return nil, newJobError(d, err)
	}
}
