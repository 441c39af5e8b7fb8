// Package graph is the shape of a job: stages of like tasks, and the exchanges that carry records between them.
// It also makes the choices that wait for the data's real size. It is pure, so that the scheduler, a restarted
// master and a test all choose alike.
//
// Hadoop's tools know only maps and reducers. So a stage that reads splits counts as maps, one that reads a shuffle
// counts as reducers, and each stage has its own range of task numbers.
package graph

import (
	"errors"
	"fmt"
	"slices"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
)

// None stands for no exchange.
const None = -1

// MaxStages keeps the choices that visit every stage quick.
const MaxStages = 1000

// Graph is a job's stages and exchanges, which refer to each other by their places in these lists.
type Graph struct {
	Stages    []Stage
	Exchanges []Exchange

	ReducerBytes   int64 // An automatic stage gives a task about this much at most.
	BroadcastBytes int64 // The joins of one stage broadcast this much at most, between them.
}

// An Exchange is sorted, partitioned records on the nodes' local disks.
type Exchange struct {
	Partitions int
	Automatic  bool `json:",omitempty"` // Neighbouring partitions go to one task, by their sizes.
	Divisible  bool `json:",omitempty"` // Several tasks may share one of its partitions, each with all of the other side's.
}

// A Stage is tasks that run the same code. Each of them writes to one exchange at most.
type Stage struct {
	Name       string
	Input      int    // This is the place of a map stage's input among the job's.
	From       []int  `json:",omitempty"` // Each task merges its partitions of these. A map stage has none.
	Broadcasts []int  `json:",omitempty"` // Each task may read the whole of these.
	Joins      []Join `json:",omitempty"` // The stage's records meet these in order, on their way to To.
	To         int

	First, Tasks int // These task numbers are the stage's. An automatic stage may use fewer.
	Number       int // People know the stage by this, which is its place in Order, counted from 1.
}

// A Join is the two sides of a shuffle. If Build turns out small, a stage reads the whole of it and goes on.
// Otherwise the stage writes to Probe and ends there, and the shuffle's reducers do the rest.
type Join struct{ Build, Probe int }

// Kind is what Hadoop takes the stage's tasks for.
func (s *Stage) Kind() ids.Kind {
	if len(s.From) == 0 {
		return ids.Map
	}
	return ids.Reduce
}

// Reads lists the exchanges that the stage may read.
func (s *Stage) Reads() []int {
	reads := slices.Concat(s.From, s.Broadcasts)
	for _, j := range s.Joins {
		reads = append(reads, j.Build)
	}
	return reads
}

// MayWrite reports whether the stage's records may go to an exchange.
func (s *Stage) MayWrite(exchange int) bool {
	return s.To == exchange || slices.ContainsFunc(s.Joins, func(j Join) bool { return j.Probe == exchange })
}

// Simple returns the graph of one Hadoop job, which has been laid out.
func Simple(maps, reducers int) Graph {
	if reducers == 0 {
		return Graph{Stages: []Stage{{Name: "map", To: None, Tasks: maps, Number: 1}}}
	}
	return Graph{
		Stages: []Stage{
			{Name: "map", Tasks: maps, Number: 1}, {Name: "reduce", From: []int{0}, To: None, Tasks: reducers, Number: 2},
		},
		Exchanges: []Exchange{{Partitions: reducers}},
	}
}

// IsSimple reports whether Hadoop could run the graph as one job.
func (g *Graph) IsSimple() bool {
	reducers := 0
	for i := range g.Stages {
		if s := &g.Stages[i]; s.Kind() == ids.Reduce {
			reducers++
		} else if len(g.Exchanges) > 0 && s.To != 0 {
			return false
		}
	}
	return len(g.Exchanges) == 0 || len(g.Exchanges) == 1 && reducers == 1 && !g.Exchanges[0].Automatic
}

// Tasks returns how many task numbers of a kind the stages have between them.
func (g *Graph) Tasks(kind ids.Kind) (n int) {
	for i := range g.Stages {
		if g.Stages[i].Kind() == kind {
			n += g.Stages[i].Tasks
		}
	}
	return n
}

// StageOf returns the stage that has a task's number, or None.
func (g *Graph) StageOf(task ids.Task) int {
	return slices.IndexFunc(g.Stages, func(s Stage) bool {
		return s.Kind() == task.Kind && task.Index >= s.First && task.Index < s.First+s.Tasks
	})
}

// InStage returns words such as ` in stage 3 "count"` for a message about a task. They are empty if they would only
// repeat that the task is the job's map or reducer.
func (g *Graph) InStage(stage int) string {
	s := &g.Stages[stage]
	if s.Name == s.Kind().String() && len(g.Stages) <= 1+len(g.Exchanges) && g.IsSimple() {
		return ""
	}
	return fmt.Sprintf(" in stage %d %q", s.Number, s.Name)
}

// IsAutomatic reports whether the number of a stage's tasks is chosen while the job runs.
func (g *Graph) IsAutomatic(stage int) bool {
	from := g.Stages[stage].From
	return len(from) > 0 && g.Exchanges[from[0]].Automatic
}

// Measured reports whether any choice depends on the sizes of an exchange's partitions.
func (g *Graph) Measured(exchange int) bool {
	return g.Exchanges[exchange].Automatic || slices.ContainsFunc(g.Stages, func(s Stage) bool {
		return slices.ContainsFunc(s.Joins, func(j Join) bool { return j.Build == exchange })
	})
}

// Writers lists the stages that may write to an exchange.
func (g *Graph) Writers(exchange int) (stages []int) {
	for i := range g.Stages {
		if g.Stages[i].MayWrite(exchange) {
			stages = append(stages, i)
		}
	}
	return stages
}

// Order lists the stages so that each comes after all that it may read from.
func (g *Graph) Order() ([]int, error) {
	if len(g.Stages) > MaxStages {
		return nil, fmt.Errorf("it has %d stages, and a job may have %d; run it as several jobs", len(g.Stages), MaxStages)
	}
	var (
		order         []int
		entered, left = make([]bool, len(g.Stages)), make([]bool, len(g.Stages))
		visit         func(int) bool
	)
	visit = func(stage int) bool {
		if entered[stage] {
			return left[stage]
		}
		entered[stage] = true
		for _, exchange := range g.Stages[stage].Reads() {
			if slices.ContainsFunc(g.Writers(exchange), func(writer int) bool { return !visit(writer) }) {
				return false
			}
		}
		left[stage], order = true, append(order, stage)
		return true
	}
	for stage := range g.Stages {
		if !visit(stage) {
			return nil, errors.New("its stages form a circle, in which " + g.Stages[stage].Name + " waits for ever")
		}
	}
	return order, nil
}

// An automatic exchange has so many partitions. There are a few for each task that a job of its size may need.
const (
	leastPartitions   = 16
	mostPartitions    = 2048
	partitionsPerTask = 4
)

// LayOut numbers the tasks, given how many splits each input has and their size in all. Maps are numbered in the order
// of the inputs. Reducers are numbered from the last stage backwards, so that the job's output starts at part-r-00000.
func (g *Graph) LayOut(splits []int, inputBytes int64) error {
	order, err := g.Order()
	if err != nil {
		return err
	}
	for i := range g.Exchanges {
		if e := &g.Exchanges[i]; e.Automatic {
			e.Partitions = int(min(max(inputBytes/max(1, g.ReducerBytes/partitionsPerTask), leastPartitions), mostPartitions))
		}
	}
	next := 0
	for place, i := range slices.Backward(order) {
		s := &g.Stages[i]
		if s.Number = place + 1; s.Kind() == ids.Map {
			s.First, s.Tasks = 0, splits[s.Input]
			for _, earlier := range splits[:s.Input] {
				s.First += earlier
			}
			continue
		}
		s.First, s.Tasks = next, g.Exchanges[s.From[0]].Partitions
		if g.IsAutomatic(i) && slices.ContainsFunc(s.From, func(e int) bool { return g.Exchanges[e].Divisible }) {
			s.Tasks *= 2
		}
		next += s.Tasks
	}
	return nil
}

// SameShape reports whether two graphs are of one job, though only one of them may have been laid out.
func (g *Graph) SameShape(other *Graph) bool {
	return slices.EqualFunc(g.Stages, other.Stages, func(a, b Stage) bool {
		return a.Input == b.Input && a.To == b.To && slices.Equal(a.Reads(), b.Reads())
	}) && slices.EqualFunc(g.Exchanges, other.Exchanges, func(a, b Exchange) bool { return a == b || a.Automatic && b.Automatic })
}
