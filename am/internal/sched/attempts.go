package sched

import (
	"fmt"
	"slices"
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
)

type attempt struct {
	task   *task
	number int
	worker *worker

	startedAt time.Duration
	heardAt   time.Duration
	fraction  float64
	shuffled  bool
	over      bool // Its outcome is fixed, though its worker may still be running it.
}

func (a *attempt) id() ids.Attempt { return a.task.attemptID(a.number) }

// elapsed leaves out the time that a reducer spent waiting for maps.
func (s *Scheduler) elapsed(a *attempt) time.Duration {
	if s.waitsForMaps(a) {
		return 0
	}
	return s.now - max(a.startedAt, a.task.stage.startedAt)
}

// waitsForMaps reports whether an attempt is of a reducer that has started early.
func (s *Scheduler) waitsForMaps(a *attempt) bool {
	return s.overlaps && a.task.group == &s.reduces && s.maps.completed < len(s.maps.tasks)
}

// running returns nil for an attempt that is over or unknown.
func (s *Scheduler) running(id ids.Attempt) *attempt {
	if t := s.task(id.Task); t != nil {
		for _, a := range t.attempts {
			if a.number == id.Number {
				return a
			}
		}
	}
	return nil
}

func (s *Scheduler) assign(t *task, w *worker) {
	s.dequeue(t)
	a := &attempt{task: t, number: t.next, worker: w, startedAt: s.now, heardAt: s.now}
	t.next++
	t.attempts = append(t.attempts, a)
	t.group.running.add(a)
	w.attempt, w.used = a, true
	s.setState(w, busy)
	s.emit(Assign{
		Worker: w.id, Attempt: a.id(), Stage: t.stage.index, Plan: t.stage.plan,
		Locality: w.node.locality(t), Rerun: t.succeeded,
	})
}

func (e Progress) apply(s *Scheduler) {
	if a := s.running(e.Attempt); a != nil {
		a.heardAt, a.shuffled = s.now, a.shuffled || e.Shuffled
		a.worker.load = spare
		if e.Crowded {
			a.worker.load = crowded
		}
		if e.Fraction > a.fraction {
			a.fraction = min(e.Fraction, 1)
		}
	}
}

func (e Ended) apply(s *Scheduler) {
	w := s.pool.byID[e.Worker]
	if w == nil || w.attempt == nil || w.attempt.id() != e.Attempt {
		return
	}
	a := w.attempt
	wins := !a.over && e.Outcome == Succeeded && (a.task.committer == nil || a.task.committer == a)
	switch {
	case a.over:
	case wins:
		s.succeed(a, e)
	case e.Outcome == Succeeded:
		s.end(a, Killed, "another attempt holds the right to commit")
	case e.Outcome == Killed:
		s.endUnexplained(a, "the worker stopped the attempt unasked: "+e.Reason)
	case e.NoRetry:
		s.recordEnd(a, Failed, e.Reason)
		s.setVerdict(Failed, fmt.Sprintf("%s%s failed on %s: %s", a.id(), s.inStage(a.task), w.node.host, e.Reason))
	default:
		s.end(a, Failed, e.Reason)
	}
	w.attempt = nil
	s.revokeCommit(a)
	if !wins && len(e.Files) > 0 {
		s.emit(Clean{a.id()})
	}
	if (e.Resetting || w.state == away) && !s.ending() {
		s.setState(w, away)
	} else {
		s.free(w)
	}
}

func (s *Scheduler) succeed(a *attempt, e Ended) {
	t, st := a.task, a.task.stage
	st.timed++
	st.timedBytes += t.bytes
	st.totalTime += s.elapsed(a)
	s.recordEnd(a, Succeeded, "")
	s.complete(t, "another attempt has succeeded")
	result := Result{
		Attempt: a.id(), Version: st.plan.Version, Committed: t.committed, Host: a.worker.node.host, Server: a.worker.server,
		Counters: e.Counters, Empty: e.Empty, Sizes: e.Sizes, Files: e.Files,
	}
	s.emit(SaveResult{Result: result, Again: t.succeeded})
	s.decide(t, &result)
	if t.writesExchange() {
		s.addOutput(&output{task: t, number: a.number, node: a.worker.node, empty: e.Empty}, a.worker)
	}
}

// decide notes a task's result, if it is the first.
func (s *Scheduler) decide(t *task, r *Result) {
	if !t.succeeded {
		t.succeeded, t.givenUp = !r.GivenUp, r.GivenUp
		t.stage.decided++
		s.planner.Done(t.stage.index, t.place(), r.Attempt.Number, r.Sizes)
		s.changed = s.changed || t.stage.decided == t.stage.plan.Tasks
	}
}

// recordEnd fixes an attempt's outcome. Its worker may still be running it.
func (s *Scheduler) recordEnd(a *attempt, outcome Outcome, reason string) {
	t := a.task
	a.over = true
	t.attempts = slices.DeleteFunc(t.attempts, func(b *attempt) bool { return b == a })
	t.group.running.remove(a)
	s.committing.remove(a)
	s.emit(RecordEnd{Attempt: a.id(), Host: a.worker.node.host, Outcome: outcome, Reason: reason, Elapsed: s.now - a.startedAt})
}

// end records an attempt that did not succeed, and sees to it that its task is tried again.
func (s *Scheduler) end(a *attempt, outcome Outcome, reason string) {
	s.recordEnd(a, outcome, reason)
	t := a.task
	if outcome == Failed {
		s.countNodeFailure(a.worker)
		s.countTaskFailure(t, a.worker.node, reason)
	}
	if t.completed || s.verdict != nil {
		return
	}
	if len(t.attempts) == 0 {
		t.setBackup(false)
		s.enqueue(t, len(t.avoid) > 0 || t.succeeded)
	} else if !t.pending && len(t.attempts) == 1 {
		t.setBackup(false)
	}
}

// cancel ends an attempt that its worker is still running.
func (s *Scheduler) cancel(a *attempt, outcome Outcome, reason string) {
	s.emit(Cancel{a.worker.id, a.id()})
	if a.worker.state == busy {
		s.setState(a.worker, stopping)
	}
	s.end(a, outcome, reason)
}

// endUnexplained ends an attempt that stopped for no known reason. That is usually the node's fault, but a task
// to which it keeps happening must not be tried for ever.
func (s *Scheduler) endUnexplained(a *attempt, reason string) {
	t := a.task
	t.unexplainedEnds++
	if t.unexplainedEnds > t.group.MaxAttempts {
		s.end(a, Failed, reason)
		return
	}
	t.avoidNode(a.worker.node)
	s.end(a, Killed, reason)
}

func (t *task) avoidNode(n *node) {
	if !slices.Contains(t.avoid, n) {
		t.avoid = append(t.avoid, n)
	}
}

func (s *Scheduler) inStage(t *task) string { return s.config.Graph.InStage(t.stage.index) }

// countTaskFailure counts a failure against a task that is not completed, and gives the task up at its limit.
func (s *Scheduler) countTaskFailure(t *task, n *node, reason string) {
	g := t.group
	t.failures++
	t.avoidNode(n)
	if t.failures < g.MaxAttempts {
		return
	}
	summary := fmt.Sprintf("%s%s failed as often as mapreduce.%s.maxattempts allows (%d)",
		t.id(), s.inStage(t), g.kind, g.MaxAttempts)
	// Some reducers may have the output of a map that once succeeded, so the others cannot do without it.
	if t.succeeded || (s.givenUpBeside(t)+1)*100 > g.FailurePercent*s.tasksBeside(t) {
		s.setVerdict(Failed, fmt.Sprintf("%s, last on %s: %s", summary, n.host, reason))
		return
	}
	s.notice("%s; the job goes on without it, as mapreduce.%s.failures.maxpercent allows", summary, g.kind)
	result := Result{Attempt: t.attemptID(t.next - 1), Version: t.stage.plan.Version, GivenUp: true}
	s.emit(SaveResult{Result: result})
	s.giveUp(t, &result)
}

// tasksBeside counts the tasks of which a share may be given up. In Hadoop's kind of job, those are all of t's kind.
func (s *Scheduler) tasksBeside(t *task) int {
	if s.overlaps {
		return len(t.group.tasks)
	}
	return t.stage.plan.Tasks
}

func (s *Scheduler) givenUpBeside(t *task) (count int) {
	for _, st := range t.group.stages {
		if s.overlaps || st == t.stage {
			count += st.givenUp
		}
	}
	return count
}

func (s *Scheduler) giveUp(t *task, r *Result) {
	t.stage.givenUp++
	s.complete(t, "the task has been given up")
	s.decide(t, r)
	if t.writesExchange() {
		s.emit(Publish{Attempt: r.Attempt, Exchange: t.stage.plan.To, State: GivenUp})
	}
}

func (t *task) writesExchange() bool { return t.stage.plan.To != graph.None }

// watchAttempts times out silent attempts and backs up slow ones.
func (s *Scheduler) watchAttempts(g *group) {
	for _, st := range g.stages {
		st.longest = 0
	}
	for _, a := range g.running.snapshot() {
		switch limit := s.config.Timeout; {
		case a.over:
		case limit > 0 && s.now-a.heardAt > limit:
			s.cancel(a, Failed, fmt.Sprintf("timed out: no progress for %v (mapreduce.task.timeout)", limit))
		default:
			a.task.stage.longest = max(a.task.stage.longest, s.elapsed(a))
			s.speculate(a.task)
		}
	}
}
