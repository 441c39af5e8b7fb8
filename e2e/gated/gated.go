// Package gated runs a job whose tasks a test can hold, so that a fault strikes at a known moment, and
// compares its output with that of an undisturbed run.
//
//	job := gated.New(t, gated.Usual).Close(gate.Map).Start()
//	victim := job.Await(gate.Map, 6)[0]
//	job.Kill(victim)
//	job.Open(gate.Map)
//	job.Succeeds()
package gated

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/e2e/gated/gate"
)

// defaults put tasks in containers of their own, and run nothing that a test did not ask for.
var defaults = []string{
	"mapreduce.job.ubertask.enable=false",
	"mapreduce.map.speculative=false",
	"mapreduce.reduce.speculative=false",
	"mapreduce.job.reduce.slowstart.completedmaps=1",
}

// These settings choose another way to the same output.
const (
	ThreeStages = "gated.stages=true"
	InSession   = "gated.session=true"
)

// A Job is one run.
type Job struct {
	Out    string    // This is the output directory.
	Client *exec.Cmd // This process submits the job and follows it.

	t        testing.TB
	shape    Shape
	clean    reference
	settings []string
	gates    gate.Dir
	log      string        // This file has the client's output.
	exited   chan struct{} // It is closed when the client has exited.
}

var (
	referencesLock sync.Mutex
	references     = map[Shape]reference{}
)

// New prepares a job with all gates open. Settings are as for -D. The first job of each shape is
// preceded by the undisturbed one.
func New(t testing.TB, shape Shape, settings ...string) *Job {
	t.Helper()
	referencesLock.Lock()
	defer referencesLock.Unlock()
	if _, known := references[shape]; !known {
		clean := newJob(t, shape, reference{input: shape.writeInput(t)}, nil).Start()
		clean.awaitSuccess()
		clean.clean.output = Digests(t, clean.Out)
		if files := clean.clean.output; len(files) != shape.Reducers+1 || files["_SUCCESS"] == "" {
			t.Fatalf("an undisturbed run left %v", files)
		}
		references[shape] = clean.clean
	}
	return newJob(t, shape, references[shape], settings)
}

func newJob(t testing.TB, shape Shape, clean reference, settings []string) *Job {
	return &Job{
		Out: cluster.HDFSDir(t), t: t, shape: shape, clean: clean,
		settings: slices.Concat(defaults, []string{fmt.Sprint("mapreduce.job.reduces=", shape.Reducers)}, settings),
		gates:    gate.Dir(cluster.SharedDir(t)), log: filepath.Join(t.TempDir(), "client.log"), exited: make(chan struct{}),
	}
}

// Start submits the job. If the test fails, it prints the client's and the containers' logs.
func (j *Job) Start() *Job {
	j.t.Helper()
	var args []string
	for _, setting := range j.settings {
		args = append(args, "-D", setting)
	}
	log, err := os.Create(j.log)
	cluster.Must(j.t, err)
	defer log.Close()
	j.Client = exec.Command(cluster.Build(j.t, "e2e/gated/job"), append(args, string(j.gates), j.clean.input, j.Out)...)
	j.Client.Stdout, j.Client.Stderr = log, log
	cluster.Must(j.t, j.Client.Start())
	go func() {
		_ = j.Client.Wait() // ProcessState has the result.
		close(j.exited)
	}()
	j.t.Cleanup(j.stop)
	return j
}

func (j *Job) stop() {
	if j.t.Failed() {
		logs, err := cluster.Current().ContainerLogs(cluster.ApplicationID(j.Output()))
		j.t.Logf("the client said:\n%s\nthe containers said (%v):\n%s", j.Output(), err, logs[:min(len(logs), 100_000)])
	}
	_ = j.Client.Process.Signal(syscall.SIGTERM) // This kills the job, if it still runs.
	cluster.Await(j.t, "the client to exit", j.hasExited)
}

func (j *Job) hasExited() bool {
	select {
	case <-j.exited:
		return true
	default:
		return false
	}
}

// Output is what the client has printed so far.
func (j *Job) Output() string {
	text, err := os.ReadFile(j.log)
	cluster.Must(j.t, err)
	return string(text)
}

// Counter reads a counter from the client's last lines.
func (j *Job) Counter(name string) int { return int(cluster.Counter(j.Output(), name)) }

// Until waits for a condition, and fails at once if the client exits first.
func (j *Job) Until(what string, done func() bool) {
	j.t.Helper()
	cluster.Await(j.t, what, func() bool {
		j.t.Helper()
		exited, met := j.hasExited(), done()
		if exited && !met {
			j.t.Fatalf("the client exited while the test waited for %s", what)
		}
		return met
	})
}

// Says waits for the client to print a text.
func (j *Job) Says(text string) {
	j.t.Helper()
	j.Until("the client to say "+text, func() bool { return strings.Contains(j.Output(), text) })
}

// ID waits for the job to be submitted, and returns its application's id.
func (j *Job) ID() string {
	j.t.Helper()
	j.Says("application_")
	output := j.Output() // It may name an earlier job first.
	return cluster.ApplicationID(output[strings.Index(output, "application_"):])
}

// MasterAttempts lists the ApplicationMasters that YARN has started, oldest first.
func (j *Job) MasterAttempts() []cluster.Attempt {
	j.t.Helper()
	attempts, err := cluster.Current().Attempts(j.ID())
	cluster.Must(j.t, err)
	return attempts
}

// MasterHost is where the latest ApplicationMaster runs.
func (j *Job) MasterHost() string {
	attempts := j.MasterAttempts()
	return cluster.ShortName(attempts[len(attempts)-1].NodeID)
}

// Ends waits until YARN says that the job has ended, with the given final status, and none of its
// processes is left.
func (j *Job) Ends(finalStatus string) cluster.Application {
	j.t.Helper()
	app, err := cluster.Current().AwaitEnd(j.ID())
	cluster.Must(j.t, err)
	if app.FinalStatus != finalStatus {
		j.t.Fatalf("YARN says %s, not %s: %s", app.FinalStatus, finalStatus, app.Diagnostics)
	}
	return app
}

// Exits waits for the client to exit.
func (j *Job) Exits() {
	j.t.Helper()
	j.Until("the job to end", j.hasExited)
}

func (j *Job) awaitSuccess() {
	j.t.Helper()
	j.Exits()
	if !j.Client.ProcessState.Success() {
		j.t.Fatalf("the client ended with %v", j.Client.ProcessState)
	}
	j.Ends("SUCCEEDED")
	readers := map[string]int{"Map input records": 1, "Reduce input records": 1}
	if slices.Contains(j.settings, ThreeStages) {
		readers["Reduce input records"] = 2
	}
	for name, stages := range readers {
		if got, want := j.Counter(name), stages*j.shape.Maps*j.shape.Lines; got != want {
			j.t.Fatalf("%s=%d, not %d", name, got, want)
		}
	}
}

// Succeeds waits for the job, which must count every record once, leave exactly the output of an
// undisturbed run, and leave no container.
func (j *Job) Succeeds() {
	j.t.Helper()
	j.awaitSuccess()
	j.HasCleanOutput()
}

// HasCleanOutput compares the output directory with that of an undisturbed run.
func (j *Job) HasCleanOutput() {
	j.t.Helper()
	if got := Digests(j.t, j.Out); !maps.Equal(got, j.clean.output) {
		j.t.Errorf("the output is %v, and that of an undisturbed run %v", got, j.clean.output)
	}
}

// Fails waits for the job, which must fail with the given cause, and leave no output and no container.
func (j *Job) Fails(cause string) {
	j.t.Helper()
	j.Exits()
	if j.Client.ProcessState.Success() || !strings.Contains(j.Output(), cause) {
		j.t.Fatalf("the client ended with %v; it should have failed with %q", j.Client.ProcessState, cause)
	}
	j.Ends("FAILED")
	if left := Digests(j.t, j.Out); len(left) > 0 {
		j.t.Errorf("the failed job left %v", left)
	}
}
