package sched

import "time"

// nextJob hands the pool to a session's next job. What went wrong in one job is not held against a node in the next.
func (s *Scheduler) nextJob(c Config) {
	before := s.config
	s.nodes.forgetJob()
	s.setJob(c)
	s.pool.launchFailures, s.inside.avoided, s.inside.until = 0, false, 0
	// A worker learns its memory when it is launched, so it suits only tasks of the size that it was launched for.
	resized := before.Map.Size != s.config.Map.Size || before.Reduce.Size != s.config.Reduce.Size
	s.releaseAll(func(w *worker) bool { return resized || w.inside && (!c.Small || !c.Inside) })
	for _, w := range s.pool.live.items {
		w.skippedAt = never
	}
}

func (Close) apply(s *Scheduler) { s.releaseAll(func(*worker) bool { return true }) }

// ending reports whether the pool has no more use for a free worker.
func (s *Scheduler) ending() bool { return s.verdict != nil && !s.config.Session }

// idleLimit is how long a worker with nothing to do keeps its container.
func (s *Scheduler) idleLimit() time.Duration {
	if s.config.Session && !s.full {
		return sessionIdleLimit
	}
	return idleLimit
}

// forgetJob drops a job's queues, outputs and failures.
func (ns *nodes) forgetJob() {
	ns.blacklist, ns.ignoreBlacklist, ns.unserved = nil, false, set[*node]{}
	for _, n := range ns.all {
		*n = node{host: n.host, rack: n.rack, lost: n.lost, workers: n.workers, starting: n.starting}
		n.rack.queue = queue{}
	}
}
