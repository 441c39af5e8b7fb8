//go:build e2e

package flow

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/tpch"
)

func TestTPCHAgreesWithDuckDB(t *testing.T) {
	tables, binary := t.TempDir(), filepath.Join(t.TempDir(), "tpch")
	noError(t, tpch.Generate(t.Context(), tables, "0.05"))
	if said, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "../../examples/tpch").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	for _, query := range tpch.Queries {
		want := must(tpch.Answer(t.Context(), tables, tpch.SQL(query)))
		// The second settings make these small tables take the ways of large ones.
		for name, settings := range map[string][]string{
			"defaults": nil,
			"shuffled": {"-Dbobbin.join.broadcast.bytes=-1", "-Dbobbin.reducer.bytes=500000", "-Dmapreduce.task.io.sort.mb=1"},
		} {
			t.Run(query+"/"+name, func(t *testing.T) {
				var said strings.Builder
				cmd := exec.Command(binary, append(settings, "-jt", "local", "-fs", "file:///", query, tables)...)
				cmd.Stderr = &said
				got, err := cmd.Output()
				if err != nil {
					t.Fatalf("%v\n%s", err, &said)
				}
				noError(t, tpch.Compare(string(got), want))
			})
		}
	}
}
