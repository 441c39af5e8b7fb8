package submit

import (
	"context"

	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
)

// A StandIn takes the place of masters and workers for a client that package bobbintest has made.
type StandIn interface {
	// Prepare does the client's checks of a job, and returns a function that runs it.
	Prepare(ctx context.Context, definition string, params []byte) (run func() (counters.Values, error), err error)
	TempDir() string
}

type standInKey struct{}

// WithStandIn returns the context with which to make such a client.
func WithStandIn(ctx context.Context, s StandIn) context.Context {
	return context.WithValue(ctx, standInKey{}, s)
}

// StandInOf returns nil for any other context.
func StandInOf(ctx context.Context) StandIn {
	s, _ := ctx.Value(standInKey{}).(StandIn)
	return s
}

// RunOn returns a job that has ended.
func RunOn(ctx context.Context, s StandIn, definition string, params []byte) (*Job, error) {
	run, err := s.Prepare(ctx, definition, params)
	if err != nil {
		return nil, err
	}
	job, _ := newJob(ids.RandomJob())
	final := umbilical.Report{Outcome: umbilical.Succeeded, MapProgress: 1, ReduceProgress: 1}
	if final.Counters, err = run(); err != nil {
		final = umbilical.Report{Outcome: umbilical.Failed, Diagnostics: err.Error()}
	}
	job.finish(final, nil)
	return job, nil
}
