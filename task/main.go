// Package task is the worker: the process that runs a job's map and reduce attempts, one after another.
// Programs reach it through bobbin.Init.
package task

import (
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
)

// Main works for the ApplicationMaster that the environment names until it is dismissed, and returns the exit status.
func Main() int {
	p, err := enterProcess()
	if err == nil {
		go exitOnTerminate()
		err = work(p)
	}
	killDescendants()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bobbin worker:", err)
		return 1
	}
	return 0
}

// exitOnTerminate sits out a terminal's interrupt, which the client turns into an orderly kill.
// The signal is caught rather than ignored, because child processes would inherit that.
func exitOnTerminate() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	for s := range signals {
		if s == syscall.SIGTERM {
			killDescendants()
			os.Exit(128 + int(syscall.SIGTERM))
		}
	}
}

// logInfo writes to a container's log. An embedded worker shares the user's terminal, and keeps quiet.
func logInfo(message string, args ...any) {
	if os.Getenv("CONTAINER_ID") != "" {
		slog.Info(message, args...)
	}
}

// logMarker writes a line to both of the worker's logs, whatever a task has done to the logger.
// An embedded master takes it out again.
func logMarker(line string) {
	fmt.Fprint(os.Stdout, line)
	fmt.Fprint(os.Stderr, line)
}
