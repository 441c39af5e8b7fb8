package sched

import (
	"fmt"
	"time"
)

type pool struct {
	byID     map[string]*worker // Ended containers stay in here, so that none is started twice.
	live     set[*worker]
	idle     set[*worker]
	starting [len(priorities)]int // This counts the starting workers of each priority.

	launchFailures int // So many rounds of launches have failed since a worker last started.
	launchFailedAt time.Duration
	yieldedAt      time.Duration
	askAfter       time.Duration
}

type workerState uint8

const (
	gone     workerState = iota
	starting             // It has been launched, and has not connected yet.
	late                 // It was launched so long ago that it is not counted on.
	idle
	busy
	stopping // It runs an attempt that was cancelled.
	away     // It is resetting itself, or has died and is not yet reported dead.
)

type worker struct {
	id       string
	node     *node // The worker inside the master's container has none until it connects.
	size     Size
	priority Priority
	inside   bool

	state      workerState
	since      time.Duration
	grantedAt  time.Duration
	connection int
	server     ShuffleServer
	attempt    *attempt

	load      load
	used      bool
	leaving   bool          // The container is released after its attempt.
	skippedAt time.Duration // It has found no map of its own node since then.
}

func (w *worker) servesOutput() bool { return w.node != nil && w.node.servedBy == w }

func (s *Scheduler) setState(w *worker, state workerState) {
	s.countState(w, -1)
	w.state, w.since = state, s.now
	s.countState(w, +1)
}

func (s *Scheduler) countState(w *worker, delta int) {
	switch {
	case w.state == starting && !w.inside:
		s.pool.starting[w.priority.index()] += delta
		w.node.starting += delta
	case w.state == idle && delta > 0:
		s.pool.idle.add(w)
	case w.state == idle:
		s.pool.idle.remove(w)
	}
}

func (e Granted) apply(s *Scheduler) {
	if s.pool.byID[e.Worker] != nil {
		return
	}
	n := s.nodes.get(e.Host)
	n.lost = false
	s.unmetSince.workers = never
	if s.verdict != nil || !s.usable(n) || !s.wanted(n, e.Priority) {
		s.pool.byID[e.Worker] = goneWorker
		s.emit(Release{e.Worker})
		return
	}
	if e.Priority != ReducePriority {
		s.unmetSince.maps = never
	}
	w := &worker{id: e.Worker, node: n, size: e.Size, priority: e.Priority}
	n.workers.add(w)
	s.launch(w)
}

// goneWorker stands for every container that has ended. It is never changed.
var goneWorker = &worker{state: gone}

func (s *Scheduler) launch(w *worker) {
	w.grantedAt, w.skippedAt = s.now, never
	s.pool.byID[w.id] = w
	s.pool.live.add(w)
	s.setState(w, starting)
	s.emit(Launch{w.id, w.inside})
}

// worker returns nil for one that is gone or unknown.
func (s *Scheduler) worker(id string) *worker {
	if w := s.pool.byID[id]; w != nil && w.state != gone {
		return w
	}
	return nil
}

func (e Ready) apply(s *Scheduler) {
	w := s.worker(e.Worker)
	if w == nil || e.Connection <= w.connection {
		return
	}
	if w.node == nil {
		w.node = s.nodes.get(e.Host)
		w.node.workers.add(w)
	}
	if w.connection == 0 && !w.inside {
		s.pool.launchFailures = 0
	}
	moved := w.servesOutput() && w.server != e.Server
	w.connection, w.server = e.Connection, e.Server
	s.dropAttempt(w, func(a *attempt) { s.endUnexplained(a, "the worker restarted itself") })
	if moved || w.node.server == nil && len(w.node.outputs) > 0 {
		s.serve(w)
	}
	s.free(w)
}

func (e Disconnected) apply(s *Scheduler) {
	// What became of its attempt is known when the container's exit is, or the worker comes back.
	if w := s.worker(e.Worker); w != nil && e.Connection == w.connection && w.state != away {
		s.setState(w, away)
	}
}

func (e Exited) apply(s *Scheduler) {
	w := s.worker(e.Worker)
	if w == nil {
		s.pool.byID[e.Worker] = goneWorker
		return
	}
	outcome := Failed
	if e.Blameless {
		outcome = Killed
	}
	s.remove(w, func(a *attempt) { s.end(a, outcome, e.Reason) })
	if w.connection == 0 && !e.Blameless {
		s.launchFailed(w, e.Reason)
	}
}

// launchFailed fails the job if workers cannot be started at all. Containers that were granted together
// often fail together, for a cause that has passed, and count as one.
func (s *Scheduler) launchFailed(w *worker, reason string) {
	p := &s.pool
	s.countNodeFailure(w)
	if w.grantedAt < p.launchFailedAt || s.verdict != nil {
		return
	}
	p.launchFailures++
	p.launchFailedAt, p.askAfter = s.now, max(p.askAfter, s.now+launchPause)
	if p.launchFailures == 1 {
		s.notice("worker %s did not start: %s", w.id, reason)
	}
	if p.launchFailures >= launchRounds && s.maps.running.len() == 0 && !s.reducersAdvance() {
		s.setVerdict(Failed, fmt.Sprintf("workers failed to start %d times in a row, last %s: %s", p.launchFailures, w.id, reason))
	}
}

func (s *Scheduler) reducersAdvance() bool {
	return s.reduces.running.len() > 0 && !s.waitsForMaps(s.reduces.running.items[0])
}

func (e Preempt) apply(s *Scheduler) {
	w := s.worker(e.Worker)
	if w == nil {
		return
	}
	// The ResourceManager allows some time, in which the attempt may finish. A reducer that waits for maps cannot.
	w.leaving = true
	if a := w.attempt; a == nil || s.waitsForMaps(a) && !a.shuffled {
		s.dismiss(w, "the ResourceManager asked for the container back")
	}
}

// free makes a worker idle, or releases it if it must take no more attempts.
func (s *Scheduler) free(w *worker) {
	if w.state == gone {
		return
	}
	if s.ending() || w.leaving || s.yields(w) {
		s.release(w)
		return
	}
	s.setState(w, idle)
}

// yields reports whether a worker should make room for other jobs. Preemption is off by default, and
// a job that reuses its containers would otherwise keep a full queue to itself until its end.
func (s *Scheduler) yields(w *worker) bool {
	p := &s.pool
	if !s.full || w.inside || w.servesOutput() || s.now-w.grantedAt < holdLimit || p.live.len() == 1 {
		return false
	}
	if s.now-p.yieldedAt >= holdLimit {
		p.yieldedAt, p.askAfter = s.now, s.now+yieldPause
	}
	return true
}

// release gives back a container whose attempt, if any, is over.
func (s *Scheduler) release(w *worker) { s.dismiss(w, "its container was released") }

func (s *Scheduler) releaseAll(such func(*worker) bool) {
	for _, w := range s.pool.live.snapshot() {
		if such(w) {
			s.release(w)
		}
	}
}

// dismiss gives back a container, at no cost to the task in it.
func (s *Scheduler) dismiss(w *worker, reason string) {
	if w.state != gone {
		s.emit(Release{w.id})
		s.remove(w, func(a *attempt) { s.end(a, Killed, reason) })
	}
}

func (s *Scheduler) remove(w *worker, end func(*attempt)) {
	s.setState(w, gone)
	s.pool.byID[w.id] = goneWorker
	s.pool.live.remove(w)
	if w.node != nil {
		w.node.workers.remove(w)
	}
	s.dropAttempt(w, end)
	if w.servesOutput() {
		s.replaceServer(w.node)
	}
}

// dropAttempt takes from a worker the attempt that it will not report on.
func (s *Scheduler) dropAttempt(w *worker, end func(*attempt)) {
	a := w.attempt
	if a == nil {
		return
	}
	if !a.over {
		end(a)
	}
	w.attempt = nil
	s.revokeCommit(a)
	if s.verdict == nil {
		s.emit(Clean{a.id()})
	}
}

// watchWorkers gives up on workers that do not answer, and gives back those with nothing to do.
func (s *Scheduler) watchWorkers() {
	for _, w := range s.pool.live.snapshot() {
		waited := s.now - w.since
		switch limit := s.config.LaunchTimeout; {
		case (w.state == starting || w.state == late) && limit > 0 && s.now-w.grantedAt > limit:
			s.release(w)
			s.launchFailed(w, fmt.Sprintf("no word from it in %v (mapreduce.task.stuck.timeout-ms)", limit))
		case w.state == starting && waited > slowLaunch:
			s.setState(w, late)
		case (w.state == away || w.state == stopping) && waited > stopLimit:
			s.emit(Release{w.id})
			s.remove(w, func(a *attempt) { s.endUnexplained(a, "lost contact with the worker") })
		case w.state == idle && waited > s.idleLimit() && !w.inside && !w.servesOutput() && !s.willGetTask(w):
			s.release(w)
		}
	}
}
