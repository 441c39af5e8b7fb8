//go:build e2e

// Package router runs jobs through an HDFS Router with two nameservices.
package router

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/e2e/files/site"
	"github.com/bobbin-mr/bobbin/e2e/gated"
	"github.com/bobbin-mr/bobbin/e2e/gated/gate"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

func TestMain(m *testing.M) { cluster.Main(m, cluster.Federated) }

// onEachMount gives a test a new directory in the second nameservice, and one whose files are spread over both.
// Jobs have their input and their staging directory in the first.
func onEachMount(t *testing.T, test func(t *testing.T, dir string)) {
	t.Parallel()
	for _, mount := range []string{"/user", "/spread"} {
		t.Run(mount[1:], func(t *testing.T) {
			t.Parallel()
			files, dir := site.Connect(t), mount+strings.TrimPrefix(cluster.HDFSDir(t), "/tmp")
			cluster.Must(t, files.MkdirAll(t.Context(), dir, 0))
			test(t, dir)
		})
	}
}

func killMaster(t *testing.T, job *gated.Job) {
	attempts, processes := job.MasterAttempts(), cluster.Current().ContainerProcesses(job.ID())
	i := slices.IndexFunc(processes, func(p cluster.Process) bool {
		return p.Container == attempts[len(attempts)-1].ContainerID && p.Name == "job.bin"
	})
	cluster.Must(t, processes[i].Signal(syscall.SIGKILL))
}

func TestFailingAttemptsAndAnOverwrite(t *testing.T) {
	onEachMount(t, func(t *testing.T, dir string) {
		job := gated.New(t, gated.Usual, "bobbin.output.overwrite=true").Close(gate.Map, gate.Reduce, gate.Commit)
		job.Out = dir
		for _, old := range []string{"part-r-00000", "part-r-00001", "part-r-00099", "_SUCCESS", "day=1/a", "day=1/b"} {
			cluster.Must(t, site.Connect(t).WriteFile(t.Context(), dir+"/"+old, []byte("old"), fs.CreateOptions{}))
		}
		job.Tell(job.Start().Await(gate.Map, 1)[0], gate.Fail)
		job.Open(gate.Map)
		reducers := job.Await(gate.Reduce, 2)
		job.Tell(reducers[0], gate.Fail)
		job.Kill(reducers[1])
		job.AwaitRetry(reducers[0])
		job.AwaitRetry(reducers[1])
		job.Open(gate.Reduce)
		finished := job.Await(gate.Commit, 2)
		job.Tell(finished[0], gate.Go)
		job.Until("a reducer to commit", func() bool { return job.Committed(finished[0].Task) })
		killMaster(t, job) // The next one takes the claim over by a rename.
		job.Open(gate.Commit)
		job.Succeeds()
		if masters := len(job.MasterAttempts()); masters != 2 {
			t.Errorf("%d masters ran", masters)
		}
	})
}

func TestAFailedJobLeavesNothing(t *testing.T) {
	onEachMount(t, func(t *testing.T, dir string) {
		job := gated.New(t, gated.Usual, "mapreduce.reduce.maxattempts=1").Close(gate.Reduce.Of(0))
		job.Out = dir + "/out"
		job.Start().Until("the other reducer to commit", func() bool { return job.Committed(1) })
		job.Tell(job.Await(gate.Reduce, 2)[0], gate.Fail)
		job.Fails("failing to order")
		if left, err := site.Connect(t).List(t.Context(), dir); len(left) > 0 || err != nil {
			t.Errorf("the job left %v, %v", left, err)
		}
	})
}

func TestOneJobWinsAClaim(t *testing.T) {
	onEachMount(t, func(t *testing.T, dir string) {
		files, staging := site.Connect(t), cluster.HDFSDir(t)
		for round := range 10 {
			output := commit.Output{Dirs: []commit.Dir{{Path: fmt.Sprint(dir, "/", round)}}}
			winners := make(chan *commit.Committer, 4)
			var group sync.WaitGroup
			for n := range int32(4) {
				group.Go(func() {
					c := commit.New(files, ids.Job{Cluster: 1, Seq: n}, fmt.Sprint(staging, "/", round, "/", n), output, 1)
					if err := c.Setup(t.Context()); err == nil {
						winners <- c
					} else if !errors.Is(err, os.ErrExist) {
						t.Error(err)
					}
				})
			}
			if group.Wait(); len(winners) != 1 {
				t.Fatalf("%d jobs won in round %d", len(winners), round)
			}
			commitsFiles(t, files, <-winners, output)
		}
	})
}

// commitsFiles shows that a claim is whole, since some of the files are in each nameservice.
func commitsFiles(t *testing.T, files *fs.FS, c *commit.Committer, output commit.Output) {
	ctx, attempt := t.Context(), ids.Attempt{Task: ids.Task{Job: ids.Job{Cluster: 1, Seq: 9}, Kind: ids.Map}}
	for i := range 6 {
		p := fmt.Sprint(commit.AttemptDir(output.Dirs[0].Path, attempt), "/", i)
		cluster.Must(t, files.WriteFile(ctx, p, nil, fs.CreateOptions{}))
	}
	receipt, err := commit.Collect(ctx, files, output.Paths(), attempt, nil, new(commit.Uploads))
	cluster.Must(t, err)
	cluster.Must(t, c.Commit(ctx, []commit.Receipt{receipt}))
}

func TestFilesAreToldApart(t *testing.T) {
	onEachMount(t, func(t *testing.T, dir string) {
		files, ctx := site.Connect(t), t.Context()
		for i := range 8 {
			p := fmt.Sprint(dir, "/", i)
			abandoned, err := files.Create(ctx, p, fs.CreateOptions{})
			cluster.Must(t, err)
			cluster.Must(t, files.Rename(ctx, p, p+"-moved"))
			cluster.Must(t, files.WriteFile(ctx, p, []byte("new"), fs.CreateOptions{}))
			abandoned.Abort()
			site.Expect(t, files, p, []byte("new"))
			if err := files.Rename(ctx, p, p+"-moved"); !errors.Is(err, os.ErrExist) {
				t.Errorf("a rename onto a file gives %v", err)
			}
			if err := files.Rename(ctx, p+"-missing", p+"-new"); !errors.Is(err, os.ErrNotExist) {
				t.Errorf("a rename of nothing gives %v", err)
			}
		}
	})
}

func TestPathsOutsideTheMounts(t *testing.T) {
	files, ctx := site.Connect(t), t.Context()
	if _, err := files.Stat(ctx, "/unmounted/file"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	from := cluster.HDFSDir(t)
	cluster.Must(t, files.MkdirAll(ctx, from, 0))
	if err := files.Rename(ctx, from, "/user/"+fs.Base(from)); err == nil || errors.Is(err, os.ErrNotExist) {
		t.Errorf("a rename to another nameservice gives %v", err)
	}
}
