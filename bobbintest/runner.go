package bobbintest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/job/cache"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/split"
	"github.com/bobbin-mr/bobbin/internal/job/tuning"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
	"github.com/bobbin-mr/bobbin/task"
)

// runner stands in for a job's client and master. The tasks are run by the worker's own code.
type runner struct {
	t        testing.TB
	ctx      context.Context
	name     string
	params   []byte
	env      plan.Env
	job      *plan.Job
	splits   []split.Split
	combines bool // The job has a Fold or a Combine.
}

func newRunner(ctx context.Context, t testing.TB, name string, encoded []byte, options *conf.Generic) (*runner, error) {
	settings := conf.New()
	if err := options.Apply(settings); err != nil {
		return nil, err
	}
	job, err := plan.Build(name, settings, encoded)
	if err != nil {
		return nil, err
	}
	user, err := login.Current(job.Conf)
	if err != nil {
		return nil, err
	}
	r := &runner{t: t, ctx: ctx, name: name, params: encoded, job: job}
	r.env = plan.Env{Conf: job.Conf, FS: fs.New(job.Conf, user), Warn: func(message string) { t.Log(message) }}
	if r.splits, err = job.Prepare(ctx, &r.env); err != nil {
		return nil, err
	}
	return r, r.installCache(slices.Concat(options.Files, job.Files), slices.Concat(options.Archives, job.Archives))
}

func (r *runner) installCache(files, archives []string) error {
	entries, err := cache.Resolve(r.ctx, r.env.FS, files, archives)
	if err != nil || len(entries) == 0 {
		return err
	}
	here, err := r.env.FS.Qualify(".")
	r.env.Conf.Set("mapreduce.job.working.dir", here)
	dir := tempDir(r.t)
	for _, entry := range entries {
		err = errors.Join(err, cache.Install(r.ctx, r.env.FS, entry, dir))
	}
	r.t.Chdir(dir)
	return err
}

// An outcome is what one run of the job has made.
type outcome struct {
	counters counters.Values
	receipts []commit.Receipt
	records  output
}

// runEveryWay leaves the output of the last run, which alone takes the steps given to Task.OnCommit.
func (r *runner) runEveryWay() (counters.Values, error) {
	first, err := r.run(never, nil)
	if err == nil {
		_, err = r.run(repeatedly, first)
	}
	if err != nil {
		return counters.Values{}, err
	}
	last, err := r.run(once, first)
	return last.counters, err
}

// run runs the job under an id of its own, and compares its records with those of the first run.
func (r *runner) run(how combining, first *outcome) (*outcome, error) {
	id, made := ids.RandomJob(), &outcome{records: output{}}
	outputs, err := r.env.Output()
	if err == nil {
		outputs.Externals, err = r.job.Externals(&r.env, id)
	}
	if err != nil {
		return made, err
	}
	committer := commit.New(r.env.FS, id, "file:"+tempDir(r.t), outputs, 1)
	if err = committer.Setup(r.ctx); err == nil {
		err = r.runTasks(id, how, first, made)
	}
	if err == nil && first != nil {
		err = r.compare(how, first.records, made.records)
	}
	if err == nil && how == once {
		err = committer.Commit(r.ctx, made.receipts)
	}
	committed := err == nil && how == once
	if !committed {
		_, abortErr := committer.Abort(r.ctx)
		err = errors.Join(err, abortErr)
	}
	return made, errors.Join(err, committer.Cleanup(r.ctx, committed))
}

func (r *runner) runTasks(id ids.Job, how combining, first, made *outcome) (err error) {
	const memoryMB = 1024
	tasks := task.InProcess{
		Job: umbilical.Welcome{Job: id, Definition: r.name, Params: r.params, Graph: r.job.Graph, MemoryMB: memoryMB},
		Env: r.env, Dir: tempDir(r.t), Trial: how != once,
		Adjust: func(a *plan.Attempt, job *plan.Job) {
			a.SpoilBorrowed, a.Observe = true, made.records.recorder(r.sourceOf(a.ID.Task))
			a.Memory = how.memory(a.Memory)
			r.makeUnkind(job, how)
		},
	}
	if tasks.Tuning, err = tuning.Read(r.env.Conf, memoryMB); err != nil {
		return err
	}
	if how == repeatedly && r.combines {
		spillOften(&tasks.Tuning, &first.counters, len(r.splits))
	}
	if made.counters, made.receipts, err = tasks.Run(r.splits); err != nil || len(made.records) > 0 {
		return err
	}
	return r.readFiles(made)
}

// readFiles takes the lines of its text files for the records of a job that writes only with Task.Create.
func (r *runner) readFiles(made *outcome) error {
	for _, receipt := range made.receipts {
		for _, file := range receipt.Files {
			if file.Upload.ID != "" { // Nothing can read an open upload.
				continue
			}
			dir, name := r.env.OutputDirs[file.Dir], string(file.Name)
			content, err := r.env.FS.ReadFile(r.ctx, fs.Join(commit.AttemptDir(dir, receipt.Attempt), name))
			if err != nil {
				return err
			}
			// A binary file may hold random marks, which would differ from run to run.
			if fs.IsHidden(fs.Base(name)) || bytes.ContainsRune(content, 0) {
				continue
			}
			add := made.records.recorder(fs.Join(dir, name))
			for line := range bytes.Lines(content) {
				add(line, struct{}{})
			}
		}
	}
	return nil
}

// sourceOf names what a task's records are compared as part of. In a job of several stages, the size of the data
// decides which task writes a record, and combining changes that size.
func (r *runner) sourceOf(task ids.Task) string {
	if g := &r.job.Graph; !g.IsSimple() {
		return fmt.Sprintf("stage %d, %s, once sorted", g.StageOf(task)+1, g.Stages[g.StageOf(task)].Name)
	}
	return fmt.Sprint(task.Kind, " ", task.Index)
}

func (r *runner) compare(how combining, first, later output) error {
	if !r.job.Graph.IsSimple() {
		if text := differences(first.sorted(), later.sorted(), "one run", "another"); text != "" {
			return errors.New("the output depends on the order of records, or on how often they are folded or combined" + text)
		}
		return nil
	}
	if !r.combines {
		if text := differences(first, later, "one run", "another"); text != "" {
			return errors.New("the output changes from run to run, so a retried task would change it too" + text)
		}
	} else if text := differences(first, later, "not combined", "combined"); text != "" {
		return fmt.Errorf("the output changes when the combiner runs %s; combining must not change the result%s", how, text)
	}
	return nil
}
