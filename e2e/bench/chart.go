package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"html"
	"slices"
	"strings"
)

// The chart has no background, and its colours can be read on both white and black.
const (
	inkColour, ourColour, peerColour = "#737c87", "#2f81f7", "#c9792b"

	chartWidth, engineEnd, barStart, barWidth, barStep = 880, 254, 262, 280, 18
)

// A panel sets bobbin against some peers by one measure.
type panel struct {
	title   string
	engines []string // bobbin is the first.
	seconds func(measurement) (all, work float64)
}

var panels = []panel{
	{"On YARN: wall seconds", []string{"bobbin", "spark", "spark-sql"},
		func(m measurement) (float64, float64) { return m.Wall, m.WorkWall }},
	{"On one machine: CPU seconds", []string{"embedded", "duckdb", "sail"},
		func(m measurement) (float64, float64) { return m.CPU, m.WorkCPU }},
}

var displayNames = strings.NewReplacer("spark-sql", "Spark SQL", "spark", "Spark", "embedded", "bobbin", "duckdb", "DuckDB",
	"sail", "Sail", "tpch-", "TPC-H query ", meanName, "TPC-H, geometric mean", "wordcount", "Word count", "terasort", "TeraSort",
	"pagerank", "PageRank", "oneline", "One line", "smallfiles", "200 small files")

// A drawing grows downwards.
type drawing struct {
	bytes.Buffer
	y int
}

func (d *drawing) text(x float64, y int, attributes, text string) {
	fmt.Fprintf(d, "<text x=\"%.0f\" y=\"%d\" %s>%s</text>\n", x, y, attributes, html.EscapeString(text))
}

func (d *drawing) bar(from, to float64, colour string, opacity float64) {
	fmt.Fprintf(d, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"14\" fill=\"%s\" opacity=\"%g\"/>\n",
		barStart+from*barWidth, d.y-12, (to-from)*barWidth, colour, opacity)
}

// chart draws the workloads that bobbin and a peer have both run, on the usual cluster and with default settings.
func chart(rows []row) ([]byte, error) {
	var d drawing
	for _, p := range panels {
		d.panel(p, rows)
	}
	if d.y == 0 {
		return nil, errors.New("no workload has figures of both bobbin and Spark, DuckDB or Sail, so there is nothing to draw")
	}
	d.text(0, d.y+18, "", "Shorter is better, and each workload has its own scale. Brackets give multiples of bobbin's.")
	d.text(0, d.y+36, "", "The faint part of a bar is start-up. bobbin's bars include its own.")
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="sans-serif" font-size="13" fill="%s">`+"\n<title>bobbin and its peers</title>\n%s</svg>\n",
		chartWidth, d.y+44, inkColour, d.Bytes()), nil
}

func (d *drawing) panel(p panel, rows []row) {
	started := false
	for _, ours := range rows {
		group := []row{ours}
		for _, peer := range p.engines[1:] {
			if r, ok := find(rows, ours.title(), peer); ok {
				group = append(group, r)
			}
		}
		// Away from YARN, the mean stands for its queries.
		_, hasMean := find(rows, figure{Workload: meanName, Size: ours.Size}.title(), "embedded")
		summed := hasMean && ours.Engine == "embedded" && strings.HasPrefix(ours.Workload, "tpch-")
		if ours.Engine != p.engines[0] || ours.Setup != "" || len(group) == 1 || summed {
			continue
		}
		if !started {
			d.text(0, d.y+24, `font-size="16" font-weight="bold"`, p.title)
			started, d.y = true, d.y+32
		}
		d.group(p, group)
	}
}

func (d *drawing) group(p panel, group []row) {
	total := func(r row) float64 {
		all, _ := p.seconds(r.measurement)
		return all
	}
	ours, longest := total(group[0]), total(slices.MaxFunc(group, func(a, b row) int { return cmp.Compare(total(a), total(b)) }))
	d.text(0, d.y+barStep, `font-weight="bold"`, displayNames.Replace(group[0].Workload))
	d.text(0, d.y+2*barStep, "", group[0].Size)
	for i, r := range group {
		d.y += barStep
		all, work := p.seconds(r.measurement)
		colour, label := ourColour, number(all)
		if i > 0 {
			colour, label = peerColour, fmt.Sprintf("%s (%s×), or %s (%s×) without start-up",
				label, number(all/ours), number(work), number(work/ours))
		}
		work = cmp.Or(work, all)
		d.text(engineEnd, d.y, `text-anchor="end"`, displayNames.Replace(r.Engine))
		d.bar(0, work/longest, colour, 1)
		d.bar(work/longest, all/longest, colour, 0.4)
		d.text(barStart+all/longest*barWidth+6, d.y, "", label)
	}
	d.y += 12
}
