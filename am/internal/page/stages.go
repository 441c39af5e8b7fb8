package page

import (
	"github.com/bobbin-mr/bobbin/am/internal/jobstatus"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/figures"
	"github.com/bobbin-mr/bobbin/internal/job/outline"
)

const (
	laneWidth = 14
	nodeY     = 18 // A stage's node is level with its name.
	// Reducers are marked from this skew on. Maps often differ more, since a file's last split is short.
	markedSkew = 3
)

func (v *view) graph() {
	v.add(`<section id="stages"><h2>Stages</h2>`)
	for i := range v.stages {
		v.stage(&v.stages[i], v.stages[i].Row)
	}
	v.add("</section>")
}

func stageLink(s *outline.Stage) markup {
	return fill(`<a href="?view=attempts&amp;stage=%d"><b>%[1]d</b> %s</a>`, s.Number, s.Name)
}

func (v *view) stage(s *outline.Stage, row outline.Row) {
	v.add(`<div id="stage-%d" class="stage %s">`, s.Number, s.State)
	v.lanes(row)
	v.add(`<div class="about"><div class="title"><span class="name">%s</span><span class="state">`, stageLink(s))
	if s.State == outline.Running || s.State == outline.Done {
		v.add(`<span class="gauge"><span style="width:%.1f%%"></span></span>%d%%`, 100*s.Progress, int(100*s.Progress))
	} else {
		v.add("%s", s.State)
	}
	v.add("</span></div>")
	if s.Took > 0 || s.State == outline.Done {
		v.figures(s)
	}
	v.add(`<p class="dim">`)
	if s.From != "" && len(s.Reasons.Sides) < 2 {
		v.add("<span>reads %s</span>", s.From)
	}
	for _, note := range s.Notes {
		v.add("<span>%s</span>", note)
	}
	v.add("</p></div></div>")
}

func (v *view) figures(s *outline.Stage) {
	v.add(`<div class="figures"><span class="tasks">%s of %s done`, count(s.Finished), count(s.Tasks))
	tally := v.Status.StageTally(s.Index)
	for _, state := range []jobstatus.State{jobstatus.Running, jobstatus.Failed, jobstatus.Killed} {
		if n := tally.Attempts[state]; n > 0 {
			v.add(` <a href="?view=attempts&amp;stage=%d&amp;state=%s">%s %s</a>`, s.Number, state, count(n), lower(state))
		}
	}
	v.add(`</span><span class="traffic"><i>in</i> %s <i>·</i> %s</span><span class="traffic"><i>out</i> %s <i>·</i> %s</span>`,
		figures.Of(s.RecordsIn, "record"), figures.Bytes(s.BytesIn), figures.Of(s.RecordsOut, "record"), figures.Bytes(s.BytesOut))
	v.add(`<span><i>time</i> %s</span><span title="The most records that one task has read, over the others' average">`,
		figures.Duration(s.Took))
	if s.Skew >= markedSkew && s.Kind == ids.Reduce {
		v.add("<i>skew</i> <mark>%s</mark>", figures.Ratio(s.Skew))
	} else if s.Skew > 0 {
		v.add("<i>skew</i> %s", figures.Ratio(s.Skew))
	}
	v.add("</span></div>")
}

func (v *view) lanes(row outline.Row) {
	x := func(lane int) int { return lane*laneWidth + laneWidth/2 }
	v.add(`<div class="lanes" style="width:%dpx"><svg aria-hidden="true">`, len(row.Lanes)*laneWidth)
	for k, lane := range row.Lanes {
		if lane.Feeds {
			v.add(`<path d="M%d 0V4Q%[1]d %d %d %[2]dH%[4]d"/>`, x(k), nodeY, x(k)+min(max(x(row.Node)-x(k), -laneWidth), laneWidth),
				x(row.Node))
		}
		if from := 0; lane.Below {
			if k == row.Node {
				from = nodeY
			}
			v.add(`<line x1="%d" x2="%[1]d" y1="%d" y2="100%%"/>`, x(k), from)
		}
	}
	v.add(`<circle cx="%d" cy="%d" r="5"/></svg></div>`, x(row.Node), nodeY)
}
