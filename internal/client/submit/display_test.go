package submit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/internal/client/console"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
	"github.com/bobbin-mr/bobbin/internal/job/outline"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
)

func TestASessionGivesEachRepeatedJobOneLine(t *testing.T) {
	var log strings.Builder
	c := console.New(&log).ForSession()
	c.ForJob("rank")
	round := func(n int, final umbilical.Report) {
		d := newDisplay(c.ForJob("rank"), ids.Job{Seq: int32(n)}, new(graph.Simple(1, 1)), false)
		d.update(umbilical.Report{MapProgress: 0.5, Page: "http://page", Notices: []string{"a notice"}, Failures: final.Failures})
		final.Advice = []string{fmt.Sprint("Hot key: it has ", n)}
		d.finish(final, "rank")
	}
	for n := range 10 {
		round(n, umbilical.Report{Outcome: umbilical.Succeeded})
	}
	if said := log.String(); strings.Count(said, "\n") != 13 || strings.Count(said, ": rank\n") != 10 {
		t.Errorf("ten rounds, a page and two warnings give:\n%s", said)
	}
	failure := umbilical.Failure{Attempt: ids.Attempt{Task: ids.Task{Kind: ids.Map}}, Error: "two\nlines"}
	round(10, umbilical.Report{Outcome: umbilical.Failed, Diagnostics: "the cause", Failures: []umbilical.Failure{failure}})
	if said := log.String(); !strings.Contains(said, "two\nlines") || !strings.Contains(said, "due to: the cause") {
		t.Errorf("a failure gives:\n%s", said)
	}
}

func TestTheRunningStageIsShownInAnyTerminal(t *testing.T) {
	stages := make([]outline.Stage, 30)
	for i := range stages {
		stages[i] = outline.Stage{Number: i + 1, Figures: outline.Figures{State: outline.Done}}
	}
	stages[29].State, stages[29].Progress = outline.Running, 0.5
	for rows, want := range map[int]int{100: 62, 40: 33, 22: 4} {
		lines := liveStages(stages, 0, rows)
		if len(lines) != want || lines[0] != "29 of 30 stages done  0s" || !strings.HasSuffix(lines[want-2], "]  50%") {
			t.Errorf("%d rows show:\n%s", rows, strings.Join(lines, "\n"))
		}
	}
}
