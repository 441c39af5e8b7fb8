// Package plan is a job at the level of bytes, and the registry of a program's jobs.
// The typed API builds plans; the client, the master and the workers carry them out.
package plan

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
	"github.com/bobbin-mr/bobbin/internal/job/record"
	"github.com/bobbin-mr/bobbin/internal/job/split"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

// Job is what a definition builds from its parameters. Each attempt builds its own.
type Job struct {
	Conf            *conf.Conf
	Files, Archives []string // These go in every attempt's working directory. Each may have an #alias.
	Honours         []string // These settings name Java classes, but this job obeys them all the same.
	Inputs          []Input
	Checks          []func(context.Context, *Env) error            // The client runs one of these for each output.
	NewExternals    func(*Env, ids.Job) ([]commit.External, error) // This is nil if every output is made of files.

	Graph      graph.Graph // Prepare lays it out.
	LooseJoins bool        // A join's broadcast side may take many times its size in memory.
	Reducers   []Reducer
	Shuffles   []func(a *Attempt, partitions int) record.Shuffle // There is one for each of the graph's exchanges.
	// Measured lists inputs whose sizes the definition wants. Prepare splits them and then builds the job again.
	Measured []func(context.Context, *Env) ([]split.Split, error)

	rebuild func() (*Job, error)
}

// A Reducer runs one task of a reduce stage. It calls collect only if the attempt writes to an exchange.
type Reducer func(a *Attempt, sorted record.Stream, collect record.Collector) error

// Input is one source of records with its mapper.
type Input struct {
	Splits func(context.Context, *Env) ([]split.Split, error)
	// Map runs the mapper over the attempt's split. It calls collect only if the attempt writes to an exchange.
	Map func(a *Attempt, collect record.Collector) error
}

// Env is the surroundings of a job, in the client or in a task.
type Env struct {
	Conf       *conf.Conf
	FS         *fs.FS
	OutputDirs []string     // These are qualified, and none is inside another.
	Warn       func(string) // This tells the user, or writes to the task's log.

	Listed   *split.Listing  // This collects an input's files. It is nil except while splits are made.
	measured [][]split.Split // These are the splits of Job.Measured.
	claims   []commit.Dir    // Only the client has these.
}

// Builder makes a job from encoded parameters. It may change c.
type Builder func(c *conf.Conf, params []byte) (*Job, error)

var builders sync.Map // The keys are the names given to Define.

// Register adds a definition, and reports whether its name was free.
func Register(name string, build Builder) bool {
	_, taken := builders.LoadOrStore(name, build)
	return !taken
}

// Build makes the job of a registered definition, on a copy of the settings.
func Build(name string, c *conf.Conf, params []byte) (job *Job, err error) {
	build, ok := builders.Load(name)
	if !ok {
		return nil, fmt.Errorf("this process has no job named %q: call bobbin.Define at package level, so that it runs in workers too",
			name)
	}
	defer record.Recover(&err)
	if job, err = build.(Builder)(c.Clone(), params); err == nil {
		job.rebuild = func() (*Job, error) { return Build(name, job.Conf, params) }
	}
	return job, err
}

// The errors of Prepare match these, where an input or an output is the cause.
var (
	ErrMissingInput = errors.New("an input does not exist")
	ErrOutputExists = errors.New("an output exists")
)

// InputError marks an error from the making of an input's splits, if it says that the input is missing.
func InputError(err error) error { return meaningIf(err, os.ErrNotExist, ErrMissingInput) }

// meaningIf makes an error that matches kind match meaning too.
func meaningIf(err, kind, meaning error) error {
	if errors.Is(err, kind) {
		return store.Meaning(err, meaning)
	}
	return err
}

// Prepare does the client's checks of a job and returns its splits. It changes no file.
func (j *Job) Prepare(ctx context.Context, e *Env) ([]split.Split, error) {
	if err := j.measure(ctx, e); err != nil {
		return nil, InputError(err)
	}
	for _, check := range j.Checks {
		if err := check(ctx, e); err != nil {
			return nil, meaningIf(err, os.ErrExist, ErrOutputExists)
		}
	}
	all, err := j.split(ctx, e)
	if err != nil {
		return nil, err
	}
	return all, e.Protect(ctx, "the job's input", inputPaths(all))
}

// Survey is Prepare for a job that will not run, so its outputs do not matter.
func (j *Job) Survey(ctx context.Context, e *Env) ([]split.Split, error) {
	if err := j.measure(ctx, e); err != nil {
		return nil, err
	}
	return j.split(ctx, e)
}

// split lists the inputs, and lays the graph out for them.
func (j *Job) split(ctx context.Context, e *Env) (all []split.Split, err error) {
	for i, in := range j.Inputs {
		splits, err := in.Splits(ctx, e)
		if err != nil {
			return nil, InputError(err)
		}
		for _, s := range splits {
			s.Input = i
			all = append(all, s)
		}
	}
	return all, j.LayOut(all)
}
