// Command bench runs bobbin and its peers on the same cluster and input, checks their output, and
// compares their cost. It measures the whole machine's CPU time, so run nothing else meanwhile.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/e2e/pytools"
)

var (
	clusterName   = flag.String("cluster", cluster.Bench.Name, "the `configuration` to use, or to start if it is not up")
	protection    = flag.String("protection", "", "add Kerberos at this `level`: authentication, integrity or privacy")
	workloadNames = flag.String("workloads", "oneline,wordcount,terasort,cat,python", "tpch, or any of "+names(workloads))
	engineNames   = flag.String("engines", "bobbin,hadoop", "any of "+names(engines))
	megabytes     = flag.Int("size", 1000, "`MB` of input for the large workloads")
	scale         = flag.String("scale", "10", "TPC-H's scale `factor`")
	edges         = flag.Int("edges", 20_000_000, "the `number` of edges for PageRank")
	replication   = flag.Int("replication", 2, "`replicas` of input and output; TeraSort's output has one")
	repeats       = flag.Int("repeats", 3, "runs of each job; Java's run once, and 0 only makes the inputs and installs the engines")
	dataDir       = flag.String("data", "/var/tmp/bobbin-bench", "the `directory` that keeps inputs and figures between runs")
	reportOnly    = flag.Bool("report", false, "run nothing, and print the latest saved figures of each workload and engine")
	chartFile     = flag.String("chart", "", "as -report, and also draw the figures in this SVG `file`")
	extraSettings []string
)

func main() {
	flag.Func("D", "a `name=value` for bobbin's jobs; may be repeated", func(setting string) error {
		extraSettings = append(extraSettings, setting)
		return nil
	})
	flag.Parse()
	action := benchmark
	if *reportOnly || *chartFile != "" {
		action = reportSaved
	}
	if err := action(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func reportSaved() error {
	figures, err := loadFigures()
	if err != nil {
		return err
	}
	rows := summarise(figures)
	if err := report(os.Stdout, rows); err != nil || *chartFile == "" {
		return err
	}
	picture, err := chart(rows)
	if err != nil {
		return err
	}
	return os.WriteFile(*chartFile, picture, 0o644)
}

func benchmark() error {
	config, configErr := cluster.Named(*clusterName)
	chosenWorkloads, workloadErr := choose(workloads, *workloadNames)
	chosenEngines, engineErr := choose(engines, *engineNames)
	if err := errors.Join(configErr, workloadErr, engineErr); err != nil {
		return err
	}
	if flag.NArg() > 0 || *megabytes < 1 || *edges < 1 || *repeats < 0 || !filepath.IsAbs(*dataDir) {
		return errors.New("it takes flags only, with positive numbers and an absolute path for -data; see -help")
	}
	if *protection != "" {
		config.Name, config.Protection = config.Name+"-"+*protection, *protection
	}
	if !config.HasShuffle() && slices.ContainsFunc(chosenEngines, func(e engine) bool { return e.java }) {
		return errors.New("under Kerberos Hadoop's shuffle needs a native library that this cluster lacks; use -cluster strict")
	}
	if _, err := pytools.Install(); err != nil { // Inside the cluster there is no way to PyPI.
		return err
	}
	if !cluster.Inside() {
		return cluster.RunInside(config)
	}
	if err := errors.Join(os.MkdirAll(*dataDir, 0o755), openFiles()); err != nil {
		return err
	}
	defer files.Close()
	s := newSitting()
	for _, w := range chosenWorkloads {
		s.compare(w, chosenEngines)
	}
	return errors.Join(report(os.Stdout, summarise(s.figures)), s.failures)
}

func names[T fmt.Stringer](all []T) string {
	var list []string
	for _, item := range all {
		list = append(list, item.String())
	}
	return strings.Join(list, ",")
}

// choose finds the items that a list names. A name such as tpch, which no item has, stands for tpch-1 and its kin.
func choose[T fmt.Stringer](all []T, list string) (chosen []T, err error) {
	for name := range strings.SplitSeq(list, ",") {
		found := slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !strings.HasPrefix(item.String()+"-", name+"-") })
		if len(found) == 0 {
			return nil, fmt.Errorf("%q is not one of %s", name, names(all))
		}
		if found[0].String() == name {
			found = found[:1]
		}
		chosen = append(chosen, found...)
	}
	return chosen, nil
}
