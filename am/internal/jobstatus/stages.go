package jobstatus

import (
	"iter"
	"slices"
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
	"github.com/bobbin-mr/bobbin/internal/job/outline"
)

// stage keeps running sums, so that reading them visits only the tasks that run.
type stage struct {
	Tally
	plan        *graph.Plan
	traffic     outline.Traffic // This is of the tasks that have succeeded.
	largest     int64           // None of them has read more records.
	began, last time.Time       // Its first attempt started, and its latest ended.
}

func (c Counters) traffic() outline.Traffic {
	v, _ := c.builtin()
	return outline.Traffic{
		RecordsIn:  v.Builtin[counters.MapInputRecords] + v.Builtin[counters.ReduceInputRecords],
		BytesIn:    v.Builtin[counters.InputBytesRead] + v.Builtin[counters.ReduceShuffleBytes],
		RecordsOut: v.Builtin[counters.MapOutputRecords] + v.Builtin[counters.ReduceOutputRecords],
		BytesOut:   v.Builtin[counters.MapOutputMaterializedBytes] + v.Builtin[counters.OutputBytesWritten],
	}
}

// addResult adds a task's latest result so many times, which may be -1.
func (st *stage) addResult(t *task, times int64) {
	for _, a := range slices.Backward(t.attempts) {
		if a.State == Succeeded {
			traffic := a.Counters.traffic()
			st.traffic.Add(traffic, times)
			st.largest = max(st.largest, traffic.RecordsIn)
			return
		}
	}
}

// StageOf is Graph.StageOf for a task that the job has, and takes no longer in a job of many stages.
func (s *Store) StageOf(id ids.Task) int { return int(s.task(id).stage) }

// StageTally counts the tasks and attempts of a stage.
func (s *Store) StageTally(stage int) Tally {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.stages[stage].Tally
}

// StageTasks is Tasks for one stage.
func (s *Store) StageTasks(stage int) iter.Seq[Task] {
	g := &s.graph.Stages[stage]
	return s.tasksFrom(g.Kind(), g.First, g.First+g.Tasks)
}

// Stages returns the figures of each stage, with those of each running task's furthest attempt.
func (s *Store) Stages() []outline.Figures {
	s.mu.RLock()
	defer s.mu.RUnlock()
	all, largest := make([]outline.Figures, len(s.stages)), make([]int64, len(s.stages))
	for id := range s.running {
		t := s.task(id)
		best := t.copy(id).Best()
		traffic := best.Counters.traffic()
		all[t.stage].Add(traffic, 1)
		all[t.stage].Progress += best.Progress
		largest[t.stage] = max(largest[t.stage], traffic.RecordsIn)
	}
	for i := range all {
		f, st := &all[i], &s.stages[i]
		if f.Tasks = st.Total; st.plan != nil {
			f.Planned, f.Tasks, f.To, f.Reasons = true, st.plan.Tasks, st.plan.To, st.plan.Reasons
		}
		f.Add(st.traffic, 1)
		f.Finished, f.State = st.Tasks[Succeeded], s.stateOf(i, f.Tasks)
		if f.Progress = (f.Progress + float64(f.Finished)) / float64(max(f.Tasks, 1)); f.State == outline.Done {
			f.Progress = 1
		}
		if f.Took = max(st.last.Sub(st.began), 0); f.State == outline.Running {
			f.Took = time.Since(st.began)
		}
		f.Skew = st.skew(largest[i])
	}
	return all
}

// skew is given the most records that a running task has read.
func (st *stage) skew(running int64) float64 {
	largest, others, records := running, int64(st.Tasks[Succeeded]), st.traffic.RecordsIn
	if st.largest >= running {
		largest, others, records = st.largest, others-1, records-st.largest
	}
	if others < 1 {
		return 0
	}
	return float64(largest) / max(float64(records)/float64(others), 1)
}

func (s *Store) stateOf(index, tasks int) outline.State {
	switch st := &s.stages[index]; {
	case st.plan != nil && tasks == 0 && s.graph.Stages[index].Kind() == ids.Reduce:
		return outline.Skipped
	case s.tasksEnded == Failed && st.Tasks[Failed] > 0:
		return outline.Failed
	case s.tasksEnded == Succeeded || st.plan != nil && st.Tasks[Succeeded]+st.Tasks[Failed] >= tasks:
		return outline.Done
	case s.tasksEnded.Over():
		return outline.Stopped
	case st.began.IsZero():
		return outline.Waiting
	}
	return outline.Running
}
