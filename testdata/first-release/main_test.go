package main

import (
	"slices"
	"testing"

	"github.com/bobbin-mr/bobbin/bobbintest"
)

func TestCount(t *testing.T) {
	out := bobbintest.OutputDir(t)
	bobbintest.Run(t, count, paths{bobbintest.File(t, "a b a\n"), out})
	if got := slices.Sorted(slices.Values(bobbintest.Lines(t, out))); !slices.Equal(got, []string{"a\t2", "b\t1"}) {
		t.Errorf("got %q", got)
	}
}
