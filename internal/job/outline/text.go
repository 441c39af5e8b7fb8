package outline

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/job/figures"
)

var marks = [...]string{Waiting: "○", Running: "◐", Done: "●", Skipped: "·", Failed: "✗", Stopped: "○"}

// Lines draws one of so many stages as text: its name, the given details that are not empty, and its notes.
func (s *Stage) Lines(of int, details ...string) []string {
	first, further := s.Row.text(marks[s.State])
	digits := len(strconv.Itoa(of))
	lines := []string{fmt.Sprintf("%s%*d %s", first, digits, s.Number, s.Name)}
	for _, line := range append(details, s.Notes...) {
		if line != "" {
			lines = append(lines, further+strings.Repeat(" ", digits+3)+line)
		}
	}
	return lines
}

// Summary puts a stage's figures in words. It is empty for one that has not run and has nothing to explain.
func (s *Stage) Summary() string {
	tasks := figures.Of(s.Tasks, "task")
	switch {
	case s.State == Waiting || s.State == Skipped:
		return ""
	case s.State == Stopped && s.Took == 0:
		return "not started"
	case s.State == Running:
		tasks = fmt.Sprintf("%s of %s", figures.Count(s.Finished), tasks)
	case s.State != Done:
		tasks = fmt.Sprintf("%s after %s of %s", s.State, figures.Count(s.Finished), tasks)
	}
	text := fmt.Sprintf("%s, %s: %s (%s) in",
		tasks, figures.Duration(s.Took), figures.Of(s.RecordsIn, "record"), figures.Bytes(s.BytesIn))
	if s.From != "" {
		text += " from " + s.From
	}
	text += fmt.Sprintf(", %s (%s) out", figures.Count(s.RecordsOut), figures.Bytes(s.BytesOut))
	if s.Skew > 0 {
		text += ", skew " + figures.Ratio(s.Skew)
	}
	return text
}
