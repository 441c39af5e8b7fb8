package chronicle

import (
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/internal/counters"
	"github.com/bobbin-mr/bobbin/internal/ids"
)

// Launched notes a worker, before any attempt is assigned to it.
func (c *Chronicle) Launched(w Worker) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.workers[w.ID] = &w
}

// Heard notes what an event says of an attempt. It comes before the event's effects.
func (c *Chronicle) Heard(event sched.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch e := event.(type) {
	case sched.Progress:
		a := c.attempt(e.Attempt)
		if a == nil || a.State != Running {
			return
		}
		a.Progress = max(a.Progress, min(e.Fraction, 1))
		if e.Shuffled && a.Shuffled.IsZero() && a.ID.Task.Kind == ids.Reduce {
			a.Shuffled = time.Now()
		}
		if e.Said != nil {
			a.Phase, a.Status, a.Counters = e.Said.Phase, e.Said.Status, c.packer.pack(&e.Said.Counters)
		}
	case sched.Ended:
		if a := c.attempt(e.Attempt); a != nil && a.State == Running {
			a.Counters = c.packer.pack(&e.Counters)
		}
	}
}

// Did notes one of the scheduler's effects.
func (c *Chronicle) Did(effect sched.Effect) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch e := effect.(type) {
	case sched.Assign:
		c.open(&Attempt{ID: e.Attempt, Worker: c.workers[e.Worker], Locality: e.Locality, Started: time.Now()})
	case sched.Close:
		c.close(c.attempt(e.Attempt), states[e.Outcome], e.Reason, time.Now())
	case sched.Keep:
		if e.Result.Forgone {
			c.move(e.Result.Attempt.Task, Failed)
		}
	case sched.Release:
		delete(c.workers, e.Worker)
	}
}

// Recovered notes a task that an earlier master has settled.
func (c *Chronicle) Recovered(r *sched.Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.task(r.Attempt.Task) == nil {
		return
	}
	a := &Attempt{ID: r.Attempt, Recovered: true, Worker: &Worker{Host: r.Host}, Started: c.job.Started, Counters: c.packer.pack(&r.Counters)}
	c.open(a)
	if r.Forgone {
		c.close(a, Failed, "it failed under an earlier ApplicationMaster", a.Started)
		c.move(a.ID.Task, Failed)
	} else {
		c.close(a, Succeeded, "", a.Started)
	}
}

// Advanced notes the stages' progress.
func (c *Chronicle) Advanced(maps, reduces float64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.job.Maps.Progress, c.job.Reduces.Progress = maps, reduces
}

// Counted notes the job's counters without those of running attempts.
func (c *Chronicle) Counted(totals *counters.Values) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.totals = totals.Clone()
}

// Finished notes the job's end. A task that is still pending has failed with the job if its last attempt
// failed, and is otherwise killed.
func (c *Chronicle) Finished(outcome sched.Outcome, diagnostics string, totals *counters.Values) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.job.State, c.job.Diagnostics, c.job.Finished, c.totals = states[outcome], diagnostics, time.Now(), totals.Clone()
	for _, kind := range []ids.Kind{ids.Map, ids.Reduce} {
		stage, tasks := c.stage(kind)
		if outcome == sched.Succeeded {
			stage.Progress = 1
		}
		for i, t := range tasks {
			switch id := (ids.Task{Job: c.job.ID, Kind: kind, Index: i}); {
			case t.state.Over():
			case outcome == sched.Succeeded: // lost output that nobody needed, or the work of an earlier master
				c.move(id, Succeeded)
			case outcome == sched.Failed && len(t.attempts) > 0 && t.attempts[len(t.attempts)-1].State == Failed:
				c.move(id, Failed)
			default:
				c.move(id, Killed)
			}
		}
	}
}

func (c *Chronicle) open(a *Attempt) {
	t := c.task(a.ID.Task)
	a.State, t.attempts = Running, append(t.attempts, a)
	stage, _ := c.stage(a.ID.Task.Kind)
	stage.Attempts[Running]++
	c.move(a.ID.Task, Running)
}

func (c *Chronicle) close(a *Attempt, outcome State, reason string, now time.Time) {
	a.State, a.Error, a.Finished = outcome, reason, now
	stage, _ := c.stage(a.ID.Task.Kind)
	stage.Attempts[Running]--
	stage.Attempts[outcome]++
	c.ended = append(c.ended, a)
	switch t := c.task(a.ID.Task); {
	case outcome == Succeeded:
		a.Progress = 1
		c.move(a.ID.Task, Succeeded)
	case t.state == Running && !t.has(Running):
		c.move(a.ID.Task, Pending)
	}
}

func (c *Chronicle) move(id ids.Task, to State) {
	stage, tasks := c.stage(id.Kind)
	t := &tasks[id.Index]
	stage.Tasks[t.state]--
	stage.Tasks[to]++
	t.state = to
	if to == Running {
		c.running[id] = true
	} else {
		delete(c.running, id)
	}
}
