package flow_test

import (
	"fmt"
	"iter"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/bobbintest"
	"github.com/bobbin-mr/bobbin/flow"
)

func numbered(n int) string {
	var input strings.Builder
	for i := range n {
		fmt.Fprintln(&input, i)
	}
	return input.String()
}

func pool(f func(string) string) func(*bobbin.Task, iter.Seq[string], func(string)) error {
	return func(_ *bobbin.Task, rows iter.Seq[string], emit func(string)) error {
		var workers sync.WaitGroup
		queue := make(chan string, 100)
		for range 4 {
			workers.Go(func() {
				for r := range queue {
					emit(f(r))
				}
			})
		}
		for r := range rows {
			queue <- r
		}
		close(queue)
		workers.Wait()
		return nil
	}
}

func TestTheGoroutinesOfAnEachMayEmitAndLookUp(t *testing.T) {
	gives(t, numbered(2000), "2000\t1999000", func(_ *bobbin.Job, in lines) flow.Rows[flow.Pair[int, int]] {
		table := flow.Lookup(flow.ByRow(in))
		find := func(s string) string { found, _ := table.Get(s); return found }
		rows := flow.PerTask(flow.PerTask(in.Using(table), pool(find)), pool(find))
		return flow.Total(rows, func(s string) flow.Pair[int, int] {
			runtime.Gosched() // Others get their turn while a batch is on its way.
			n, _ := strconv.Atoi(s)
			return flow.Pair[int, int]{Key: 1, Value: n}
		}, func(a, b flow.Pair[int, int]) flow.Pair[int, int] {
			return flow.Pair[int, int]{Key: a.Key + b.Key, Value: a.Value + b.Value}
		})
	})
}

func TestAnEachTakesEffectOnceHoweverOftenItsRowsAreUsed(t *testing.T) {
	head := func(_ *bobbin.Task, rows iter.Seq[string], _ func(string)) error {
		for range rows {
			break
		}
		return nil
	}
	none := func(*bobbin.Task, iter.Seq[string], func(string)) error { return nil }
	for name, firstUse := range map[string]func(lines) lines{
		"all":  func(r lines) lines { return r.Where(func(string) bool { return false }) },
		"head": func(r lines) lines { return flow.PerTask(r, head) },
		"none": func(r lines) lines { return flow.PerTask(r, none) },
	} {
		out, side := bobbintest.OutputDir(t), bobbintest.OutputDir(t)
		describe = func(j *bobbin.Job, in lines, out string) {
			copies := bobbin.AddOutput(j, bobbin.TextOutput(side, bobbin.Null, bobbin.String))
			numbers := flow.Map(flow.TryMap(in, strconv.Atoi), strconv.Itoa)
			rows := flow.PerTask(numbers, func(t *bobbin.Task, rows iter.Seq[string], emit func(string)) error {
				for r := range rows {
					t.Counter("test", "rows").Add(1)
					copies(t)(struct{}{}, r)
					emit(r)
				}
				return nil
			})
			flow.Union(firstUse(rows), rows.Sort(flow.Asc(same))).WriteText(out)
		}
		result := bobbintest.Run(t, described, paths{bobbintest.File(t, numbered(600)+"x\n"), out}, "-Dbobbin.skip.max.records=1")
		got := []int64{
			int64(len(bobbintest.Lines(t, out))), int64(len(bobbintest.Lines(t, side))), result.Counter("test", "rows"),
			result.Counter("org.apache.hadoop.mapreduce.TaskCounter", "MAP_SKIPPED_RECORDS"),
		}
		if !slices.Equal(got, []int64{600, 600, 600, 1}) {
			t.Errorf("if the first use reads %s, the rows, copies, count and skipped records are %v", name, got)
		}
	}
}

func TestAPullThatIsNotStoppedIsNamed(t *testing.T) {
	fails(t, "a\n", func(_ *bobbin.Job, in lines) lines {
		return flow.Groups(flow.ByRow(in), func(_ string, rows iter.Seq[string], emit func(string)) {
			next, stop := iter.Pull(rows)
			t.Cleanup(stop)
			first, _ := next()
			emit(first)
		})
	}, "stop function of an iter.Pull")
}

func TestAFoldCountsTheMemoryThatMergeTakes(t *testing.T) {
	const keys, size = 4000, 32 << 10
	var most uint64
	liveBytes := func() uint64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return m.HeapAlloc
	}
	describe = func(_ *bobbin.Job, in lines, out string) {
		twice := flow.FlatMap(in, func(s string) iter.Seq[string] { return slices.Values([]string{s, s}) })
		merges, start := 0, uint64(0)
		flow.Fold(flow.ByRow(twice), func(string) []byte { return nil }, func(_, _ []byte) []byte {
			if merges++; merges == 1 {
				start = liveBytes()
			} else if merges == keys {
				most = max(most, max(liveBytes(), start)-start)
			}
			return make([]byte, size)
		}).Count().WriteText(out)
	}
	bobbintest.Run(t, described, paths{bobbintest.File(t, numbered(keys)), bobbintest.OutputDir(t)}, "-Dmapreduce.task.io.sort.mb=8")
	if most > keys*size/2 {
		t.Errorf("the fold held %d MiB", most>>20)
	}
}
