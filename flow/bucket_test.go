package flow_test

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/bobbintest"
	"github.com/bobbin-mr/bobbin/flow"
)

// A crowd is two sides whose keys all fall in one bucket, which bobbintest's small memories must then divide many times.
// A line is a side, a key and a number. Each side has a hot key of its own, and one that they share.
type crowd struct {
	text        string
	left, right map[string][]string
}

func keyOf(line string) string { return strings.Fields(line)[1] }

func newCrowd() crowd {
	var keys []string
	for i, bucketOf := 0, flow.BucketsOf[string](); len(keys) < 60; i++ {
		if key := fmt.Sprint(strings.Repeat("k", i%2*20), i); bucketOf(key) == 7 {
			keys = append(keys, key)
		}
	}
	c, random := crowd{left: map[string][]string{}, right: map[string][]string{}}, rand.New(rand.NewPCG(1, 1))
	for i := range 400 {
		side, name, hot, key := c.left, "L", keys[1], keys[3+random.IntN(40)]
		if i%2 == 1 {
			side, name, hot, key = c.right, "R", keys[2], keys[20+random.IntN(40)]
		}
		key = []string{keys[0], hot, key, key, key, key}[random.IntN(6)]
		line := fmt.Sprint(name, " ", key, " ", i)
		c.text, side[key] = c.text+line+"\n", append(side[key], line)
	}
	return c
}

func sideOf(in lines, name string) flow.Keyed[string, string] {
	return flow.By(in.Where(func(line string) bool { return initial(line) == name }), keyOf)
}

func inOrder(rows []string) string { return strings.Join(slices.Sorted(slices.Values(rows)), "|") }

func TestJoinsOfABucketThatOutgrowsMemory(t *testing.T) {
	c := newCrowd()
	var pairs, matched, onlyLeft, onlyRight []string
	for key, left := range c.left {
		if c.right[key] == nil {
			onlyLeft = append(onlyLeft, left...)
			continue
		}
		matched = append(matched, left...)
		for _, l := range left {
			for _, r := range c.right[key] {
				pairs = append(pairs, l+r)
			}
		}
	}
	for key, right := range c.right {
		if c.left[key] == nil {
			onlyRight = append(onlyRight, right...)
		}
	}
	or := func(s *string) string {
		if s == nil {
			return ""
		}
		return *s
	}
	type side = flow.Keyed[string, string]
	check := func(want []string, join func(l, r side) lines) {
		t.Helper()
		gives(t, c.text, inOrder(want), func(_ *bobbin.Job, in lines) lines { return join(sideOf(in, "L"), sideOf(in, "R")) })
	}
	check(pairs, func(l, r side) lines { return flow.Join(l, r, func(l, r string) string { return l + r }) })
	check(slices.Concat(pairs, onlyLeft), func(l, r side) lines {
		return flow.LeftJoin(l, r, func(l string, r *string) string { return l + or(r) })
	})
	check(slices.Concat(pairs, onlyLeft, onlyRight), func(l, r side) lines {
		return flow.FullJoin(l, r, func(l, r *string) string { return or(l) + or(r) })
	})
	check(matched, flow.SemiJoin[string, string, string])
	check(onlyLeft, flow.AntiJoin[string, string, string])
}

func TestGroupsOfABucketThatOutgrowsMemory(t *testing.T) {
	c := newCrowd()
	var keys, counts, groups []string
	for key, left := range c.left {
		keys, counts = append(keys, key), append(counts, fmt.Sprint(key, "\t", len(left)))
		groups = append(groups, key+inOrder(left))
	}
	gives(t, c.text, inOrder(groups), func(_ *bobbin.Job, in lines) lines {
		return flow.Groups(sideOf(in, "L"), func(key string, rows iter.Seq[string], emit func(string)) {
			emit(key + inOrder(slices.Collect(rows)))
		})
	})
	gives(t, c.text, inOrder(counts), func(_ *bobbin.Job, in lines) flow.Rows[flow.Pair[string, int64]] {
		return flow.Count(sideOf(in, "L"))
	})
	gives(t, c.text, inOrder(keys), func(_ *bobbin.Job, in lines) lines {
		return flow.Map(in.Where(func(line string) bool { return initial(line) == "L" }), keyOf).Distinct()
	})
}

func TestAggregateChangesValuesWithAndWithoutPointers(t *testing.T) {
	type sums struct{ Rows, Bytes int }
	gives(t, "a\nabc\nb\n", "a\t2\t4|b\t1\t1", func(_ *bobbin.Job, in lines) flow.Rows[flow.Pair[string, sums]] {
		return flow.Aggregate(flow.By(in, initial), func(s *sums, line string) { s.Rows, s.Bytes = s.Rows+1, s.Bytes+len(line) },
			func(a, b sums) sums { return sums{a.Rows + b.Rows, a.Bytes + b.Bytes} })
	})
	gives(t, "a\nabc\nb\n", "a,abc|b", func(_ *bobbin.Job, in lines) lines {
		lists := flow.Aggregate(flow.By(in, initial), func(list *[]string, line string) { *list = append(*list, line) },
			func(a, b []string) []string { return slices.Sorted(slices.Values(append(a, b...))) })
		return flow.Map(lists, func(p flow.Pair[string, []string]) string { return strings.Join(p.Value, ",") })
	})
}

func TestCountersCountRowsAndNotBlocks(t *testing.T) {
	describe = func(_ *bobbin.Job, in lines, out string) {
		flow.Groups(flow.By(in, initial), func(key string, _ iter.Seq[string], emit func(string)) { emit(key) }).WriteText(out)
	}
	result := bobbintest.Run(t, described, paths{bobbintest.File(t, strings.Repeat("a\nb\n", 50)), bobbintest.OutputDir(t)})
	for _, name := range []string{"MAP_OUTPUT_RECORDS", "REDUCE_INPUT_RECORDS"} {
		if n := result.Counter("org.apache.hadoop.mapreduce.TaskCounter", name); n != 100 {
			t.Errorf("%s is %d, want 100", name, n)
		}
	}
}

func TestCountersCountKeysAndNotBuckets(t *testing.T) {
	c := newCrowd()
	check := func(want int, step func(in lines, out string)) {
		t.Helper()
		describe = func(_ *bobbin.Job, in lines, out string) { step(in, out) }
		result := bobbintest.Run(t, described, paths{bobbintest.File(t, c.text), bobbintest.OutputDir(t)})
		if n := result.Counter("org.apache.hadoop.mapreduce.TaskCounter", "REDUCE_INPUT_GROUPS"); n != int64(want) {
			t.Errorf("there were %d groups, want %d", n, want)
		}
	}
	check(len(c.left), func(in lines, out string) { flow.Count(sideOf(in, "L")).WriteText(out) })
	check(len(c.right), func(in lines, out string) {
		flow.FullJoin(sideOf(in, "L"), sideOf(in, "R"), func(_, _ *string) int { return 1 }).WriteText(out)
	})
}

func TestAFoldHoldsFewLargeValuesAtOnce(t *testing.T) {
	var memory, unmerged, most int
	gives(t, strings.Repeat("a\n", 12), "1", func(_ *bobbin.Job, in lines) flow.Rows[int64] {
		in = flow.PerTask(in, func(t *bobbin.Task, rows iter.Seq[string], emit func(string)) error {
			memory, unmerged = t.Memory(), 0
			rows(func(line string) bool { emit(line); return true })
			return nil
		})
		lift := func(string) []byte {
			if unmerged++; memory > 0 { // With none, each value is written at once and never merged.
				most = max(most, unmerged)
			}
			return make([]byte, memory/5)
		}
		return flow.Fold(flow.ByRow(in), lift, func(a, _ []byte) []byte { unmerged = 0; return a }).Count()
	}, "-Dmapreduce.task.io.sort.mb=1")
	if most == 0 || most > 5 {
		t.Errorf("%d values waited to be merged, of which 5 fit in memory", most)
	}
}
