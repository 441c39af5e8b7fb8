// Package server is the master's end of the umbilical. It turns what workers say into the scheduler's events,
// and carries orders to workers and reports to clients. None of its methods waits for a peer, except Finish.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
)

const (
	handshakeTimeout = time.Minute
	acceptPause      = 100 * time.Millisecond
)

// Server serves the connections of one job.
type Server struct {
	*port
	ServeRPC func(net.Conn) // If set before Serve, this takes the connections of Hadoop's clients.
	Session  Session        // This is set before Serve if the job stands for a session.

	welcome   umbilical.Welcome
	kill      func(sched.Event)
	findings  Findings // The port's lock guards these.
	mapEvents eventLog
	reports   reports
}

// port is what the jobs of a session share.
type port struct {
	tls  *tls.Config
	step func(sched.Event)

	mu          sync.Mutex
	workers     map[string]*worker
	connections int
}

// A Session takes its client's requests.
type Session interface {
	// Submit returns the server of a job, which it starts unless it has done so before.
	Submit(*umbilical.Submission) *Server
	Close()
}

// New returns a server that gives events to step, from many goroutines. Each worker gets a copy of welcome.
func New(config *tls.Config, welcome umbilical.Welcome, step func(sched.Event)) *Server {
	return (&port{tls: config, step: step, workers: map[string]*worker{}}).Next(welcome, step)
}

// Next returns the server of another job for the same workers. The requests of that job's clients go to kill.
func (p *port) Next(welcome umbilical.Welcome, kill func(sched.Event)) *Server {
	srv := &Server{port: p, welcome: welcome, kill: kill}
	srv.mapEvents.init()
	srv.reports.watchers = map[signal]bool{}
	srv.findings = Findings{Hot: map[int]HotKey{}, ChildMemory: map[ids.Kind]int64{}}
	return srv
}

// Serve accepts connections until the listener is closed.
func (srv *Server) Serve(l net.Listener) {
	for {
		raw, err := l.Accept()
		switch {
		case err == nil:
			go srv.route(raw)
		case errors.Is(err, net.ErrClosed):
			return
		default: // The process is most likely out of descriptors, which passes.
			slog.Warn("accepting a connection", "error", err)
			time.Sleep(acceptPause)
		}
	}
}

func (srv *Server) serve(raw net.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), handshakeTimeout)
	conn, err := umbilical.Accept(ctx, raw, srv.tls)
	cancel()
	if err != nil {
		slog.Info("refused a connection", "from", raw.RemoteAddr(), "error", err)
		return
	}
	defer func() { _ = conn.Close() }()
	switch m, _ := conn.Receive(); {
	case m.Hello != nil:
		srv.serveWorker(conn, m.Hello.Worker)
	case m.Watch != nil && m.Watch.Job != nil && srv.Session != nil:
		srv.Session.Submit(m.Watch.Job).serveClient(conn)
	case m.Watch != nil:
		srv.serveClient(conn)
	}
}

// signal wakes one goroutine. Calls that come while it is busy count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
