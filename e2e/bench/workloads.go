package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/bobbin-mr/bobbin/e2e/tpch"
)

// A workload is one job and its input.
type workload struct {
	name      string
	job       string                           // Each engine that has a job knows it by this name.
	input     func(root string) (input, error) // It makes the input under root, unless it is there.
	reducers  int                              // At 0 the engine chooses.
	streaming *streamingJob
	query     string // This is TPC-H's number for it.
	uber      bool   // The job is so small that tuned Hadoop runs it in the ApplicationMaster.
	check     func(input, engine) func(output io.Reader) error
}

func (w workload) String() string { return w.name }

var workloads = slices.Concat([]workload{
	{name: "oneline", input: oneLine, reducers: 1, job: "wordcount", uber: true, check: checkCounts},
	{name: "smallfiles", input: smallFiles, reducers: 1, job: "wordcount", check: checkCounts},
	{name: "wordcount", input: largeText, reducers: 2, job: "wordcount", check: checkCounts},
	{name: "terasort", input: teraRecords, reducers: 2, job: "terasort", check: checkSorted},
	{name: "cat", input: largeText, reducers: 2, job: "streaming", streaming: catToCat, check: checkLines},
	{name: "python", input: mediumText, reducers: 2, job: "streaming", streaming: pythonWordCount, check: checkRawCounts},
	{name: "pagerank", input: linkGraph, job: "pagerank", check: checkRanks},

	// Engines tend to become very slow on these shapes of data.
	{name: "distinct", input: distinctWords, reducers: 2, job: "wordcount", check: checkDigest},
	{name: "prefix", input: prefixedWords, reducers: 2, job: "wordcount", check: checkDigest},
	{name: "hotkey", input: hotKey, reducers: 2, job: "streaming", streaming: catToCat, check: checkDigest},
	{name: "largevalues", input: largeValues, reducers: 2, job: "streaming", streaming: catToCat, check: checkDigest},
}, queries())

func queries() (all []workload) {
	for _, query := range tpch.Queries {
		all = append(all, workload{name: "tpch-" + query, input: tpchTables, job: "tpch", query: query, check: checkAnswer(query)})
	}
	return all
}

// size says which of the flags shaped the input, and how.
func (w workload) size() string {
	switch {
	case w.job == "tpch":
		return "scale " + *scale
	case w.job == "pagerank":
		return fmt.Sprintf("%g million edges", float64(*edges)/1e6)
	case w.name == "oneline" || w.name == "smallfiles":
		return ""
	case w.name == "python":
		return fmt.Sprintf("%g GB", float64(*megabytes)/8000)
	}
	return fmt.Sprintf("%g GB", float64(*megabytes)/1000)
}
