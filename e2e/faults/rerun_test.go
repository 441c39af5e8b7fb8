//go:build e2e

package faults_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/e2e/gated"
	"github.com/bobbin-mr/bobbin/e2e/gated/gate"
)

const overwrite = "bobbin.output.overwrite=true"

func sameOutput(t *testing.T, other *gated.Job, settings ...string) *gated.Job {
	job := gated.New(t, gated.Usual, settings...)
	job.Out = other.Out
	return job
}

// A scheduler loses the first job's client, removes the directory and tries again, while the first job goes on.
func TestRetryOutlivesTheJobThatItReplaces(t *testing.T) {
	runInParallel(t)
	first := gated.New(t, gated.Usual).Close(gate.Commit).Start()
	first.Await(gate.Commit, gated.Usual.Reducers)
	master := masterProcess(t, first)
	cluster.Must(t, first.Client.Process.Kill())
	cluster.Must(t, master.Signal(syscall.SIGSTOP))
	cluster.Must(t, gated.HDFS(t).RemoveAll(first.Out))
	retry := sameOutput(t, first).Start()
	retry.Succeeds()
	first.Open(gate.Commit)
	cluster.Must(t, master.Signal(syscall.SIGCONT))
	if app := first.Ends("FAILED"); !strings.Contains(app.Diagnostics, "lost its output directory") {
		t.Errorf("the first job failed with: %s", app.Diagnostics)
	}
	retry.HasCleanOutput()
}

func TestOverwriteKeepsTheOldDataUntilItCommits(t *testing.T) {
	runInParallel(t)
	old := gated.New(t, gated.Usual).Start()
	old.Succeeds()
	killed := sameOutput(t, old, overwrite, "mapreduce.am.max-attempts=1").Close(gate.Commit).Start()
	killed.Await(gate.Commit, gated.Usual.Reducers)
	rival := sameOutput(t, old, overwrite).Start()
	rival.Says(strings.Replace(killed.ID(), "application", "job", 1) + ", which is still running")
	rival.Ends("FAILED")
	cluster.Must(t, masterProcess(t, killed).Signal(syscall.SIGKILL))
	killed.Exits()
	old.HasCleanOutput()

	cluster.Must(t, gated.HDFS(t).CreateEmptyFile(old.Out+"/part-r-00099"))
	sameOutput(t, old, overwrite).Start().Succeeds()
}

// The first job's master cannot be asked to stop, so the retry has YARN kill it, and removes what it had written.
func TestRetryEndsAnEarlierRunThatIsFrozen(t *testing.T) {
	runInParallel(t)
	key := "bobbin.job.key=" + cluster.HDFSDir(t)
	first := gated.New(t, gated.Usual, key).Close(gate.Commit).Start()
	first.Await(gate.Commit, gated.Usual.Reducers)
	cluster.Must(t, first.Client.Process.Kill())
	cluster.Must(t, masterProcess(t, first).Signal(syscall.SIGSTOP))
	sameOutput(t, first, key).Start().Succeeds()
	first.Ends("KILLED")
}
