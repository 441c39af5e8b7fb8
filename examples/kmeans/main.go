// Kmeans finds K clusters of points, running one job of a session for each round: kmeans [generic options] IN K
//
// An input line is two numbers. The centres are printed.
package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"

	"github.com/bobbin-mr/bobbin"
)

const maxRounds, closeEnough = 50, 1e-6

type point struct{ X, Y float64 }

func (p point) distance(q point) float64 { return math.Hypot(p.X-q.X, p.Y-q.Y) }

func parsePoint(line []byte) (p point, err error) {
	_, err = fmt.Sscan(string(line), &p.X, &p.Y)
	return p, err
}

// total is the sum of N points.
type total struct{ X, Y, N float64 }

func add(a, b total) total { return total{a.X + b.X, a.Y + b.Y, a.N + b.N} }

type round struct {
	In, Out string
	Centres []point
}

var assign = bobbin.Define("kmeans", func(j *bobbin.Job, r round) error {
	s := bobbin.NewShuffle(j, bobbin.Long, bobbin.Struct[total]())
	s.Fold = add
	bobbin.Map(s, bobbin.Lines(r.In), r.nearest)
	bobbin.Reduce(s, bobbin.SequenceFileOutput(r.Out, bobbin.Long, bobbin.Struct[point]()), mean)
	return nil
})

func (r round) nearest(_ *bobbin.Task, lines iter.Seq2[int64, []byte], emit func(int64, total)) error {
	for _, line := range lines {
		p, err := parsePoint(line)
		if err != nil {
			return err
		}
		best := 0
		for i, centre := range r.Centres {
			if p.distance(centre) < p.distance(r.Centres[best]) {
				best = i
			}
		}
		emit(int64(best), total{p.X, p.Y, 1})
	}
	return nil
}

func mean(_ *bobbin.Task, clusters bobbin.Groups[int64, total], emit func(int64, point)) error {
	for cluster, totals := range clusters {
		var sum total
		for t := range totals.All() {
			sum = add(sum, t)
		}
		emit(cluster, point{sum.X / sum.N, sum.Y / sum.N})
	}
	return nil
}

// cluster starts from the first k different points.
func cluster(ctx context.Context, c *bobbin.Client, in string, k int) ([]point, error) {
	s, err := c.Session(ctx)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	r := round{In: in}
	err = bobbin.Read(ctx, c, bobbin.Lines(in), func(_ int64, line []byte) bool {
		if p, err := parsePoint(line); err == nil && !slices.Contains(r.Centres, p) {
			r.Centres = append(r.Centres, p)
		}
		return len(r.Centres) < k
	})
	for n, moved := 0, math.Inf(1); err == nil && n < maxRounds && moved > closeEnough; n++ {
		r.Out = s.TempDir()
		if _, err = assign.Run(ctx, s, r); err != nil {
			break
		}
		moved = 0
		written := bobbin.SequenceFiles(bobbin.Long, bobbin.Struct[point](), r.Out)
		err = bobbin.Read(ctx, c, written, func(i int64, centre point) bool {
			moved, r.Centres[i] = max(moved, centre.distance(r.Centres[i])), centre
			return true
		})
	}
	return r.Centres, err
}

func main() {
	bobbin.Main(func(ctx context.Context, c *bobbin.Client, args []string) error {
		if len(args) != 2 {
			return errors.New("usage: kmeans [-D name=value]... IN K")
		}
		k, err := strconv.Atoi(args[1])
		if err != nil || k < 1 {
			return fmt.Errorf("%q is not a number of clusters", args[1])
		}
		centres, err := cluster(ctx, c, args[0], k)
		if err != nil {
			return err
		}
		for _, centre := range centres {
			fmt.Printf("%.4f %.4f\n", centre.X, centre.Y)
		}
		return nil
	})
}
