package main

import (
	_ "embed"
	"os"
	"path/filepath"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
)

//go:embed wordcount.py
var wordCountScript []byte

// A streamingJob gives the generic options and the Streaming options of a job.
type streamingJob func() (generic, options []string, err error)

func catToCat() (generic, options []string, err error) {
	return nil, []string{"-mapper", "cat", "-reducer", "cat"}, nil
}

func pythonWordCount() (generic, options []string, err error) {
	script := filepath.Join(os.TempDir(), "wordcount.py") // on the client host's own disk
	options = []string{"-mapper", "python3 wordcount.py map", "-reducer", "python3 wordcount.py reduce"}
	return []string{"-files", script}, options, os.WriteFile(script, wordCountScript, 0o644)
}

func (job streamingJob) byBobbin(settings []string, in, out string) ([]string, error) {
	binary, err := cluster.BuildBinary("cmd/bobbin")
	if err != nil {
		return nil, err
	}
	return job.command([]string{binary, "streaming"}, settings, in, out)
}

func (job streamingJob) byHadoop(settings []string, in, out string) ([]string, error) {
	return job.command([]string{"hadoop", "jar", cluster.Current().StreamingJar()}, settings, in, out)
}

func (job streamingJob) command(launcher, settings []string, in, out string) ([]string, error) {
	generic, options, err := job()
	command := append(withSettings(launcher, settings), generic...)
	return append(append(command, options...), "-input", in, "-output", out), err
}

func streamingWorkload(name string, job streamingJob, in func() (input, error), check outputCheck) workload {
	return workload{name: name, input: in, reducers: 2, bobbin: job.byBobbin, hadoop: job.byHadoop, check: check}
}
