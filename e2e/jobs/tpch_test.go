//go:build e2e

package jobs

import (
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/e2e/tpch"
)

// Query 9 has five joins, a sum and a sort.
func TestTPCHOnYARNAgreesWithDuckDB(t *testing.T) {
	s, tables := newSite(t), t.TempDir()
	cluster.Must(t, tpch.Generate(t.Context(), tables, "0.02"))
	want, err := tpch.Answer(t.Context(), tables, tpch.SQL("9"))
	cluster.Must(t, err)
	s.Run(t, "hdfs", "dfs", "-put", tables, s.dir)
	before, err := s.Applications()
	cluster.Must(t, err)
	var said strings.Builder
	query := s.example("tpch", inContainers, "-Dbobbin.join.broadcast.bytes=20000", "9", s.dir)
	query.Stderr = &said
	got, err := query.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &said)
	}
	cluster.Must(t, tpch.Compare(string(got), want))
	if after, err := s.Applications(); err != nil || len(after) != len(before)+1 {
		t.Errorf("the query ran as %d applications (%v)\n%s", len(after)-len(before), err, &said)
	}
}
