package main

import (
	"fmt"
	"io"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
)

// A workload is one job, as each engine runs it.
type workload struct {
	name     string
	input    func() (input, error)
	reducers int
	uber     bool // so small that tuned Hadoop runs it in the ApplicationMaster
	bobbin   program
	hadoop   program
	check    outputCheck
}

type outputCheck func(input, engine) func(output io.Reader) error

func (w workload) String() string { return w.name }

// A program gives a job's command line.
type program func(settings []string, in, out string) ([]string, error)

var workloads = []workload{
	{name: "oneline", input: oneLine, reducers: 1, uber: true, bobbin: example("wordcount"), hadoop: hadoopExample("wordcount"), check: checkCounts},
	{name: "smallfiles", input: smallFiles, reducers: 1, bobbin: example("wordcount"), hadoop: hadoopExample("wordcount"), check: checkCounts},
	{name: "wordcount", input: largeText, reducers: 2, bobbin: example("wordcount"), hadoop: hadoopExample("wordcount"), check: checkCounts},
	{name: "terasort", input: teraRecords, reducers: 2, bobbin: example("terasort"), hadoop: hadoopExample("terasort"), check: checkSorted},
	streamingWorkload("cat", catToCat, largeText, checkLines),
	streamingWorkload("python", pythonWordCount, mediumText, checkRawCounts),
}

func example(name string) program {
	return func(settings []string, in, out string) ([]string, error) {
		binary, err := cluster.BuildBinary("examples/" + name)
		return append(withSettings([]string{binary}, settings), in, out), err
	}
}

func hadoopExample(name string) program {
	return func(settings []string, in, out string) ([]string, error) {
		return append(withSettings([]string{"hadoop", "jar", cluster.Current().ExamplesJar(), name}, settings), in, out), nil
	}
}

func withSettings(command, settings []string) []string {
	for _, setting := range settings {
		command = append(command, "-D", setting)
	}
	return command
}

// An engine runs workloads.
type engine struct {
	name          string
	hadoop, tuned bool
}

func (e engine) String() string { return e.name }

var engines = []engine{{name: "bobbin"}, {name: "hadoop", hadoop: true, tuned: true}, {name: "hadoop-defaults", hadoop: true}}

var quickPolls = []string{
	"mapreduce.client.completion.pollinterval=200",
	"mapreduce.client.progressmonitor.pollinterval=200",
	"yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms=200",
}

// tuning has each map spill once, and keeps JVMs from fighting over few cores.
var tuning = []string{
	"mapreduce.task.io.sort.mb=400",
	"mapreduce.task.io.sort.factor=100",
	"mapreduce.map.sort.spill.percent=0.99",
	"mapreduce.map.speculative=false",
	"mapreduce.map.java.opts=-XX:+UseParallelGC",
	"mapreduce.job.running.map.limit=3",
	"mapreduce.job.reduce.slowstart.completedmaps=1.0",
	"mapreduce.reduce.speculative=false",
	"mapreduce.reduce.java.opts=-XX:+UseParallelGC",
	"mapreduce.reduce.memory.mb=2048",
	"mapreduce.reduce.input.buffer.percent=0.7",
}

func (e engine) command(w workload, in, out string) ([]string, error) {
	settings := []string{fmt.Sprint("mapreduce.job.reduces=", w.reducers)}
	switch {
	case !e.hadoop:
		return w.bobbin(append(settings, extraSettings...), in, out)
	case e.tuned && w.uber:
		settings = append(append(settings, quickPolls...), "mapreduce.job.ubertask.enable=true")
	case e.tuned:
		settings = append(append(settings, quickPolls...), tuning...)
	}
	return w.hadoop(settings, in, out)
}
