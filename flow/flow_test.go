package flow_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/bobbintest"
	"github.com/bobbin-mr/bobbin/flow"
)

func TestMain(m *testing.M) {
	bobbin.Init()
	m.Run()
}

type paths struct{ In, Out string }

type lines = flow.Rows[string]

// describe is what the next job does. Only bobbintest can run such a job, since its tasks are in this process.
var describe func(j *bobbin.Job, in lines, out string)

var described = bobbin.Define("described", func(j *bobbin.Job, p paths) error {
	describe(j, flow.Lines(j, p.In), p.Out)
	return nil
})

func try[T any](t *testing.T, input string, f func(*bobbin.Job, lines) flow.Rows[T], options ...string) ([]string, error) {
	t.Helper()
	describe = func(j *bobbin.Job, in lines, out string) { f(j, in).WriteText(out) }
	out := bobbintest.OutputDir(t)
	if _, err := bobbintest.Try(t, described, paths{bobbintest.File(t, input), out}, options...); err != nil {
		return nil, err
	}
	return bobbintest.Lines(t, out), nil
}

// gives checks the rows in any order, for joins both by broadcast and by merging.
func gives[T any](t *testing.T, input, want string, f func(*bobbin.Job, lines) flow.Rows[T], options ...string) {
	t.Helper()
	for _, broadcast := range []string{"-Dbobbin.join.broadcast.bytes=-1", "-Dbobbin.join.broadcast.bytes=1m"} {
		rows, err := try(t, input, f, append(options, broadcast)...)
		if slices.Sort(rows); err != nil || strings.Join(rows, "|") != want {
			t.Errorf("with %s, got %q and %v, want %q", broadcast, strings.Join(rows, "|"), err, want)
		}
	}
}

func fails[T any](t *testing.T, input string, f func(*bobbin.Job, lines) flow.Rows[T], wants ...string) {
	t.Helper()
	_, err := try(t, input, f)
	for _, want := range wants {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func lineAhead(n int) string {
	_, _, line, _ := runtime.Caller(1)
	return fmt.Sprintf("flow_test.go:%d", line+n)
}

func same(s string) string    { return s }
func initial(s string) string { return s[:1] }

func TestBorrowedBytesCanBeKept(t *testing.T) {
	type nested struct{ parts *[][]byte }
	keepAll := func(_ *bobbin.Task, rows iter.Seq[[]byte], emit func([]byte)) error {
		for _, r := range slices.Collect(rows) {
			emit(r)
		}
		return nil
	}
	in := bobbintest.File(t, "one\ntwo\n")
	gives(t, "", "one|two", func(j *bobbin.Job, _ lines) flow.Rows[[]byte] {
		return flow.PerTask(flow.Read(j, bobbin.Lines(in)), keepAll)
	})
	gives(t, "", "one|two", func(j *bobbin.Job, _ lines) flow.Rows[[]byte] {
		s := bobbin.NewShuffle(j, bobbin.Long, bobbin.Text)
		flow.WritePairs(flow.ReadPairs(j, bobbin.Lines(in)), s)
		rows := flow.FromReducer(j, s, func(_ *bobbin.Task, groups bobbin.Groups[int64, []byte], emit func(map[int]any)) error {
			parts := make([][]byte, 1)
			for _, values := range groups {
				parts[0], _ = values.Next()
				emit(map[int]any{0: nested{&parts}})
			}
			return nil
		})
		return flow.PerTask(rows, func(_ *bobbin.Task, rows iter.Seq[map[int]any], emit func([]byte)) error {
			for _, r := range slices.Collect(rows) {
				emit((*r[0].(nested).parts)[0])
			}
			return nil
		})
	})
}

func TestWhatAJoinGivesCanBeKeptAndChanged(t *testing.T) {
	gives(t, "ab\nac\n", "ab ab|ab ac|ac ab|ac ac", func(_ *bobbin.Job, in lines) lines {
		lists := flow.By(flow.Map(in, func(s string) []string { return []string{s} }), func(l []string) string { return l[0][:1] })
		pairs := flow.LeftJoin(flow.By(in, initial), lists, func(l string, r *[]string) *[]string {
			(*r)[0] = l + " " + (*r)[0]
			return r
		})
		return flow.PerTask(pairs, func(_ *bobbin.Task, rows iter.Seq[*[]string], emit func(string)) error {
			for _, r := range slices.Collect(rows) {
				emit((*r)[0])
			}
			return nil
		})
	})
}

func TestMergeMayChangeAValueThatLiftShares(t *testing.T) {
	gives(t, "a\na\nb\n", "a\t2|b\t1", func(_ *bobbin.Job, in lines) flow.Rows[flow.Pair[string, []int]] {
		one := []int{1}
		return flow.Fold(flow.ByRow(in), func(string) []int { return one }, func(a, b []int) []int { a[0] += b[0]; return a })
	})
}

func TestBothSidesOfAHotKeyOutgrowMemory(t *testing.T) {
	var input strings.Builder
	for i := range 300 {
		fmt.Fprintln(&input, "k", i)
	}
	gives(t, input.String(), "90000", func(_ *bobbin.Job, in lines) flow.Rows[int64] {
		pairs := flow.Join(flow.By(in, initial), flow.By(in, initial), func(a, b string) string { return a + b })
		return pairs.Distinct().Count()
	}, "-Dbobbin.reducer.bytes=20000", "-Dmapreduce.input.fileinputformat.split.maxsize=500")
}

func TestDistinctComparesInstantsAndKeepsZones(t *testing.T) {
	gives(t, "2026-01-01T23:00:00+02:00\n2026-01-01T23:00:00+02:00\n", "23", func(_ *bobbin.Job, in lines) flow.Rows[int] {
		times := flow.TryMap(in, func(s string) (time.Time, error) { return time.Parse(time.RFC3339, s) })
		return flow.Map(times.Distinct(), time.Time.Hour)
	})
}

func TestTotalsOfNothing(t *testing.T) {
	gives(t, "", "0", func(_ *bobbin.Job, in lines) flow.Rows[int64] { return in.Count() })
	gives(t, "", "", func(_ *bobbin.Job, in lines) lines {
		return flow.Total(in, same, func(a, b string) string { return min(a, b) })
	})
}

func TestABadRecordCountsOnceHoweverOftenItIsRead(t *testing.T) {
	sorted := func(_ *bobbin.Job, in lines) flow.Rows[int] {
		return flow.TryMap(in, strconv.Atoi).Sort(flow.Desc(func(n int) int { return n }))
	}
	gives(t, "1\nx\n2\n", "1|2", sorted, "-Dbobbin.skip.max.records=1")
	fails(t, "1\nx\n2\n", sorted, "at offset 2", `on the row "x"`, "bobbin.skip.max.records")
}

func TestAFailureNamesItsStepAndRow(t *testing.T) {
	type point struct{ X, Y *int }
	fails(t, "a\nbad\n", func(_ *bobbin.Job, in lines) flow.Rows[int] {
		points := flow.Map(in, func(s string) point { return point{X: new(len(s))} }).Where(func(p point) bool { return *p.X > 1 })
		return flow.Map(points, func(p point) int { return *p.Y })
	}, "Map at "+lineAhead(-1)+", on the row {X:3 Y:nil}", "at offset 2", "nil pointer")

	fails(t, "a\nbad\n", func(_ *bobbin.Job, in lines) lines {
		return flow.Groups(flow.ByRow(in), func(key string, _ iter.Seq[string], emit func(string)) { emit(key); _ = key[1] })
	}, "Groups at "+lineAhead(-1)+`, on the key "a"`)

	fails(t, "a\nbad\nc\n", func(_ *bobbin.Job, in lines) lines {
		return flow.PerTask(in, func(_ *bobbin.Task, rows iter.Seq[string], _ func(string)) error {
			for r := range rows {
				if r == "bad" {
					return errors.New("no good")
				}
			}
			return nil
		})
	}, `on the row "bad": no good`, "at offset 2")

	fails(t, "a\na\n", func(_ *bobbin.Job, in lines) flow.Rows[flow.Pair[string, int32]] {
		return flow.Sum(flow.ByRow(in), func(string) int32 { return math.MaxInt32 })
	}, "Sum at "+lineAhead(-1), `"a"`, "does not fit int32")
}

func TestRecoveringFromALaterStepLosesNoRow(t *testing.T) {
	fails(t, "a\n", func(_ *bobbin.Job, in lines) lines {
		careless := flow.FlatMap(in, func(s string) iter.Seq[string] {
			return func(yield func(string) bool) {
				defer func() { _ = recover() }()
				yield(s)
			}
		})
		return flow.Map(careless, func(s string) string { return s[5:] })
	}, "a row was lost")
}

func TestLookups(t *testing.T) {
	find := func(using bool) func(*bobbin.Job, lines) lines {
		return func(_ *bobbin.Job, in lines) lines {
			table := flow.Lookup(flow.By(in, initial))
			if using { // The table is used beyond a shuffle.
				in = in.Using(table).Distinct()
			}
			return flow.Map(in, func(s string) string {
				found, _ := table.Get(s[1:])
				return fmt.Sprint(found, len(maps.Collect(table.All())))
			})
		}
	}
	gives(t, "ab\nbz\n", "2|bz2", find(true))
	fails(t, "ab\n", find(false), "give it to Using")
	fails(t, "aa\nab\n", find(true), `several rows for the key "a"`)
}

func TestMistakesAreRefusedBeforeTheJobRuns(t *testing.T) {
	fails(t, "", func(_ *bobbin.Job, in lines) flow.Rows[int64] {
		return flow.Map(in, func(string) chan int { return nil }).Distinct().Count()
	}, "Distinct at "+lineAhead(-1), "chan int cannot be stored")
	fails(t, "", func(_ *bobbin.Job, in lines) lines { return in.Top(-1) }, "cannot keep -1 rows")
	fails(t, "", func(_ *bobbin.Job, in lines) lines {
		return flow.SemiJoin(flow.ByRow(in).Sorted(flow.Asc(same)), flow.ByRow(in))
	}, "only Groups keeps")
	fails(t, "", func(_ *bobbin.Job, in lines) lines {
		for range 100 {
			in = flow.Union(in, in)
		}
		return in
	}, "more than 1000 stages")
}

type tally struct {
	Word    string
	Lengths map[int]float64
}

var tallies = flow.NewQuery("tallies", func(j *bobbin.Job, dir string) flow.Rows[tally] {
	return flow.Load[tally](j, dir).Sort(flow.Desc(func(t tally) string { return t.Word }))
})

var saveTallies = bobbin.Define("save", func(j *bobbin.Job, p paths) error {
	flow.Map(flow.Lines(j, p.In), func(s string) tally { return tally{s, map[int]float64{len(s): 0.5}} }).Save(p.Out)
	return nil
})

var misread = flow.NewQuery("misread", flow.Load[string])

func TestRowsPassBetweenJobsAndToTheProgram(t *testing.T) {
	var input strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&input, "%04d\n", i*7%3000)
	}
	ctx, saved := context.Background(), bobbintest.OutputDir(t)
	bobbintest.Run(t, saveTallies, paths{bobbintest.File(t, input.String()), saved})
	c, err := bobbin.NewClient(ctx, bobbin.Options{ConfDir: t.TempDir(), Settings: map[string]string{
		"bobbin.reducer.bytes": "9000", "mapreduce.map.maxattempts": "1",
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	rows, err := tallies.Collect(ctx, c, saved)
	if err != nil || len(rows) != 3000 {
		t.Fatalf("got %d rows and %v", len(rows), err)
	}
	for i, r := range rows {
		if r.Word != fmt.Sprintf("%04d", 2999-i) || r.Lengths[4] != 0.5 {
			t.Fatalf("row %d is %v", i, r)
		}
	}
	if plan, err := tallies.Explain(ctx, c, saved); err != nil || !strings.Contains(plan, "Load (flow_test.go:") {
		t.Errorf("the plan is %q, %v", plan, err)
	}
	if _, err := misread.Collect(ctx, c, saved); err == nil || !strings.Contains(err.Error(), "saved rows of the type string") {
		t.Errorf("loading another type gives %v", err)
	}
}
