// Package rig runs jobs on a secure cluster, and holds their maps while a test looks around.
package rig

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/e2e/gated/gate"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// InContainers keeps a small job out of the ApplicationMaster's container.
const InContainers = "-Dmapreduce.job.ubertask.enable=false"

// FilesOf returns HDFS as alice or bob sees it, with the given NAME=VALUE on top of the cluster's settings.
func FilesOf(t *testing.T, user string, overrides ...string) *fs.FS {
	c, err := conf.Load(conf.Dir())
	cluster.Must(t, err)
	for _, override := range overrides {
		name, value, _ := strings.Cut(override, "=")
		c.Set(name, value)
	}
	c.Set("bobbin.kerberos.principal", user)
	c.Set("bobbin.kerberos.keytab", cluster.Current().Keytab(user))
	u, err := login.Current(c)
	cluster.Must(t, err)
	files := fs.New(c, u)
	t.Cleanup(files.Close)
	return files
}

// Output returns the joined parts of a finished job, all of whose files must belong to owner.
func Output(t *testing.T, dir, owner string) string {
	t.Helper()
	files := FilesOf(t, "alice")
	entries, err := files.List(t.Context(), dir)
	cluster.Must(t, err)
	var names []string
	var joined strings.Builder
	for _, entry := range entries {
		if names = append(names, fs.Base(entry.Path)); entry.Owner != owner && fs.Base(entry.Path) != ".Trash" {
			t.Errorf("%s belongs to %s, not %s", entry.Path, entry.Owner, owner)
		}
		if strings.HasPrefix(fs.Base(entry.Path), "part-") {
			data, err := files.ReadFile(t.Context(), entry.Path)
			cluster.Must(t, err)
			joined.Write(data)
		}
	}
	if !slices.Contains(names, "_SUCCESS") {
		t.Errorf("%s holds only %v", dir, names)
	}
	return joined.String()
}

// A Job is a run of e2e/gated/job, which counts and sums the numbers of each key.
type Job struct {
	In, Out string
	Marker  string // Every key starts with it.
	Gates   gate.Dir
	Env     []string
	Client  *exec.Cmd

	t     *testing.T
	maps  int
	lines int
	log   string
	done  chan struct{}
}

// New writes the input: one file for each map, in blocks of 1 MiB, with the same keys in each.
func New(t *testing.T, maps, lines int) *Job {
	j := &Job{
		In: cluster.HDFSDir(t) + "/path" + rand.Text(), Out: cluster.HDFSDir(t), Marker: rand.Text(),
		Gates: gate.Dir(cluster.SharedDir(t)),
		t:     t, maps: maps, lines: lines, log: filepath.Join(t.TempDir(), "client.log"), done: make(chan struct{}),
	}
	var text []byte
	for i := range lines {
		text = fmt.Appendf(text, "%s%08d %d\n", j.Marker, i, i)
	}
	files := FilesOf(t, "alice")
	for i := range maps {
		cluster.Must(t, files.WriteFile(t.Context(), fmt.Sprint(j.In, "/", i), text, fs.CreateOptions{BlockSize: 1 << 20}))
	}
	return j
}

// Start submits the job with the given generic options.
func (j *Job) Start(options ...string) *Job {
	log, err := os.Create(j.log)
	cluster.Must(j.t, err)
	defer func() { _ = log.Close() }()
	usual := []string{
		"-Dmapreduce.job.reduces=2", "-Dmapreduce.map.speculative=false", "-Dmapreduce.input.fileinputformat.split.minsize=1000000000",
	}
	j.Client = exec.Command(cluster.Build(j.t, "e2e/gated/job"),
		slices.Concat(usual, options, []string{string(j.Gates), j.In, j.Out})...)
	j.Client.Env, j.Client.Stdout, j.Client.Stderr = append(os.Environ(), j.Env...), log, log
	cluster.Must(j.t, j.Client.Start())
	go func() {
		_ = j.Client.Wait() // ProcessState has the result.
		close(j.done)
	}()
	j.t.Cleanup(func() {
		_ = j.Client.Process.Signal(syscall.SIGTERM) // This kills the job, if it still runs.
		<-j.done
	})
	return j
}

// Hold starts the job with its maps held at a gate, and returns them once all have read a record.
func (j *Job) Hold(options ...string) (maps []gate.Arrival) {
	cluster.Must(j.t, j.Gates.Close(gate.Map))
	j.Start(options...)
	j.Until("the maps to start", func() bool {
		maps, _ = j.Gates.Arrivals(gate.Map)
		return len(maps) >= j.maps
	})
	return maps
}

// Printed is what the client has said so far.
func (j *Job) Printed() string {
	text, err := os.ReadFile(j.log)
	cluster.Must(j.t, err)
	return string(text)
}

// ID returns the id of the job's application.
func (j *Job) ID() string { return cluster.ApplicationID(j.Printed()) }

func (j *Job) exited() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// Until waits for a condition, and fails at once if the client exits first.
func (j *Job) Until(what string, done func() bool) {
	j.t.Helper()
	cluster.Await(j.t, what, func() bool {
		exited, met := j.exited(), done()
		if exited && !met {
			j.t.Fatalf("the client exited while the test waited for %s:\n%s", what, j.Printed())
		}
		return met
	})
}

// Wait reports whether the client exits with status 0.
func (j *Job) Wait() bool {
	j.Until("the job to end", j.exited)
	return j.Client.ProcessState.Success()
}

// Succeeds lets the maps go on, and checks that no attempt fails and that the output is right and owner's.
func (j *Job) Succeeds(owner string) {
	j.t.Helper()
	_ = j.Gates.Open(gate.Map) // It may never have been closed.
	if !j.Wait() || strings.Contains(j.Printed(), "FAILED") {
		logs, _ := cluster.Current().ContainerLogs(j.ID())
		j.t.Fatalf("the client ended with %v:\n%s\n%.20000s", j.Client.ProcessState, j.Printed(), logs)
	}
	got := slices.Sorted(strings.Lines(Output(j.t, j.Out, owner)))
	if len(got) != j.lines {
		j.t.Fatalf("the output has %d lines, want %d", len(got), j.lines)
	}
	for i, line := range got {
		if want := fmt.Sprintf("%s%08d\t%d %064d\n", j.Marker, i, j.maps, j.maps*i); line != want {
			j.t.Fatalf("got %q, want %q", line, want)
		}
	}
}
