package bobbin

import (
	"context"
	"errors"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/split"
)

// A Split is the part of an input that one map task reads.
type Split struct {
	Path          string   // This is a file, or any name that helps the reader of a message.
	Start, Length int64    // For a file these are in bytes. Progress is measured against Length.
	Hosts         []string // These nodes hold the data. The best comes first.
	Data          []byte   // This is anything else that Read needs. It is stored with the job, so keep secrets out.
}

// An Input is a source of records. Making one does no I/O.
type Input[K, V any] interface {
	// Splits divides the input. It runs in the client.
	Splits(ctx context.Context, e *Env) ([]Split, error)
	// Read passes each record of a split to yield, until that returns false.
	// It may reuse a record's bytes once yield has returned.
	Read(ctx context.Context, e *Env, s Split, yield func(K, V) bool) error
}

func publicSplit(s split.Split) Split {
	return Split{Path: s.Path, Start: s.Start, Length: s.Length, Hosts: s.Hosts, Data: s.Data}
}

func (s Split) planned() split.Split {
	return split.Split{Path: s.Path, Start: s.Start, Length: s.Length, Hosts: s.Hosts, Data: s.Data}
}

// Measure returns the size of an input's splits, for a job whose shape depends on that. The input that it returns
// reads exactly what was measured. The client builds such a job twice, and the size is 0 the first time.
// Both builds must measure the same inputs in the same order.
//
// If several stages read the result, the first of them alone counts and reports the input's bad records.
func Measure[K, V any](j *Job, in Input[K, V]) (Input[K, V], int64) {
	place := len(j.plan.Measured)
	j.plan.Measured = append(j.plan.Measured, plannedSplits(in))
	return measured[K, V]{Input: in, place: place, readers: new(int)}, j.plan.MeasuredSize(place)
}

type measured[K, V any] struct {
	Input[K, V]
	place   int
	readers *int
}

func plannedSplits[K, V any](in Input[K, V]) func(context.Context, *plan.Env) ([]split.Split, error) {
	return func(ctx context.Context, e *plan.Env) ([]split.Split, error) {
		if m, ok := in.(measured[K, V]); ok {
			if splits, made := e.MeasuredSplits(m.place); made {
				return splits, nil
			}
		}
		return planSplits(ctx, e, in, strings.EqualFold(e.Conf.Reader().String("mapreduce.framework.name", ""), "yarn"))
	}
}

// planSplits divides an input, and ties each split to the files that the input listed for it.
func planSplits[K, V any](ctx context.Context, e *plan.Env, in Input[K, V], onCluster bool) ([]split.Split, error) {
	e.Listed = new(split.Listing)
	defer func() { e.Listed = nil }()
	splits, err := in.Splits(ctx, &Env{plan: e})
	if err != nil {
		return nil, err
	}
	planned := make([]split.Split, len(splits))
	for i, s := range splits {
		planned[i] = s.planned()
	}
	return planned, e.Listed.Tie(ctx, e.FS, planned, onCluster)
}

// splitEnv returns the Env in which a split is read. Pass the outcome of the reading to its endRead.
func splitEnv(ctx context.Context, e *plan.Env, s split.Split) *Env {
	return &Env{plan: e, guard: split.NewGuard(ctx, e.FS, s), path: s.Path, offset: -1}
}

// endRead returns the outcome of reading a split. A file that has changed comes first, as it explains any other error.
func (e *Env) endRead(err error) error {
	checkErr := e.guard.Finish()
	switch _, changed := errors.AsType[*split.ChangedError](checkErr); {
	case changed:
		return plan.NoRetry(checkErr)
	case err == nil:
		return checkErr
	case e.path == "":
		return err
	}
	return e.locate(err)
}
