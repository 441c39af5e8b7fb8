package main

import (
	"slices"
	"testing"

	"github.com/bobbin-mr/bobbin/bobbintest"
)

func TestMostFrequentComeFirst(t *testing.T) {
	counts, out := bobbintest.OutputDir(t), bobbintest.OutputDir(t)
	in := bobbintest.File(t, "x.c x.b y.a x.a\nx.b x.c\n\nx.d x.d x.d\n")
	bobbintest.Run(t, search, params{in, counts, `x\.[a-z]`}, "-Dmapreduce.job.reduces=3")
	bobbintest.Run(t, rank, params{In: counts, Out: out})
	if got, want := bobbintest.Lines(t, out), []string{"3\tx.d", "2\tx.b", "2\tx.c", "1\tx.a"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBadPattern(t *testing.T) {
	if _, err := bobbintest.Try(t, search, params{bobbintest.File(t, "a\n"), bobbintest.OutputDir(t), "("}); err == nil {
		t.Error("the job ran")
	}
}
