package outline

import (
	"slices"
	"strings"
)

// A graph that needs more lanes than this is too tangled to read, and is left to the words.
const mostLanes = 12

// A Row is one stage's slice of the graph's drawing, in which records flow down vertical lanes.
type Row struct {
	Node  int    // The stage sits in this lane.
	Lanes []Lane // All rows have as many.
}

// A Lane is one column of a Row.
type Lane struct {
	Above, Below bool // A line comes from the row above, and one goes on to the row below.
	Feeds        bool // The stage reads from the line above.
}

// drawRows takes, for each stage, the numbers of the earlier stages that it reads from.
func drawRows(sources [][]int) []Row {
	lastReader := map[int]int{}
	for i, numbers := range sources {
		for _, n := range numbers {
			lastReader[n] = i + 1
		}
	}
	var (
		rows    = make([]Row, len(sources))
		writers [mostLanes]int // A lane carries the records of this stage, or is free at 0.
		width   int
	)
	for i := range rows {
		lanes, node := make([]Lane, mostLanes), -1
		for k, writer := range writers {
			lanes[k] = Lane{Above: writer != 0, Below: lastReader[writer] > i+1, Feeds: slices.Contains(sources[i], writer)}
			if lanes[k].Below {
				continue
			}
			if writers[k] = 0; node < 0 || lanes[k].Feeds && !lanes[node].Feeds {
				node = k
			}
		}
		if node < 0 {
			return slices.Repeat([]Row{{Lanes: make([]Lane, 1)}}, len(rows))
		}
		if lastReader[i+1] > 0 {
			writers[node], lanes[node].Below = i+1, true
		}
		rows[i], width = Row{node, lanes}, max(width, node+1)
	}
	for i := range rows {
		rows[i].Lanes = rows[i].Lanes[:width]
	}
	return rows
}

// text draws the row's own line around a mark for the stage, and what stands before each further line.
func (r Row) text(mark string) (first, further string) {
	left, right := r.Node, r.Node
	for k, lane := range r.Lanes {
		if lane.Feeds {
			left, right = min(left, k), max(right, k)
		}
	}
	var a, b strings.Builder
	for k, lane := range r.Lanes {
		switch {
		case k == r.Node:
			a.WriteString(mark)
		case lane.Feeds && k == left:
			a.WriteString(either(lane.Below, "├", "╰"))
		case lane.Feeds && k == right:
			a.WriteString(either(lane.Below, "┤", "╯"))
		case lane.Feeds:
			a.WriteString(either(lane.Below, "┼", "┴"))
		default:
			a.WriteString(either(lane.Above, "│", either(left < k && k < right, "─", " ")))
		}
		a.WriteString(either(left <= k && k < right, "─", " "))
		b.WriteString(either(lane.Below, "│ ", "  "))
	}
	return a.String(), b.String()
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
