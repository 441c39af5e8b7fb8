package graph

import "slices"

// leastShare is the fraction of Graph.ReducerBytes below which more tasks cost more than they gain.
const leastShare = 8

// A share is the input of one task of an automatic stage.
type share struct {
	reads []Read
	bytes int64
}

// A side is one exchange that an automatic stage reads.
type side struct {
	Read
	divisible  bool
	writers    []Sizes
	partitions []int64 // These are the sums over the writers.
}

// divide gives the plan its tasks, and returns numbers that tell this division from any other.
// It aims at as many tasks as wrote the data, since so many could run at once.
func (p *Planner) divide(plan *Plan) (version []uint64) {
	var (
		sides   []side
		total   int64
		writers int
	)
	for _, read := range plan.whole {
		s := side{Read: read, divisible: p.graph.Exchanges[read.Exchange].Divisible, writers: p.sizes(read)}
		s.partitions = make([]int64, read.Count)
		before := total
		for _, sizes := range s.writers {
			for i := range s.partitions {
				s.partitions[i] += sizes.At(i)
				total += sizes.At(i)
			}
		}
		sides, writers = append(sides, s), writers+len(s.writers)
		plan.Sides = append(plan.Sides, total-before)
	}
	most := p.graph.ReducerBytes
	for target := min(max(total/int64(max(writers, 1)), most/leastShare, 1), most); ; target = 2*target + 1 {
		if plan.shares = sharesOf(sides, target, &plan.Reasons); len(plan.shares) <= plan.Tasks {
			break
		}
	}
	plan.Tasks = len(plan.shares)
	for _, s := range plan.shares {
		for _, r := range s.reads {
			version = append(version, uint64(r.Count), uint64(r.WriterCount()))
		}
	}
	return version
}

// sharesOf joins neighbouring partitions until they reach the target, and divides those that are far above it.
func sharesOf(sides []side, target int64, r *Reasons) (shares []share) {
	r.Target, r.Divided, r.Pieces, r.DividedBytes = target, 0, 0, 0
	first, bytes := 0, int64(0)
	flush := func(end int) {
		if end > first {
			shares = append(shares, share{reads: readsOf(sides, first, end), bytes: bytes})
		}
		first, bytes = end, 0
	}
	for partition := range sides[0].Count {
		size := int64(0)
		for _, s := range sides {
			size += s.partitions[partition]
		}
		if pieces := piecesOf(sides, partition, size, target); len(pieces) > 1 {
			if bytes > 0 {
				flush(partition)
			}
			shares, first = append(shares, pieces...), partition+1
			r.Divided, r.Pieces, r.DividedBytes = r.Divided+1, r.Pieces+len(pieces), r.DividedBytes+size
			continue
		}
		if bytes > 0 && size > 0 && bytes+size > target {
			flush(partition)
		}
		bytes += size
	}
	if bytes > 0 || shares == nil {
		flush(sides[0].Count)
	}
	return shares
}

func readsOf(sides []side, first, end int) []Read {
	reads := make([]Read, len(sides))
	for i, s := range sides {
		reads[i] = s.Read
		reads[i].First, reads[i].Count = first, end-first
	}
	return reads
}

// piecesOf divides the largest divisible side of a partition by its writers. Each piece reads all of the other
// side again, so it is made at least twice as large as that.
func piecesOf(sides []side, partition int, size, target int64) (pieces []share) {
	hot := None
	for i, s := range sides {
		if s.divisible && (hot == None || s.partitions[partition] > sides[hot].partitions[partition]) {
			hot = i
		}
	}
	if hot == None {
		return nil
	}
	s := sides[hot]
	rest := size - s.partitions[partition]
	if target = max(target, 2*rest); s.partitions[partition] <= 2*target {
		return nil
	}
	first, bytes := 0, int64(0)
	for i, sizes := range s.writers {
		if bytes += sizes.At(partition); bytes >= target || i == len(s.writers)-1 && bytes > 0 {
			reads := readsOf(sides, partition, partition+1)
			reads[hot].Writers = cut(s.Writers, first, i+1)
			pieces, first, bytes = append(pieces, share{reads: reads, bytes: bytes + rest}), i+1, 0
		}
	}
	return pieces
}

// cut returns the tasks from one place up to another.
func cut(spans []Span, from, to int) []Span {
	spans = slices.Clone(spans)
	for i := range spans {
		s, count := &spans[i], spans[i].Count
		s.First, s.Count = s.First+max(from, 0), min(to, count)-max(from, 0)
		from, to = from-count, to-count
	}
	return slices.DeleteFunc(spans, func(s Span) bool { return s.Count <= 0 })
}
