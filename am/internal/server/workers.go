package server

import (
	"slices"
	"sync"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
)

// drainTimeout is how long the connection that a worker had before a reset may take to end.
const drainTimeout = 5 * time.Second

// Place is where and how a worker runs.
type Place struct {
	Host         string
	MemoryMB     int
	ServeShuffle bool       // The worker serves its map output itself.
	ServicePort  func() int // Otherwise this gives the port of the NodeManager's service. It may be nil.

	Container string // These three are set only on YARN.
	NodePort  int
	NodeWeb   string
}

type worker struct {
	place      Place
	connection *connection // This is nil until the worker says Hello.
}

// connection is one connection of a worker.
type connection struct {
	conn     *umbilical.Conn
	number   int
	wake     signal
	ended    chan struct{} // This is closed once all its messages have been passed on.
	previous *connection

	mu     sync.Mutex
	job    *Server // The worker has been welcomed to this job.
	outbox []umbilical.Message
	reader *reader // This is nil unless its attempt reads an exchange.
}

// Expect lets a worker connect.
func (srv *Server) Expect(id string, p Place) {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	srv.workers[id] = &worker{place: p}
}

// Dismiss drops a worker's connection, which makes it exit, and refuses it from now on.
func (srv *Server) Dismiss(id string) {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	if w := srv.workers[id]; w != nil && w.connection != nil {
		_ = w.connection.conn.Close()
	}
	delete(srv.workers, id)
}

// Send queues a message. An Assign is followed by all news of the tasks that it reads from, past and to come.
// If the connection is lost the message is too, and the scheduler hears of that.
func (srv *Server) Send(id string, m umbilical.Message) {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	w := srv.workers[id]
	if w == nil || w.connection == nil {
		return
	}
	s := w.connection
	s.mu.Lock()
	defer s.mu.Unlock()
	if m.Assign != nil && s.job != srv {
		s.welcome(srv, w.place)
	}
	s.outbox = append(s.outbox, m)
	if a := m.Assign; a != nil && len(a.Reads)+len(a.Broadcasts) > 0 {
		srv.mapEvents.unsubscribe(s.reader)
		s.reader = srv.mapEvents.subscribe(a.Attempt, slices.Concat(a.Reads, a.Broadcasts), s.wake)
	}
	s.wake.raise()
}

func (s *connection) welcome(job *Server, place Place) {
	welcome := job.welcome
	welcome.Host, welcome.MemoryMB, welcome.ServeShuffle = place.Host, place.MemoryMB, place.ServeShuffle
	s.job, s.outbox = job, append(s.outbox, umbilical.Message{Welcome: &welcome})
}

func (srv *Server) admit(conn *umbilical.Conn, id string) (*connection, Place) {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	w := srv.workers[id]
	if w == nil {
		return nil, Place{}
	}
	srv.connections++
	s := &connection{conn: conn, number: srv.connections, wake: newSignal()}
	s.welcome(srv, w.place)
	s.previous, s.ended = w.connection, make(chan struct{})
	w.connection = s
	return s, w.place
}

func (srv *Server) serveWorker(conn *umbilical.Conn, id string) {
	s, place := srv.admit(conn, id)
	if s == nil {
		return
	}
	defer close(s.ended)
	go s.write()
	s.awaitPrevious()
	for {
		m, err := conn.Receive()
		if err != nil {
			break
		}
		if m.Ended != nil {
			s.stopMapEvents().collect(m.Ended)
		}
		if e := event(m, id, s.number, place); e != nil {
			srv.step(e)
		}
	}
	s.stopMapEvents()
	srv.step(sched.Disconnected{Worker: id, Connection: s.number})
}

// awaitPrevious keeps a worker's messages in order across a reset: its Ended must come before its next Ready.
func (s *connection) awaitPrevious() {
	if p := s.previous; p != nil {
		select {
		case <-p.ended:
		case <-time.After(drainTimeout):
			_ = p.conn.Close()
		}
		s.previous = nil
	}
}

// stopMapEvents returns the job of the attempt that has ended.
func (s *connection) stopMapEvents() *Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.job.mapEvents.unsubscribe(s.reader)
	s.reader = nil
	return s.job
}

// write sends orders ahead of news, until the connection ends.
func (s *connection) write() {
	var hosts hostsSent
	for {
		s.mu.Lock()
		orders, reader, job := s.outbox, s.reader, s.job
		s.outbox = nil
		s.mu.Unlock()
		// The reading side notices a broken connection, once it has read what came before the break.
		for _, m := range orders {
			if s.conn.Send(m) != nil {
				return
			}
		}
		if reader != nil && job.mapEvents.sendPage(reader, s.conn, &hosts) {
			continue
		}
		select {
		case <-s.wake:
		case <-s.ended:
			return
		}
	}
}

func event(m umbilical.Message, id string, connection int, place Place) sched.Event {
	switch {
	case m.Ready != nil:
		server := sched.ShuffleServer{Port: m.Ready.ShufflePort, Builtin: place.ServeShuffle}
		if !server.Builtin && place.ServicePort != nil {
			server.Port = place.ServicePort()
		}
		return sched.Ready{Worker: id, Connection: connection, Host: place.Host, Server: server}
	case m.Progress != nil:
		p := m.Progress
		details := &sched.Details{Phase: p.Phase, Status: p.Status, Counters: p.Counters}
		return sched.Progress{
			Attempt: p.Attempt, Fraction: p.Fraction, Shuffled: p.Phase == "sort" || p.Phase == "reduce",
			Crowded: p.Crowded, Details: details,
		}
	case m.FetchFailed != nil:
		return sched.FetchFailed(*m.FetchFailed)
	case m.AskCommit != nil:
		return sched.AskCommit{Attempt: *m.AskCommit}
	case m.Ended != nil:
		e := m.Ended
		return sched.Ended{
			Worker: id, Attempt: e.Attempt, Outcome: e.Outcome, Reason: e.Error,
			NoRetry: e.NoRetry, Resetting: e.Resetting, Counters: e.Counters, Empty: e.Empty, Sizes: e.Sizes, Files: e.Files,
		}
	}
	return nil
}
