package jobstatus

import (
	"testing"

	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
	"github.com/bobbin-mr/bobbin/internal/job/outline"
)

func TestAStageCountsEachTaskOnce(t *testing.T) {
	s := New(Job{}, graph.Simple(2, 0))
	s.NoteEffect(sched.PlanStage{Plan: &graph.Plan{Tasks: 2}})
	start := func(task, number int, records int64) ids.Attempt {
		a, details := ids.Attempt{Task: ids.Task{Kind: ids.Map, Index: task}, Number: number}, new(sched.Details)
		details.Counters.Builtin[counters.MapInputRecords] = records
		s.NoteEffect(sched.Assign{Attempt: a})
		s.NoteEvent(sched.Progress{Attempt: a, Fraction: 0.5, Details: details})
		return a
	}
	end := func(a ids.Attempt, outcome sched.Outcome) {
		s.NoteEffect(sched.RecordEnd{Attempt: a, Outcome: outcome})
	}
	want := func(state outline.State, records int64, progress, skew float64) {
		t.Helper()
		if f := s.Stages()[0]; f.State != state || f.RecordsIn != records || f.Progress != progress || f.Skew != skew {
			t.Errorf("got %+v", f)
		}
	}
	want(outline.Waiting, 0, 0, 0)
	end(start(0, 0, 99), sched.Failed)
	end(start(0, 1, 10), sched.Succeeded)
	slow, backup := start(1, 0, 30), start(1, 1, 30)
	want(outline.Running, 40, 0.75, 3)
	end(slow, sched.Succeeded)
	end(backup, sched.Killed)
	want(outline.Done, 40, 1, 3)
	end(start(0, 2, 10), sched.Succeeded) // Its output was lost.
	want(outline.Done, 40, 1, 3)
	s.NoteEffect(sched.Withdraw{Task: slow.Task})
	s.EndTasks(sched.Killed)
	want(outline.Stopped, 10, 0.5, 0)
}

func BenchmarkStagesWith2000Running(b *testing.B) {
	s := New(Job{}, graph.Simple(100_000, 0))
	for i := range 2000 {
		a := ids.Attempt{Task: ids.Task{Kind: ids.Map, Index: i}}
		s.NoteEffect(sched.Assign{Attempt: a})
		s.NoteEvent(sched.Progress{Attempt: a, Details: new(sched.Details)})
	}
	for b.Loop() {
		s.Stages()
	}
}
