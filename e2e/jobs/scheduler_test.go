//go:build e2e

package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/e2e/cluster"
)

func hasCause(t *testing.T, err error, want bobbin.Cause) {
	t.Helper()
	if e, ok := errors.AsType[*bobbin.JobError](err); !ok || e.Result.Cause() != want {
		t.Errorf("got %v, want the cause %s", err, want)
	}
}

func (s site) start(in, out string, options ...string) *bobbin.Handle {
	s.t.Helper()
	h, err := obey.Start(s.t.Context(), s.client(options...), paths{s.path(in), s.path(out)})
	cluster.Must(s.t, err)
	s.t.Cleanup(h.Kill)
	return h
}

func (s site) awaitTask(h *bobbin.Handle, out string) {
	cluster.Await(s.t, "the task to start", func() bool {
		attempts, _ := s.fs.List(s.t.Context(), s.path(out+"/_temporary/"+h.ID()))
		return len(attempts) > 0 && strings.Contains(attempts[0].Path, "attempt_")
	})
}

func TestFindAndAttach(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	tag := "-Dmapreduce.job.tags=other," + s.dir // It has capitals.
	for _, order := range []string{"fine", "panic", "wait"} {
		s.put(order, order+"\n")
	}
	untagged := s.start("fine", "untagged")
	started := []*bobbin.Handle{
		s.start("fine", "a", tag), s.start("panic", "b", tag, "-Dmapreduce.map.maxattempts=1"), s.start("wait", "c", tag),
	}
	c := s.client()
	found, err := c.Find(ctx, s.dir)
	if err != nil || len(found) != 3 {
		t.Fatalf("found %v, %v", found, err)
	}
	for i, cause := range []bobbin.Cause{"", bobbin.CauseTaskFailed, bobbin.CauseKilled} {
		h, err := c.Attach(ctx, found[i].ID())
		cluster.Must(t, err)
		if cause == bobbin.CauseKilled {
			s.awaitTask(h, "c")
			h.Kill()
		}
		for _, h := range []*bobbin.Handle{h, started[i]} {
			if result, err := h.Wait(ctx); cause != "" {
				hasCause(t, err, cause)
			} else if err != nil || result.Counter("Map-Reduce Framework", "MAP_INPUT_RECORDS") != 1 || result.Page() == "" {
				t.Errorf("got %+v, %v", result, err)
			}
		}
	}
	s.absent(s.path("c"))

	var listed []struct{ ID, Cause string }
	printed := s.Run(t, cluster.Build(t, "cmd/bobbin"), "list", "--all", "--json", "--tag", s.dir)
	cluster.Must(t, json.Unmarshal([]byte(printed), &listed))
	if len(listed) != 3 || listed[1].ID != started[1].ID() || listed[1].Cause != "task_failed" {
		t.Errorf("bobbin list gives %v", listed)
	}

	// This job's counters come from the history server.
	_, err = untagged.Wait(ctx)
	cluster.Must(t, err)
	h, err := c.Attach(ctx, cluster.ApplicationID(untagged.ID()))
	cluster.Must(t, err)
	result, err := h.Wait(ctx)
	if err != nil || result.Counter("Map-Reduce Framework", "Map input records") != 1 || h.Status().Map != 1 {
		t.Errorf("got %+v, %v", result, err)
	}
	if _, err := c.Attach(ctx, "job_1700000000000_0001"); err == nil {
		t.Error("attached to a job that never was")
	}
}

func TestFileCallsInHDFS(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	c, a, b := s.client(), s.put("a", "first"), s.put("dir/b", "")
	for _, to := range []string{b, s.path("dir")} {
		if err := c.Rename(ctx, a, to); !errors.Is(err, os.ErrExist) {
			t.Errorf("renaming onto %s gives %v", to, err)
		}
	}
	cluster.Must(t, c.Rename(ctx, a, s.path("c")))
	if entries, err := c.List(ctx, s.dir); err != nil || len(entries) != 2 || entries[0].Size != 5 || !entries[1].IsDir {
		t.Errorf("the directory holds %+v, %v", entries, err)
	}
	for path, want := range map[string]bool{a: false, b: true, b + "/below": false} {
		if got, err := c.Exists(ctx, path); got != want || err != nil {
			t.Errorf("%s exists: %v, %v", path, got, err)
		}
	}
}

func TestARetryEndsOnlyItsUsersEarlierRun(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	key := "-Dbobbin.job.key=" + s.dir
	s.put("wait", "wait\n")
	s.put("fine", "fine\n")
	cluster.Must(t, s.fs.Chmod(ctx, s.dir, 0o777))
	earlier := s.client(key)
	first, err := obey.Start(ctx, earlier, paths{s.path("wait"), s.path("out")})
	cluster.Must(t, err)
	sibling, err := obey.Start(ctx, earlier, paths{s.path("wait"), s.path("sibling")})
	cluster.Must(t, err)
	t.Setenv("HADOOP_USER_NAME", "bob")
	bobs := s.start("wait", "bobs", key, "-Dyarn.app.mapreduce.am.staging-dir="+s.dir)
	t.Setenv("HADOOP_USER_NAME", "")
	s.awaitTask(first, "out")
	s.awaitTask(sibling, "sibling")

	_, err = s.start("fine", "out", key).Wait(ctx)
	cluster.Must(t, err)
	same(t, s.parts(s.path("out"), "part-m-00000"), "fine\t\n")
	for _, h := range []*bobbin.Handle{first, sibling} {
		_, err = h.Wait(ctx)
		hasCause(t, err, bobbin.CauseKilled)
	}
	_, err = obey.Run(ctx, earlier, paths{s.path("fine"), s.path("late")})
	hasCause(t, err, bobbin.CauseKilled)
	if bobs.Status().Done {
		t.Error("another user's job has ended")
	}
}

func TestOfRetriesThatRaceOneSucceeds(t *testing.T) {
	s := newSite(t)
	gate := filepath.Join(cluster.SharedDir(t), "gate")
	job := slowCommit{paths{s.put("in", "line\n"), s.path("out")}, gate, true}
	handles := make([]*bobbin.Handle, 4)
	var racers sync.WaitGroup
	for i := range handles {
		c := s.client("-Dbobbin.job.key=" + s.dir)
		racers.Go(func() {
			var err error
			if handles[i], err = commitsSlowly.Start(t.Context(), c, job); err != nil {
				hasCause(t, err, bobbin.CauseKilled)
			}
		})
	}
	racers.Wait()
	cluster.Must(t, os.WriteFile(gate, nil, 0o644))
	successes := 0
	for _, h := range handles {
		if h == nil {
			continue
		}
		if _, err := h.Wait(t.Context()); err == nil {
			successes++
		} else {
			hasCause(t, err, bobbin.CauseKilled)
		}
	}
	if successes != 1 {
		t.Errorf("%d of the retries succeeded", successes)
	}
	same(t, s.parts(job.Paths.Out, "part-m-00000"), "0\tline\n")
}

// slowCommit is a job that waits for a file to appear, in its commit or else before its tasks.
type slowCommit struct {
	Paths   paths
	Gate    string
	InTasks bool
}

type gatedOutput struct {
	bobbin.Output[int64, []byte]
	slowCommit
}

var commitsSlowly = bobbin.Define("commits slowly", func(j *bobbin.Job, p slowCommit) error {
	out := gatedOutput{bobbin.TextOutput(p.Paths.Out, bobbin.Long, bobbin.Text), p}
	in := bobbin.Lines(p.Paths.In)
	bobbin.MapOnly(j, in, out, func(t *bobbin.Task, lines iter.Seq2[int64, []byte], emit func(int64, []byte)) error {
		for offset, line := range lines {
			emit(offset, line)
		}
		if p.InTasks {
			return p.await(t.Context())
		}
		return nil
	})
	return nil
})

func (p slowCommit) await(ctx context.Context) error {
	for ctx.Err() == nil {
		if _, err := os.Stat(p.Gate); err == nil {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	return ctx.Err()
}

func (o gatedOutput) AddCommitter(_ *bobbin.Env, _ string, earlier []bobbin.Committer) ([]bobbin.Committer, error) {
	return append(earlier, o.slowCommit), nil
}

func (slowCommit) Setup(context.Context) error         { return nil }
func (slowCommit) Cleanup(context.Context) error       { return nil }
func (slowCommit) Abort(context.Context) (bool, error) { return false, nil }

func (p slowCommit) Commit(ctx context.Context, _ []string) error {
	return errors.Join(os.WriteFile(p.Gate+".reached", nil, 0o644), p.await(ctx))
}

// openOnEnding opens a gate a little after the client has said that it is ending an earlier run.
type openOnEnding string

func (gate openOnEnding) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "Ending job_") {
		time.AfterFunc(time.Second, func() { _ = os.WriteFile(string(gate), nil, 0o644) })
	}
	return len(line), nil
}

func TestARetryWaitsForTheEarlierRunsCommit(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	job := slowCommit{Paths: paths{s.put("in", "old\n"), s.path("out")}, Gate: filepath.Join(cluster.SharedDir(t), "gate")}
	first, err := commitsSlowly.Start(ctx, s.client("-Dbobbin.job.key="+s.dir), job)
	cluster.Must(t, err)
	cluster.Await(t, "the commit to begin", func() bool {
		_, err := os.Stat(job.Gate + ".reached")
		return err == nil
	})
	options := bobbin.Options{Settings: map[string]string{"bobbin.job.key": s.dir}, Progress: openOnEnding(job.Gate)}
	c, err := bobbin.NewClient(ctx, options)
	cluster.Must(t, err)
	defer c.Close()
	_, err = obey.Run(ctx, c, paths{s.put("retry", "fine\n"), s.path("out")})
	hasCause(t, err, bobbin.CauseOutputExists)
	same(t, s.parts(s.path("out"), "part-m-00000"), "0\told\n")
	_, err = first.Wait(ctx)
	cluster.Must(t, err)
}

func TestARetryTidiesUpAfterARunThatDiedWithItsProgram(t *testing.T) {
	s, self := newSite(t), cluster.Build(t, "cmd/bobbin")
	s.put("in", "line\n")
	stream := func(mapper string, options ...string) *exec.Cmd {
		args := append([]string{"streaming", "-Dbobbin.job.key=" + s.dir, "-Dmapreduce.job.maps=1"}, options...)
		return s.command(self, append(args, "-input", s.path("in"), "-output", s.path("out"), "-mapper", mapper)...)
	}
	id := cluster.ApplicationID(s.succeed(stream("sleep 600", "-Dbobbin.client.detach=true")))
	cluster.Await(t, "the job to claim its output", func() bool {
		_, err := s.fs.Stat(t.Context(), s.path("out/_temporary/owner"))
		return err == nil
	})
	s.Run(t, "yarn", "application", "-kill", id)
	_, err := s.AwaitEnd(id)
	cluster.Must(t, err)
	s.succeed(stream("cat"))
	same(t, s.parts(s.path("out"), "part-00000"), "line\t\n")
	s.ended(id, "KILLED")
}
