//go:build e2e

package cluster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
)

func TestMain(m *testing.M) { cluster.Main(m, cluster.Plain) }

func TestHostsAreSeparate(t *testing.T) {
	c := cluster.Current()
	private, shared := filepath.Join(t.TempDir(), "file"), filepath.Join(cluster.SharedDir(t), "file")
	for _, path := range []string{private, shared} {
		cluster.Must(t, os.WriteFile(path, nil, 0o644))
	}
	for _, host := range cluster.Workers {
		if name := cluster.Output(t, c.Command(host, "hostname")); name != cluster.FullName(host)+"\n" {
			t.Errorf("%s calls itself %q", host, name)
		}
		if c.Command(host, "test", "-e", private).Run() == nil {
			t.Errorf("%s sees the client's disk", host)
		}
		cluster.Output(t, c.Command(host, "test", "-e", shared))
	}
}

func TestHDFSKnowsTheRacks(t *testing.T) {
	c := cluster.Current()
	places := c.Java(t, "testdata/Blocks.java", cluster.HDFSDir(t))
	for _, host := range cluster.Workers {
		if want := fmt.Sprintf("%s/%s:", c.Rack(host), cluster.Address(host)); !strings.Contains(places, want) {
			t.Errorf("replicas are at %s, and none at %s", places, want)
		}
	}
}

func TestYARNHasEveryWorker(t *testing.T) {
	states, err := cluster.Current().NodeStates()
	cluster.Must(t, err)
	if got := fmt.Sprint(states); got != "map[n1:RUNNING n2:RUNNING n3:RUNNING]" {
		t.Errorf("nodes are %s", got)
	}
}
