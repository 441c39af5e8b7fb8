package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/cmd/bobbin/internal/doctor"
)

const doctorHelp = `usage: bobbin doctor [--timeout DURATION] [--json] [s3a://BUCKET/DIRECTORY]

Checks that you can run jobs on the cluster: its configuration, your login, HDFS, the staging
directory, the queue, memory limits, a one-line job and the shuffle service. Each failure says what
to do. The exit status is 1 if any check fails. Give it the settings that your job has:

    bobbin doctor -D mapreduce.job.queuename=etl -D mapreduce.map.memory.mb=4096

Given a directory in S3, it checks instead that you can list it, and commit a job's output there.
`

func doctorCommand(args []string) error {
	flags := flag.NewFlagSet("doctor", flag.ContinueOnError)
	timeout := flags.Duration("timeout", time.Minute, "how long any one check may take")
	asJSON := flags.Bool("json", false, "print a JSON array")
	generic, dir, err := parseAnywhere(flags, doctorHelp, args, 0, 1)
	if err != nil {
		return err
	}
	options, _, err := bobbin.ParseOptions(generic)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var results []doctor.Result
	for r := range doctor.Run(ctx, options, strings.Join(dir, ""), *timeout) {
		if results = append(results, r); r.Verdict == doctor.Failed {
			err = exitStatus(1)
		}
		if !*asJSON {
			printResult(r)
		}
	}
	if *asJSON {
		if err := printJSON(results); err != nil {
			return err
		}
	}
	return err
}

func printResult(r doctor.Result) {
	verdict, check, text := string(r.Verdict), r.Check, r.Found
	if r.Remedy != "" {
		text += "\nTo do: " + r.Remedy
	}
	for line := range strings.SplitSeq(text, "\n") {
		fmt.Printf("%-9s%-15s%s\n", verdict, check, printable(line))
		verdict, check = "", ""
	}
}
