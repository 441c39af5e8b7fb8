// Package driver gets the scheduler its workers: in YARN's containers, or as child processes on one machine.
package driver

import (
	"context"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/am/internal/server"
)

// Driver is where a job runs. Resize, Place, Launch, Release and Wake are called in the middle of a step of the
// scheduler, so they neither wait nor call the Master.
type Driver interface {
	// Start makes the master's port known, and begins to serve the scheduler's asks.
	Start(ctx context.Context, m Master, port int) error
	// Resize gives the needs of a session's next job.
	Resize(Memory)
	// Place describes a worker that is about to be launched.
	Place(sched.Launch) server.Place
	Launch(sched.Launch)
	Release(worker string)
	// Wake says that the asks may have changed. With hurry, news of a container is expected too.
	Wake(hurry bool)
	// Confirm returns nil once it is sure enough that no other master has taken the job over.
	Confirm(ctx context.Context) error
	// Finish reports the job's end, after which no other master will be started.
	Finish(ctx context.Context, outcome sched.Outcome, diagnostics, historyURL string) error
}

// Master is the scheduler as a driver sees it.
type Master interface {
	Step(sched.Event)
	// Asks returns what has changed since the last call. It also says how far the job is, from 0 to 1.
	Asks(*sched.SentAsks) (sched.Changes, float64)
	// Now is the scheduler's time.
	Now() time.Duration
	// Abandon stops the master at once, and leaves the job as it is for the next one.
	Abandon(cause error)
}

func wake(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
