package main

import (
	"slices"
	"testing"

	"github.com/bobbin-mr/bobbin/bobbintest"
)

func TestWordCount(t *testing.T) {
	out := bobbintest.OutputDir(t)
	bobbintest.Run(t, count, paths{bobbintest.File(t, "to be\tor  not\r\nto be\ncaf\xe9 a\u00a0b"), out})
	want := []string{"a\u00a0b\t1", "be\t2", "caf\xe9\t1", "not\t1", "or\t1", "to\t2"}
	if got := bobbintest.Lines(t, out); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
