package main

import (
	"encoding/xml"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/bobbin-mr/bobbin/e2e/tpch"
)

func TestReportAndChartUseTheLatestSittingsMedian(t *testing.T) {
	defer func(dir string) { *dataDir = dir }(*dataDir)
	*dataDir = t.TempDir()
	save := func(sitting int64, query, engine string, m measurement) {
		f := figure{Sitting: time.Unix(sitting, 0), Workload: "tpch-" + query, Size: "scale 1", Engine: engine, measurement: m}
		if err := f.save(); err != nil {
			t.Fatal(err)
		}
	}
	for i, query := range tpch.Queries {
		save(1, query, "bobbin", measurement{Wall: 1000, PeakMB: 1000})
		save(1, query, "spark-sql", measurement{Wall: 40, WorkWall: 20})
		for _, factor := range []float64{3, 1, 0.5} {
			save(2, query, "bobbin", measurement{Wall: factor * []float64{2, 8}[i%2], PeakMB: 100 * factor})
		}
	}
	save(2, "1", "duckdb", measurement{Wall: 1})
	figures, err := loadFigures()
	if err != nil {
		t.Fatal(err)
	}
	rows := summarise(figures)
	if mean, _ := find(rows, meanName+", scale 1", "bobbin"); math.Abs(mean.Wall-4) > 1e-9 || mean.PeakMB != 300 {
		t.Errorf("the mean is %v", mean.measurement)
	}
	if _, ok := find(rows, meanName+", scale 1", "duckdb"); ok {
		t.Error("one query has a mean")
	}
	var table strings.Builder
	const want = "| spark-sql | 40.0 | 10.0 | 20.0 | 5.0 |"
	if err := report(&table, rows); err != nil || !strings.Contains(strings.Join(strings.Fields(table.String()), " "), want) {
		t.Errorf("%v: no %q in\n%s", err, want, &table)
	}
	picture, err := chart(rows)
	if err != nil || xml.Unmarshal(picture, new(struct{})) != nil || !strings.Contains(string(picture), "(10.0×), or 20.0 (5.0×)") {
		t.Errorf("%v\n%s", err, picture)
	}
}

func TestCheckRanks(t *testing.T) {
	defer func(n int) { *edges = n }(*edges)
	*edges = 2000
	var lines []string
	var sum float64
	for page, rank := range graph(*edges).ranks() {
		if sum += rank; rank > 0 {
			lines = append(lines, fmt.Sprintf("%d\t%.9g\n", page, rank))
		}
	}
	if math.Abs(sum-1) > 1e-12 {
		t.Errorf("the ranks sum to %v", sum)
	}
	first, rest := lines[0], strings.Join(lines[1:], "")
	page, _, _ := strings.Cut(first, "\t")
	for start, right := range map[string]bool{
		first: true, "": false, first + first: false, page + "\t0.001\n": false, page + "\tNaN\n": false, first + "9999\t0\n": false,
	} {
		if err := checkRanks(input{}, engine{})(strings.NewReader(start + rest)); (err == nil) != right {
			t.Errorf("%q: %v", start, err)
		}
	}
}
