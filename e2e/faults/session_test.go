//go:build e2e

package faults_test

import (
	"path"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/e2e/gated"
	"github.com/bobbin-mr/bobbin/e2e/gated/gate"
)

func killMaster(t *testing.T, job *gated.Job) {
	t.Helper()
	cluster.Must(t, masterProcess(t, job).Signal(syscall.SIGKILL))
}

func nothingIsStaged(t *testing.T, job *gated.Job) {
	t.Helper()
	if left := staged(t, job, ""); len(left) > 0 {
		t.Errorf("%d entries are left in the staging directory", len(left))
	}
}

// finishOneReducer lets the first reducer through a gate, and waits until the journal of the session's job has it.
func finishOneReducer(t *testing.T, job *gated.Job, g gate.Gate) (waiting gate.Arrival) {
	t.Helper()
	reducers, hdfs := job.Await(g, 2), gated.HDFS(t)
	job.Tell(reducers[0], gate.Go)
	numbers := strings.Split(reducers[0].Attempt, "_")
	dir := path.Join("/tmp/hadoop-yarn/staging", hdfs.User(), ".staging", strings.Replace(job.ID(), "application", "job", 1),
		"session.jobs", "job_"+numbers[1]+"_"+numbers[2])
	job.Until("the journal to have a reducer", func() bool {
		files, _ := hdfs.ReadDir(dir)
		for _, file := range files {
			if records, _ := hdfs.ReadFile(path.Join(dir, file.Name())); strings.Contains(string(records), "part-r-00000") {
				return true
			}
		}
		return false
	})
	return reducers[1]
}

// The first job writes temporary data, and the second the real output.
func TestSessionOutlivesItsMaster(t *testing.T) {
	for g, reducers := range map[gate.Gate][2]int{gate.Reduce: {3, 2}, gate.Between: {2, 2}, gate.Copy: {2, 3}} {
		t.Run(string(g), func(t *testing.T) {
			runInParallel(t)
			job := gated.New(t, gated.Usual, gated.InSession).Close(g).Start()
			if g == gate.Between {
				job.Await(g, 1)
				killMaster(t, job)
				job.Open(g)
			} else {
				waiting := finishOneReducer(t, job, g)
				killMaster(t, job)
				job.Tell(job.AwaitRetry(waiting), gate.Go)
			}
			job.Succeeds()
			runs := func(g gate.Gate) int { return len(job.Arrivals(g)) }
			got := [...]int{len(job.MasterAttempts()), runs(gate.Map), runs(gate.Reduce), runs(gate.Copy)}
			if want := [...]int{2, gated.Usual.Maps, reducers[0], reducers[1]}; got != want {
				t.Errorf("masters, maps and the two jobs' reducers ran %v times, not %v", got, want)
			}
			nothingIsStaged(t, job)
		})
	}
}

func TestIdleSessionGivesItsContainersBack(t *testing.T) {
	runInParallel(t)
	job := gated.New(t, gated.Usual, gated.InSession, "bobbin.shuffle=builtin", "bobbin.session.timeout=3s")
	job.Close(gate.Between).Start().Await(gate.Between, 1)
	master := masterProcess(t, job)
	hasWorkers := func() bool {
		return slices.ContainsFunc(cluster.Current().ContainerProcesses(job.ID()), func(p cluster.Process) bool {
			return p.Container != master.Container
		})
	}
	if !hasWorkers() {
		t.Error("no worker was kept for the next job")
	}
	job.Until("the workers to go", func() bool { return !hasWorkers() })
	job.Open(gate.Between)
	job.Succeeds()
}

func TestSessionEndsWithItsClient(t *testing.T) {
	for name, withMaster := range map[string]bool{"alone": false, "with the master": true} {
		t.Run(name, func(t *testing.T) {
			runInParallel(t)
			job := gated.New(t, gated.Usual, gated.InSession, "bobbin.session.timeout=3s").Close(gate.Copy).Start()
			job.Await(gate.Copy, 2)
			if cluster.Must(t, job.Client.Process.Kill()); withMaster {
				killMaster(t, job)
			}
			if app := job.Ends("KILLED"); !strings.Contains(app.Diagnostics, "bobbin.session.timeout") {
				t.Errorf("YARN gives the cause as %q", app.Diagnostics)
			}
			if left := gated.Digests(t, job.Out); len(left) > 0 {
				t.Errorf("the unfinished job left %v", left)
			}
			nothingIsStaged(t, job)
		})
	}
}

func TestSessionsLastMasterIsKilled(t *testing.T) {
	runInParallel(t)
	job := gated.New(t, gated.Usual, gated.InSession, "mapreduce.am.max-attempts=1").Close(gate.Copy).Start()
	job.Await(gate.Copy, 2)
	killMaster(t, job)
	job.Fails("AM Container")
	nothingIsStaged(t, job)
}

func TestSessionBehindAFirewallStillRunsItsJobs(t *testing.T) {
	const ports = "20400-20410"
	runInParallel(t)
	job := gated.New(t, gated.Usual, gated.InSession, "yarn.app.mapreduce.am.job.client.port-range="+ports)
	rule := func(verb string) {
		cluster.Current().Run(t, "ip", "rule", verb, "ipproto", "tcp", "dport", ports, "prohibit")
	}
	rule("add")
	defer rule("del")
	job.Start().Exits()
	if !job.Client.ProcessState.Success() || !strings.Contains(job.Output(), "cannot be reached") {
		t.Fatalf("the client ended with %v", job.Client.ProcessState)
	}
	job.HasCleanOutput()
	nothingIsStaged(t, job)
}
