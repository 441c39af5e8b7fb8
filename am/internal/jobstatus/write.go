package jobstatus

import (
	"cmp"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
)

// NoteWorker notes a worker, before any attempt is assigned to it.
func (s *Store) NoteWorker(w Worker) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.workers[w.ID] = &w
}

// NoteEvent notes what an event says of an attempt. It comes before the event's effects.
func (s *Store) NoteEvent(event sched.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch e := event.(type) {
	case sched.Progress:
		a := s.attempt(e.Attempt)
		if a == nil || a.State != Running {
			return
		}
		a.Progress = max(a.Progress, min(e.Fraction, 1))
		if e.Shuffled && a.Shuffled.IsZero() && a.ID.Task.Kind == ids.Reduce {
			a.Shuffled = time.Now()
		}
		if e.Details != nil {
			a.Phase, a.Status, a.Counters = e.Details.Phase, e.Details.Status, s.packer.pack(&e.Details.Counters)
		}
	case sched.Ended:
		if a := s.attempt(e.Attempt); a != nil && a.State == Running {
			a.Counters = s.packer.pack(&e.Counters)
		}
	}
}

// NoteEffect notes one of the scheduler's effects.
func (s *Store) NoteEffect(effect sched.Effect) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch e := effect.(type) {
	case sched.Assign:
		s.open(&Attempt{ID: e.Attempt, Worker: s.workers[e.Worker], Locality: e.Locality, Started: time.Now()})
	case sched.RecordEnd:
		s.close(s.attempt(e.Attempt), StateOf(e.Outcome), e.Reason, time.Now())
	case sched.SaveResult:
		if e.Result.GivenUp {
			s.move(e.Result.Attempt.Task, Failed)
		}
	case sched.PlanStage:
		s.stages[e.Stage].plan, s.stages[e.Stage].largest = e.Plan, 0
		s.setTaskCount(e.Stage, e.Plan.Tasks)
	case sched.Withdraw:
		s.move(e.Task, Pending)
	case sched.Release:
		delete(s.workers, e.Worker)
	}
}

// NoteRecovered notes a task that an earlier master has completed.
func (s *Store) NoteRecovered(r *sched.Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.task(r.Attempt.Task) == nil {
		return
	}
	w := &Worker{Host: r.Host, Container: r.Placement.Container, NodePort: r.Placement.NodePort, NodeWeb: r.Placement.NodeWeb}
	finished := cmp.Or(r.Placement.Finished, s.job.Started)
	a := &Attempt{
		ID: r.Attempt, Recovered: true, Worker: w, Started: cmp.Or(r.Placement.Started, finished), Counters: s.packer.pack(&r.Counters),
	}
	s.open(a)
	if r.GivenUp {
		s.close(a, Failed, "it failed under an earlier ApplicationMaster", finished)
		s.move(a.ID.Task, Failed)
	} else {
		s.close(a, Succeeded, "", finished)
	}
}

// Placement is what the journal keeps of an attempt for Recovered.
func (s *Store) Placement(id ids.Attempt) sched.Placement {
	a, found := s.Attempt(id)
	if !found {
		return sched.Placement{}
	}
	return sched.Placement{
		Container: a.Worker.Container, NodePort: a.Worker.NodePort, NodeWeb: a.Worker.NodeWeb, Started: a.Started, Finished: a.Finished,
	}
}

// SetProgress notes the stages' progress.
func (s *Store) SetProgress(maps, reduces float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.job.Maps.Progress, s.job.Reduces.Progress = maps, reduces
}

// SetCounters notes the job's counters without those of running attempts.
func (s *Store) SetCounters(totals *counters.Values) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.totals = totals.Clone()
}

// EndJob notes the job's end.
func (s *Store) EndJob(outcome sched.Outcome, diagnostics string, totals *counters.Values) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.job.State, s.job.Diagnostics, s.job.Finished, s.totals = StateOf(outcome), diagnostics, time.Now(), totals.Clone()
}

// EndTasks notes that no more attempts will run. A task that is still pending has failed with the job if its
// last attempt failed, and is otherwise killed.
func (s *Store) EndTasks(outcome sched.Outcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tasksEnded = StateOf(outcome)
	for _, kind := range []ids.Kind{ids.Map, ids.Reduce} {
		tally, tasks := s.kind(kind)
		if outcome == sched.Succeeded {
			tally.Progress = 1
		}
		for i, t := range tasks {
			switch id := (ids.Task{Job: s.job.ID, Kind: kind, Index: i}); {
			case t.state.Over() || !t.exists:
			case outcome == sched.Succeeded: // Nobody needed its lost output, or an earlier master ran it.
				s.move(id, Succeeded)
			case outcome == sched.Failed && len(t.attempts) > 0 && t.attempts[len(t.attempts)-1].State == Failed:
				s.move(id, Failed)
			default:
				s.move(id, Killed)
			}
		}
	}
}

// setTaskCount keeps the record of a task that is no longer needed, if it has had attempts.
func (s *Store) setTaskCount(stage, count int) {
	g := &s.graph.Stages[stage]
	for i := range g.Tasks {
		id := ids.Task{Job: s.job.ID, Kind: g.Kind(), Index: g.First + i}
		switch t := s.task(id); {
		case len(t.attempts) == 0:
			s.setExists(id, i < count)
		case i >= count:
			s.move(id, Killed)
		case t.state == Killed:
			s.move(id, Pending)
		}
	}
}

func (s *Store) setExists(id ids.Task, exists bool) {
	if t, step := s.task(id), 1; t.exists != exists {
		if t.exists = exists; !exists {
			step = -1
		}
		for _, tally := range s.tallies(id) {
			tally.Total += step
			tally.Tasks[t.state] += step
		}
	}
}

func (s *Store) open(a *Attempt) {
	s.setExists(a.ID.Task, true)
	t := s.task(a.ID.Task)
	a.State, t.attempts = Running, append(t.attempts, a)
	for _, tally := range s.tallies(a.ID.Task) {
		tally.Attempts[Running]++
	}
	if st := &s.stages[t.stage]; st.began.IsZero() || a.Started.Before(st.began) {
		st.began = a.Started
	}
	s.move(a.ID.Task, Running)
}

func (s *Store) close(a *Attempt, outcome State, reason string, now time.Time) {
	a.State, a.Error, a.Finished = outcome, reason, now
	for _, tally := range s.tallies(a.ID.Task) {
		tally.Attempts[Running]--
		tally.Attempts[outcome]++
	}
	s.ended = append(s.ended, a)
	t := s.task(a.ID.Task)
	if st := &s.stages[t.stage]; now.After(st.last) {
		st.last = now
	}
	switch {
	case outcome == Succeeded:
		a.Progress = 1
		s.move(a.ID.Task, Succeeded)
	case t.state == Running && !t.has(Running):
		s.move(a.ID.Task, Pending)
	}
}

func (s *Store) move(id ids.Task, to State) {
	t := s.task(id)
	for _, tally := range s.tallies(id) {
		tally.Tasks[t.state]--
		tally.Tasks[to]++
	}
	if t.state == Succeeded {
		s.stages[t.stage].addResult(t, -1)
	}
	if to == Succeeded {
		s.stages[t.stage].addResult(t, 1)
	}
	t.state = to
	if to == Running {
		s.running[id] = true
	} else {
		delete(s.running, id)
	}
}
