package main

import (
	"slices"
	"testing"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/bobbintest"
	"github.com/bobbin-mr/bobbin/csvio"
)

type files struct{ Customers, Logs, Out string }

var joinFiles = bobbin.Define("join files", func(j *bobbin.Job, f files) error {
	describe(j, csvio.Input[customer](csvio.Options{}, f.Customers), params{Logs: f.Logs, Out: f.Out})
	return nil
})

func TestJoin(t *testing.T) {
	customers := bobbintest.File(t, "id,name,country\n2,Bob,\n1,\"Lee, Ann\",NZ\n3,Idle,FR\n")
	logs, out := bobbintest.File(t, "2 /cart\n9 /who\n1 /home\nnonsense\n2 /cart\n"), bobbintest.OutputDir(t)
	result := bobbintest.Run(t, joinFiles, files{customers, logs, out}, "-Dbobbin.skip.max.records=1")
	want := []string{"name,country,page", `"Lee, Ann",NZ,/home`, "Bob,,/cart", "Bob,,/cart"}
	if got := bobbintest.Lines(t, out); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if n := result.Counter("join", "Unknown customers"); n != 1 {
		t.Errorf("%d unknown customers, want 1", n)
	}
}
