package bobbin

import (
	"context"
	"errors"
	"fmt"

	"github.com/bobbin-mr/bobbin/internal/client/submit"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
)

// ErrExplained is what a job gives in place of running if its user has set bobbin.client.explain. Its plan has then
// been printed to standard output, and [Main] exits with status 0.
var ErrExplained = errors.New("the job's plan was printed and the job was not run, as " + submit.ExplainSetting + " asks")

// Explain returns a job's plan, for people to read: its stages, what each reads, and how its joins will be decided.
// It lists the job's inputs, but runs nothing and does not look at the outputs.
func (d *Def[P]) Explain(ctx context.Context, c *Client, params P) (string, error) {
	encoded, err := plan.EncodeParams(params)
	if err != nil {
		return "", err
	}
	return submit.Explain(ctx, submit.Request{Definition: d.name, Params: encoded, Conf: c.conf, User: c.user, Console: c.console})
}

// explains reports whether the client's user wants a plan, and nothing done.
func (c *Client) explains() (bool, error) {
	r := c.conf.Reader()
	asked := r.Bool(submit.ExplainSetting, false)
	return asked, r.Err()
}

// explainIfAsked returns nil only if the job is to run.
func (d *Def[P]) explainIfAsked(ctx context.Context, c *Client, params P) error {
	if asked, err := c.explains(); !asked || err != nil {
		return err
	}
	text, err := d.Explain(ctx, c, params)
	if err != nil {
		return err
	}
	if _, err := fmt.Print(text); err != nil {
		return err
	}
	return ErrExplained
}
