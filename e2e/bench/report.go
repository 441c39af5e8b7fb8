package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
)

func (m measurement) String() string {
	parts := []string{number(m.Wall) + " s", number(m.CPU) + " CPU-s", number(m.Memory) + " GB-s", number(m.PeakMB) + " MB at most",
		number(m.WorkWall) + " s without start-up", number(m.WorkCPU) + " CPU-s without start-up"}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part[0] == '-' }), ", ")
}

// report prints a Markdown table. It sets an engine on YARN against bobbin on YARN, and any other against embedded bobbin.
// bobbin's own figures always include its start-up.
func report(w io.Writer, rows []row) error {
	table := tabwriter.NewWriter(w, 0, 0, 1, ' ', 0)
	line := func(cells ...string) { fmt.Fprintf(table, "| %s\t|\n", strings.Join(cells, "\t| ")) }
	heads := []string{"Workload", "Engine", "Wall / CPU / GB-s", "Times bobbin's", "No start-up: wall / CPU", "Times bobbin's",
		"Peak MB", "Local maps", "Wall (runs)"}
	line(heads...)
	line(slices.Repeat([]string{"---"}, len(heads))...)
	for _, r := range rows {
		base, _ := find(rows, r.title(), "bobbin")
		if slices.ContainsFunc(engines, func(e engine) bool { return e.name == r.Engine && e.local }) {
			base, _ = find(rows, r.title(), "embedded")
		}
		if base.Engine == r.Engine {
			base = row{}
		}
		spread, share := "", ""
		if n := len(r.walls); n > 1 {
			spread = fmt.Sprintf("%s–%s (%d)", number(r.walls[0]), number(r.walls[n-1]), n)
		}
		if r.LocalShare > 0 {
			share = fmt.Sprintf("%.0f%%", 100*r.LocalShare)
		}
		line(r.title(), r.Engine, numbers(r.Wall, r.CPU, r.Memory), numbers(r.Wall/base.Wall, r.CPU/base.CPU, r.Memory/base.Memory),
			numbers(r.WorkWall, r.WorkCPU), numbers(r.WorkWall/base.Wall, r.WorkCPU/base.CPU), number(r.PeakMB), share, spread)
	}
	return table.Flush()
}

// number gives at least two digits of a figure, or a dash for one that is not known.
func number(x float64) string {
	switch {
	case !(x > 0) || math.IsInf(x, 0):
		return "-"
	case x < 1:
		return fmt.Sprintf("%.2f", x)
	case x < 100:
		return fmt.Sprintf("%.1f", x)
	}
	return fmt.Sprintf("%.0f", x)
}

// numbers leaves out the unknown figures at the end.
func numbers(figures ...float64) string {
	var texts []string
	for _, x := range figures {
		texts = append(texts, number(x))
	}
	return strings.TrimRight(strings.Join(texts, " / "), " /-")
}
