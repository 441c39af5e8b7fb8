package bobbin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/bobbin-mr/bobbin/am"
	"github.com/bobbin-mr/bobbin/internal/client/result"
	"github.com/bobbin-mr/bobbin/internal/job/staging"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
	"github.com/bobbin-mr/bobbin/task"
)

var initialised atomic.Bool

func (c *Client) checkInitialised() error {
	if !initialised.Load() && c.standIn == nil {
		return errors.New("bobbin.Init was not called; make it the first call in main, or in TestMain")
	}
	return nil
}

// Init must be the first call in main, or in TestMain. A job's ApplicationMaster and workers are copies of
// the program, and in those Init does their work and never returns.
func Init() {
	switch os.Getenv(umbilical.EnvRole) {
	case umbilical.RoleMaster, umbilical.RoleEmbeddedMaster:
		os.Exit(am.Main())
	case umbilical.RoleWorker:
		os.Exit(task.Main())
	}
	if file := os.Getenv(staging.EnvReplay); file != "" {
		os.Exit(task.Replay(file))
	}
	initialised.Store(true)
}

// Main is the whole of main for a command that runs jobs, and never returns.
//
// It calls [Init], takes Hadoop's generic options (-D, -conf, -fs, -jt, -files, -archives) off the front of the
// command line, and calls run with a client and the remaining arguments. Progress goes to standard error.
// An interrupt cancels ctx, which kills a running job; a second one ends the program at once.
// The exit status is 130 after an interrupt, and otherwise the [ExitStatus] of run's error.
// With -D bobbin.client.result.file=FILE, Main writes to that file how the program and its jobs have ended.
func Main(run func(ctx context.Context, c *Client, args []string) error) {
	Init()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// Under a launcher one Ctrl-C arrives twice: from the terminal, and passed on.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	status, err := result.Record(ctx, os.Args[1:], func(ctx context.Context) (int, error) {
		err := runCommand(ctx, run)
		if err != nil && ctx.Err() != nil {
			return result.Interrupted, err
		}
		return ExitStatus(err), err
	})
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", filepath.Base(os.Args[0]), err)
	}
	os.Exit(status)
}

func runCommand(ctx context.Context, run func(context.Context, *Client, []string) error) error {
	options, args, err := ParseOptions(os.Args[1:])
	if err != nil {
		return err
	}
	options.Progress = os.Stderr
	c, err := NewClient(ctx, options)
	if err != nil {
		return err
	}
	if err = run(ctx, c, args); errors.Is(err, ErrExplained) {
		err = nil
	}
	return errors.Join(err, c.Close())
}
