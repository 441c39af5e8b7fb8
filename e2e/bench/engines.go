package main

import (
	"fmt"
	"os/exec"
	"slices"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
)

// An engine runs workloads.
type engine struct {
	name    string
	command func(run) (*exec.Cmd, error)
	jobs    []string // These are the jobs that it has.
	java    bool     // It is slow, so it runs once, and its words lose bytes that are not UTF-8.
	local   bool     // It runs on the client's host and disk.
}

func (e engine) String() string { return e.name }

var bobbinJobs = []string{"wordcount", "terasort", "streaming", "tpch", "pagerank"}

var engines = []engine{
	{name: "bobbin", command: bobbin, jobs: bobbinJobs},
	{name: "hadoop", command: tunedHadoop, jobs: []string{"wordcount", "terasort", "streaming"}, java: true},
	{name: "hadoop-defaults", command: hadoop, jobs: []string{"wordcount", "terasort", "streaming"}, java: true},
	{name: "tez", command: tez, jobs: []string{"wordcount", "terasort"}, java: true},
	{name: "spark", command: spark(""), jobs: []string{"wordcount", "terasort"}, java: true},
	{name: "spark-sql", command: spark("-sql"), jobs: []string{"wordcount", "tpch", "pagerank"}, java: true},
	{name: "embedded", command: embedded, jobs: bobbinJobs, local: true},
	{name: "plain", command: plain, jobs: []string{"wordcount", "terasort"}, local: true},
	{name: "duckdb", command: duckDB, jobs: []string{"tpch"}, local: true},
	{name: "sail", command: sail, jobs: []string{"tpch"}, local: true},
}

// A run is a workload with its paths and settings.
type run struct {
	workload
	in, out  string
	settings []string
}

func (r run) with(settings ...string) run {
	r.settings = slices.Concat(r.settings, settings)
	return r
}

// command adds the settings and the job's arguments to a launcher.
func (r run) command(launcher ...string) (cmd *exec.Cmd, err error) {
	args := launcher[1:]
	if r.reducers > 0 {
		args = append(args, "-D", fmt.Sprint("mapreduce.job.reduces=", r.reducers))
	}
	for _, setting := range r.settings {
		args = append(args, "-D", setting)
	}
	options := []string{r.in, r.out}
	switch r.job {
	case "streaming":
		options, err = r.streaming.options(r.in, r.out)
	case "tpch":
		options = []string{r.query, r.in}
	case "pagerank":
		options = append(options, fmt.Sprint(rounds))
	}
	return exec.Command(launcher[0], append(args, options...)...), err
}

func bobbin(r run) (*exec.Cmd, error) {
	pkg, subcommand := "examples/"+r.job, []string(nil)
	if r.streaming != nil {
		pkg, subcommand = "cmd/bobbin", []string{"streaming"}
	}
	binary, err := cluster.BuildBinary(pkg)
	if err != nil {
		return nil, err
	}
	return r.with(extraSettings...).command(append([]string{binary}, subcommand...)...)
}

func embedded(r run) (*exec.Cmd, error) {
	return bobbin(r.with("mapreduce.framework.name=local", "fs.defaultFS=file:///"))
}

func plain(r run) (*exec.Cmd, error) {
	binary, err := cluster.BuildBinary("e2e/bench/plain")
	return exec.Command(binary, r.job, r.in, r.out), err
}

func hadoop(r run) (*exec.Cmd, error) {
	if r.streaming != nil {
		return r.command("hadoop", "jar", cluster.Current().StreamingJar())
	}
	return r.command("hadoop", "jar", cluster.Current().ExamplesJar(), r.job)
}

var quickPolls = []string{
	"mapreduce.client.completion.pollinterval=200",
	"mapreduce.client.progressmonitor.pollinterval=200",
	"yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms=200",
}

// tunedHadoop has each map spill once, and keeps JVMs from fighting over few cores.
func tunedHadoop(r run) (*exec.Cmd, error) {
	if r = r.with(quickPolls...); r.uber {
		return hadoop(r.with("mapreduce.job.ubertask.enable=true"))
	}
	return hadoop(r.with(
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
	))
}
