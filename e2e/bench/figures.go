package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bobbin-mr/bobbin/e2e/tpch"
)

// A figure is one checked run, as it is saved.
type figure struct {
	Sitting                time.Time
	Workload, Size, Engine string
	Setup                  string // It names the cluster and the settings, unless they are the usual ones.
	measurement
}

func figuresFile() string { return filepath.Join(*dataDir, "figures.jsonl") }

func (f figure) save() error {
	file, err := os.OpenFile(figuresFile(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(f), file.Close())
}

func loadFigures() (figures []figure, err error) {
	file, err := os.Open(figuresFile())
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for lines := json.NewDecoder(file); lines.More(); {
		var f figure
		if err := lines.Decode(&f); err != nil {
			return nil, err
		}
		figures = append(figures, f)
	}
	return figures, nil
}

// title is the same for all engines that did the same work.
func (f figure) title() string {
	return strings.Join(slices.DeleteFunc([]string{f.Workload, f.Size, f.Setup}, func(s string) bool { return s == "" }), ", ")
}

// A row is one engine's run of median wall time, with the largest peak of all its runs.
type row struct {
	figure
	walls []float64 // These are of all the runs, in order of size.
}

func find(rows []row, title, engine string) (row, bool) {
	if i := slices.IndexFunc(rows, func(r row) bool { return r.title() == title && r.Engine == engine }); i >= 0 {
		return rows[i], true
	}
	return row{}, false
}

// summarise makes a row from the latest sitting of each workload and engine, and adds TPC-H's means.
func summarise(figures []figure) (rows []row) {
	for _, f := range figures {
		if _, done := find(rows, f.title(), f.Engine); done {
			continue
		}
		runs := slices.DeleteFunc(slices.Clone(figures), func(g figure) bool { return g.title() != f.title() || g.Engine != f.Engine })
		latest := runs[len(runs)-1].Sitting
		runs = slices.DeleteFunc(runs, func(g figure) bool { return !g.Sitting.Equal(latest) })
		slices.SortFunc(runs, func(a, b figure) int { return cmp.Compare(a.Wall, b.Wall) })
		r := row{figure: runs[len(runs)/2]}
		for _, run := range runs {
			r.walls, r.PeakMB = append(r.walls, run.Wall), max(r.PeakMB, run.PeakMB)
		}
		rows = append(rows, r)
	}
	for _, r := range slices.Clone(rows) {
		if r.Workload == "tpch-"+tpch.Queries[0] {
			rows = addMean(rows, r.figure)
		}
	}
	// Rows of the same work come together, where the first of them was.
	order := slices.Clone(rows)
	place := func(r row) int { return slices.IndexFunc(order, func(o row) bool { return o.title() == r.title() }) }
	slices.SortStableFunc(rows, func(a, b row) int { return place(a) - place(b) })
	return rows
}

const meanName = "tpch geometric mean"

// addMean follows the queries that are like one with their geometric mean, if none is missing. Its peak is the largest.
func addMean(rows []row, like figure) []row {
	m := measurement{Wall: 1, CPU: 1, WorkWall: 1, WorkCPU: 1, Memory: 1}
	share := func(x float64) float64 { return math.Pow(x, 1/float64(len(tpch.Queries))) }
	for _, query := range tpch.Queries {
		like.Workload = "tpch-" + query
		r, ok := find(rows, like.title(), like.Engine)
		if !ok {
			return rows
		}
		m = measurement{Wall: m.Wall * share(r.Wall), CPU: m.CPU * share(r.CPU), Memory: m.Memory * share(r.Memory),
			WorkWall: m.WorkWall * share(r.WorkWall), WorkCPU: m.WorkCPU * share(r.WorkCPU), PeakMB: max(m.PeakMB, r.PeakMB)}
	}
	last := slices.IndexFunc(rows, func(r row) bool { return r.title() == like.title() })
	like.Workload, like.measurement = meanName, m
	return slices.Insert(rows, last+1, row{figure: like})
}
