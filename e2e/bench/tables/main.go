//go:build linux

// Tables measures the CPU time of TPC-H queries 1 and 6, and of writing lineitem, in embedded bobbin and in DuckDB.
// It checks that the two give the same results.
package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/e2e/pytools"
)

//go:embed duck.py
var duckScript string

func main() {
	bobbin.Init()
	var (
		scale   = flag.String("scale", "5", "TPC-H's scale factor")
		data    = flag.String("data", "/var/tmp/tpch", "where the input is generated, once")
		works   = flag.String("works", "q1,q6,write", "what to measure")
		repeats = flag.Int("repeats", 3, "how many runs to take the median of")
		delay   = flag.Duration("s3", 0, "measure query 1 on S3 instead, with and without this delay before each request")
		job     = flag.Bool("job", false, "run only bobbin's job, once; the arguments are options, a work, an input and an output")
	)
	flag.Parse()
	ctx := context.Background()
	var err error
	in := filepath.Join(*data, "sf"+*scale, "lineitem")
	if *job {
		err = runJob(ctx, flag.Args())
	} else if err = generate(ctx, in, *scale); err == nil && *delay > 0 {
		err = compareDelays(ctx, in, *delay, max(*repeats, 1))
	} else if err == nil {
		err = compare(ctx, in, strings.Split(*works, ","), max(*repeats, 1))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func runJob(ctx context.Context, args []string) error {
	options, args, err := bobbin.ParseOptions(append([]string{"-jt", "local", "-fs", "file:///"}, args...))
	if err != nil {
		return err
	}
	if len(args) != 3 || jobs[args[0]] == nil {
		return errors.New("the arguments are q1, q6 or write, an input and an output")
	}
	c, err := bobbin.NewClient(ctx, options)
	if err != nil {
		return err
	}
	defer c.Close()
	_, err = jobs[args[0]].Run(ctx, c, paths{In: args[1], Out: args[2]})
	return err
}

func python(ctx context.Context, program string, args ...string) (string, error) {
	cmd, err := pytools.Command(ctx, program, args...)
	if err != nil {
		return "", err
	}
	cmd.Stderr = os.Stderr
	said, err := cmd.Output()
	return string(said), err
}

func duck(ctx context.Context, in, statement string) (seconds float64, rows string, err error) {
	said, err := python(ctx, "python", "-c", duckScript, in, statement)
	if err != nil {
		return 0, "", err
	}
	first, rows, _ := strings.Cut(said, "\n")
	seconds, err = strconv.ParseFloat(first, 64)
	return seconds, rows, err
}

func generate(ctx context.Context, in, scale string) (err error) {
	if _, err = os.Stat(in); err != nil {
		_, err = python(ctx, "tpchgen-cli", "parquet", "-s", scale, "--parts=4", "--tables", "lineitem",
			"--output-dir", filepath.Dir(in))
	}
	return err
}

func compare(ctx context.Context, in string, works []string, repeats int) error {
	fmt.Println("| Work | bobbin, CPU seconds | DuckDB, CPU seconds | Ratio | |\n|---|---|---|---|---|")
	for _, work := range works {
		var ours, theirs []float64
		var last run
		for range repeats {
			var err error
			if last, err = runBoth(ctx, work, in); err != nil {
				return fmt.Errorf("%s: %w", work, err)
			}
			ours, theirs = append(ours, last.ours), append(theirs, last.theirs)
		}
		a, b := median(ours), median(theirs)
		fmt.Printf("| %s | %.2f | %.2f | %.2f | %s |\n", work, a, b, a/b, last.remark)
	}
	return nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

type run struct {
	ours, theirs float64
	remark       string
}

func runBoth(ctx context.Context, work, in string) (r run, err error) {
	scratch, err := os.MkdirTemp(filepath.Dir(in), "out")
	if err != nil {
		return r, err
	}
	defer os.RemoveAll(scratch)
	self, err := os.Executable()
	if err != nil {
		return r, err
	}
	ourDir, theirDir := scratch+"/bobbin", scratch+"/duckdb"
	cmd := exec.CommandContext(ctx, self, "-job", work, in, ourDir)
	cmd.Stderr = os.Stderr
	var peakMB int64
	if r.ours, peakMB, err = measure(cmd); err != nil {
		return r, err
	}
	r.remark = fmt.Sprintf("largest process %d MB", peakMB)
	var want string
	if r.theirs, want, err = duck(ctx, in, strings.ReplaceAll(queries[work], "{out}", theirDir)); err != nil {
		return r, err
	}
	if work == "write" {
		r.remark += fmt.Sprintf("; %d MB of files against %d MB", sizeMB(ourDir), sizeMB(theirDir))
		return r, sameRows(ctx, in, ourDir)
	}
	got, err := os.ReadFile(ourDir + "/part-r-00000")
	if err == nil && string(got) != want {
		err = fmt.Errorf("bobbin gives\n%sand DuckDB\n%s", got, want)
	}
	return r, err
}

func sameRows(ctx context.Context, a, b string) error {
	const digest = "select count(*), sum(hash(lineitem)) from lineitem"
	_, first, errA := duck(ctx, a, digest)
	_, second, errB := duck(ctx, b, digest)
	if first != second {
		return fmt.Errorf("the copy's count and digest are %q, not %q", second, first)
	}
	return errors.Join(errA, errB)
}

func sizeMB(dir string) (size int64) {
	files, _ := filepath.Glob(dir + "/*.parquet")
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			size += info.Size()
		}
	}
	return size / 1e6
}
