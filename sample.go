package bobbin

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/split"
)

// Read passes every record of an input to yield, in the client and in order, until yield returns false.
// It is how a program reads the results of one job to decide on the next.
func Read[K, V any](ctx context.Context, c *Client, in Input[K, V], yield func(K, V) bool) error {
	if err := c.checkAttached(); err != nil {
		return err
	}
	planned := c.newEnv().plan
	splits, err := planSplits(ctx, planned, in, false)
	if err != nil {
		return plan.InputError(err)
	}
	more := true
	for _, s := range splits {
		e := splitEnv(ctx, planned, s)
		err := in.Read(ctx, e, publicSplit(s), func(key K, value V) bool {
			more = yield(key, value)
			return more
		})
		if err := e.endRead(err); err != nil {
			return err
		}
		if !more {
			break
		}
	}
	return ctx.Err()
}

// Sample draws about n keys from an input for [Shuffle.TotalOrder]: those of the first records at up to 32
// evenly spaced places. keyOf gives a record's key, of the codec that the shuffle will use, and is called
// on several goroutines.
func Sample[KI, VI, K any](
	ctx context.Context, c *Client, in Input[KI, VI], keys Codec[K], keyOf func(KI, VI) K, n int,
) ([]K, error) {
	if err := cmp.Or(keys.check(), c.checkAttached()); err != nil {
		return nil, err
	}
	splits, err := samplingSplits(ctx, c, in)
	if err != nil {
		return nil, plan.InputError(err)
	}
	drawn := make([][]K, len(splits))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for i, s := range splits {
		group.Go(func() error {
			e := splitEnv(ctx, c.newEnv().plan, s)
			var copyErr error
			err := in.Read(ctx, e, publicSplit(s), func(key KI, value VI) bool {
				var own K
				own, copyErr = keys.decode(keys.encode(nil, keyOf(key, value)))
				drawn[i] = append(drawn[i], own)
				return copyErr == nil && len(drawn[i])*len(splits) < n
			})
			return cmp.Or(e.endRead(err), copyErr)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(drawn...), nil
}

// samplingSplits picks evenly spaced splits. A few large ones are cut smaller first, since the start of a
// sorted file says nothing of the rest.
func samplingSplits[K, V any](ctx context.Context, c *Client, in Input[K, V]) ([]split.Split, error) {
	const places = 32
	e := c.newEnv()
	splits, err := planSplits(ctx, e.plan, in, false)
	if err == nil && len(splits) < places {
		var total int64
		for _, s := range splits {
			total += s.Length
		}
		e.Set("mapreduce.input.fileinputformat.split.minsize", "1")
		e.Set("mapreduce.input.fileinputformat.split.maxsize", strconv.FormatInt(max(total/places, 1024), 10))
		splits, err = planSplits(ctx, e.plan, in, false)
	}
	if err != nil || len(splits) <= places {
		return splits, err
	}
	picked := make([]split.Split, places)
	for i := range picked {
		picked[i] = splits[i*len(splits)/places]
	}
	return picked, nil
}
