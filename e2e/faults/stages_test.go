//go:build e2e

package faults_test

import (
	"slices"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/e2e/gated"
	"github.com/bobbin-mr/bobbin/e2e/gated/gate"
)

// The second stage's output is made again and may differ, so a task that has read it and finished must run again too.
func TestNodeDiesBetweenStages(t *testing.T) {
	// The master's node holds only one such container.
	job := gated.New(t, gated.Usual, gated.ThreeStages, "mapreduce.reduce.memory.mb=4096", "bobbin.shuffle=builtin",
		"mapreduce.reduce.shuffle.fetch.retry.timeout-ms=2000")
	middles := job.Close(gate.Middle, gate.Reduce).Start().Await(gate.Middle, 2)
	master := job.MasterHost()
	victim := middles[slices.IndexFunc(middles, func(a gate.Arrival) bool { return gated.Host(a) != master })]
	job.Open(gate.Middle)
	lasts := job.Await(gate.Reduce, 2)
	job.Tell(lasts[0], gate.Go)
	job.Until("a task of the last stage to finish", func() bool { return job.Committed(lasts[0].Task) })

	c, host := clusterToBreak(t), gated.Host(victim)
	cluster.Must(t, c.Kill(host, cluster.NodeManager))
	cluster.Must(t, c.KillContainers(host))
	job.Tell(lasts[1], gate.Fail) // Wherever it runs, it must now fetch its input again.
	job.Open(gate.Reduce)
	if rerun := job.AwaitRetry(victim); rerun.Host == victim.Host {
		t.Errorf("%s ran on the lost node", rerun.Attempt)
	}
	job.AwaitRetry(lasts[0])
	job.Succeeds()
}

func TestMasterIsKilledBetweenStages(t *testing.T) {
	runInParallel(t)
	job := gated.New(t, gated.Usual, gated.ThreeStages).Close(gate.Middle).Start()
	middles := job.Await(gate.Middle, 2)
	job.Tell(middles[0], gate.Go)
	awaitJournal(t, job, `"version"`, gated.Usual.Maps+1)
	killMaster(t, job)
	job.Tell(job.AwaitRetry(middles[1]), gate.Go)
	job.Succeeds()
	got := [...]int{len(job.MasterAttempts()), len(job.Arrivals(gate.Map)), len(job.Arrivals(gate.Middle))}
	if want := [...]int{2, gated.Usual.Maps, 3}; got != want {
		t.Errorf("masters, maps and tasks of the second stage ran %v times, not %v", got, want)
	}
}
