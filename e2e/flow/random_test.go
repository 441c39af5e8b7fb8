//go:build e2e

// Package flow checks package flow and the TPC-H example against DuckDB. It needs no cluster.
package flow

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/bobbintest"
	"github.com/bobbin-mr/bobbin/e2e/pytools"
	"github.com/bobbin-mr/bobbin/flow"
	"github.com/bobbin-mr/bobbin/jsonio"
)

var (
	first = flag.Uint64("first", 1, "the first seed")
	seeds = flag.Uint64("seeds", 60, "how many random pipelines to run")
)

func TestMain(m *testing.M) {
	bobbin.Init()
	pytools.Main(m)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A pipeline's nodes are its tables and then its calls. It writes the last node in order, and one other.
type pipeline struct {
	Dir     string
	Calls   []call
	Also    int
	Options []string
}

type call struct {
	Step string
	A, B int
	N    int64
}

const tables = 3

func (p pipeline) table(i int) string { return filepath.Join(p.Dir, fmt.Sprint("table", i)) }

var random = bobbin.Define("random", func(j *bobbin.Job, p pipeline) error {
	var nodes []rows
	for i := range tables {
		nodes = append(nodes, flow.Read(j, jsonio.Input[record](p.table(i))))
	}
	for _, c := range p.Calls {
		nodes = append(nodes, steps[c.Step].apply(nodes[c.A], nodes[c.B], c.N))
	}
	nodes[len(nodes)-1].Sort(order[0], order[1:]...).Write(jsonio.Output[record](p.Dir + "/last"))
	nodes[p.Also].Write(jsonio.Output[record](p.Dir + "/also"))
	return nil
})

func (p pipeline) sql(node int) string {
	var with []string
	for i := range tables {
		with = append(with, fmt.Sprintf("n%d as (from read_json('%s', format='nd', columns={K: bigint, S: text, V: bigint}))",
			i, p.table(i)))
	}
	for _, c := range p.Calls {
		with = append(with, fmt.Sprintf("n%d(K, S, V) as materialized (with a as (from n%d), b as (from n%d) %s)",
			len(with), c.A, c.B, strings.ReplaceAll(steps[c.Step].sql, "N", fmt.Sprint(c.N))))
	}
	return fmt.Sprintf("with %s from n%d %s", strings.Join(with, ",\n"), node, orderSQL)
}

func newPipeline(t *testing.T, seed uint64) pipeline {
	r := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...int) int { return choices[r.IntN(len(choices))] }
	p, names := pipeline{Dir: t.TempDir()}, slices.Sorted(maps.Keys(steps))
	for i := range tables {
		var lines bytes.Buffer
		keys, hot, null := pick(3, 50, 5000), pick(0, 0, 50, 95), pick(0, 10, 60)
		for range pick(0, 1, 40, 600, 600, 2500) {
			k, s := new(int64(r.IntN(keys)-keys/4)), r.IntN(40)
			if r.IntN(100) < hot {
				*k = 1
			} else if r.IntN(100) < null {
				k = nil
			}
			noError(t, json.NewEncoder(&lines).Encode(record{k, strings.Repeat([]string{"a", "\x00", "é"}[s%3], s/2), r.Int64N(1000)}))
		}
		noError(t, os.WriteFile(p.table(i), lines.Bytes(), 0o600))
	}
	for last := tables - 1; last < tables+1 || r.IntN(5) > 0 && last < tables+5; last++ {
		name := names[r.IntN(len(names))]
		p.Calls = append(p.Calls, call{name, pick(last, last, last, r.IntN(last)), r.IntN(last + 1), 1 + r.Int64N(3)})
	}
	p.Also = r.IntN(tables + len(p.Calls))
	p.Options = []string{
		"-Dmapreduce.task.io.sort.mb=1",
		fmt.Sprint("-Dmapreduce.input.fileinputformat.split.maxsize=", pick(15_000, 1<<20)),
		fmt.Sprint("-Dbobbin.reducer.bytes=", pick(4000, 30_000, 1<<20)),
		fmt.Sprint("-Dbobbin.join.broadcast.bytes=", pick(-1, 100, 2000, 1<<20)),
	}
	return p
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// askDuckDB returns the rows of each statement. Its numbers keep their text.
func askDuckDB(t *testing.T, statements []string) (answers [][][]any) {
	file := filepath.Join(t.TempDir(), "statements")
	noError(t, os.WriteFile(file, must(json.Marshal(statements)), 0o600))
	said := json.NewDecoder(bytes.NewReader(pytools.Run(t, "testdata/answer.py", file)))
	said.UseNumber()
	noError(t, said.Decode(&answers))
	return answers
}

// Most pipelines run under bobbintest, which leaves a step no memory, a little, and plenty. Some run in real workers.
func TestRandomPipelinesAgreeWithDuckDB(t *testing.T) {
	var (
		pipelines  []pipeline
		statements []string
	)
	for seed := *first; seed < *first+*seeds; seed++ {
		p := newPipeline(t, seed)
		pipelines, statements = append(pipelines, p), append(statements, p.sql(tables+len(p.Calls)-1), p.sql(p.Also))
	}
	answers := askDuckDB(t, statements)
	for i, p := range pipelines {
		seed := *first + uint64(i)
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Logf("%+v", p)
			if seed%4 != 0 {
				bobbintest.Run(t, random, p, p.Options...)
			} else {
				options, _, err := bobbin.ParseOptions(p.Options)
				noError(t, err)
				options.ConfDir = t.TempDir()
				c := must(bobbin.NewClient(t.Context(), options))
				defer c.Close()
				_, err = random.Run(t.Context(), c, p)
				noError(t, err)
			}
			sameLines(t, "last", bobbintest.Lines(t, p.Dir+"/last"), asLines(answers[2*i]))
			sameLines(t, "also", slices.Sorted(slices.Values(bobbintest.Lines(t, p.Dir+"/also"))),
				slices.Sorted(slices.Values(asLines(answers[2*i+1]))))
		})
	}
}

func asLines(answer [][]any) (lines []string) {
	for _, row := range answer {
		lines = append(lines, string(must(json.Marshal(struct{ K, S, V any }{row[0], row[1], row[2]}))))
	}
	return lines
}

func sameLines(t *testing.T, name string, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("%s: row %d of %d is %s, and DuckDB's of %d is %s", name, i, len(got), got[i], len(want), want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%s has %d rows, and DuckDB %d", name, len(got), len(want))
	}
}
