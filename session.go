package bobbin

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/bobbin-mr/bobbin/internal/client/submit"
)

// Session returns a client whose jobs share one YARN application: its master, its containers and the uploaded
// program. Only the first of them pays for starting those, which suits a program that runs many short jobs.
// The jobs run one at a time, in the order in which they were started. One that fails leaves the session usable.
//
//	s, err := c.Session(ctx)
//	if err != nil {
//		return err
//	}
//	defer s.Close()
//	cleaned := s.TempDir()
//	if _, err := clean.Run(ctx, s, paths{in, cleaned}); err != nil {
//		return err
//	}
//	_, err = count.Run(ctx, s, paths{cleaned, out})
//
// The session ends when it or c is closed, or when this program dies; ctx covers only this call.
// If c is a session already, the client that is returned shares it, and closing that client ends nothing.
func (c *Client) Session(ctx context.Context) (*Client, error) {
	explains, err := c.explains()
	if err := errors.Join(err, c.checkAttached(), c.checkInitialised()); err != nil {
		return nil, err
	}
	s := &Client{
		conf: c.conf, user: c.user, fs: c.fs, console: c.console, files: c.files, archives: c.archives,
		results: c.results, run: c.run, standIn: c.standIn, parent: c, session: c.session,
	}
	if c.parent == nil {
		s.console = c.console.ForSession()
	}
	if c.parent != nil || c.standIn != nil || explains {
		return s, nil
	}
	s.session, err = submit.OpenSession(ctx, submit.Request{
		Conf: c.conf, User: c.user, Console: s.console, Run: c.run,
	})
	if err != nil {
		return nil, err
	}
	c.sessions.Store(s, true)
	return s, nil
}

// TempDir names a directory for data that a session's jobs pass to each other. Each call gives another path, which
// does not exist yet, so that it can be a job's output. It is removed when the session ends, and
// [Client.RemoveAll] frees its space sooner. TempDir panics unless c came from [Client.Session].
func (c *Client) TempDir() string {
	switch {
	case c.parent == nil:
		panic("bobbin: TempDir needs the client that Client.Session returns")
	case c.standIn != nil:
		return c.standIn.TempDir()
	case c.session == nil: // The program only explains its first job.
		return "temporary-" + rand.Text()[:8]
	}
	return c.session.TempDir()
}

func (c *Client) closeSession() error {
	if c.session == c.parent.session {
		return nil
	}
	defer c.parent.sessions.Delete(c)
	return c.session.Close()
}
