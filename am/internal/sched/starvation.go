package sched

import (
	"fmt"
	"time"
)

// hunger holds since when each need has gone unmet, or never.
type hunger struct {
	maps     time.Duration // pending maps have been granted no container
	workers  time.Duration // the job has had no worker for its next task
	reducers time.Duration // reducers have been due
}

// inside is the worker in the master's own container.
type inside struct {
	worker   *worker
	launches int
	benched  bool          // something failed there, so it is used only if nothing else can be had
	until    time.Duration // a small job asks for nothing before this
}

// starved tracks one need, and reports whether it is time to act on it. The ResourceManager's word that
// there is room only delays that, since it often grants nothing all the same.
func (s *Scheduler) starved(since *time.Duration, unmet bool) bool {
	if !unmet || *since == never {
		*since = never
		if unmet {
			*since = s.now
		}
		return false
	}
	if waited := s.now - *since; waited < starvedAnyway && (!s.full || waited < starvedWhenFull) {
		return false
	}
	*since = s.now
	return true
}

// feedMaps takes workers from reducers that wait for maps which have nowhere to run, until maps have half.
func (s *Scheduler) feedMaps() {
	if !s.starved(&s.hunger.maps, s.room(&s.maps) > 0) {
		return
	}
	var waiting []*attempt
	have := -s.maps.backups // a straggler's worker is no help
	for _, w := range s.pool.live.items {
		switch a := w.attempt; {
		case a != nil && !a.over && a.task.stage == &s.reduces:
			if !a.shuffled {
				waiting = append(waiting, a)
			}
		case w.state != late && s.can(w, &s.maps):
			have++
		}
	}
	have = max(have, 0)
	take := min(s.room(&s.maps), max(1, (have+len(waiting))/2)-have, len(waiting))
	for i := range take {
		a := waiting[len(waiting)-1-i]
		a.worker.leaving = a.worker.leaving || !a.worker.inside && !a.worker.size.Holds(s.maps.Size)
		s.cancel(a, Killed, "made room for a map that it was waiting for")
	}
}

// rescue lets the job go on when it has no worker for its next task and is granted none.
func (s *Scheduler) rescue() {
	st := &s.maps
	if s.room(st) == 0 {
		st = &s.reduces
	}
	unmet := s.room(st) > 0
	for _, w := range s.pool.live.items {
		unmet = unmet && (w.state == late || !s.can(w, st))
	}
	if !s.starved(&s.hunger.workers, unmet) {
		return
	}
	if len(s.Banned()) > 0 {
		s.nodes.amnesty = true
	} else if s.config.Inside {
		s.useInside()
	}
}

func (s *Scheduler) noteWaitingReducers() {
	if s.room(&s.reduces) == 0 {
		s.hunger.reducers = never
	} else if s.hunger.reducers == never {
		s.hunger.reducers = s.now
	}
}

func (s *Scheduler) reducersOverdue() bool {
	return s.hunger.reducers != never && s.now-s.hunger.reducers > reducerWait
}

func (s *Scheduler) startSmall() {
	s.inside.until = s.now + smallLimit
	s.useInside()
}

func (s *Scheduler) useInside() {
	in := &s.inside
	in.benched = false
	if in.worker == nil || in.worker.state == gone {
		in.launches++
		in.worker = &worker{id: fmt.Sprintf("inside_%d", in.launches), inside: true}
		s.launch(in.worker)
	}
}

func (s *Scheduler) benchInside() { s.inside.benched, s.inside.until = true, 0 }
