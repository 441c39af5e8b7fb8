package bobbin_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/bobbintest"
)

// suffixing adds a text to each line. It gets the text to its reducers by a broadcast, which a worker keeps in memory.
type suffixing struct {
	In, Out, Suffix string
	Settings        map[string]string
	File            string
}

var addSuffix = bobbin.Define("suffix", func(j *bobbin.Job, p suffixing) error {
	for name, value := range p.Settings {
		j.Set(name, value)
	}
	if p.File != "" {
		j.AddFile(p.File)
	}
	lines, suffixes := bobbin.NewShuffle(j, bobbin.String, bobbin.Long), bobbin.NewBroadcast(j, bobbin.String, bobbin.Long)
	bobbin.MapOnly(j, bobbin.Lines(p.In), suffixes, func(t *bobbin.Task, _ textLines, emit func(string, int64)) error {
		t.Counter("process", fmt.Sprint(os.Getpid())).Add(1)
		emit(p.Suffix, 1)
		return nil
	})
	suffix := bobbin.Load(suffixes, func(_ *bobbin.Task, records iter.Seq2[string, int64]) (last string, _ error) {
		for last = range records {
		}
		return last, nil
	})
	bobbin.Map(lines, bobbin.Lines(p.In), func(t *bobbin.Task, in textLines, emit func(string, int64)) error {
		for _, line := range in {
			emit(string(line), 1)
		}
		switch p.Suffix {
		case "fail":
			return errors.New("failing to order")
		case "wait":
			<-t.Context().Done()
		}
		return nil
	})
	write := func(t *bobbin.Task, groups bobbin.Groups[string, int64], emit func(struct{}, string)) error {
		for line := range groups {
			emit(struct{}{}, line+suffix(t))
		}
		return nil
	}
	suffixes.ReadBy(bobbin.Reduce(lines, bobbin.TextOutput(p.Out, bobbin.Null, bobbin.String), write))
	return nil
})

func embeddedSession(t *testing.T, options ...string) *bobbin.Client {
	t.Helper()
	c, _ := embeddedClient(t, append(options, "-Dbobbin.embedded.workers=1")...)
	s, err := c.Session(t.Context())
	noError(t, err)
	return s
}

func local(path string) string { return strings.TrimPrefix(path, "file:") }

func TestJobsOfASessionShareWorkersAndPassData(t *testing.T) {
	s, in, out := embeddedSession(t), inputDir(t, "b\na\n"), bobbintest.OutputDir(t)
	processes, ids := map[string]bool{}, map[string]bool{}
	for i, to := range []string{s.TempDir(), s.TempDir(), out} {
		result, err := addSuffix.Run(t.Context(), s, suffixing{In: in, Out: to, Suffix: fmt.Sprint(i)})
		noError(t, err)
		for name := range result.Counters() {
			if name.Group == "process" {
				processes[name.Name] = true
			}
		}
		if n := result.Counter(framework, "Reduce output records"); n != 2 {
			t.Errorf("job %d counted %d records", i, n)
		}
		sameLines(t, namesIn(t, local(to)), "_SUCCESS", "part-r-00000")
		if ids[result.ID()] = true; to != out {
			in = to
		}
	}
	sameLines(t, bobbintest.Lines(t, out), "a012", "b012")
	if len(processes) != 1 || len(ids) != 3 {
		t.Errorf("the jobs %v ran in the processes %v", ids, processes)
	}
	maps, _ := filepath.Glob(filepath.Join(local(in), "../../output/*_m_*"))
	if len(maps) == 0 || len(maps) > 4 { // The last job has two, and those of the one before may be on their way out.
		t.Errorf("the disk holds the output of %v", maps)
	}
	noError(t, s.Close())
	absent(t, local(in))
	_, err := addSuffix.Run(t.Context(), s, suffixing{In: out, Out: s.TempDir()})
	errorSays(t, err, "session has been closed")
}

func TestASessionOutlivesJobsThatFailOrAreKilled(t *testing.T) {
	s, in := embeddedSession(t, "-Dmapreduce.map.maxattempts=2"), inputDir(t, "a\n")
	for _, out := range []string{s.TempDir(), bobbintest.OutputDir(t)} {
		_, err := addSuffix.Run(t.Context(), s, suffixing{In: in, Out: out, Suffix: "fail"})
		errorSays(t, err, "failing to order")
		absent(t, local(out))
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		_, err = addSuffix.Run(ctx, s, suffixing{In: in, Out: out, Suffix: "wait"})
		if cancel(); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a cancelled job gave %v", err)
		}
		absent(t, local(out))
		_, err = addSuffix.Run(t.Context(), s, suffixing{In: in, Out: out, Suffix: "!"})
		noError(t, err)
		sameLines(t, bobbintest.Lines(t, local(out)), "a!")
	}
}

func TestJobsThatAreStartedTogetherRunInTurn(t *testing.T) {
	s, in := embeddedSession(t), inputDir(t, "a\n")
	contested, unwanted := s.TempDir(), s.TempDir()
	start := func(out, suffix string) *bobbin.Handle {
		h, err := addSuffix.Start(t.Context(), s, suffixing{In: in, Out: out, Suffix: suffix})
		noError(t, err)
		return h
	}
	blocker, first, killed, second := start(s.TempDir(), "wait"), start(contested, "1"), start(unwanted, "2"), start(contested, "3")
	for _, h := range []*bobbin.Handle{killed, blocker} {
		h.Kill()
		if _, err := h.Wait(t.Context()); !errors.Is(err, bobbin.ErrKilled) {
			t.Errorf("a killed job gave %v", err)
		}
	}
	_, err := first.Wait(t.Context())
	noError(t, err)
	_, err = second.Wait(t.Context())
	errorSays(t, err, "already exists")
	sameLines(t, bobbintest.Lines(t, local(contested)), "a1")
	absent(t, local(unwanted))

	out := bobbintest.OutputDir(t)
	unfinished := start(out, "wait")
	eventually(t, "the job claims its output", func() bool { return exists(out) })
	noError(t, s.Close())
	if _, err := unfinished.Wait(t.Context()); !errors.Is(err, bobbin.ErrKilled) {
		t.Errorf("closing the session gave its job %v", err)
	}
	absent(t, out)
}

func TestASessionRefusesWhatItCannotChange(t *testing.T) {
	shipped := bobbintest.File(t, "one")
	s, in := embeddedSession(t, "-files", shipped+"#shipped"), inputDir(t, "a\n")
	run := func(p suffixing) error {
		p.In, p.Out = in, s.TempDir()
		_, err := addSuffix.Run(t.Context(), s, p)
		return err
	}
	errorSays(t, run(suffixing{Settings: map[string]string{"bobbin.job.key": "k"}}), "bobbin.job.key", "fixed for a whole session")
	noError(t, run(suffixing{File: shipped + "#first", Settings: map[string]string{"mapreduce.job.queuename": "first"}}))
	for _, name := range []string{"mapreduce.job.queuename", "yarn.app.mapreduce.am.resource.mb", "bobbin.embedded.workers"} {
		errorSays(t, run(suffixing{Settings: map[string]string{name: "777"}}), name, "fixed for a whole session")
	}
	errorSays(t, run(suffixing{File: bobbintest.File(t, "")}), "the job ships")
	noError(t, run(suffixing{File: shipped + "#first"}))
	noError(t, run(suffixing{Settings: map[string]string{"mapreduce.reduce.memory.mb": "2048"}}))
	noError(t, os.WriteFile(shipped, []byte("another"), 0o600))
	errorSays(t, run(suffixing{}), "has changed since the session shipped it")
}

func TestASessionInsideASessionEndsNothing(t *testing.T) {
	s := embeddedSession(t)
	inner, err := s.Session(t.Context())
	noError(t, err)
	out := inner.TempDir()
	noError(t, inner.Close())
	_, err = addSuffix.Run(t.Context(), s, suffixing{In: inputDir(t, "a\n"), Out: out})
	noError(t, err)
}

func TestASessionWithNoJobStartsNothing(t *testing.T) {
	c, progress := embeddedClient(t)
	s, err := c.Session(t.Context())
	noError(t, errors.Join(err, s.Close()))
	if text := progress.String(); text != "" {
		t.Error(text)
	}
}

func TestTemporaryDataMayComeBeforeASessionsFirstJob(t *testing.T) {
	for _, runsJob := range []bool{false, true} {
		s := embeddedSession(t)
		dir := local(s.TempDir())
		noError(t, errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(dir+"/a", []byte("a\n"), 0o600)))
		if runsJob {
			_, err := addSuffix.Run(t.Context(), s, suffixing{In: dir, Out: s.TempDir()})
			noError(t, err)
		}
		noError(t, s.Close())
		absent(t, dir)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it does not happen that %s", what)
		}
	}
}

func TestASessionEndsWhenItsClientIsKilled(t *testing.T) {
	const envDir = "BOBBIN_TEST_DOOMED_CLIENT"
	if dir := os.Getenv(envDir); dir != "" {
		c, err := bobbin.NewClient(t.Context(), bobbin.Options{ConfDir: dir, Settings: map[string]string{"bobbin.embedded.dir": dir}})
		noError(t, err)
		s, err := c.Session(t.Context())
		noError(t, err)
		temp := s.TempDir()
		_, err = addSuffix.Run(t.Context(), s, suffixing{In: dir + "/a", Out: temp})
		noError(t, err)
		fmt.Println(local(temp))
		_, err = addSuffix.Run(t.Context(), s, suffixing{In: temp, Out: dir + "/out", Suffix: "wait"})
		t.Fatal(err)
	}
	dir := inputDir(t, "a\n")
	client := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	client.Env = append(os.Environ(), envDir+"="+dir)
	output, err := client.StdoutPipe()
	noError(t, errors.Join(err, client.Start()))
	temp, err := bufio.NewReader(output).ReadString('\n')
	noError(t, err)
	sameLines(t, bobbintest.Lines(t, strings.TrimSpace(temp)), "a")
	eventually(t, "the job claims its output", func() bool { return exists(dir + "/out") })
	noError(t, client.Process.Kill())
	_ = client.Wait()
	eventually(t, "only the input is left", func() bool { return len(namesIn(t, dir)) == 1 })
}
