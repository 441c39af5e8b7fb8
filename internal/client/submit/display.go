package submit

import (
	"fmt"
	"strings"
	"time"

	"github.com/bobbin-mr/bobbin/internal/client/console"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/figures"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
	"github.com/bobbin-mr/bobbin/internal/job/outline"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
)

const jobLogger = "mapreduce.Job"

// display tells the user about one job, in the words of Hadoop's client.
type display struct {
	console *console.Console
	job     ids.Job
	graph   *graph.Graph
	live    bool
	started time.Time

	latest       umbilical.Report
	stages       []outline.Stage // This is nil for a simple job, and until the master has reported.
	announced    map[int]bool    // The start of these stages has been logged.
	lastProgress string
	lastFailure  string
	explained    bool
	pageShown    bool

	lastFailedMap ids.Attempt
}

func newDisplay(c *console.Console, job ids.Job, g *graph.Graph, linesOnly bool) *display {
	d := &display{console: c, job: job, graph: g, live: c.IsTerminal() && !linesOnly, started: time.Now(), announced: map[int]bool{}}
	c.Detail(jobLogger, "Running job: %s", job)
	d.update(umbilical.Report{})
	return d
}

func (d *display) update(r umbilical.Report) {
	d.page(r.Page)
	d.saveProfiles(r.Profiles)
	for _, notice := range r.Notices {
		d.console.Warn(notice)
	}
	for _, f := range r.Failures {
		if f.Attempt.Task.Kind == ids.Map {
			d.lastFailedMap = f.Attempt
		}
		cause := strings.TrimRight(f.Error, "\n")
		if repeated := cause == d.lastFailure; repeated && d.live {
			cause = "the same as before"
		} else {
			d.lastFailure = cause
		}
		d.console.Info(jobLogger, "Task Id : %s, Status : FAILED\nError%s on %s: %s\n",
			f.Attempt, d.graph.InStage(d.graph.StageOf(f.Attempt.Task)), f.Host, cause)
	}
	if d.latest = r; r.Stages != nil {
		d.stages = outline.Of(d.graph, r.Stages)
	}
	switch {
	case d.live:
		d.redraw()
	case d.stages != nil:
		d.logStages()
	case d.graph.IsSimple() || r.MapProgress > 0: // YARN's word is all there is of a master behind a firewall.
		maps, reduces := console.Percent(r.MapProgress), console.Percent(r.ReduceProgress)
		d.logProgress(jobLogger, fmt.Sprintf(" map %d%% reduce %d%%", maps, reduces))
	}
}

func (d *display) logProgress(logger, line string) {
	if line != d.lastProgress {
		d.lastProgress = line
		d.console.Detail(logger, "%s", line)
	}
}

func (d *display) page(url string) {
	if url != "" && !d.pageShown && d.console.IsNew(url) {
		d.pageShown = true
		d.console.Info(jobLogger, "The url to track the job: %s", url)
	}
}

func (d *display) redraw() {
	switch {
	case !d.live:
	case d.stages != nil:
		_, rows := d.console.Size()
		d.console.Live(liveStages(d.stages, time.Since(d.started), rows)...)
	default:
		d.console.Bar(d.latest.MapProgress, d.latest.ReduceProgress, time.Since(d.started))
	}
}

// waiting passes on, once, why a job is slow to start.
func (d *display) waiting(reason string) {
	if reason != "" && !d.explained && time.Since(d.started) > 10*time.Second {
		d.explained = true
		d.console.Info(jobLogger, "Job %s is waiting for YARN to start it: %s", d.job, reason)
	}
}

func (d *display) finish(final umbilical.Report, name string) {
	d.live = false
	if final.Outcome == umbilical.Succeeded && final.Stages == nil {
		final.Failures, final.Notices, final.Profiles = nil, nil, nil
		d.update(final)
	}
	brief := d.console.IsBrief() && final.Outcome == umbilical.Succeeded
	if final.Stages != nil && !brief {
		d.console.Info("bobbin", "%s", stageBlock(outline.Of(d.graph, final.Stages)))
	}
	switch {
	case brief:
		d.console.Info(jobLogger, "Job %s completed successfully in %s: %s", d.job, figures.Duration(time.Since(d.started)), name)
	case final.Outcome == umbilical.Succeeded:
		d.console.Info(jobLogger, "Job %s completed successfully", d.job)
		if d.console.IsNew("counters") {
			d.console.Info(jobLogger, "%s", final.Counters.Block())
		}
	case final.Outcome == umbilical.Killed:
		d.console.Info(jobLogger, "Job %s failed with state KILLED", d.job)
	default:
		cause, _, _ := strings.Cut(final.Diagnostics, "\n")
		d.console.Info(jobLogger, "Job %s failed with state FAILED due to: %s", d.job, cause)
	}
	for _, line := range final.Advice {
		// The figures, which follow the problem's name, differ from round to round.
		if problem, _, _ := strings.Cut(line, ": "); d.console.IsNew(problem) {
			d.console.Warn(line)
		}
	}
}
