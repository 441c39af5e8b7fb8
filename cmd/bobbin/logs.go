package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/client/jobclient"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/hadoop/tasklog"
)

const logsHelp = `usage: bobbin logs [--stdout] ATTEMPT [FILE]
       bobbin logs [--stdout] JOB

Prints what one attempt wrote to its standard error, without the other attempts that shared its
container. For a job it prints the ApplicationMaster's log. Logs come from the node, or from the
history server once YARN has aggregated them. With FILE, or - for standard input, the attempt's part
is cut from a log that you have already:

    bobbin logs attempt_1700000000000_0001_m_000003_0
    yarn logs -applicationId application_1700000000000_0001 -log_files stderr |
        bobbin logs attempt_1700000000000_0001_m_000003_0 -
`

func logsCommand(args []string) error {
	flags := flag.NewFlagSet("logs", flag.ContinueOnError)
	stdout := flags.Bool("stdout", false, "print the standard output instead")
	generic, operands, err := parseAnywhere(flags, logsHelp, args, 1, 2)
	if err != nil {
		return err
	}
	stream := "stderr"
	if *stdout {
		stream = "stdout"
	}
	attempt, err := ids.ParseAttempt(strings.TrimSpace(operands[0]))
	if err != nil {
		if job, err := jobclient.ParseID(operands[0]); err == nil && len(operands) == 1 {
			return printMasterLog(generic, job, stream)
		}
		return fmt.Errorf("%q is not an attempt id such as attempt_1700000000000_0001_m_000003_0", operands[0])
	}
	log, err := openAttemptLog(generic, attempt, stream, operands[1:])
	if err != nil {
		return err
	}
	defer log.Close()
	if err = tasklog.Cut(os.Stdout, log, attempt); errors.Is(err, tasklog.ErrAbsent) {
		return fmt.Errorf("%s: %w; it may be Hadoop's own, or have ended before its worker started it", attempt, err)
	}
	return err
}

func openAttemptLog(generic []string, attempt ids.Attempt, stream string, file []string) (io.ReadCloser, error) {
	switch {
	case len(file) > 0 && file[0] == "-":
		return os.Stdin, nil
	case len(file) > 0:
		return os.Open(file[0])
	}
	c, err := connect(generic)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	log, err := c.AttemptLog(context.Background(), attempt, stream)
	if err != nil {
		return nil, fmt.Errorf("%w\nIf YARN has the job's logs, this finds the attempt's part:\n"+
			"\tyarn logs -applicationId %s -log_files %s | bobbin logs %s -",
			err, attempt.Task.Job.Application(), stream, attempt)
	}
	return log, nil
}

func printMasterLog(generic []string, job ids.Job, stream string) error {
	c, err := connect(generic)
	if err != nil {
		return err
	}
	defer c.Close()
	log, err := c.MasterLog(context.Background(), job, stream)
	if err != nil {
		return fmt.Errorf("%w\nYARN may still have it:\n\tyarn logs -applicationId %s -am ALL", err, job.Application())
	}
	defer log.Close()
	_, err = io.Copy(os.Stdout, log)
	return err
}
