//go:build e2e

// Package faults_test breaks a real cluster under running jobs.
package faults_test

import (
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
)

func TestMain(m *testing.M) { cluster.Main(m, cluster.Faults) }

// breakable returns the cluster, and mends it after the test. Such a test must not be parallel.
func breakable(t *testing.T) *cluster.Cluster {
	c := cluster.Current()
	t.Cleanup(func() { cluster.Must(t, c.Heal()) })
	return c
}
