package sched

import "slices"

// dispatch gives pending tasks to idle workers.
func (s *Scheduler) dispatch() {
	// The loop starts at the end, because a worker that leaves the set is replaced by the last.
	for i := s.pool.idle.len() - 1; i >= 0 && s.verdict == nil; i-- {
		if s.attemptsToStart(&s.maps) == 0 && s.attemptsToStart(&s.reduces) == 0 {
			return
		}
		w := s.pool.idle.items[i]
		if t := s.choose(w); t != nil {
			s.assign(t, w)
		}
	}
}

// attemptsToStart is how many more attempts of a group should be running.
func (s *Scheduler) attemptsToStart(g *group) int {
	room := g.pending
	if g.RunningLimit > 0 {
		room = min(room, g.RunningLimit-g.running.len())
	}
	if g == &s.reduces && s.overlaps {
		room = min(room, s.reducerShare()-g.running.len())
	}
	return max(room, 0)
}

// reducerShare is how many reducers may run. While a map is pending it is none unless a map is running too,
// so reducers never take the last worker from the maps that they wait for.
func (s *Scheduler) reducerShare() int {
	switch maps := &s.maps; {
	case maps.completed < s.slowStart:
		return 0
	case maps.pending == 0:
		return len(s.reduces.tasks) * maxParallel
	case maps.running.len() == 0:
		return 0
	default:
		share := min(float64(maps.completed)/float64(len(maps.tasks)), s.config.RampUp, 0.5)
		return int(share * float64(maps.running.len()+s.reduces.running.len()+1))
	}
}

// canRun reports whether a worker may run the tasks of a group.
func (s *Scheduler) canRun(w *worker, g *group) bool {
	if w.inside {
		return !s.inside.avoided
	}
	return !w.leaving && s.usable(w.node) && w.size.Holds(g.Size) && s.matchesLabel(w, g)
}

// willGetTask reports whether an idle worker will get a task if it waits.
func (s *Scheduler) willGetTask(w *worker) bool {
	waits := func(g *group) bool { return s.canRun(w, g) && s.attemptsToStart(g) > 0 }
	return s.verdict == nil && (waits(&s.maps) || waits(&s.reduces))
}

func (s *Scheduler) choose(w *worker) *task {
	var reducer *task
	if s.canRun(w, &s.reduces) && s.attemptsToStart(&s.reduces) > 0 {
		if reducer = s.chooseUrgent(w, &s.reduces); reducer == nil {
			reducer = s.reduces.anywhere.head()
		}
	}
	if !s.canRun(w, &s.maps) || s.attemptsToStart(&s.maps) == 0 {
		return reducer
	}
	if t := s.chooseUrgent(w, &s.maps); t != nil {
		return t
	}
	// A short map stage ends soonest if it keeps its workers. During a long one, it pays to start the shuffle.
	if reducer != nil && (s.reducersOverdue() && s.spareForReducer(w) || w.priority == ReducePriority && !w.used) {
		return reducer
	}
	if t := s.chooseMap(w); t != nil {
		return t
	}
	return reducer
}

// spareForReducer reports whether the maps of a worker's node can still run there without it.
func (s *Scheduler) spareForReducer(w *worker) bool {
	return w.node.pending == 0 || slices.ContainsFunc(w.node.workers.items, func(other *worker) bool {
		return other.attempt != nil && other.attempt.task.group == &s.maps
	})
}

// chooseUrgent keeps a task from the nodes where it went badly, for as long as there is hope of another.
func (s *Scheduler) chooseUrgent(w *worker, g *group) *task {
	return g.urgent.first(func(t *task) bool {
		return !slices.Contains(t.avoid, w.node) || len(t.avoid) >= s.nodes.count() || s.now-t.pendingAt > localityWait
	})
}

// chooseMap takes a map from another node only if that node has not taken it for a while.
func (s *Scheduler) chooseMap(w *worker) *task {
	if t := w.node.queue.head(); t != nil {
		w.skippedAt = never
		return t
	}
	if t := s.maps.anywhere.head(); t != nil {
		return t
	}
	if w.skippedAt == never {
		w.skippedAt = s.now
	}
	if s.now-w.skippedAt <= localityWait && !w.inside {
		return nil
	}
	if t := w.node.rack.queue.head(); t != nil {
		return t
	}
	return s.maps.placed.head()
}
