package sched

import (
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
)

type faults struct {
	budget      map[string]int // So many more faults of each kind may be injected.
	repeats     float64        // An event comes twice with this chance.
	alwaysFails ids.Task
}

func (w *world) injects(fault string) bool {
	if w.faults.budget[fault] == 0 || !w.chance(0.15) {
		return false
	}
	w.faults.budget[fault]--
	w.seen[fault]++
	return true
}

// planFaults leaves the job enough attempts to survive everything but a poisoned task.
func (w *world) planFaults() {
	c, f := &w.config, &w.faults
	f.repeats = pick(w, []float64{0, 0.1, 1})
	f.budget = map[string]int{"straggler": w.rand.IntN(3)}
	w.sometimes(10, w.preempt)
	if first := w.masters == 0; first && w.chance(0.2) || !first && c.Map.MaxAttempts == 1 {
		// Preemption must cost nothing, so it alone cannot fail a job that has no attempt to spare.
		c.Map.MaxAttempts, c.Reduce.MaxAttempts, c.Map.FailurePercent, c.Reduce.FailurePercent = 1, 1, 0, 0
		c.BuiltinShuffle, c.Small, c.Inside, w.queueMB = false, false, false, max(w.queueMB, 2048)
		return
	}
	c.Map.MaxAttempts, c.Reduce.MaxAttempts = 20, 20
	for _, fault := range []string{"error", "crash", "hang", "corruption", "launch failure"} {
		f.budget[fault] = w.rand.IntN(4)
	}
	w.sometimes(2, w.killNode)
	w.sometimes(2, w.pauseNode)
	w.sometimes(2, w.restartRM)
	w.sometimes(2, w.restartMaster)
	kind, n := pick(w, []ids.Kind{ids.Map, ids.Reduce}), w.rand.IntN(5)
	if w.chance(0.15) && (kind == ids.Map || c.Graph.IsSimple()) {
		f.alwaysFails = ids.Task{Job: c.Job, Kind: kind, Index: n}
	}
}

func (w *world) sometimes(most int, fault func()) {
	for range w.rand.IntN(most + 1) {
		w.after(w.upTo(3*time.Second+time.Duration(4*len(w.config.Graph.Stages))*w.taskTime), fault)
	}
}

func (w *world) preempt() {
	for _, c := range w.order {
		if !c.ended && c.mb > 0 && w.chance(0.4) {
			w.seen["preemption"]++
			if w.chance(0.5) {
				w.outbox = append(w.outbox, Preempt{c.id})
			}
			w.after(w.upTo(3*time.Second), func() { w.endContainer(c, true, "preempted") })
		}
	}
}

// killNode spares the first node, where the master runs. YARN takes long to notice.
func (w *world) killNode() {
	h := pick(w, w.hosts)
	if h == w.hosts[0] || h.dead {
		return
	}
	w.seen["node death"]++
	h.dead = true
	for _, c := range w.order {
		if c.host == h && c.process != nil {
			if w.chance(0.5) {
				c.process.die()
			}
			c.process.dead = true
		}
	}
	w.after(w.upTo(3*time.Minute), func() {
		w.outbox = append(w.outbox, NodeChanged{h.name, false})
		for _, c := range w.order {
			if c.host == h {
				w.endContainer(c, true, "lost node")
			}
		}
	})
}

func (w *world) pauseNode() {
	if h := pick(w, w.hosts); h != w.hosts[0] {
		w.seen["pause"]++
		h.pausedTil = max(h.pausedTil, w.now+w.upTo(90*time.Second))
	}
}

func (w *world) restartRM() {
	w.seen["RM restart"]++
	w.downTil = max(w.downTil, w.now+w.upTo(30*time.Second))
	w.forgetAsks()
	w.sent = SentAsks{}
}

// restartMaster loses the end of the journal too.
func (w *world) restartMaster() {
	if w.seen["master restart"]++; w.between {
		w.seen["restart between jobs"]++
	}
	for _, c := range w.order {
		w.endContainer(c, true, "the master died")
		if c.process != nil {
			c.process.dead = true
		}
	}
	w.outbox = nil
	w.forgetAsks()
	w.journal = w.journal[:max(0, len(w.journal)-w.rand.IntN(3))]
	w.startMaster()
}
