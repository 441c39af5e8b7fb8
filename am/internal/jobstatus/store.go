// Package jobstatus is the record of what a job's tasks and attempts have done. The master's loop writes it,
// and the job's page, its clients and its history read it. All methods are safe for concurrent use.
package jobstatus

import (
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
)

// Store is the record of one job under one master.
type Store struct {
	mu            sync.RWMutex
	job           Job
	graph         graph.Graph
	maps, reduces []task
	stages        []stage
	tasksEnded    State // This is the job's outcome, once no more attempts will run.
	workers       map[string]*Worker
	running       map[ids.Task]bool
	ended         []*Attempt // These are in the order in which they ended.
	totals        counters.Values
	packer        packer
}

type task struct {
	exists   bool // An automatic stage does not use all its task numbers.
	state    State
	stage    int32
	attempts []*Attempt
}

// New starts the record of a job. It counts the tasks itself.
func New(j Job, g graph.Graph) *Store {
	j.State, j.Started = Running, time.Now()
	s := &Store{
		job: j, graph: g,
		maps: make([]task, g.Tasks(ids.Map)), reduces: make([]task, g.Tasks(ids.Reduce)),
		workers: map[string]*Worker{}, running: map[ids.Task]bool{},
		packer: packer{names: new([]counters.Name), numbers: map[counters.Name]int{}},
	}
	s.stages = make([]stage, len(g.Stages))
	for i, stage := range g.Stages {
		_, tasks := s.kind(stage.Kind())
		for k := range stage.Tasks {
			tasks[stage.First+k].stage = int32(i)
		}
		if !g.IsAutomatic(i) {
			s.setTaskCount(i, stage.Tasks)
		}
	}
	return s
}

// Graph returns the job's graph, which never changes.
func (s *Store) Graph() *graph.Graph { return &s.graph }

// Job returns the state of the job as a whole.
func (s *Store) Job() Job {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.job
}

// Task returns a copy of a task's record, or false if the job has no such task.
func (s *Store) Task(id ids.Task) (Task, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	t := s.task(id)
	if t == nil || !t.exists {
		return Task{}, false
	}
	return t.copy(id), true
}

// Tasks yields copies of the maps or the reducers, in order. The job is not held up meanwhile.
func (s *Store) Tasks(kind ids.Kind) iter.Seq[Task] { return s.tasksFrom(kind, 0, s.graph.Tasks(kind)) }

func (s *Store) tasksFrom(kind ids.Kind, first, end int) iter.Seq[Task] {
	return func(yield func(Task) bool) {
		for id := (ids.Task{Job: s.Job().ID, Kind: kind, Index: first}); id.Index < end; id.Index++ {
			if t, ok := s.Task(id); ok && !yield(t) {
				return
			}
		}
	}
}

// Attempt returns a copy of an attempt's record, or false if there has been no such attempt.
func (s *Store) Attempt(id ids.Attempt) (Attempt, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if a := s.attempt(id); a != nil {
		return *a, true
	}
	return Attempt{}, false
}

// Ended returns at most limit attempts in the order in which they ended, leaving out the first skip.
func (s *Store) Ended(skip, limit int) []Attempt {
	s.mu.RLock()
	defer s.mu.RUnlock()
	rest := s.ended[min(max(skip, 0), len(s.ended)):]
	page := make([]Attempt, min(max(limit, 0), len(rest)))
	for i := range page {
		page[i] = *rest[i]
	}
	return page
}

// Counters returns the job's counters, with those of each running task's furthest attempt.
func (s *Store) Counters() counters.Values {
	s.mu.RLock()
	defer s.mu.RUnlock()
	sum := s.totals.Clone()
	for id := range s.running {
		if t := s.task(id); !t.has(Succeeded) {
			sum.Add(new(t.copy(id).Best().Counters.Values()))
		}
	}
	return sum
}

func (s *Store) kind(kind ids.Kind) (*Tally, []task) {
	if kind == ids.Map {
		return &s.job.Maps, s.maps
	}
	return &s.job.Reduces, s.reduces
}

// tallies returns the two that count a task.
func (s *Store) tallies(id ids.Task) [2]*Tally {
	kind, tasks := s.kind(id.Kind)
	return [2]*Tally{kind, &s.stages[tasks[id.Index].stage].Tally}
}

func (s *Store) task(id ids.Task) *task {
	if _, tasks := s.kind(id.Kind); id.Job == s.job.ID && id.Index >= 0 && id.Index < len(tasks) {
		return &tasks[id.Index]
	}
	return nil
}

func (s *Store) attempt(id ids.Attempt) *Attempt {
	if t := s.task(id.Task); t != nil {
		for _, a := range t.attempts {
			if a.ID.Number == id.Number {
				return a
			}
		}
	}
	return nil
}

func (t *task) has(s State) bool {
	return slices.ContainsFunc(t.attempts, func(a *Attempt) bool { return a.State == s })
}

func (t *task) copy(id ids.Task) Task {
	attempts := make([]Attempt, len(t.attempts))
	for i, a := range t.attempts {
		attempts[i] = *a
	}
	return Task{id, t.state, attempts}
}
