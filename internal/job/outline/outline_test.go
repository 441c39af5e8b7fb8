package outline

import (
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/internal/job/graph"
)

func draw(t *testing.T, stages ...graph.Stage) string {
	g := graph.Graph{Stages: stages, Exchanges: make([]graph.Exchange, len(stages))}
	if err := g.LayOut([]int{1}, 0); err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, s := range Of(&g, nil) {
		lines = append(lines, s.Lines(len(stages))[0])
	}
	return strings.Join(lines, "\n")
}

func TestLinesJoinAndFork(t *testing.T) {
	got := draw(t,
		graph.Stage{Name: "a", To: 0}, graph.Stage{Name: "b", To: 1}, graph.Stage{Name: "c\nd", To: 2},
		graph.Stage{Name: "of a and c", From: []int{0}, Broadcasts: []int{2}, To: 3},
		graph.Stage{Name: "of b", From: []int{1}, To: 3},
		graph.Stage{Name: "of c and both", From: []int{3}, Broadcasts: []int{2}, To: 4},
		graph.Stage{Name: "first reader", From: []int{4}, To: graph.None},
		graph.Stage{Name: "second reader", From: []int{4}, To: graph.None})
	want := `○     1 a
│ ○   2 b
│ │ ○ 3 c d
○─│─┤ 4 of a and c
│ ○ │ 5 of b
○─┴─╯ 6 of c and both
├─○   7 first reader
○     8 second reader`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestATangledGraphIsAList(t *testing.T) {
	stages := append(make([]graph.Stage, mostLanes+1), graph.Stage{Name: "all", From: []int{0}, To: graph.None})
	if got := draw(t, stages...); strings.Contains(got, "│") || !strings.HasSuffix(got, "\n○ 14 all") {
		t.Errorf("got\n%s", got)
	}
}
