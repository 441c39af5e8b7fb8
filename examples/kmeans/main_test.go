package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/bobbintest"
)

func TestCentresConverge(t *testing.T) {
	in := bobbintest.File(t, "0 0\n0 0\n3 0\n100 0\n100 4\n")
	got, err := cluster(t.Context(), bobbintest.Client(t), in, 2)
	if want := []point{{1, 0}, {100, 2}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, want %v (%v)", got, want, err)
	}
}

func TestBadPointIsNamed(t *testing.T) {
	in := bobbintest.File(t, "0 0\nnorth 1\n")
	_, err := bobbintest.Try(t, assign, round{in, bobbintest.OutputDir(t), []point{{}}})
	if err == nil || !strings.Contains(err.Error(), in+" at offset 4") {
		t.Errorf("got %v", err)
	}
}
