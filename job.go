package bobbin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
)

// A Def is a kind of job: a named function of parameters of type P.
type Def[P any] struct{ name string }

// Define registers a kind of job. Call it at package level, so that it also runs in the job's workers.
//
// build describes the job for the given parameters. It runs in the client and again in every attempt, so
// it does no I/O and reads no variable that main sets: only P and the settings reach tasks.
// P travels as JSON, in a file that only its user can read.
func Define[P any](name string, build func(*Job, P) error) *Def[P] {
	fresh := plan.Register(name, func(c *conf.Conf, encoded []byte) (*plan.Job, error) {
		var params P
		if err := json.Unmarshal(encoded, &params); err != nil {
			return nil, fmt.Errorf("decoding the job's parameters: %w", err)
		}
		j := &Job{plan: plan.Job{Conf: c}}
		j.planHolder = plan.Hold(&j.plan)
		if err := build(j, params); err != nil {
			return nil, err
		}
		if err := j.finish(); err != nil {
			return nil, fmt.Errorf("job %s: %w", name, err)
		}
		return &j.plan, nil
	})
	if !fresh {
		panic("bobbin: two jobs are defined as " + name)
	}
	return &Def[P]{name}
}

// Name is the name given to [Define], and the job's name unless mapreduce.job.name is set.
func (d *Def[P]) Name() string { return d.name }

// A Job is a job being described: by [NewShuffle], [Map] and [Reduce], or by [MapOnly]. A reducer's output can be
// another shuffle, so a job may have many stages. All its outputs are published together, at its end.
type Job struct {
	planHolder
	plan   plan.Job
	stages []*Stage
	// exchanges fill in the plan once build has returned, so that build may work in any order.
	exchanges []func() error
	loaders   int
	err       error

	committers []CommitterSource
	skipped    func(*Task) func(struct{}, Skipped) // It is set by SkipTo.
}

// planHolder lets Streaming reach a job's plan by [plan.Of], which keeps the plan out of the API.
type planHolder = plan.Holder

// Setting returns a setting's value, with its variables expanded, and whether it has one.
func (j *Job) Setting(name string) (string, bool) { return j.plan.Conf.Lookup(name) }

// Set gives a setting a value for this job. It outranks the site's files and -D.
func (j *Job) Set(name, value string) { j.plan.Conf.Set(name, value) }

// AddFile puts a file in the working directory of every attempt, as -files does.
// A path with no scheme is on the client's machine, and "path#alias" gives the file another name.
func (j *Job) AddFile(path string) { j.plan.Files = append(j.plan.Files, path) }

// AddArchive is [Job.AddFile] for a zip, jar, tar or tar.gz archive, which appears unpacked, as with -archives.
func (j *Job) AddArchive(path string) { j.plan.Archives = append(j.plan.Archives, path) }

// Refuse makes the job fail with err before it is submitted, as if the function given to [Define] had returned err. It is
// for code that describes a part of a job and has no error result. A nil err does nothing, and the first error is kept.
func (j *Job) Refuse(err error) { j.err = cmp.Or(j.err, err) }

// Err returns the error with which the job has been refused so far, by [Job.Refuse] or by bobbin itself, or nil.
func (j *Job) Err() error { return j.err }

func (j *Job) finish() error {
	if len(j.stages) == 0 && len(j.exchanges) == 0 {
		j.Refuse(errors.New("it has nothing to do; call NewShuffle or MapOnly, or write the rows of a flow"))
	}
	for _, complete := range j.exchanges {
		if j.err == nil {
			j.err = complete()
		}
	}
	for _, s := range j.stages {
		j.plan.Graph.Stages = append(j.plan.Graph.Stages, s.planned)
	}
	return j.err
}
