package main

import (
	"bytes"
	"context"
	"fmt"
	"iter"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/e2e/gated/gate"
)

var copyJob = bobbin.Define("copy", func(j *bobbin.Job, p params) error {
	s := bobbin.NewShuffle(j, bobbin.Text, bobbin.Text)
	bobbin.Map(s, bobbin.Lines(p.In), func(_ *bobbin.Task, lines iter.Seq2[int64, []byte], emit func(key, value []byte)) error {
		for _, line := range lines {
			key, value, _ := bytes.Cut(line, []byte("\t"))
			emit(key, value)
		}
		return nil
	})
	bobbin.Reduce(s, bobbin.TextOutput(p.Out, bobbin.Text, bobbin.Text), p.copy)
	return nil
})

func (p params) copy(t *bobbin.Task, groups bobbin.Groups[[]byte, []byte], emit func(key, value []byte)) error {
	written := 0
	for key, values := range groups {
		for value := range values.All() {
			emit(key, value)
		}
		if written++; written == gate.KeysBeforeReduce {
			if err := p.Gates.Pass(t, gate.Copy); err != nil {
				return err
			}
		}
	}
	return nil
}

func runSession(ctx context.Context, c *bobbin.Client, p params) error {
	s, err := c.Session(ctx)
	if err != nil {
		return err
	}
	temp := s.TempDir()
	result, err := job.Run(ctx, s, params{Gates: p.Gates, In: p.In, Out: temp})
	if err != nil {
		return err
	}
	for name, value := range result.Counters() {
		fmt.Printf("\t%s=%d\n", name.Name, value)
	}
	if err := p.Gates.Pass(client{ctx}, gate.Between); err != nil {
		return err
	}
	_, err = copyJob.Run(ctx, s, params{Gates: p.Gates, In: temp, Out: p.Out})
	return err
}

// client lets this process wait at a gate, as a task does.
type client struct{ ctx context.Context }

func (client) ID() string                 { return "client_0" }
func (client) Index() int                 { return 0 }
func (client) Progress()                  {}
func (c client) Context() context.Context { return c.ctx }
