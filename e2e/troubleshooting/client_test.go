//go:build e2e

package troubleshooting

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

func TestAMapThatFailedOnYARNIsReplayedHere(t *testing.T) {
	j := newJob(t, "fine", "fail")
	printed := run(t, 6, j.command("mapreduce.map.maxattempts=1", "mapreduce.job.ubertask.enable=false"))
	command := regexp.MustCompile(`\tBOBBIN_REPLAY=.*`).FindString(printed)
	contains(t, run(t, 1, exec.Command("sh", "-c", command)), j.In+"/01", "stderr of fail", "panic: "+hostile,
		"[running]:\ngithub.com/bobbin-mr/bobbin/e2e/troubleshooting.paths.obey")
	if !j.absent(j.Out) {
		t.Error("the replay wrote to the job's output")
	}
}

func TestProfilesAndAdviceReachTheClient(t *testing.T) {
	j := newJob(t, "greedy")
	j.open()
	cmd := j.command("mapreduce.task.profile=true", "mapreduce.job.ubertask.enable=false")
	contains(t, run(t, 0, cmd), "The url to track the job: http://master.bobbin.test:8088/proxy/application_",
		"Memory near its limit: a map used 9", "Raise mapreduce.map.memory.mb to 1536")
	if saved, _ := filepath.Glob(filepath.Join(cmd.Dir, "attempt_*.pprof")); len(saved) != 4 {
		t.Errorf("the client saved %q", saved)
	}
}
