package plan

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/record"
	"github.com/bobbin-mr/bobbin/internal/job/split"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
)

// Attempt is what a running task shares with whatever runs it.
type Attempt struct {
	Env
	Ctx      context.Context
	Cancel   context.CancelCauseFunc
	ID       ids.Attempt
	Split    split.Split
	Counters counters.Set
	To       int // The attempt writes to this exchange, or to graph.None.
	Memory   int // The job's own tables may take so many bytes.
	// Load returns what load makes of all the records of an exchange that the attempt may read whole. A worker keeps
	// that for later attempts, under the number of the loader.
	Load func(exchange, loader int, load func(record.Stream) (any, error)) (any, error)
	// WorkDir is where the attempt's files for one of OutputDirs wait to be committed.
	WorkDir  func(outputDir string) string
	HasFiles atomic.Bool // Something has been put in a WorkDir.
	// Uploads take the place of the files in a WorkDir that is in an object store.
	Uploads commit.Uploads
	// SpoilBorrowed makes borrowed input bytes turn to rubbish once they are due back, so that tests catch code that keeps them.
	SpoilBorrowed bool
	// Observe, if set, is shown each record that the task writes to an output.
	Observe func(key, value any)
	// Replay marks a saved map that runs again by itself, after its job has ended.
	Replay bool
	// HotKey and HotRecords describe a reducer's largest group, once it has returned.
	HotKey     string
	HotRecords int64

	ticks    atomic.Uint32
	advanced atomic.Bool
	fraction atomic.Uint64
	status   atomic.Pointer[string]

	mu       sync.Mutex
	files    []string
	commits  []func() error
	cleanups []func() error
}

// Fail, given an error, stops the attempt from any goroutine, with that as the cause. It returns err.
func (a *Attempt) Fail(err error) error {
	if err != nil {
		a.Cancel(err)
		a.Tick()
	}
	return err
}

// Tick asks the attempt's loops to publish their progress and to look at Ctx.
// They watch for ticks because that costs one plain load for each record.
func (a *Attempt) Tick() { a.ticks.Add(1) }

// Ticked reports whether there has been a tick since *seen, and if so counts that as progress.
func (a *Attempt) Ticked(seen *uint32) bool {
	now := a.ticks.Load()
	if now == *seen {
		return false
	}
	*seen = now
	a.advanced.Store(true)
	return true
}

// Advance notes that the attempt is not stuck.
func (a *Attempt) Advance() { a.advanced.Store(true) }

// TakeAdvanced reports whether the attempt has advanced since the last call.
func (a *Attempt) TakeAdvanced() bool { return a.advanced.Swap(false) }

// SetFraction records how much of the current phase is done.
func (a *Attempt) SetFraction(f float64) { a.fraction.Store(math.Float64bits(min(max(f, 0), 1))) }

// Fraction is how much of the current phase is done.
func (a *Attempt) Fraction() float64 { return math.Float64frombits(a.fraction.Load()) }

// SetStatus records the job's own words on what the attempt is doing.
func (a *Attempt) SetStatus(s string) { a.status.Store(&s) }

// Status is the last text given to SetStatus.
func (a *Attempt) Status() string {
	if s := a.status.Load(); s != nil {
		return *s
	}
	return ""
}

// AddFile notes a file in a WorkDir, without which the attempt may not commit.
func (a *Attempt) AddFile(path string) {
	a.HasFiles.Store(true)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.files = append(a.files, path)
}

// Files lists what AddFile was given.
func (a *Attempt) Files() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.files)
}

// OnCommit adds a step to take once the attempt has the right to commit.
func (a *Attempt) OnCommit(step func() error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.commits = append(a.commits, step)
}

// CommitSteps lists what OnCommit was given, in order.
func (a *Attempt) CommitSteps() []func() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.commits)
}

// OnEnd adds a step to take when the attempt ends, however it ends.
func (a *Attempt) OnEnd(step func() error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cleanups = append(a.cleanups, step)
}

// End cancels Ctx and takes the steps given to OnEnd, last first. A step that panics does not keep the others from running.
func (a *Attempt) End() (err error) {
	a.Cancel(context.Canceled)
	a.mu.Lock()
	steps := a.cleanups
	a.cleanups = nil
	a.mu.Unlock()
	for _, step := range slices.Backward(steps) {
		err = errors.Join(err, recovering(step))
	}
	return err
}

func recovering(step func() error) (err error) {
	defer record.Recover(&err)
	return step()
}

// NoRetryError marks an error that every attempt at the task would meet, so that the job fails at once.
type NoRetryError struct{ error }

// NoRetry wraps err in a NoRetryError.
func NoRetry(err error) error { return NoRetryError{err} }

func (h NoRetryError) Unwrap() error { return h.error }

// Spoil overwrites bytes whose loan has ended; see Attempt.SpoilBorrowed.
func Spoil(b []byte) {
	for i := range b {
		b[i] = '#'
	}
}
