package page

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/jobstatus"
	"github.com/bobbin-mr/bobbin/internal/job/figures"
)

const (
	nodesPerPage = 30
	// With more attempts than mostBars on a page, a node's are drawn as shades over slices of time.
	mostBars   = 1500
	timeSlices = 120
	shades     = 5

	chartWidth = 1000.0
	laneHeight = 9
)

// shapes are the classes that attempts are drawn in, from the top of a node's strip.
var shapes = []string{"map", "reduce", "running", "failed", "killed"}

func (r row) shape() string {
	if r.state != jobstatus.Succeeded {
		return lower(r.state)
	}
	return r.id.Task.Kind.String()
}

func (v *view) timeline(rows []row) {
	v.add(`<section id="timeline"><h2>Attempts by node <span class="end legend">`)
	for _, shape := range shapes {
		v.add(`<span><i class="%s"></i>%[1]s</span> `, shape)
	}
	v.add("</span></h2>")
	defer v.add("</section>")
	if len(rows) == 0 {
		v.add(`<p class="dim">No attempt has started yet.</p>`)
		return
	}
	span, byHost := time.Millisecond, map[string][]row{}
	for _, r := range rows {
		span, byHost[r.host] = max(span, r.to), append(byHost[r.host], r)
	}
	hosts, shown := paged(v, slices.Sorted(maps.Keys(byHost)), nodesPerPage, "Nodes"), 0
	for _, host := range hosts {
		shown += len(byHost[host])
	}
	draw := v.bars
	if shown > mostBars {
		draw = v.strips
		v.add(`<p class="dim">Darker is more attempts at once. A node's name leads to its attempts.</p>`)
	}
	v.add(`<div class="chart">`)
	for _, host := range hosts {
		v.add(`<a href="?view=attempts&amp;node=%s">%s</a>`, url.QueryEscape(host), host)
		draw(byHost[host], span)
	}
	v.add(`<span></span><div class="axis">`)
	for i := range 5 {
		v.add("<span>%s</span>", figures.Duration(span*time.Duration(i)/4))
	}
	v.add("</div></div>")
}

func (v *view) openChart(height int) {
	v.add(`<svg viewBox="0 0 %.0f %d" height="%[2]d" preserveAspectRatio="none">`, chartWidth, height)
}

// bars draws each attempt in the first lane that is free.
func (v *view) bars(rows []row, span time.Duration) {
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.from, b.from) })
	var busyUntil []time.Duration
	lanes := make([]int, len(rows))
	for i, r := range rows {
		if lanes[i] = slices.IndexFunc(busyUntil, func(end time.Duration) bool { return end <= r.from }); lanes[i] < 0 {
			lanes[i], busyUntil = len(busyUntil), append(busyUntil, 0)
		}
		busyUntil[lanes[i]] = r.to
	}
	v.openChart(len(busyUntil) * laneHeight)
	scale := chartWidth / float64(span)
	for i, r := range rows {
		width := max(scale*float64(r.to-r.from)-1, 2)
		v.add(`<a href="%s"><rect class="%s" x="%.1f" y="%d" width="%.1f" height="%d"><title>%s: %s, %s</title></rect></a>`,
			attemptURL(r.id), r.shape(), min(scale*float64(r.from), chartWidth-width), lanes[i]*laneHeight, width, laneHeight-1,
			shortName(r.id)+v.inStage(r.id), lower(r.state), figures.Duration(r.to-r.from))
	}
	v.add("</svg>")
}

// strips draws a lane for each shape, shaded by how much of each slice of time its attempts fill.
func (v *view) strips(rows []row, span time.Duration) {
	load := map[string]*[timeSlices]float64{}
	for _, r := range rows {
		if load[r.shape()] == nil {
			load[r.shape()] = new([timeSlices]float64)
		}
		from, to := timeSlices*float64(r.from)/float64(span), timeSlices*float64(r.to)/float64(span)
		for i := min(int(from), timeSlices-1); i <= min(int(to), timeSlices-1); i++ {
			load[r.shape()][i] += max(min(to, float64(i+1))-max(from, float64(i)), 1e-9)
		}
	}
	v.openChart(len(load) * laneHeight)
	lane := 0
	for _, shape := range shapes {
		if load[shape] != nil {
			v.strip(shape, lane, load[shape][:])
			lane++
		}
	}
	v.add("</svg>")
}

func (v *view) strip(shape string, lane int, load []float64) {
	most := slices.Max(load)
	shade := func(i int) int {
		if load[i] == 0 {
			return 0
		}
		return 2 + int(load[i]/most*(shades-2)+0.5) // The palest shades are too pale to see.
	}
	for from, to := 0, 0; from < len(load); from = to {
		for to < len(load) && shade(to) == shade(from) {
			to++
		}
		if shade(from) > 0 {
			v.add(`<rect class="%s" x="%.1f" y="%d" width="%.1f" height="%d" opacity="%.1f"/>`, shape,
				float64(from)*chartWidth/timeSlices, lane*laneHeight, float64(to-from)*chartWidth/timeSlices, laneHeight-1,
				float64(shade(from))/shades)
		}
	}
}
