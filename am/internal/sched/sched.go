// Package sched decides what runs where. It is a pure state machine: Step takes the time and an event and
// returns effects, which the caller carries out in order. It has no I/O, clock or goroutine, and equal
// input gives equal output, so a simulation can replay any race.
//
// A job is a graph of stages, each of maps or of reducers. A task is pending while it needs an attempt and its input
// is ready, and completed once it has succeeded or been given up. A worker is the process in one container. It runs one
// attempt at a time, of any task that fits. A backup is what Hadoop calls a speculative attempt. Events may come late
// or twice.
//
// A session is a series of jobs on one pool of workers.
//
// The scripts in testdata show each rule at work.
//
// No event costs more as the number of tasks grows, except for the loss of a node, which visits the outputs
// there. Tick visits each worker and Asks each node.
package sched

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
)

// Scheduler is the state of a pool of workers, and of the job that runs in it.
type Scheduler struct {
	now     time.Duration
	effects []Effect

	nodes   nodes
	pool    pool
	inside  inside
	contact time.Duration // The last heartbeat that was answered was sent at this time.
	full    bool          // By that answer, the queue has no room for another worker.

	*job
}

type job struct {
	config        Config
	planner       *graph.Planner
	stages        []*stage // Each comes after those that it reads from.
	maps, reduces group
	overlaps      bool // The job is Hadoop's one shuffle, whose reducers start before its maps have ended.
	slowStart     int  // So many maps must then have completed before a reducer starts.
	changed       bool // A stage may have become ready, or ceased to be.
	unmetSince    unmetSince
	committing    set[*attempt] // These attempts wait for the right to commit.

	verdict   *Finish // This is nil until the job's outcome is known.
	verdictAt time.Duration
	finished  bool
}

// never is earlier than any time, and far enough from the least Duration to be subtracted from one.
const never = time.Duration(math.MinInt64 / 2)

// New returns the scheduler of a job. Its first event must be Start.
func New(c Config) *Scheduler {
	s := &Scheduler{contact: never, pool: pool{byID: map[string]*worker{}, launchFailedAt: never}}
	s.nodes.init(c.Racks)
	s.setJob(c)
	return s
}

func (s *Scheduler) setJob(c Config) {
	if c.BuiltinShuffle {
		// A worker that serves map output stays to the end, so it must be able to run every task.
		c.Map.Size = Size{max(c.Map.Size.MemoryMB, c.Reduce.Size.MemoryMB), max(c.Map.Size.Vcores, c.Reduce.Size.Vcores)}
		c.Reduce.Size = c.Map.Size
	}
	s.job = &job{config: c, overlaps: c.Graph.IsSimple(), unmetSince: unmetSince{maps: never, workers: never, reducers: never}}
	s.slowStart = int(math.Ceil(c.SlowStart * float64(len(c.Inputs))))
	s.maps.init(c.Job, ids.Map, c.Map, c.Graph.Tasks(ids.Map), c.FirstAttempt)
	s.reduces.init(c.Job, ids.Reduce, c.Reduce, c.Graph.Tasks(ids.Reduce), c.FirstAttempt)
	total := int64(0)
	for i, in := range c.Inputs {
		s.maps.tasks[i].bytes, s.maps.tasks[i].inputNodes = in.Bytes, s.nodes.known(in.Hosts)
		total += in.Bytes
	}
	s.config.Inputs = nil
	s.makeStages(total)
}

// Step applies one event. The time counts from any fixed moment and never goes back.
// The effects are valid until the next call.
func (s *Scheduler) Step(now time.Duration, e Event) []Effect {
	s.now, s.effects = now, s.effects[:0]
	e.apply(s)
	if _, frequent := e.(Progress); !frequent {
		s.advanceStages(nil)
		s.finishIfDone()
		s.dispatch()
	}
	return s.effects
}

// Progress says how far the maps and the reducers are, from 0 to 1.
func (s *Scheduler) Progress() (maps, reduces float64) {
	return s.maps.progress(), s.reduces.progress()
}

func (s *Scheduler) emit(e Effect) { s.effects = append(s.effects, e) }

func (s *Scheduler) notice(format string, args ...any) { s.emit(Notice{fmt.Sprintf(format, args...)}) }

func (s *Scheduler) groups() [2]*group { return [2]*group{&s.maps, &s.reduces} }

func (e Start) apply(s *Scheduler) {
	if e.Next != nil {
		s.nextJob(*e.Next)
	}
	recovered := map[ids.Task]Result{}
	for _, r := range e.Recovered {
		recovered[r.Attempt.Task] = r
	}
	s.changed = true
	s.advanceStages(recovered)
	for _, r := range e.Recovered {
		if t := s.task(r.Attempt.Task); r.Committed && t != nil && !t.succeeded {
			s.failCommitted(t)
		}
	}
	if s.config.Small && s.config.Inside && len(e.Recovered) == 0 && s.maps.pending+s.reduces.pending > 0 {
		s.startSmall()
	}
}

func (Tick) apply(s *Scheduler) {
	s.watchWorkers()
	if s.verdict != nil {
		return
	}
	s.expireUnserved()
	for _, g := range s.groups() {
		s.watchAttempts(g)
	}
	s.preemptReducers()
	s.fallBack()
	s.noteWaitingReducers()
}

func (e Heartbeat) apply(s *Scheduler) {
	s.contact, s.full = max(s.contact, e.Sent), e.Full
	s.nodes.reported = e.Nodes
	s.grantCommits()
}

func (e Stop) apply(s *Scheduler) { s.setVerdict(e.Outcome, e.Reason) }

// setVerdict fixes the job's outcome and stops its work.
func (s *Scheduler) setVerdict(outcome Outcome, reason string) {
	if s.verdict != nil {
		return
	}
	s.verdict, s.verdictAt = &Finish{outcome, reason}, s.now
	for _, w := range s.pool.live.snapshot() {
		if a := w.attempt; a == nil && !s.config.Session {
			s.release(w)
		} else if a != nil && !a.over {
			s.cancel(a, Killed, "the job has ended")
		}
	}
}

// finishIfDone ends the job once every cancelled attempt has stopped, or has had its time to stop.
func (s *Scheduler) finishIfDone() {
	if s.finished {
		return
	}
	if !slices.ContainsFunc(s.stages, func(st *stage) bool { return st.plan == nil || st.decided < st.plan.Tasks }) {
		s.setVerdict(Succeeded, "")
	}
	runsAttempt := func(w *worker) bool { return w.attempt != nil }
	if s.verdict == nil || slices.ContainsFunc(s.pool.live.items, runsAttempt) && s.now-s.verdictAt < endGrace {
		return
	}
	s.releaseAll(runsAttempt)
	s.nodes.forgetJob()
	s.finished = true
	s.emit(*s.verdict)
}
