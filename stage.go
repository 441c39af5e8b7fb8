package bobbin

import (
	"errors"
	"fmt"
	"slices"

	"github.com/bobbin-mr/bobbin/internal/job/graph"
)

// A Stage is the tasks that one call of [Map], [MapOnly] or [Reduce] adds to a job.
// It starts once all that it reads has been written.
type Stage struct {
	job     *Job
	planned graph.Stage
}

// Named sets what the terminal, the job's page and messages call the stage.
func (s *Stage) Named(name string) *Stage {
	s.planned.Name = name
	return s
}

// A feeder is an Output whose records go to a later stage.
type feeder[K, V any] interface {
	feeds() (s *Shuffle[K, V], exchange int)
}

var errNotMainOutput = errors.New("a shuffle or a broadcast must be given straight to Map, MapOnly or Reduce, " +
	"since a stage feeds only one; to feed two from one shuffle, call Reduce twice")

func addStage[K, V any](j *Job, planned graph.Stage, out Output[K, V]) *Stage {
	if a, ok := out.(adapted[K, V]); ok {
		return a.addStage(j, planned)
	}
	if len(j.stages) == graph.MaxStages {
		j.Refuse(fmt.Errorf("it has more than %d stages; run it as several jobs", graph.MaxStages))
	}
	planned.To = graph.None
	if f, ok := out.(feeder[K, V]); ok {
		var shuffle *Shuffle[K, V]
		shuffle, planned.To = f.feeds()
		j.mustOwn(shuffle.job)
	} else {
		addCheck(j, out)
	}
	stage := &Stage{job: j, planned: planned}
	j.stages = append(j.stages, stage)
	return stage
}

func (j *Job) mustOwn(owner *Job) {
	if owner != j {
		j.Refuse(errors.New("it uses a shuffle or a stage of another build; make them all inside the function given to Define"))
	}
}

func (j *Job) unwritten(exchange int) bool {
	return !slices.ContainsFunc(j.stages, func(s *Stage) bool { return s.planned.MayWrite(exchange) })
}
