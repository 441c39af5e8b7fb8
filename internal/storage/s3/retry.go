package s3

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// A backoff allows some retries, and about doubles the pause before each.
type backoff struct {
	limit int
	first time.Duration
	used  int
}

const longestPause = 20 * time.Second

// wait reports whether there is to be another try.
func (b *backoff) wait(ctx context.Context) bool {
	if b.used >= b.limit {
		return false
	}
	pause := min(min(max(b.first, 1), longestPause)<<min(b.used, 20), longestPause)
	b.used++
	select {
	case <-time.After(pause/2 + rand.N(pause/2+1)):
		return true
	case <-ctx.Done():
		return false
	}
}

// replyGrace is shorter than a worker waits for an attempt that has been cancelled.
const replyGrace = 1500 * time.Millisecond

// awaitingReply returns the context of a request that makes something. The store carries such a request out even if its
// sender hangs up, perhaps after the job has tidied up. So one that has been sent gets some time after ctx has ended.
func awaitingReply(ctx context.Context) (_ context.Context, done func()) {
	if ctx.Err() != nil {
		return ctx, func() {}
	}
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(replyGrace, cancel) })
	return longer, func() {
		stop()
		cancel()
	}
}

// brokenBody is the failure of a reply that had begun well.
type brokenBody struct{ error }

// call sends a request until it works or fails for good, and explains its error.
func call[T any](ctx context.Context, c *client, send func(*s3.Client) (T, error)) (T, error) {
	failures, throttling, moved := c.failures, c.throttling, false
	for {
		api := c.api.Load()
		result, err := send(api)
		if err == nil {
			c.answered.Store(true)
			return result, nil
		}
		reply := replyOf(err)
		if reply.status != 0 {
			c.answered.Store(true)
		}
		again := false
		switch region := reply.otherRegion(api.Options().Region); {
		case ctx.Err() != nil:
		case region != "" && c.region == "" && !moved:
			c.api.Store(s3.New(api.Options(), func(o *s3.Options) { o.Region = region }))
			again, moved = true, true
		case reply.code == "SlowDown" || reply.status == http.StatusServiceUnavailable || reply.status == http.StatusTooManyRequests:
			again = throttling.wait(ctx)
		case isTransient(err, reply):
			if !c.answered.Load() { // The endpoint is more likely wrong than down, and the user is waiting to hear so.
				failures.limit = min(failures.limit, 2)
			}
			again = failures.wait(ctx)
		}
		if ctx.Err() != nil {
			return result, context.Cause(ctx)
		} else if !again {
			return result, c.explain(err, reply)
		}
	}
}

// isTransient also holds for an error that came in a reply with the status 200, which the SDK gives the status 500.
func isTransient(err error, r reply) bool {
	_, broken := errors.AsType[brokenBody](err)
	_, network := errors.AsType[net.Error](err)
	switch r.code {
	case "ConditionalRequestConflict", "OperationAborted", "BadDigest", "InternalError":
		return true
	case "NoSuchUpload", "PreconditionFailed", "InvalidPart", "EntityTooSmall", "AccessDenied":
		return false
	}
	// A reply that broke off could not be parsed. It has a good status, or a bad one and no code.
	return broken || network || r.status/100 == 2 || r.status != 0 && r.code == "" ||
		retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err) == aws.TrueTernary
}
