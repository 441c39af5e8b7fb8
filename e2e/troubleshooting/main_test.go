//go:build e2e

// Package troubleshooting tests what bobbin tells its users about a job and a cluster: the page, the commands and the diagnosis.
package troubleshooting

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// asProgram makes the test binary a program that runs the job below, on the directories in its arguments.
const asProgram = "BOBBIN_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	bobbin.Init()
	if os.Getenv(asProgram) != "" {
		bobbin.Main(func(ctx context.Context, c *bobbin.Client, args []string) error {
			def := script
			switch os.Getenv(asProgram) {
			case "of stages":
				def = pipeline
			case "of rounds":
				return runRounds(ctx, c, paths{args[0], args[1], args[2]})
			}
			err := def.RunOrDetach(ctx, c, paths{args[0], args[1], args[2]})
			if err == nil && os.Getenv(asProgram) == "that goes on" {
				err = c.RemoveAll(ctx, args[0])
			}
			return err
		})
	}
	if cluster.Inside() && secure() { // These have nothing to do with security.
		os.Args = append(os.Args, "-test.skip=Embedded|Profiles|Streaming")
	}
	cluster.Main(m, cluster.Plain, cluster.Strict)
}

const hostile = `<img src=x onerror="document.title='run'"> & </pre></title>`

type paths struct{ In, Out, Gate string }

// script is a job whose input lines say what its maps do.
var script = bobbin.Define("script", func(j *bobbin.Job, p paths) error {
	s := bobbin.NewShuffle(j, bobbin.Text, bobbin.Long)
	s.Partition = func(key []byte, partitions int) int { return len(key) % partitions }
	bobbin.Map(s, bobbin.Lines(p.In), p.obey)
	bobbin.Reduce(s, bobbin.TextOutput(p.Out, bobbin.Text, bobbin.Long), sumAtGate[[]byte](p))
	return nil
})

// runRounds runs the script twice in a session, with a gate each.
func runRounds(ctx context.Context, c *bobbin.Client, p paths) error {
	s, err := c.Session(ctx)
	for round := 1; round <= 2 && err == nil; round++ {
		_, err = script.Run(ctx, s, paths{p.In, s.TempDir(), fmt.Sprint(p.Gate, round)})
	}
	return err
}

// sumAtGate holds the first reducer up.
func sumAtGate[K any](p paths) bobbin.Reducer[K, int64, K, int64] {
	return func(t *bobbin.Task, groups bobbin.Groups[K, int64], emit func(K, int64)) error {
		if t.Index() == 0 && !p.awaitGate(t, func() { t.SetStatus("at the gate " + hostile) }) {
			return errors.New("the gate is broken")
		}
		return bobbin.Sum(t, groups, emit)
	}
}

// awaitGate returns once Gate exists, and reports whether it is a file.
func (p paths) awaitGate(t *bobbin.Task, meanwhile func()) bool {
	for ; t.Context().Err() == nil; time.Sleep(50 * time.Millisecond) {
		if info, err := os.Stat(p.Gate); err == nil {
			return !info.IsDir()
		}
		meanwhile()
	}
	return true
}

func (p paths) obey(t *bobbin.Task, lines iter.Seq2[int64, []byte], emit func([]byte, int64)) error {
	for _, line := range lines {
		fmt.Fprintf(os.Stderr, "stderr of %s\n", line)
		fmt.Printf("stdout of %s", line)
		t.Counter(hostile, "lines").Add(1)
		emit(line, 1)
		switch order := string(line); {
		case order == "fail" || order == "fail once" && strings.HasSuffix(t.ID(), "_0"):
			panic(hostile)
		case order == "hold":
			p.awaitGate(t, func() {})
		case order == "hot":
			for range 150_000 {
				emit(line, 1)
			}
		case order == "greedy":
			hoard := make([]byte, 930<<20)
			for i := 0; i < len(hoard); i += 4096 {
				hoard[i] = 1
			}
			runtime.KeepAlive(hoard)
		}
	}
	return nil
}

// job is one run of the script.
type job struct {
	paths
	t     *testing.T
	fs    *fs.FS
	owner string
	id    string
}

// newJob gives each line a map of its own.
func newJob(t *testing.T, lines ...string) *job {
	settings, err := conf.Load(cluster.Current().ConfDir())
	cluster.Must(t, err)
	user, err := login.Current(settings)
	cluster.Must(t, err)
	dir := cluster.HDFSDir(t)
	j := &job{paths: paths{dir + "/in", dir + "/out", filepath.Join(cluster.SharedDir(t), "open")}, t: t, fs: fs.New(settings, user)}
	t.Cleanup(j.fs.Close)
	j.owner, err = user.Name()
	cluster.Must(t, err)
	for i, line := range lines {
		cluster.Must(t, j.fs.WriteFile(t.Context(), fmt.Sprintf("%s/%02d", j.In, i), []byte(line), fs.CreateOptions{}))
	}
	return j
}

func (j *job) command(settings ...string) *exec.Cmd {
	self, err := os.Executable()
	cluster.Must(j.t, err)
	args := []string{"-Dmapreduce.map.speculative=false", "-Dmapreduce.reduce.speculative=false",
		"-Dbobbin.replay.dir=" + j.t.TempDir()}
	for _, setting := range settings {
		args = append(args, "-D", setting)
	}
	cmd := exec.Command(self, append(args, j.In, j.Out, j.Gate)...)
	cmd.Env, cmd.Dir = append(os.Environ(), asProgram+"=1"), j.t.TempDir()
	return cmd
}

// detach submits the job, which stays at its gate until that is opened.
func (j *job) detach(settings ...string) *job {
	j.id = strings.TrimSuffix(cluster.Output(j.t, j.command(append(settings, "bobbin.client.detach=true")...)), "\n")
	j.t.Cleanup(j.open)
	return j
}

func (j *job) open() { cluster.Must(j.t, os.WriteFile(j.Gate, nil, 0o644)) }

func (j *job) attempt(suffix string) string {
	return strings.Replace(j.id, "job", "attempt", 1) + "_" + suffix
}

func (j *job) absent(path string) bool {
	_, err := j.fs.Stat(j.t.Context(), path)
	return errors.Is(err, os.ErrNotExist)
}

// run returns all that a command printed, once it has ended with the given status.
func run(t *testing.T, status int, cmd *exec.Cmd) string {
	t.Helper()
	printed, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%q: %v, want exit status %d\n%s", cmd.Args, err, status, printed)
	}
	return string(printed)
}

func tool(t *testing.T, args ...string) *exec.Cmd {
	return exec.Command(cluster.Build(t, "cmd/bobbin"), args...)
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.6000s", part, text)
		}
	}
}

func secure() bool { return cluster.Current().Protection != "" }
