//go:build e2e

package secure

import (
	"errors"
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/e2e/gated/gate"
	"github.com/bobbin-mr/bobbin/e2e/secure/internal/rig"
)

func await(job *rig.Job, g gate.Gate, n int) (arrivals []gate.Arrival) {
	job.Until("attempts at the gate "+string(g), func() bool {
		arrivals, _ = job.Gates.Arrivals(g)
		return len(arrivals) >= n
	})
	return arrivals
}

func masterOf(t *testing.T, job *rig.Job) cluster.Process {
	t.Helper()
	attempts, err := cluster.Current().Attempts(job.ID())
	cluster.Must(t, err)
	for _, p := range cluster.Current().ContainerProcesses(job.ID()) {
		if p.Container == attempts[len(attempts)-1].ContainerID && p.Name == "job.bin" {
			return p
		}
	}
	t.Fatal("the ApplicationMaster is not running")
	return cluster.Process{}
}

// This test must not be parallel.
func TestThreeStagesOutliveANodeAndTheMaster(t *testing.T) {
	c, job := cluster.Current(), rig.New(t, 2, 3*gate.KeysBeforeReduce)
	cluster.Must(t, errors.Join(job.Gates.Close(gate.Middle), job.Gates.Close(gate.Reduce)))
	// The master's node holds only one such container.
	job.Start("-Dgated.stages=true", rig.InContainers, "-Dmapreduce.reduce.memory.mb=4096",
		"-Dbobbin.shuffle=builtin", "-Dmapreduce.reduce.shuffle.fetch.retry.timeout-ms=2000")
	middles, master := await(job, gate.Middle, 2), masterOf(t, job)
	victim := middles[slices.IndexFunc(middles, func(a gate.Arrival) bool { return cluster.ShortName(a.Host) != master.Host })]
	host := cluster.ShortName(victim.Host)
	t.Cleanup(func() { cluster.Must(t, c.Heal()) })
	cluster.Must(t, errors.Join(c.Kill(host, cluster.NodeManager), c.KillContainers(host)))
	cluster.Must(t, c.Heal()) // YARN would take ten minutes to notice a node that stayed away.
	cluster.Must(t, job.Gates.Open(gate.Middle))
	await(job, gate.Middle, 3)

	await(job, gate.Reduce, 2)
	cluster.Must(t, master.Signal(syscall.SIGKILL))
	cluster.Must(t, job.Gates.Open(gate.Reduce))
	job.Succeeds("alice")
	// The second master may finish before the client has found it, so YARN is asked.
	if masters, err := c.Attempts(job.ID()); err != nil || len(masters) != 2 {
		t.Errorf("the job had %d masters (%v):\n%s", len(masters), err, job.Printed())
	}
}

func TestSessionOutlivesItsMaster(t *testing.T) {
	t.Parallel()
	job := rig.New(t, 2, 3*gate.KeysBeforeReduce)
	cluster.Must(t, job.Gates.Close(gate.Copy))
	await(job.Start("-Dgated.session=true", rig.InContainers), gate.Copy, 2)
	cluster.Must(t, masterOf(t, job).Signal(syscall.SIGKILL))
	cluster.Must(t, job.Gates.Open(gate.Copy))
	job.Succeeds("alice")
	if _, err := rig.FilesOf(t, "alice").Stat(t.Context(), heldJob{Job: job}.staging()); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the session's directory is left: %v", err)
	}
}
