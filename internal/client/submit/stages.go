package submit

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bobbin-mr/bobbin/internal/client/console"
	"github.com/bobbin-mr/bobbin/internal/job/figures"
	"github.com/bobbin-mr/bobbin/internal/job/outline"
)

// logStages tells of each stage that has started, and then how far the running ones are.
func (d *display) logStages() {
	progress := " " + stagesDone(d.stages)
	for _, s := range d.stages {
		if s.Took > 0 && !d.announced[s.Number] {
			d.announced[s.Number] = true
			start := fmt.Sprintf("Stage %d runs %s: %s", s.Number, figures.Of(s.Tasks, "task"), s.Name)
			d.console.Detail("bobbin", "%s", strings.Join(append([]string{start}, s.Notes...), "\n\t"))
		}
		if s.State == outline.Running {
			progress += fmt.Sprintf(", stage %d at %d%%", s.Number, console.Percent(s.Progress))
		}
	}
	d.logProgress("bobbin", progress)
}

func stagesDone(stages []outline.Stage) string {
	done := 0
	for _, s := range stages {
		if s.State == outline.Done || s.State == outline.Skipped {
			done++
		}
	}
	return fmt.Sprintf("%d of %d stages done", done, len(stages))
}

// liveStages draws as much as fits in so many rows: everything, or the graph with the figures of the running stages,
// or only those stages.
func liveStages(stages []outline.Stage, elapsed time.Duration, rows int) []string {
	heading := []string{fmt.Sprintf("%s  %v", stagesDone(stages), elapsed.Truncate(time.Second))}
	var all, names, running []string
	for _, s := range stages {
		if s.State == outline.Running {
			lines := s.Lines(len(stages), console.Gauge(s.Progress, 30), s.Summary())
			all, names, running = append(all, lines...), append(names, lines...), append(running, lines...)
		} else {
			lines := s.Lines(len(stages), s.Summary())
			all, names = append(all, lines...), append(names, lines[0])
		}
	}
	for _, lines := range [][]string{all, names} {
		if len(lines) < rows {
			return slices.Concat(heading, lines)
		}
	}
	return slices.Concat(heading, running)
}

// stageBlock is the whole outline, in the shape of Hadoop's block of counters.
func stageBlock(stages []outline.Stage) string {
	lines := []string{fmt.Sprint("Stages: ", len(stages))}
	for _, s := range stages {
		lines = append(lines, s.Lines(len(stages), s.Summary())...)
	}
	return strings.Join(lines, "\n\t")
}
