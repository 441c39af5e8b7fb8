package page

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/jobstatus"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/figures"
	"github.com/bobbin-mr/bobbin/internal/job/outline"
)

const attemptsPerPage = 100

// row is the little of an attempt that it takes to choose, order and draw all of them.
type row struct {
	id       ids.Attempt
	state    jobstatus.State
	host     string
	from, to time.Duration // These count from the job's start.
}

func (v *view) rows(wanted func(*jobstatus.Attempt) bool) (rows []row) {
	for _, kind := range []ids.Kind{ids.Map, ids.Reduce} {
		for task := range v.Status.Tasks(kind) {
			for i := range task.Attempts {
				if a := &task.Attempts[i]; wanted(a) {
					from := v.took(v.job.Started, a.Started)
					rows = append(rows, row{a.ID, a.State, a.Worker.Host, from, max(from, v.took(v.job.Started, a.Finished))})
				}
			}
		}
	}
	return rows
}

func (v *view) attempts() {
	kind, state, node := v.query.Get("kind"), v.query.Get("state"), v.query.Get("node")
	var stage *outline.Stage
	if n, _ := strconv.Atoi(v.query.Get("stage")); n >= 1 && n <= len(v.stages) {
		stage = &v.stages[n-1]
		v.add(`<section id="stages">`)
		v.stage(stage, outline.Row{Lanes: make([]outline.Lane, 1)})
		v.add("</section>")
		v.partitions(stage)
	}
	rows := v.rows(func(a *jobstatus.Attempt) bool {
		return (kind == "" || kind == a.ID.Task.Kind.String()) && (state == "" || state == a.State.String()) &&
			(node == "" || node == a.Worker.Host) && (stage == nil || v.isOf(stage, a.ID))
	})
	if v.query.Get("order") == "slowest" {
		slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(b.to-b.from, a.to-a.from) })
	}
	v.add(`<section id="attempts"><h2>Attempts</h2><p class="choices">`)
	if stage != nil {
		v.choice("stage", [][2]string{{"", "all stages"}, {v.query.Get("stage"), "stage " + strconv.Itoa(stage.Number)}})
	} else {
		v.choice("kind", [][2]string{{"", "all tasks"}, {"map", "maps"}, {"reduce", "reduces"}})
	}
	v.choice("state", [][2]string{
		{"", "any state"}, {"RUNNING", "running"}, {"SUCCEEDED", "succeeded"}, {"FAILED", "failed"}, {"KILLED", "killed"},
	})
	v.choice("order", [][2]string{{"", "by number"}, {"slowest", "slowest first"}})
	if node != "" {
		v.choice("node", [][2]string{{"", "all nodes"}, {node, node}})
	}
	v.add("</p>")
	if len(rows) == 0 {
		v.add(`<p class="dim">There are none.</p></section>`)
		return
	}
	rows = paged(v, rows, attemptsPerPage, "Attempts")
	v.add(`<table><tr class="head"><th>Attempt<th>Stage<th>State<th class="number">Done<th>Node<th class="number">Took` +
		`<th>Status or error<th></tr>`)
	for _, r := range rows {
		a, _ := v.Status.Attempt(r.id)
		s := v.stageOf(a.ID)
		v.add(`<tr id="%s"><td>%s<td class="of" title="%s">%d<td>%s<td class="number">%d%%<td>%s<td class="number took">%s`+
			`<td class="text">%s<td>%s</tr>`, shortName(a.ID), attemptLink(a.ID), s.Name, s.Number, badge(a.State), int(100*a.Progress),
			r.host, figures.Duration(r.to-r.from), gist(cmp.Or(a.Error, a.Status)), v.logsLink(&a))
	}
	v.add("</table></section>")
}

func (v *view) isOf(s *outline.Stage, a ids.Attempt) bool { return v.Status.StageOf(a.Task) == s.Index }

func (v *view) stageOf(a ids.Attempt) *outline.Stage {
	return &v.stages[v.Status.Graph().Stages[v.Status.StageOf(a.Task)].Number-1]
}

func (v *view) inStage(a ids.Attempt) string {
	return v.Status.Graph().InStage(v.Status.StageOf(a.Task))
}

// choice offers the values of a parameter, each with its label.
func (v *view) choice(name string, options [][2]string) {
	v.add(`<span class="choice">`)
	for _, option := range options {
		if value, label := option[0], option[1]; value == v.query.Get(name) {
			v.add("<b>%s</b>", label)
		} else {
			v.add(`<a href="%s">%s</a>`, v.with(name, value), label)
		}
	}
	v.add("</span>")
}

func (v *view) logsLink(a *jobstatus.Attempt) markup {
	if logs := v.logs(a.Worker); logs != "" {
		return fill(`<a href="%s">logs</a>`, logs)
	} else if v.Logs != nil && !v.last {
		return fill(`<a href="%s#log">logs</a>`, attemptURL(a.ID))
	}
	return ""
}

// log shows what an embedded attempt has printed.
func (v *view) log(a ids.Attempt) {
	stdout, stderr := v.Logs(a)
	if stdout == "" && stderr == "" {
		v.add(`<p class="dim">It has printed nothing, or so long ago that only the terminal has it.</p>`)
	}
	for _, stream := range [][2]string{{"stderr", stderr}, {"stdout", stdout}} {
		if stream[1] != "" {
			v.add(`<p class="dim">%s</p><pre class="log">%s</pre>`, stream[0], stream[1])
		}
	}
}

func (v *view) attempt() (found bool) {
	id, err := ids.ParseAttempt(v.query.Get("id"))
	a, found := v.Status.Attempt(id)
	if err != nil || !found {
		return false
	}
	v.add(`<section id="attempt"><h2>%s %s</h2><table class="facts">`, a.ID, badge(a.State))
	fact := func(name string, value markup) { v.add(`<tr><th>%s<td class="text">%s</tr>`, name, value) }
	fact("Stage", stageLink(v.stageOf(id)))
	fact("Node", fill("%s %s", a.Worker.Host, a.Worker.Rack))
	if a.Recovered {
		fact("Ran", "under an earlier ApplicationMaster")
	} else {
		fact("Ran", fill("from %s, for %s", a.Started.Format(time.TimeOnly), v.elapsed(a.Started, a.Finished)))
	}
	if a.State == jobstatus.Running {
		fact("Done", fill("%d%% %s", int(100*a.Progress), a.Phase))
	}
	if a.Status != "" {
		fact("Status", fill("%s", a.Status))
	}
	if id.Task.Kind == ids.Map && v.Splits[id.Task.Index].Path != "" {
		s := v.Splits[id.Task.Index]
		fact("Input", fill("%s, %s from byte %s", s.Path, figures.Bytes(s.Length), figures.Count(s.Start)))
	}
	if logs := v.logs(a.Worker); logs != "" {
		fact("Logs", fill(`<a href="%s">%s</a>; for this attempt's part alone, <code>bobbin logs %s</code>`,
			logs, a.Worker.Container, a.ID))
	}
	if task, _ := v.Status.Task(id.Task); len(task.Attempts) > 1 {
		var links markup
		for _, other := range task.Attempts {
			links += fill("%s %s ", attemptLink(other.ID), badge(other.State))
		}
		fact("The task's attempts", links)
	}
	v.add("</table>")
	if a.Error != "" {
		v.add("<pre>%s</pre>", a.Error)
	}
	v.add("</section>")
	if v.Logs != nil {
		v.add(`<section id="log"><h2>Log</h2>`)
		v.log(id)
		v.add("</section>")
	}
	v.counters(a.Counters.Values())
	return true
}
