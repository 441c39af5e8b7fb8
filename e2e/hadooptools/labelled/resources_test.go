//go:build e2e

package labelled_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/e2e/gated"
	"github.com/bobbin-mr/bobbin/e2e/gated/gate"
)

// allocated reads in the ResourceManager's log what a container was given beyond memory and cores.
func allocated(t *testing.T, container string) string {
	log, err := os.ReadFile(cluster.Current().Log(cluster.Master, cluster.ResourceManager))
	cluster.Must(t, err)
	match := regexp.MustCompile(`Assigned container ` + container + ` of capacity <memory:\d+, vCores:1,? ?(.*?)>`).FindSubmatch(log)
	if match == nil {
		t.Fatalf("the ResourceManager has not logged %s", container)
	}
	return string(match[1])
}

func TestResourceTypes(t *testing.T) {
	// Under the built-in shuffle, a map's container stays to the end, so it must suit a reducer too.
	for shuffle, want := range map[string][2]string{
		"service": {"yarn.io/gpu: 1, scratch: 300Mi", "scratch: 2048Mi"},
		"builtin": {"yarn.io/gpu: 1, scratch: 2048Mi", "yarn.io/gpu: 1, scratch: 2048Mi"},
	} {
		t.Run(shuffle, func(t *testing.T) {
			job := gated.New(t, shape, "bobbin.shuffle="+shuffle, "mapreduce.job.ubertask.enable=true",
				"mapreduce.map.resource.yarn.io/gpu=1", "mapreduce.map.resource.scratch=300", "mapreduce.reduce.resource.scratch=2Gi",
				"yarn.app.mapreduce.am.resource.scratch=1G",
			).Close(gate.Map, gate.Commit).Start()
			for i, g := range []gate.Gate{gate.Map, gate.Commit} {
				if got := allocated(t, job.Await(g, 1)[0].Container); got != want[i] {
					t.Errorf("at the %s gate, the container has %s, want %s", g, got, want[i])
				}
				if got := allocated(t, job.MasterAttempts()[0].ContainerID); got != "scratch: 954Mi" {
					t.Errorf("the master has %s", got)
				}
				job.Open(g)
			}
			job.Succeeds()
		})
	}
	for setting, refusal := range map[string]string{
		"mapreduce.map.resource.gpu=1":               "does not have; it has memory-mb, vcores, scratch, yarn.io/gpu",
		"mapreduce.reduce.resource.yarn.io/gpu=2":    "is 2, but the cluster's largest container has 1",
		"yarn.app.mapreduce.am.resource.scratch=9Gi": "is 9Gi, but the cluster's largest container has 8192Mi",
	} {
		gated.New(t, shape, setting).Start().Says(refusal)
	}
}
