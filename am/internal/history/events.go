package history

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/bobbin-mr/bobbin/am/internal/acl"
	"github.com/bobbin-mr/bobbin/am/internal/jobstatus"
	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
)

// eventWriter writes a finished job as events. Readers need only that each thing starts before it ends.
type eventWriter struct {
	*Record
	encoder
	hide func(string) string // This removes secrets from the job's own words.
}

func (r *Record) writeEvents(w io.Writer, confPath string, hide func(string) string) error {
	s, j := eventWriter{r, newEncoder(bufio.NewWriterSize(w, 256<<10)), hide}, r.Job
	var acls pairs
	for _, right := range []acl.Right{acl.View, acl.Modify} {
		acls = append(acls, [2]string{string(right), cmp.Or(r.Conf.Get(string(right), ""), " ")})
	}
	appAttempt := fmt.Sprintf("appattempt_%d_%04d_%06d", j.ID.Cluster, j.ID.Seq, j.AppAttempt)
	s.event("AM_STARTED", appAttempt, j.Started, j.Master.Container, j.Master.Host, j.Master.NodePort, j.Master.WebPort())
	s.event("JOB_SUBMITTED", j.ID, j.Name, j.User, j.Submitted, confPath, acls, j.Queue)
	s.event("JOB_INITED", j.ID, j.Started, j.Maps.Total, j.Reduces.Total, "INITED", false)
	maps, reduces := s.stage(ids.Map), s.stage(ids.Reduce)
	m, n := j.Maps.Tasks, j.Reduces.Tasks
	end := []any{
		j.ID, j.Finished, m[jobstatus.Succeeded], n[jobstatus.Succeeded], m[jobstatus.Failed], n[jobstatus.Failed],
		m[jobstatus.Killed], n[jobstatus.Killed],
	}
	if j.State == jobstatus.Succeeded {
		end = append(end, named{"TOTAL_COUNTERS", r.Counters.Entries()}, named{"MAP_COUNTERS", maps}, named{"REDUCE_COUNTERS", reduces})
		s.event("JOB_FINISHED", end...)
	} else {
		s.event("JOB_"+j.State.String(), append(end, j.State, hide(j.Diagnostics))...)
	}
	return s.Flush()
}

// stage returns the sum of its tasks' counters.
func (s eventWriter) stage(kind ids.Kind) []counters.Entry {
	var sum counters.Values
	for t := range s.Tasks(kind) {
		s.task(t, &sum)
	}
	return sum.Entries()
}

func typeOf(id ids.Task) string { return strings.ToUpper(id.Kind.String()) }

// task adds the task's counters to sum.
func (s eventWriter) task(t jobstatus.Task, sum *counters.Values) {
	started, finished, hosts := s.Job.Finished, s.Job.Finished, ""
	var (
		entries []counters.Entry
		last    optional
		failure string
	)
	best := t.Best()
	if best != nil {
		started, finished, failure = t.Attempts[0].Started, cmp.Or(best.Finished, finished), best.Error
	}
	if t.ID.Kind == ids.Map {
		hosts = strings.Join(s.Splits[t.ID.Index].Hosts, ",")
	}
	id, kind := t.ID.String(), typeOf(t.ID)
	s.event("TASK_STARTED", id, kind, started, hosts)
	for _, a := range t.Attempts {
		values := a.Counters.Values()
		name, listed := a.ID.String(), values.Entries()
		s.attempt(id, kind, name, a, listed)
		if a.ID == best.ID && a.State == t.State {
			sum.Add(&values)
			entries, last = listed, optional(name)
		}
	}
	if last == "" {
		entries = new(counters.Values).Entries()
	}
	switch t.State {
	case jobstatus.Succeeded:
		s.event("TASK_FINISHED", id, kind, finished, t.State, named{"COUNTERS", entries}, last)
	case jobstatus.Failed:
		s.event("TASK_FAILED", id, kind, finished, t.State, named{"COUNTERS", entries}, last, s.hide(failure))
	default: // Readers show a task with no end as killed, and any TASK_FAILED as failed.
		s.event("TASK_UPDATED", id, finished)
	}
}

var localities = map[sched.Locality]optional{
	sched.DataLocal: "NODE_LOCAL", sched.RackLocal: "RACK_LOCAL", sched.OtherLocal: "OFF_SWITCH",
}

func (s eventWriter) attempt(task, kind, id string, a jobstatus.Attempt, entries []counters.Entry) {
	w, finished := a.Worker, cmp.Or(a.Finished, s.Job.Finished)
	container := cmp.Or(w.Container, s.Job.Master.Container) // Hadoop's readers must have one.
	s.event(kind+"_ATTEMPT_STARTED", task, kind, id, a.Started, w.Host, w.WebPort(), -1, container, localities[a.Locality])
	end := []any{
		task, kind, id, finished, w.Host, w.NodePort, cmp.Or(w.Rack, "/default-rack"), named{"COUNTERS", entries},
		noInts{}, noInts{}, noInts{}, noInts{},
	}
	status := s.hide(cmp.Or(a.Status, a.ID.Task.Kind.String()))
	switch shuffled := cmp.Or(a.Shuffled, finished); {
	case a.State == jobstatus.Failed:
		s.event(kind+"_ATTEMPT_FAILED", append(end, a.State, s.hide(a.Error))...)
	case a.State != jobstatus.Succeeded:
		s.event(kind+"_ATTEMPT_KILLED", append(end, jobstatus.Killed, s.hide(a.Error))...)
	case a.ID.Task.Kind == ids.Map:
		s.event("MAP_ATTEMPT_FINISHED", append(end, a.State, status, finished)...)
	default:
		s.event("REDUCE_ATTEMPT_FINISHED", append(end, a.State, status, shuffled, shuffled)...)
	}
}
