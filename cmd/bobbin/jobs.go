package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/bobbin-mr/bobbin/internal/client/jobclient"
	"github.com/bobbin-mr/bobbin/internal/client/result"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
)

const (
	listHelp = `usage: bobbin list [--all] [--user NAME] [--tag TAG] [--json]

Lists the cluster's MapReduce jobs that have not ended, Hadoop's own too, oldest first.
`
	statusHelp = `usage: bobbin status [--wait] [--json] JOB

Prints a job's state, progress and counters, and why it failed if it did. JOB is a job id or an
application id. With --wait, the exit status is 0 only if the job has succeeded.

    job=$(wordcount -D bobbin.client.detach=true /books /counts)
    bobbin status --wait "$job"
`
	killHelp = `usage: bobbin kill JOB...

Kills jobs, and returns when they have ended and their partial output is removed. A job that has
ended already is left as it is.
`
)

func listCommand(args []string) error {
	flags := flag.NewFlagSet("list", flag.ContinueOnError)
	var filter jobclient.Filter
	flags.BoolVar(&filter.Ended, "all", false, "include the ended jobs that the ResourceManager remembers")
	flags.StringVar(&filter.User, "user", "", "only the jobs of the user with this `name`")
	flags.Func("tag", "only the jobs with this `tag` in mapreduce.job.tags, or with any of several", func(tag string) error {
		filter.Tags = append(filter.Tags, tag)
		return nil
	})
	asJSON := flags.Bool("json", false, "print a JSON array")
	generic, _, err := parseAnywhere(flags, listHelp, args, 0, 0)
	if err != nil {
		return err
	}
	c, err := connect(generic)
	if err != nil {
		return err
	}
	defer c.Close()
	jobs, err := c.List(context.Background(), filter)
	if err != nil {
		return err
	}
	if *asJSON {
		return printJSON(jobs)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "JOB\tSTATE\tDONE\tSUBMITTED\tUSER\tQUEUE\tNAME")
	for _, j := range jobs {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n",
			j.ID, j.State, percent(j.Progress), j.Submitted.Format(time.DateTime),
			printable(j.User), printable(j.Queue), printable(j.Name))
	}
	return table.Flush()
}

func statusCommand(args []string) error {
	flags := flag.NewFlagSet("status", flag.ContinueOnError)
	wait := flags.Bool("wait", false, "wait until the job has ended")
	asJSON := flags.Bool("json", false, "print a JSON object")
	generic, operands, err := parseAnywhere(flags, statusHelp, args, 1, 1)
	if err != nil {
		return err
	}
	job, err := jobclient.ParseID(operands[0])
	if err != nil {
		return err
	}
	c, err := connect(generic)
	if err != nil {
		return err
	}
	defer c.Close()
	if *wait {
		if err := c.Wait(context.Background(), job); err != nil {
			return err
		}
	}
	s, err := c.Status(context.Background(), job)
	if err != nil {
		return err
	}
	if s.CountersErr != nil {
		fmt.Fprintln(os.Stderr, "bobbin: no counters:", s.CountersErr)
	}
	if *asJSON {
		err = printJSON(s)
	} else {
		printStatus(s)
	}
	if err == nil && *wait && s.State != result.Succeeded {
		return exitStatus(1)
	}
	return err
}

func percent(progress *float32) string {
	if progress == nil {
		return "hidden"
	}
	return fmt.Sprintf("%.0f%%", 100**progress)
}

func printStatus(s jobclient.Status) {
	field := func(name, value string) {
		for line := range strings.Lines(value) {
			fmt.Printf("%-11s%s\n", name, printable(strings.TrimRight(line, "\n")))
			name = ""
		}
	}
	field("Job", s.ID)
	field("Name", s.Name)
	field("User", s.User)
	field("Queue", s.Queue)
	field("Tags", strings.Join(s.Tags, ", "))
	field("State", s.State)
	if s.Map != nil {
		field("Progress", fmt.Sprintf("map %.0f%% reduce %.0f%%", 100**s.Map, 100**s.Reduce))
	} else {
		field("Progress", percent(s.Progress))
	}
	field("Submitted", s.Submitted.Format(time.DateTime))
	if !s.Finished.IsZero() {
		field("Finished", fmt.Sprint(s.Finished.Format(time.DateTime), ", after ", s.Finished.Sub(s.Submitted).Round(time.Second)))
	}
	field("Page", s.Page)
	field("Why", s.Diagnostics)
	field("Advice", strings.Join(s.Advice, "\n"))
	for i, c := range s.Counters {
		if i == 0 || c.Group != s.Counters[i-1].Group {
			fmt.Printf("\t%s\n", printable(c.Group))
		}
		fmt.Printf("\t\t%s=%d\n", printable(c.Name), c.Value)
	}
}

func killCommand(args []string) error {
	generic, operands, err := parseAnywhere(flag.NewFlagSet("kill", flag.ContinueOnError), killHelp, args, 1, math.MaxInt)
	if err != nil {
		return err
	}
	jobs := make([]ids.Job, len(operands))
	for i, name := range operands {
		if jobs[i], err = jobclient.ParseID(name); err != nil {
			return err
		}
	}
	c, err := connect(generic)
	if err != nil {
		return err
	}
	defer c.Close()
	for _, job := range jobs {
		state, killErr := c.Kill(context.Background(), job, "with bobbin kill")
		if err = errors.Join(err, killErr); killErr == nil {
			fmt.Println(job, state)
		}
	}
	return err
}
