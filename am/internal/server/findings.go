package server

import (
	"maps"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
)

// Findings are the extremes of what the job's attempts have found.
type Findings struct {
	Hot         map[int]HotKey // This has the largest group of each stage.
	ChildMemory map[ids.Kind]int64
}

// HotKey is a group of one reducer.
type HotKey struct {
	Key     string
	Records int64
	Reducer int
}

// collect keeps an attempt's findings, and passes its profiles on to clients.
func (srv *Server) collect(e *umbilical.Ended) {
	for _, p := range e.Findings.Profiles {
		srv.reports.change(func(r *umbilical.Report) bool { return appendWithinLimit(&r.Profiles, p) })
	}
	srv.mu.Lock()
	defer srv.mu.Unlock()
	f, task := &srv.findings, e.Attempt.Task
	if n := e.Findings.HotRecords; n > 0 {
		if stage := srv.welcome.Graph.StageOf(task); n > f.Hot[stage].Records {
			f.Hot[stage] = HotKey{e.Findings.HotKey, n, task.Index}
		}
	}
	f.ChildMemory[task.Kind] = max(f.ChildMemory[task.Kind], e.Findings.ChildMemory)
}

// Findings returns those so far.
func (srv *Server) Findings() Findings {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	f := srv.findings
	f.Hot, f.ChildMemory = maps.Clone(f.Hot), maps.Clone(f.ChildMemory)
	return f
}

// Page tells clients where the job's page is.
func (srv *Server) Page(url string) {
	srv.reports.change(func(r *umbilical.Report) bool {
		r.Page = url
		return true
	})
}
