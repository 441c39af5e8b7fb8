//go:build e2e

package troubleshooting

import (
	"iter"
	"maps"

	"github.com/bobbin-mr/bobbin"
)

type (
	lines  = iter.Seq2[int64, []byte]
	joined = bobbin.Groups[string, bool]
)

// pipeline counts the orders, in the files from 02 on, that may be in both the files 00 and 01. It then waits at the gate.
var pipeline = bobbin.Define("orders by customer", func(j *bobbin.Job, p paths) error {
	side := func(file, name string) *bobbin.Join[string, bool] {
		join := bobbin.NewJoin(j, bobbin.String, bobbin.Struct[bool]())
		join.DivideProbe = true
		bobbin.MapOnly(j, bobbin.Lines(p.In+file), join.Build, func(_ *bobbin.Task, in lines, emit func(string, bool)) error {
			for _, line := range in {
				emit(string(line), true)
			}
			return nil
		}).Named(name)
		return join
	}
	customers, regions := side("/00", "read customers (main.go:27)"), side("/01", "read regions, filter (main.go:28)")
	counts := bobbin.NewShuffle(j, bobbin.String, bobbin.Long)
	counts.Reducers, counts.Fold = bobbin.Auto, bobbin.Add
	// meet returns a function that takes an order through a join, and then to next.
	meet := func(join *bobbin.Join[string, bool]) func(*bobbin.Task, func(string)) func(string) {
		table := bobbin.Load(join.Build, func(_ *bobbin.Task, all iter.Seq2[string, bool]) (map[string]bool, error) {
			return maps.Collect(all), nil
		})
		return func(t *bobbin.Task, next func(string)) func(string) {
			if probe := join.Probe(t); probe != nil {
				return func(key string) { probe(key, false) }
			}
			return func(key string) {
				if table(t)[key] {
					next(key)
				}
			}
		}
	}
	meetCustomers, meetRegions := meet(customers), meet(regions)
	merge := func(groups joined, next func(string)) error {
		for key, values := range groups {
			orders, known := 0, false
			for isBuild := range values.All() {
				if known = known || isBuild; !isBuild {
					orders++
				}
			}
			for ; known && orders > 0; orders-- {
				next(key)
			}
		}
		return nil
	}
	orders := bobbin.Map(counts, bobbin.Lines(p.In+"/0[2-9]"), func(t *bobbin.Task, in lines, emit func(string, int64)) error {
		take := meetCustomers(t, meetRegions(t, func(key string) { emit(key, 1) }))
		for _, line := range in {
			take(string(line))
		}
		return nil
	}).Named("read orders, filter, join with customers, join with regions, count by customer (main.go:31)")
	customers.ProbedBy(orders)
	regions.ProbedBy(orders)
	regions.ProbedBy(bobbin.Reduce(customers.Shuffle, counts, func(t *bobbin.Task, groups joined, emit func(string, int64)) error {
		return merge(groups, meetRegions(t, func(key string) { emit(key, 1) }))
	}).Named("join with customers, join with regions (main.go:33)"))
	bobbin.Reduce(regions.Shuffle, counts, func(_ *bobbin.Task, groups joined, emit func(string, int64)) error {
		return merge(groups, func(key string) { emit(key, 1) })
	}).Named("join with regions (main.go:36)")
	bobbin.Reduce(counts, bobbin.TextOutput(p.Out, bobbin.String, bobbin.Long), sumAtGate[string](p)).
		Named("count, write (main.go:38)")
	return nil
})
