package streaming

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/internal/client/console"
	"github.com/bobbin-mr/bobbin/internal/client/result"
	"github.com/bobbin-mr/bobbin/internal/client/submit"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
)

//go:embed usage.txt
var usage string

// These exit statuses are Hadoop's, and the shell's.
const (
	statusFailed       = 1 // The command line was wrong, or the job failed.
	statusMissingFile  = 2
	statusNotSubmitted = 5
)

const logger = "streaming.StreamJob"

type statusError struct {
	error
	status int
}

func (e statusError) Unwrap() error { return e.error }

// withStatus gives an error an exit status, unless it has one.
func withStatus(status int, err error) error {
	if _, has := errors.AsType[statusError](err); err == nil || has {
		return err
	}
	return statusError{err, status}
}

// Run does what hadoop-streaming.jar does with the same arguments, and returns the exit status.
// Cancelling ctx kills the job.
func Run(ctx context.Context, args []string) int {
	status, err := result.Record(ctx, args, func(ctx context.Context) (int, error) {
		err := dispatch(ctx, args)
		if err != nil && ctx.Err() != nil {
			return result.Interrupted, err
		}
		failure, _ := errors.AsType[statusError](withStatus(statusFailed, err))
		return failure.status, err
	})
	if err != nil {
		fmt.Fprintf(os.Stderr, "bobbin streaming: %s\nStreaming Command Failed!\n", strings.Map(console.WithoutControls, err.Error()))
	}
	return status
}

func dispatch(ctx context.Context, args []string) error {
	if len(args) == 0 {
		fmt.Print(usage)
		return errors.New("no arguments given")
	}
	switch strings.ToLower(args[0]) {
	case "dumptb":
		return dumpTypedBytes(ctx, args[1:])
	case "loadtb":
		return loadTypedBytes(ctx, args[1:])
	case "streamjob":
		args = args[1:]
	}
	o, err := parseOptions(args)
	if err != nil {
		return fmt.Errorf("%w; -help lists the options", err)
	}
	if o.has("help") || o.has("info") {
		fmt.Print(usage)
		return nil
	}
	return runJob(ctx, o)
}

func runJob(ctx context.Context, o options) error {
	log := console.New(os.Stderr)
	c, err := newClient(ctx, o, log)
	if err != nil {
		return err
	}
	defer c.Close()
	byCause, err := exitsByCause(c)
	if err != nil {
		return err
	}
	err = submitAndWait(ctx, c, o, log)
	if status := result.ExitStatus(err, 0); status != 0 && byCause {
		return statusError{err, status}
	}
	return err
}

// exitsByCause reports whether the user wants a Go program's exit statuses, which say more than Hadoop's.
func exitsByCause(c *bobbin.Client) (bool, error) {
	const key = "bobbin.streaming.exit.causes"
	switch text, _ := c.Setting(key); strings.ToLower(strings.TrimSpace(text)) {
	case "true":
		return true, nil
	case "false", "":
		return false, nil
	default:
		return false, fmt.Errorf("%s=%q must be one of true, false", key, text)
	}
}

func submitAndWait(ctx context.Context, c *bobbin.Client, o options, log *console.Console) error {
	h, err := Job.Start(ctx, c, struct{}{})
	if errors.Is(err, bobbin.ErrExplained) {
		return nil
	} else if errors.As(err, new(conf.BadValue)) {
		err = withStatus(statusFailed, err) // Hadoop finds out in its tasks.
	} else if errors.Is(err, os.ErrNotExist) {
		err = withStatus(statusMissingFile, err)
	}
	if err != nil {
		return withStatus(statusNotSubmitted, err)
	}
	if detach, _ := c.Setting(submit.DetachSetting); strings.EqualFold(strings.TrimSpace(detach), "true") {
		_, err := fmt.Println(h.ID())
		return err
	}
	// An embedded job would end with this process.
	if framework, _ := c.Setting("mapreduce.framework.name"); o.has("background") && strings.EqualFold(framework, "yarn") {
		log.Info(logger, "Job is running in background.")
	} else {
		defer context.AfterFunc(ctx, h.Kill)()
		if _, err := h.Wait(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	log.Info(logger, "Output directory: %s", o.first("output"))
	return nil
}

func newClient(ctx context.Context, o options, log *console.Console) (*bobbin.Client, error) {
	client, err := o.translate(log.Warn)
	if err != nil {
		return nil, err
	}
	if o.has("tokenCacheFile") {
		if err := os.Setenv("HADOOP_TOKEN_FILE_LOCATION", o.first("tokenCacheFile")); err != nil {
			return nil, err
		}
	}
	if o.has("verbose") {
		// Only names are printed, since values may be secret.
		fmt.Println("STREAM: the command line sets", strings.Join(slices.Sorted(maps.Keys(client.Settings)), ", "))
	}
	// Tools such as mrjob read the log through a pseudo-terminal, where they cannot make sense of a bar.
	const progress = "bobbin.client.progress"
	if _, chosen := client.Settings[progress]; !chosen {
		client.Settings[progress] = "lines"
	}
	client.Progress = os.Stderr
	return bobbin.NewClient(ctx, client)
}
