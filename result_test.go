package bobbin_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/bobbintest"
)

// asProgram makes the test binary a command that runs obey, once for each IN OUT SIGNALS among its arguments.
const asProgram = "BOBBIN_TEST_AS_PROGRAM"

func program(ctx context.Context, c *bobbin.Client, args []string) error {
	if len(args) == 0 {
		return errors.New("no arguments")
	}
	for ; len(args) > 0; args = args[3:] {
		if _, err := obey.Run(ctx, c, mishaps{args[0], args[1], args[2]}); err != nil {
			return fmt.Errorf("wrapped: %w", err)
		}
	}
	return nil
}

type resultFile struct {
	Version      int
	State, Cause string
	Error        string
	ExitStatus   *int `json:"exit_status"`
	Jobs         []bobbin.Result
}

// command is a run of program, whose result file holds an earlier run's success.
type command struct {
	*exec.Cmd
	t    *testing.T
	file string
	log  transcript
}

func startCommand(t *testing.T, options []string, jobs ...mishaps) *command {
	c := &command{t: t, file: filepath.Join(t.TempDir(), "result.json")}
	noError(t, os.WriteFile(c.file, []byte(`{"version":1,"state":"SUCCEEDED"}`), 0o600))
	args := append([]string{
		"-D", "bobbin.client.result.file=" + c.file, "-Dmapreduce.map.maxattempts=1", "-Dbobbin.replay.dir=none",
		"-Dbobbin.embedded.dir=" + t.TempDir(),
	}, options...)
	for _, job := range jobs {
		args = append(args, job.In, job.Out, job.Signals)
	}
	c.Cmd = exec.Command(os.Args[0], args...)
	c.Env, c.Stderr = append(os.Environ(), asProgram+"=1", "HADOOP_CONF_DIR="+t.TempDir()), &c.log
	noError(t, c.Start())
	return c
}

func (c *command) read() (f resultFile) {
	c.t.Helper()
	data, err := os.ReadFile(c.file)
	noError(c.t, errors.Join(err, json.Unmarshal(data, &f)))
	return f
}

func (c *command) ends(status int, state, cause string) resultFile {
	c.t.Helper()
	_ = c.Wait()
	f := c.read()
	if c.ProcessState.ExitCode() != status || f.Version != 1 || f.State != state || f.Cause != cause || *f.ExitStatus != status ||
		(f.Error == "") != (status == 0) {
		c.t.Fatalf("got %v and %+v, want %d, %s and %q:\n%s", c.ProcessState, f, status, state, cause, &c.log)
	}
	sameLines(c.t, namesIn(c.t, filepath.Dir(c.file)), "result.json")
	return f
}

func TestExitStatusAndResultFileTellCausesApart(t *testing.T) {
	t.Parallel()
	fine, missing, existing := newMishaps(t, "fine\n"), newMishaps(t), newMishaps(t, "fine\n")
	missing.In, existing.Out = missing.In+"/absent", t.TempDir()
	f := startCommand(t, nil, fine, newMishaps(t, "one\ntwo\n")).ends(0, "SUCCEEDED", "")
	if len(f.Jobs) != 2 || f.Jobs[1].Counter("test", "lines") != 2 || f.Jobs[0].ID() == f.Jobs[1].ID() {
		t.Errorf("the jobs are %+v", f.Jobs)
	}
	for _, test := range []struct {
		job       mishaps
		option    string
		status    int
		cause     bobbin.Cause
		submitted bool
	}{
		{missing, "-Dx=y", 3, bobbin.CauseMissingInput, false},
		{existing, "-Dx=y", 4, bobbin.CauseOutputExists, false},
		{newMishaps(t, "error\n"), "-Dx=y", 6, bobbin.CauseTaskFailed, true},
		{newMishaps(t, "exit\n"), "-Dx=y", 6, bobbin.CauseTaskFailed, true},
		{newMishaps(t, "bad\n", "bad\n"), "-Dbobbin.skip.max.records=1", 1, bobbin.CauseJobFailed, true},
		{newMishaps(t, "fine\n"), "-Dmapreduce.map.memory.mb=much", 1, bobbin.CauseRefused, false},
		{newMishaps(t, "fine\n"), "-Dtmpfiles=/no/such/file", 1, bobbin.CauseRefused, false},
	} {
		f := startCommand(t, []string{test.option}, test.job).ends(test.status, "FAILED", string(test.cause))
		if job := f.Jobs[0]; job.Cause() != test.cause || job.State() != bobbin.StateFailed || (job.ID() != "") != test.submitted {
			t.Errorf("%s: the job is %+v", test.cause, job)
		}
	}
	startCommand(t, nil).ends(1, "FAILED", "")
	startCommand(t, []string{"-libjars", "a.jar"}, fine).ends(1, "FAILED", "")
}

func TestResultFileOfAProgramThatIsEnded(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		job := newMishaps(t, "hang\n")
		c := startCommand(t, nil, job)
		job.awaitHang(t)
		for len(c.read().Jobs) == 0 {
			time.Sleep(5 * time.Millisecond)
		}
		noError(t, c.Process.Signal(signal))
		if signal == syscall.SIGTERM {
			c.ends(130, "KILLED", "killed")
			continue
		}
		_ = c.Wait() // This waits for the master too, which has the same standard error.
		if f := c.read(); f.State != "RUNNING" || f.ExitStatus != nil || f.Jobs[0].ID() == "" {
			t.Errorf("a killed program has left %+v", f)
		}
	}
}

func TestAResultFileThatCannotBeWrittenStopsTheProgramAtOnce(t *testing.T) {
	t.Parallel()
	for _, path := range []string{t.TempDir(), t.TempDir() + "/absent/result", "hdfs:///result"} {
		job := newMishaps(t, "fine\n")
		c := startCommand(t, []string{"-Dbobbin.client.result.file=" + path}, job)
		errorSays(t, errors.Join(c.Wait(), errors.New(c.log.String())), "exit status 1", "bobbin.client.result.file", path)
		absent(t, job.Out)
	}
	c, _ := embeddedClient(t, "-Dbobbin.client.result.file=nobody-writes-this")
	_, err := obey.Run(t.Context(), c, newMishaps(t, "fine\n"))
	errorSays(t, err, "bobbin.client.result.file", "bobbin.Main")
}

func TestResultAsJSON(t *testing.T) {
	t.Parallel()
	c, _ := embeddedClient(t)
	result, err := obey.Run(t.Context(), c, newMishaps(t, "a\nb\n"))
	noError(t, err)
	data, err := json.Marshal(result)
	noError(t, err)
	errorSays(t, errors.New(string(data)), `{"version":1,"id":"`+result.ID()+`","name":"obey","state":"SUCCEEDED"`,
		`{"group":"test","name":"lines","value":2,`)
	var read bobbin.Result
	noError(t, json.Unmarshal(data, &read))
	if !maps.Equal(maps.Collect(read.Counters()), maps.Collect(result.Counters())) ||
		read.Counter(framework, "MAP_INPUT_RECORDS") != 2 {
		t.Errorf("read back %+v", read)
	}
	errorSays(t, json.Unmarshal([]byte(`{"version":2}`), &read), "version 2")
}

func TestAJobErrorHoldsTheResultAndStillMatchesItsCause(t *testing.T) {
	t.Parallel()
	c, _ := embeddedClient(t)
	_, err := obey.Run(t.Context(), c, mishaps{In: t.TempDir() + "/absent", Out: bobbintest.OutputDir(t)})
	e, ok := errors.AsType[*bobbin.JobError](err)
	if !ok || e.Result.Cause() != bobbin.CauseMissingInput || !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %#v", err)
	}
	_, err = bobbin.Sample(t.Context(), c, bobbin.Lines(t.TempDir()+"/absent"), bobbin.Long, func(at int64, _ []byte) int64 {
		return at
	}, 1)
	if bobbin.ExitStatus(err) != 3 {
		t.Errorf("sampling a missing input gives %#v", err)
	}
	h, err := obey.Start(t.Context(), c, newMishaps(t, "hang\n"))
	noError(t, err)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := h.Wait(cancelled); errors.As(err, new(*bobbin.JobError)) || !errors.Is(err, context.Canceled) {
		t.Errorf("a wait that was given up gives %#v", err)
	}
	h.Kill()
	_, err = h.Wait(t.Context())
	if e, ok := errors.AsType[*bobbin.JobError](err); !ok || e.Result.ID() != h.ID() || bobbin.ExitStatus(err) != 7 {
		t.Errorf("got %#v", err)
	}
}
