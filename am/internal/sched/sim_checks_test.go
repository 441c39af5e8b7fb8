package sched

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
)

// observed is what the simulation knows by itself, against which the scheduler's effects are checked.
type observed struct {
	assigned map[ids.Attempt]Assign
	files    map[ids.Attempt]*host
	reads    map[ids.Attempt][]Publish
	written  map[ids.Attempt]bool // The attempt's files for the job's output exist.
	stopped  map[ids.Attempt]bool
	launched int

	// Of the present master.
	open    map[ids.Attempt]bool
	granted map[ids.Task]ids.Attempt
	saved   map[ids.Task]Result
	held    map[string]bool
}

func newObserved() observed {
	return observed{assigned: map[ids.Attempt]Assign{}, files: map[ids.Attempt]*host{}, reads: map[ids.Attempt][]Publish{},
		written: map[ids.Attempt]bool{}, stopped: map[ids.Attempt]bool{}}
}

func (b *observed) restart() {
	b.open, b.granted, b.saved = map[ids.Attempt]bool{}, map[ids.Task]ids.Attempt{}, map[ids.Task]Result{}
}

func (w *world) check(ok bool, format string, args ...any) {
	if !ok && w.err == nil {
		w.err = fmt.Errorf("at %v: %s", w.now, fmt.Sprintf(format, args...))
	}
}

func (w *world) policy(kind ids.Kind) Policy {
	if kind == ids.Map {
		return w.config.Map
	}
	return w.config.Reduce
}

func (w *world) note(e Event) {
	switch e := e.(type) {
	case Granted:
		w.held[e.Worker] = true
	case Exited:
		delete(w.held, e.Worker)
	}
}

func (w *world) checkEffect(effect Effect) {
	switch e := effect.(type) {
	case Launch:
		w.launched++
		w.check(e.Inside && w.config.Inside || w.held[e.Worker] && w.containers[e.Worker].process == nil,
			"%s was launched amiss", e.Worker)
		w.held[e.Worker] = true
	case Release:
		delete(w.held, e.Worker)
	case Assign:
		w.checkAssign(e)
	case RecordEnd:
		w.check(w.open[e.Attempt], "%s was closed twice", e.Attempt)
		delete(w.open, e.Attempt)
	case GrantCommit:
		other, any := w.granted[e.Attempt.Task]
		free := !any || w.stopped[other] || !w.held[w.assigned[other].Worker]
		w.check(free, "%s may commit while %s still can", e.Attempt, other)
		w.check(w.now-w.contact <= w.config.CommitWindow, "%s may commit though the master is cut off", e.Attempt)
		w.granted[e.Attempt.Task] = e.Attempt
	case SaveResult:
		task := e.Result.Attempt.Task
		_, again := w.saved[task]
		w.check(e.Again == again && (!again || !w.varies(task)), "%s would count twice", task)
		w.saved[task] = e.Result
	case KeepResult:
		w.saved[e.Result.Attempt.Task] = e.Result
	case Withdraw:
		_, saved := w.saved[e.Task]
		w.check(saved, "%s has no result to withdraw", e.Task)
		w.seen["withdrawn result"]++
		delete(w.saved, e.Task)
	case PlanStage:
		w.seen["divided partition"] += e.Plan.Divided
		w.seen["broadcast join"] += len(e.Plan.Broadcasts) - len(w.config.Graph.Stages[e.Stage].Broadcasts)*min(e.Plan.Tasks, 1)
	case Publish:
		w.check(e.Attempt.Task.Job == w.config.Job, "%s is of an earlier job", e.Attempt)
		h := w.files[e.Attempt]
		w.check(e.State != Available || h == nil || h.name == e.Host, "the output of %s is not on %s", e.Attempt, e.Host)
	}
}

func (w *world) checkAssign(e Assign) {
	_, repeated := w.assigned[e.Attempt]
	w.check(!repeated, "%s was assigned twice", e.Attempt)
	w.check(e.Attempt.Task.Job == w.config.Job && w.finish == nil, "%s is not of the running job", e.Attempt)
	c := w.containers[e.Worker]
	if c.lastJob != (ids.Job{}) && c.lastJob != w.config.Job {
		w.seen["reused worker"]++
	}
	c.lastJob = w.config.Job
	w.assigned[e.Attempt], w.open[e.Attempt] = e, true
	p, ofKind, ofTask := w.policy(e.Attempt.Task.Kind), 0, 0
	for a := range w.open {
		if a.Task.Kind == e.Attempt.Task.Kind {
			ofKind++
		}
		if a.Task == e.Attempt.Task {
			ofTask++
		}
	}
	if ofTask > 1 {
		w.seen["backup"]++
	}
	w.check(ofTask == 1 || p.Speculate, "%s runs twice at once without speculation", e.Attempt.Task)
	w.check(p.RunningLimit == 0 || ofKind <= p.RunningLimit, "%s is over the running limit", e.Attempt)
	w.check(w.held[e.Worker], "%s went to %s, which is gone", e.Attempt, e.Worker)
	w.check(c.mb > 0 || w.config.Inside, "%s does not fit in the master's container", e.Attempt)
	mb := c.mb // It is 0 for the worker inside the master's container.
	w.check(mb == 0 || mb >= p.Size.MemoryMB, "%s does not fit in %s", e.Attempt, e.Worker)
}

// checkAsks runs when no grant is on its way, so the ResourceManager's table must be the scheduler's.
func (w *world) checkAsks() {
	asks, rows := w.sched.Asks(), 0
	for _, a := range w.table {
		if a.Count != 0 {
			rows++
			w.check(slices.Contains(asks, a), "the ResourceManager has a stale ask: %v", a)
		}
	}
	w.check(rows == len(asks), "the ResourceManager lacks some of %v", asks)
	total := func(p Priority) int { return w.table[row{p, Anywhere}].Count }
	lacking := len(w.config.Inputs) + w.config.Graph.Tasks(ids.Reduce) - len(w.saved)
	if !w.config.Graph.IsSimple() {
		lacking += len(w.saved) // An output that is made again may wait for its own input, and is then not urgent.
	}
	w.check(total(MapPriority)+total(ReducePriority) <= lacking, "more is asked for than %d tasks need: %v", lacking, asks)
}

func (w *world) checkEnd() {
	w.check(len(w.open) == 0, "attempts were never closed: %v", w.open)
	w.check(len(w.sched.Asks()) == 0, "containers are still asked for")
	tasks := map[ids.Kind]int{ids.Map: len(w.config.Inputs), ids.Reduce: w.config.Graph.Tasks(ids.Reduce)}
	poison := w.faults.alwaysFails
	doomed := poison.Job == w.config.Job &&
		poison.Index < tasks[poison.Kind] && w.policy(poison.Kind).FailurePercent*tasks[poison.Kind] < 100
	if strings.Contains(w.finish.Reason, "Task.OnCommit") {
		w.check(w.onCommit && !w.config.Graph.IsSimple(), "the end is %v", *w.finish)
		return
	}
	w.check(doomed == (w.finish.Outcome == Failed), "doomed is %v, but the end is %v", doomed, *w.finish)
	if doomed {
		w.seen["failed job"]++
		return
	}
	planned := 0
	for _, plan := range w.plans {
		planned += plan.Tasks
	}
	w.check(len(w.plans) == len(w.config.Graph.Stages) && len(w.saved) == planned, "only %d tasks have a result", len(w.saved))
	for task, r := range w.saved {
		w.check(r.GivenUp == (task == poison), "%s: given up is %v", task, r.GivenUp)
		if r.GivenUp {
			w.seen["given up"]++
			continue
		}
		stage := w.config.Graph.StageOf(task)
		if w.plans[stage].To == graph.None {
			w.check(w.written[r.Attempt], "%s counts, but its files are gone", r.Attempt)
		}
		w.checkReads(r.Attempt, readsOf(&w.config.Graph.Stages[stage], w.plans[stage], task))
	}
}

// checkReads wants an attempt that counts to have read each of its writers once. Where a writer's output varies,
// it must have read that of the very attempt which counts, or records would be lost or repeated.
func (w *world) checkReads(reader ids.Attempt, reads []graph.Read) {
	seen := map[ids.Task]bool{}
	for _, n := range w.reads[reader] {
		task := n.Attempt.Task
		saved, counts := w.saved[task]
		w.check(counts && among(reads, n) && !seen[task] && (n.State == GivenUp) == saved.GivenUp, "%s read %s amiss", reader, task)
		w.check(!w.varies(task) || saved.Attempt == n.Attempt, "%s read %s, but %s counts", reader, n.Attempt, saved.Attempt)
		seen[task] = true
	}
	w.check(len(seen) == writerCount(reads), "%s read %d outputs", reader, len(seen))
}
