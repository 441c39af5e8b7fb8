package graph

import (
	"encoding/binary"
	"hash/fnv"
	"slices"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
)

// A Plan is how one stage runs, which is fixed once enough is known of what it reads.
type Plan struct {
	Tasks      int
	To         int    // The tasks write to this exchange, or to None.
	Broadcasts []Read // These are the stage's own broadcasts, and the small sides of its joins.
	Reasons
	// Version tells this plan, with the data that it reads, from any other of the stage.
	// The results of two versions must never be mixed.
	Version uint64

	whole  []Read  // A task of a stage that is not automatic reads its one partition of these.
	shares []share // An automatic stage has one of these for each task.
}

// Reasons are the sizes that decided a plan, each to within a tenth.
type Reasons struct {
	Joins []JoinSize // These are the stage's joins, up to the first that is not broadcast.

	// The rest is for an automatic stage.
	Sides           []int64 // These are the sizes of the exchanges that it merges.
	Target          int64   // A task should get about this much.
	Divided, Pieces int     // So many partitions were too large for one task, and went to so many.
	DividedBytes    int64
}

// A JoinSize is the size of a join's Build side, and how much its stage could still broadcast.
type JoinSize struct{ Bytes, Room int64 }

// Broadcast reports whether the side is small enough.
func (j JoinSize) Broadcast() bool { return j.Bytes <= j.Room }

// A Read is the part of an exchange that one task reads.
type Read struct {
	Exchange     int
	First, Count int // These are its partitions.
	Writers      []Span
	Version      uint64 // Two reads of the whole exchange give the same records if this is the same.
}

// A Span is a range of tasks.
type Span struct {
	Kind         ids.Kind
	First, Count int
}

// Place returns the place of a task among the read's writers, or None.
func (r *Read) Place(task ids.Task) int {
	before := 0
	for _, s := range r.Writers {
		if s.Kind == task.Kind && task.Index >= s.First && task.Index < s.First+s.Count {
			return before + task.Index - s.First
		}
		before += s.Count
	}
	return None
}

// WriterCount returns how many tasks the read takes records from.
func (r *Read) WriterCount() (n int) {
	for _, s := range r.Writers {
		n += s.Count
	}
	return n
}

// Reads returns what the stage's task of that place merges.
func (p *Plan) Reads(task int) []Read {
	if p.shares != nil {
		return p.shares[task].reads
	}
	reads := slices.Clone(p.whole)
	for i := range reads {
		reads[i].First, reads[i].Count = task, 1
	}
	return reads
}

// Bytes returns about how much a task of an automatic stage reads, and false for any other stage.
func (p *Plan) Bytes(task int) (int64, bool) {
	if p.shares == nil {
		return 0, false
	}
	return p.shares[task].bytes, true
}

// Exchanges lists all that the stage reads under this plan.
func (p *Plan) Exchanges() (exchanges []int) {
	for _, r := range slices.Concat(p.whole, p.Broadcasts) {
		exchanges = append(exchanges, r.Exchange)
	}
	return exchanges
}

// A Planner makes the stages' plans from the results of their tasks.
type Planner struct {
	graph   *Graph
	stages  []stageState
	writers [][]int
}

type stageState struct {
	varies  bool
	plan    *Plan
	results []result
	done    int
}

type result struct {
	done    bool
	attempt int
	sizes   Sizes
}

// NewPlanner takes a graph that has been laid out.
func NewPlanner(g *Graph) *Planner {
	p := &Planner{graph: g, stages: make([]stageState, len(g.Stages))}
	for exchange := range g.Exchanges {
		p.writers = append(p.writers, g.Writers(exchange))
	}
	order, _ := g.Order()
	for _, i := range order {
		p.stages[i].varies = g.Stages[i].Kind() == ids.Reduce || slices.ContainsFunc(g.Stages[i].Reads(), p.exchangeVaries)
	}
	return p
}

// Varies reports whether a stage's tasks may write other records when they run again. A reducer's may, because
// the order of equal keys is not defined, and so may those of any task that reads what a reducer wrote.
func (p *Planner) Varies(stage int) bool { return p.stages[stage].varies }

func (p *Planner) exchangeVaries(exchange int) bool {
	return slices.ContainsFunc(p.writers[exchange], p.Varies)
}

// Done notes a task's result. A later one changes nothing, unless the first has been forgotten.
func (p *Planner) Done(stage, task, attempt int, sizes Sizes) {
	if s := &p.stages[stage]; !s.results[task].done {
		s.results[task] = result{done: true, attempt: attempt, sizes: sizes}
		s.done++
	}
}

// Forget drops a task's result. The plans that were made from it must be dropped too.
func (p *Planner) Forget(stage, task int) {
	if s := &p.stages[stage]; s.results[task].done {
		s.results[task] = result{}
		s.done--
	}
}

// Drop forgets a stage's plan and all its results.
func (p *Planner) Drop(stage int) { p.stages[stage] = stageState{varies: p.stages[stage].varies} }

// Plan returns a stage's plan, or nil while that waits for other stages.
func (p *Planner) Plan(stage int) *Plan {
	s := &p.stages[stage]
	if s.plan == nil {
		if s.plan = p.makePlan(stage); s.plan != nil {
			s.results = make([]result, s.plan.Tasks)
		}
	}
	return s.plan
}

func (p *Planner) makePlan(stage int) *Plan {
	s := &p.graph.Stages[stage]
	plan := &Plan{Tasks: s.Tasks, To: s.To}
	for _, exchange := range s.From {
		read, known := p.whole(exchange, p.graph.IsAutomatic(stage))
		if !known {
			return nil
		}
		plan.whole = append(plan.whole, read)
	}
	if slices.ContainsFunc(plan.whole, func(r Read) bool { return r.Writers == nil }) {
		return &Plan{To: None} // The join was done by broadcast, so its reducers have nothing left to do.
	}
	if !p.route(s, plan) {
		return nil
	}
	version := []uint64{uint64(plan.To)}
	if p.graph.IsAutomatic(stage) {
		version = append(version, p.divide(plan)...)
	}
	for _, r := range slices.Concat(plan.whole, plan.Broadcasts) {
		version = append(version, r.Version)
	}
	plan.Version = digest(version)
	return plan
}

// route finds what the stage reads whole and where it writes. It reports false if that cannot be known yet.
func (p *Planner) route(s *Stage, plan *Plan) bool {
	for _, exchange := range s.Broadcasts {
		read, known := p.whole(exchange, false)
		if !known {
			return false
		}
		plan.Broadcasts = append(plan.Broadcasts, read)
	}
	room := p.graph.BroadcastBytes
	for _, join := range s.Joins {
		read, known := p.whole(join.Build, true)
		if !known {
			return false
		}
		size := JoinSize{Room: room}
		for _, sizes := range p.sizes(read) {
			for partition := range sizes {
				size.Bytes += sizes.At(partition)
			}
		}
		if plan.Joins, room = append(plan.Joins, size), room-size.Bytes; !size.Broadcast() {
			plan.To = join.Probe
			break
		}
		plan.Broadcasts = append(plan.Broadcasts, read)
	}
	return true
}

// whole returns the read of all of an exchange, once its writers are known. If their results are needed, for their
// sizes or because they vary, it waits for those too.
func (p *Planner) whole(exchange int, measured bool) (read Read, known bool) {
	read = Read{Exchange: exchange, Count: p.graph.Exchanges[exchange].Partitions}
	var version []uint64
	for _, writer := range p.writers[exchange] {
		s := &p.stages[writer]
		switch {
		case s.plan == nil:
			return read, false
		case s.plan.To != exchange:
			continue
		case (measured || s.varies) && s.done < s.plan.Tasks:
			return read, false
		}
		stage := &p.graph.Stages[writer]
		read.Writers = append(read.Writers, Span{Kind: stage.Kind(), First: stage.First, Count: s.plan.Tasks})
		version = append(version, uint64(writer), s.plan.Version)
		for i := 0; s.varies && i < len(s.results); i++ {
			version = append(version, uint64(s.results[i].attempt))
		}
	}
	read.Version = digest(version)
	return read, true
}

// sizes returns those of each writer of a whole exchange, in the order of its Writers.
func (p *Planner) sizes(read Read) (all []Sizes) {
	for _, writer := range p.writers[read.Exchange] {
		if s := &p.stages[writer]; s.plan.To == read.Exchange {
			for _, r := range s.results {
				all = append(all, r.sizes)
			}
		}
	}
	return all
}

func digest(numbers []uint64) uint64 {
	h := fnv.New64a()
	_ = binary.Write(h, binary.BigEndian, numbers) // A hash takes every write.
	return h.Sum64()
}
