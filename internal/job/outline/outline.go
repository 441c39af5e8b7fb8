// Package outline describes a job's stages to people: how they are connected, how far each has come, and how each join
// was done. The terminal, the job's page and a printed plan all show the same outline.
package outline

import (
	"slices"
	"strings"
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
)

// State is how far a stage has come.
type State uint8

// The states of a stage.
const (
	Waiting State = iota
	Running
	Done
	Skipped // It would have merged the sides of a join, and that was done by broadcast.
	Failed
	Stopped // The job ended first.
)

func (s State) String() string {
	return [...]string{"waiting", "running", "done", "skipped", "failed", "stopped"}[s]
}

// Figures are what the master knows of one stage. The zero value is that of a job that has not started.
type Figures struct {
	State    State
	Progress float64 // This goes from 0 to 1.
	Took     time.Duration

	Planned bool // Until then, To and Reasons are not known, nor is Tasks for an automatic stage.
	To      int
	Reasons graph.Reasons

	Tasks, Finished int
	Traffic
	// Skew is the most records that a task has read, over the average of the others that have finished, or else 0.
	Skew float64
}

// Traffic is what some tasks have read and written.
type Traffic struct{ RecordsIn, BytesIn, RecordsOut, BytesOut int64 }

// Add adds other so many times, which may be -1.
func (t *Traffic) Add(other Traffic, times int64) {
	t.RecordsIn += times * other.RecordsIn
	t.BytesIn += times * other.BytesIn
	t.RecordsOut += times * other.RecordsOut
	t.BytesOut += times * other.BytesOut
}

// A Stage is one entry of an outline.
type Stage struct {
	Figures
	Index  int // This is its place in the graph.
	Number int
	Name   string
	Kind   ids.Kind
	From   string   // This names the stages whose shuffles it reads, as in "stages 1 and 2".
	Notes  []string // These say what it loads, and how its joins are done.
	Row    Row
}

// Of lists the stages of a graph that has been laid out, by their numbers. The figures are in the graph's order, or nil.
// A join that has not been decided is drawn as a shuffle, because that connects all the stages.
func Of(g *graph.Graph, figures []Figures) []Stage {
	if figures == nil {
		figures = make([]Figures, len(g.Stages))
	}
	w := wiring{Graph: g, writers: map[int][]int{}, mergers: map[int][]int{}}
	stages := make([]Stage, len(g.Stages))
	for i := range g.Stages {
		s, f := &g.Stages[i], figures[i]
		name := strings.Join(strings.Fields(s.Name), " ")
		stages[s.Number-1] = Stage{Figures: f, Index: i, Number: s.Number, Name: name, Kind: s.Kind()}
		to := s.To
		if f.Planned {
			to = f.To
		} else if len(s.Joins) > 0 {
			to = s.Joins[0].Probe
		}
		w.writers[to] = append(w.writers[to], s.Number)
		for _, exchange := range s.From {
			w.mergers[exchange] = append(w.mergers[exchange], s.Number)
		}
	}
	sources := make([][]int, len(stages))
	for i := range stages {
		s := &stages[i]
		if s.State == Skipped {
			s.Notes = []string{"skipped, since its join was done by broadcast"}
			continue
		}
		planned := &g.Stages[s.Index]
		s.From, s.Notes = named(w.writersOf(planned.From...)), w.notes(planned, s.Figures)
		reads := slices.Concat(planned.From, planned.Broadcasts)
		for k, size := range s.Reasons.Joins {
			if size.Broadcast() {
				reads = append(reads, planned.Joins[k].Build)
			}
		}
		sources[i] = w.writersOf(reads...)
	}
	for i, row := range drawRows(sources) {
		stages[i].Row = row
	}
	return stages
}

// wiring has the numbers of the stages at the two ends of each exchange.
type wiring struct {
	*graph.Graph
	writers, mergers map[int][]int
}

func (w wiring) writersOf(exchanges ...int) (numbers []int) {
	for _, exchange := range exchanges {
		numbers = append(numbers, w.writers[exchange]...)
	}
	return numbers
}
