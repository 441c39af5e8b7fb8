package task

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/job/cache"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/staging"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
	"github.com/bobbin-mr/bobbin/task/internal/localdir"
)

// Replay runs the map that a client has saved in a file, and returns the exit status. It needs no master,
// has no timeout, and commits nothing.
func Replay(file string) int {
	if err := replay(file); err != nil {
		fmt.Fprintln(os.Stderr, "bobbin replay:", err)
		return 1
	}
	return 0
}

func replay(file string) (err error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return fmt.Errorf("%s: %w", staging.EnvReplay, err)
	}
	r, err := staging.DecodeReplay(data)
	if err == nil && (r.Attempt.Task.Kind != ids.Map || r.Split.Input < 0) {
		err = errors.New("it names no map")
	}
	if err != nil {
		return fmt.Errorf("%s, which %s names, is not a saved map: %w", file, staging.EnvReplay, err)
	}
	scratch, err := os.MkdirTemp("", "bobbin-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	w, err := replayWorker(r, scratch)
	if err != nil {
		return err
	}
	defer w.fs.Close()
	assign, err := w.replayedAssign(r)
	if err != nil {
		return err
	}
	a := w.newAttempt(assign)
	a.Replay = true
	a.WorkDir = func(dir string) string {
		return "file:" + filepath.Join(scratch, "tmp", strconv.Itoa(slices.Index(r.OutputDirs, dir)))
	}
	fmt.Fprintf(os.Stderr, "bobbin replay: running %s of %s on %s, bytes %d+%d\n",
		r.Attempt, r.Definition, r.Split.Path, r.Split.Start, r.Split.Length)
	if err := a.runUntilInterrupted(); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "bobbin replay: the map succeeded, with %d records in and %d out; its output was discarded\n",
		a.Counters.Get(counters.MapInputRecords), a.Counters.Get(counters.MapOutputRecords))
	return nil
}

// replayWorker lays a scratch directory out like a container.
func replayWorker(r staging.Replay, scratch string) (*worker, error) {
	w := newWorker(&process{home: scratch}, localdir.Dirs{scratch})
	w.secrets, w.job = newSpillSecret(), &umbilical.Welcome{
		Job: r.Attempt.Task.Job, MemoryMB: r.MemoryMB, Conf: []byte(r.Conf),
		Definition: r.Definition, Params: r.Params, OutputDirs: r.OutputDirs,
	}
	if err := errors.Join(w.configure(), os.Unsetenv(staging.EnvReplay)); err != nil {
		return nil, err
	}
	// The saved settings have no keys for object stores, so those of this machine's site are used.
	if site, err := conf.Load(conf.Dir()); err == nil {
		_, secrets := login.SplitSecrets(site)
		for name, value := range secrets {
			w.conf.Set(name, string(value))
		}
	}
	entries, err := cache.Resolve(context.Background(), w.fs, r.Files, r.Archives)
	for _, e := range entries {
		err = errors.Join(err, cache.Install(context.Background(), w.fs, e, scratch))
		w.job.CacheNames = append(w.job.CacheNames, e.Name)
	}
	return w, err
}

// replayedAssign works the job's graph out from its definition, since the saved map does not hold it.
func (w *worker) replayedAssign(r staging.Replay) (*umbilical.Assign, error) {
	job, err := plan.Build(r.Definition, w.conf, r.Params)
	if err != nil {
		return nil, err
	}
	if err := job.LayOut(nil); err != nil {
		return nil, err
	}
	w.job.Graph = job.Graph
	stage := slices.IndexFunc(job.Graph.Stages, func(s graph.Stage) bool { return s.Kind() == ids.Map && s.Input == r.Split.Input })
	if stage < 0 || job.Graph.IsSimple() && job.Graph.Tasks(ids.Reduce) != r.Reducers {
		return nil, errOtherJob
	}
	return &umbilical.Assign{Attempt: r.Attempt, Split: r.Split, Stage: stage, To: job.Graph.Stages[stage].To, Rerun: true}, nil
}

// runUntilInterrupted lets a first interrupt stop the attempt, so that its files are removed, and a second the program.
func (a *attempt) runUntilInterrupted() error {
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	defer context.AfterFunc(interrupted, func() {
		stop()
		_ = a.Fail(errCancelled)
	})()
	return a.runAlone()
}
