// Command bobbin packs and runs MapReduce programs written in Go. Run it for its usage.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/bobbin-mr/bobbin"
	_ "github.com/bobbin-mr/bobbin/s3"
)

// A command is one word after "bobbin".
type command struct {
	name    string
	summary string
	run     func(args []string) error
}

var commands = []command{
	{"archive", "pack bobbin so that Hadoop's own client can run jobs on it", archiveCommand},
	{"doctor", "check that you can run jobs on the cluster", doctorCommand},
	{"jar", "pack a program into a jar for \"yarn jar\" and \"hadoop jar\"", jarCommand},
	{"kill", "kill jobs, and remove their partial output", killCommand},
	{"list", "list the cluster's jobs", listCommand},
	{"logs", "print one task attempt's log", logsCommand},
	{"run", "build a program for this machine and for the cluster, and run it", runCommand},
	{"schema", "print a Go struct that reads a Parquet, ORC or Avro file", schemaCommand},
	{"status", "print a job's state and counters, or wait for it", statusCommand},
	{"streaming", "run a Hadoop Streaming job, with the options of hadoop-streaming.jar", streamingCommand},
	{"text", "print files in any of Hadoop's formats", textCommand},
	{"version", "print the version", versionCommand},
}

// exitStatus is an error that has been reported already.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

const badUsage = exitStatus(2)

func main() {
	standInForJava()
	if len(os.Args) < 2 || os.Args[1] != "run" { // The environment of "run" is meant for the program that it builds.
		bobbin.Init()
		shipLinuxBuild(thisMachine)
	}
	err := dispatch(os.Args[1:])
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bobbin:", err)
		os.Exit(1)
	}
}

func dispatch(args []string) error {
	if len(args) == 0 {
		printUsage(os.Stderr)
		return badUsage
	}
	switch args[0] {
	case "help", "-h", "-help", "--help":
		if len(args) > 1 {
			return dispatch([]string{args[1], "-help"})
		}
		printUsage(os.Stdout)
		return nil
	}
	for _, c := range commands {
		if c.name == args[0] {
			return c.run(args[1:])
		}
	}
	fmt.Fprintf(os.Stderr, "bobbin: %q is not a command\n\n", args[0])
	printUsage(os.Stderr)
	return badUsage
}

func printUsage(w io.Writer) {
	fmt.Fprint(w, "bobbin runs MapReduce jobs on Hadoop clusters, or on this machine.\n\nusage: bobbin COMMAND [ARGUMENT...]\n\n")
	for _, c := range commands {
		fmt.Fprintf(w, "  %-11s%s\n", c.name, c.summary)
	}
	fmt.Fprint(w, "\n\"bobbin help COMMAND\" says more.\n")
}

// parseFlags prints the help text, followed by the flags, on request or after a mistake.
func parseFlags(flags *flag.FlagSet, help string, args []string) error {
	flags.Usage = func() {}
	err := flags.Parse(args)
	if err == nil {
		return nil
	}
	status := badUsage
	if errors.Is(err, flag.ErrHelp) {
		status = 0
		flags.SetOutput(os.Stdout)
	}
	fmt.Fprintln(flags.Output(), help)
	flags.PrintDefaults()
	return status
}
