package sched

import "time"

const (
	stragglerAge = 5 * time.Second // A younger attempt is never backed up.
	maxParallel  = 3               // At most so many attempts of one task run at once.
	maxAllowance = 16              // A tiny task spends little time on its input, so size explains at most this factor.
)

// speculate asks for a backup of a task if a new attempt is likely to finish before the running ones.
func (s *Scheduler) speculate(t *task) {
	g := t.group
	if !g.Speculate || t.stage.timed == 0 || !t.stage.ready ||
		g.pending > g.pendingUrgent || t.pending || len(t.attempts) >= maxParallel {
		return
	}
	// Hadoop's limits on how many tasks are backed up at once.
	if !t.backup && g.backups >= max(10, len(g.tasks)/100, g.running.len()/10) {
		return
	}
	for _, a := range t.attempts {
		if !s.straggles(a) {
			return
		}
	}
	for _, a := range t.attempts {
		t.avoidNode(a.worker.node)
	}
	t.setBackup(true)
	s.enqueue(t, true)
}

func (s *Scheduler) straggles(a *attempt) bool {
	expected, elapsed := a.task.expectedTime(), s.elapsed(a)
	if a.task.committer == a || elapsed < max(stragglerAge, expected+expected/2) {
		return false
	}
	done := min(a.fraction, 0.9) // An attempt that has read all its input can still be stuck.
	return float64(elapsed)*(1-done) > float64(expected)*done
}

// expectedTime allows for the task's size: a file's short last split ends first, and says little of the rest.
func (t *task) expectedTime() time.Duration {
	st := t.stage
	larger := float64(t.bytes) / float64(max(1, st.timedBytes/int64(st.timed)))
	return time.Duration(float64(st.mean()) * min(max(larger, 1), maxAllowance))
}

func (t *task) setBackup(on bool) {
	if t.backup == on {
		return
	}
	t.backup = on
	if on {
		t.group.backups++
	} else {
		t.group.backups--
	}
}
