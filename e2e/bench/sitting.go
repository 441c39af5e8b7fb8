package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
)

// A sitting is one use of the command. It saves each figure at once, and goes on after a failure.
type sitting struct {
	began    time.Time
	setup    string
	figures  []figure
	failures error
}

func newSitting() *sitting {
	var unusual []string
	if name := cluster.Current().Name; name != cluster.Bench.Name {
		unusual = append(unusual, "cluster "+name)
	}
	return &sitting{began: time.Now().UTC(), setup: strings.Join(append(unusual, extraSettings...), ", ")}
}

// compare has the engines take turns, so that a change in the machine's speed meets them all.
func (s *sitting) compare(w workload, engines []engine) {
	inputs, failed := map[string]input{}, map[string]bool{}
	for turn := range max(*repeats, 1) {
		for _, e := range engines {
			if !slices.Contains(e.jobs, w.job) || e.java && turn > 0 || failed[e.name] {
				continue
			}
			if err := s.runOnce(w, e, inputs); err != nil {
				fmt.Fprintf(os.Stderr, "%s, %s: %v\n", w, e, err)
				failed[e.name], s.failures = true, errors.Join(s.failures, fmt.Errorf("%s failed on %s", w, e))
			}
		}
	}
}

// runOnce adds the input to inputs, by its root, unless it is there.
func (s *sitting) runOnce(w workload, e engine, inputs map[string]input) (err error) {
	root, out := hdfsRoot, fmt.Sprint("/tmp/bench-out-", os.Getpid())
	if e.local {
		root, out = localRoot(), localPrefix+filepath.Join(os.TempDir(), filepath.Base(out))
	}
	in, made := inputs[root]
	if !made {
		if in, err = w.input(root); err != nil {
			return err
		}
		inputs[root] = in
	}
	r := run{workload: w, in: plainPath(in.path), out: plainPath(out), settings: []string{replicationSetting(*replication)}}
	if w.job == "terasort" {
		r.settings = []string{replicationSetting(1)} // Hadoop's example writes one replica too.
	}
	check := w.check(in, e)
	command, err := e.command(r)
	if err != nil || *repeats == 0 {
		return err
	}
	defer func() { err = errors.Join(err, files.RemoveAll(context.Background(), out)) }()
	m, printed, said, err := measure(command, e.local)
	if err != nil {
		return err
	}
	if w.uber && e.name == "hadoop" && !strings.Contains(said, "uber mode : true") {
		return errors.New("the job did not run in uber mode")
	}
	output := io.NopCloser(strings.NewReader(printed))
	if w.query == "" { // Only a query prints its result.
		output = concatenated(out)
	}
	defer output.Close()
	if err := check(output); err != nil {
		return fmt.Errorf("after %s, the output is wrong: %w", m, err)
	}
	fmt.Fprintf(os.Stderr, "%s, %s: %s\n", w, e, m)
	f := figure{Sitting: s.began, Workload: w.name, Size: w.size(), Setup: s.setup, Engine: e.name, measurement: m}
	s.figures = append(s.figures, f)
	return f.save()
}
