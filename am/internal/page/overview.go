package page

import (
	"github.com/bobbin-mr/bobbin/am/internal/jobstatus"
	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/figures"
	"github.com/bobbin-mr/bobbin/internal/job/outline"
)

func (v *view) overview() {
	v.graph()
	if advice := v.Advice(); len(advice) > 0 {
		v.add(`<section id="diagnosis"><h2>Diagnosis</h2>`)
		for _, line := range advice {
			v.add("<p>%s</p>", line)
		}
		v.add("</section>")
	}
	rows := v.rows(func(*jobstatus.Attempt) bool { return true })
	v.timeline(rows)
	if s := v.mostSkewed(); s != nil {
		v.partitions(s)
	}
	v.failures(rows)
	v.earlierJobs()
	v.counters(v.Status.Counters())
}

func (v *view) earlierJobs() {
	if v.session.jobs == 0 {
		return
	}
	v.add(`<section id="session"><h2>The session's jobs <span class="end legend">%s ended</span></h2><table>`, count(v.session.jobs))
	for i, j := range v.session.latest {
		v.add(`<tr id="%s" title="%[1]s"><td class="number">%d<td>%s<td class="number">%s<td class="text">%s`,
			j.ID, v.session.jobs-i, badge(j.State), v.elapsed(j.Started, j.Finished), j.Name)
		if j.Diagnostics != "" {
			v.add("<pre>%s</pre>", gist(j.Diagnostics))
		}
	}
	v.add("</table></section>")
}

// mostSkewed returns one of the stages whose reducers have fetched anything, or nil.
func (v *view) mostSkewed() (most *outline.Stage) {
	for i := range v.stages {
		if s := &v.stages[i]; s.Kind == ids.Reduce && s.Tasks > 1 && s.BytesIn > 0 && (most == nil || s.Skew > most.Skew) {
			most = s
		}
	}
	return most
}

func (v *view) counters(values counters.Values) {
	v.add(`<section id="counters"><h2>Counters</h2><div class="columns">`)
	entries := values.Entries()
	for i, e := range entries {
		if i == 0 || e.Group != entries[i-1].Group {
			v.add("<table><caption>%s</caption>", e.Printed().Group)
		}
		v.add(`<tr><td>%s</td><td class="number">%s</td></tr>`, e.Printed().Name, figures.Count(e.Value))
		if i+1 == len(entries) || e.Group != entries[i+1].Group {
			v.add("</table>")
		}
	}
	v.add("</div></section>")
}
