package gated

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/e2e/gated/gate"
)

// Close makes attempts wait at gates.
func (j *Job) Close(gates ...gate.Gate) *Job {
	for _, g := range gates {
		cluster.Must(j.t, j.gates.Close(g))
	}
	return j
}

// Open lets attempts through closed gates.
func (j *Job) Open(gates ...gate.Gate) {
	for _, g := range gates {
		cluster.Must(j.t, j.gates.Open(g))
	}
}

// Tell gives an order to one waiting attempt.
func (j *Job) Tell(a gate.Arrival, order gate.Order) { cluster.Must(j.t, j.gates.Tell(a, order)) }

// Kill ends the worker of a waiting attempt without warning.
func (j *Job) Kill(a gate.Arrival) {
	j.t.Helper()
	if !slices.ContainsFunc(cluster.Current().ContainerProcesses(j.ID()), func(p cluster.Process) bool { return p.PID == a.PID }) {
		j.t.Fatalf("the worker of %s has gone already", a.Attempt)
	}
	cluster.Must(j.t, syscall.Kill(a.PID, syscall.SIGKILL))
}

// Arrivals lists the attempts that have reached a gate, by task and then by attempt.
func (j *Job) Arrivals(g gate.Gate) []gate.Arrival {
	arrivals, err := j.gates.Arrivals(g)
	cluster.Must(j.t, err)
	return arrivals
}

// Await waits until at least n attempts have reached a gate, and lists them.
func (j *Job) Await(g gate.Gate, n int) []gate.Arrival {
	j.t.Helper()
	j.Until(fmt.Sprintf("%d attempts at the %s gate", n, g), func() bool { return len(j.Arrivals(g)) >= n })
	return j.Arrivals(g)
}

// AwaitRetry waits until a later attempt at the same task has reached the same gate.
func (j *Job) AwaitRetry(earlier gate.Arrival) (later gate.Arrival) {
	j.t.Helper()
	j.Until("an attempt after "+earlier.Attempt, func() bool {
		for _, later = range j.Arrivals(earlier.Gate) {
			if later.Task == earlier.Task && attemptNumber(later) > attemptNumber(earlier) {
				return true
			}
		}
		return false
	})
	return later
}

func attemptNumber(a gate.Arrival) int {
	number, _ := strconv.Atoi(a.Attempt[strings.LastIndex(a.Attempt, "_")+1:])
	return number
}

// Host is the short name of the host where an attempt ran.
func Host(a gate.Arrival) string { return cluster.ShortName(a.Host) }

// MapOutput is the path, as this process can open it, of a map attempt's file.out, or "" if it has none.
func (j *Job) MapOutput(a gate.Arrival) string {
	c := cluster.Current()
	for _, dir := range c.LocalDirs() {
		pattern := filepath.Join(dir, "usercache", "*", "appcache", j.ID(), "output", a.Attempt, "file.out.index")
		if found, _ := filepath.Glob(c.HostPath(Host(a), pattern)); len(found) > 0 {
			return strings.TrimSuffix(found[0], ".index")
		}
	}
	return ""
}

var mapProgress = regexp.MustCompile(` map (\d+)%`)

// FinishMaps lets waiting maps go on, and returns when the client has heard that they are done.
// They must be the first of the job to finish.
func (j *Job) FinishMaps(maps ...gate.Arrival) {
	j.t.Helper()
	for _, a := range maps {
		j.Tell(a, gate.Go)
	}
	j.Until("the maps to finish", func() bool {
		percent := 0
		for _, match := range mapProgress.FindAllStringSubmatch(j.Output(), -1) {
			percent, _ = strconv.Atoi(match[1])
		}
		return percent >= 100*len(maps)/j.shape.Maps &&
			!slices.ContainsFunc(maps, func(a gate.Arrival) bool { return j.MapOutput(a) == "" })
	})
}

// RanOnce checks that no task was started again, and no ApplicationMaster.
func (j *Job) RanOnce() {
	j.t.Helper()
	got := [...]int{j.Counter("Launched map tasks"), j.Counter("Launched reduce tasks"), len(j.MasterAttempts())}
	if want := [...]int{j.shape.Maps, j.shape.Reducers, 1}; got != want {
		j.t.Errorf("maps, reducers and ApplicationMasters were started %v times, not %v", got, want)
	}
}

// Committed reports whether the ApplicationMaster has taken an attempt of a reducer for good, as its journal shows.
func (j *Job) Committed(reducer int) bool {
	id, hdfs := strings.TrimPrefix(j.ID(), "application"), HDFS(j.t)
	dir := path.Join("/tmp/hadoop-yarn/staging", hdfs.User(), ".staging", "job"+id)
	files, _ := hdfs.ReadDir(dir)
	return slices.ContainsFunc(files, func(file os.FileInfo) bool {
		if !strings.HasPrefix(file.Name(), "journal-") {
			return false
		}
		records, _ := hdfs.ReadFile(path.Join(dir, file.Name()))
		return strings.Contains(string(records), fmt.Sprintf("part-r-%05d", reducer))
	})
}
