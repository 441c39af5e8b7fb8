package server

import (
	"sync"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/internal/job/outline"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
)

const (
	// maxMessages bounds the failures and the notices that are kept for clients. The master's log has them all.
	maxMessages = 1000
	// finalReportTimeout is how long clients get to take the final report.
	finalReportTimeout = 3 * time.Second
)

// reports is what clients are told.
type reports struct {
	mu       sync.Mutex
	report   umbilical.Report // This holds every failure and notice so far.
	watchers map[signal]bool
	allGone  chan struct{} // After Finish, this is closed when the last client has left.
}

// change edits the report, and sends it if edit says that it has changed.
func (b *reports) change(edit func(*umbilical.Report) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.report.Outcome == umbilical.Running && edit(&b.report) {
		for wake := range b.watchers {
			wake.raise()
		}
	}
}

// Progress tells clients how far the job is.
func (srv *Server) Progress(maps, reduces float64) {
	srv.reports.change(func(r *umbilical.Report) bool {
		changed := r.MapProgress != maps || r.ReduceProgress != reduces
		r.MapProgress, r.ReduceProgress = maps, reduces
		return changed
	})
}

// Stages tells clients how far each stage is.
func (srv *Server) Stages(figures []outline.Figures) {
	srv.reports.change(func(r *umbilical.Report) bool {
		r.Stages = figures
		return true
	})
}

// Failure tells clients of a failed attempt.
func (srv *Server) Failure(f umbilical.Failure) {
	srv.reports.change(func(r *umbilical.Report) bool { return appendWithinLimit(&r.Failures, f) })
}

// Notice tells clients something else.
func (srv *Server) Notice(text string) {
	srv.reports.change(func(r *umbilical.Report) bool { return appendWithinLimit(&r.Notices, text) })
}

func appendWithinLimit[T any](list *[]T, item T) bool {
	if len(*list) == maxMessages {
		return false
	}
	*list = append(*list, item)
	return true
}

// Watched reports whether a client is connected.
func (srv *Server) Watched() bool {
	srv.reports.mu.Lock()
	defer srv.reports.mu.Unlock()
	return len(srv.reports.watchers) > 0
}

// Finish sends the final report, and waits briefly for the clients to hang up.
func (srv *Server) Finish(final umbilical.Report) {
	deserted := make(chan struct{})
	srv.reports.change(func(r *umbilical.Report) bool {
		r.Outcome, r.Diagnostics, r.Counters, r.Advice = final.Outcome, final.Diagnostics, final.Counters, final.Advice
		r.FinalPage = final.FinalPage
		srv.reports.allGone = deserted
		srv.reports.noteAllGone()
		return true
	})
	select {
	case <-deserted:
	case <-time.After(finalReportTimeout):
	}
}

func (b *reports) noteAllGone() {
	if b.allGone != nil && len(b.watchers) == 0 {
		close(b.allGone)
		b.allGone = nil
	}
}

func (b *reports) watch() (wake signal, leave func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	wake = newSignal()
	b.watchers[wake] = true
	return wake, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.watchers, wake)
		b.noteAllGone()
	}
}

func (srv *Server) serveClient(conn *umbilical.Conn) {
	wake, leave := srv.reports.watch()
	defer leave()
	gone := make(chan struct{})
	defer close(gone)
	go srv.reports.relay(conn, wake, gone)
	for {
		m, err := conn.Receive()
		if err != nil {
			return
		}
		if m.Kill && srv.Session != nil {
			srv.Session.Close()
		} else if m.Kill {
			srv.kill(sched.Stop{Outcome: sched.Killed, Reason: "killed by its client"})
		}
	}
}

func (b *reports) relay(conn *umbilical.Conn, wake signal, gone <-chan struct{}) {
	for failures, notices, profiles := 0, 0, 0; ; {
		b.mu.Lock()
		r := b.report
		b.mu.Unlock()
		r.Failures, failures = r.Failures[failures:], len(r.Failures)
		r.Notices, notices = r.Notices[notices:], len(r.Notices)
		r.Profiles, profiles = r.Profiles[profiles:], len(r.Profiles)
		if conn.Send(umbilical.Message{Report: &r}) != nil {
			return
		}
		select {
		case <-wake:
		case <-gone:
			return
		}
	}
}
