package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/bobbintest"
)

func TestTopWords(t *testing.T) {
	out := bobbintest.OutputDir(t)
	bobbintest.Run(t, topWords, paths{bobbintest.File(t, "a b c d e f g h i j k\nk b k\n"), out})
	if got := bobbintest.Lines(t, out); len(got) != 10 || got[0] != "k\t3" || got[1] != "b\t2" {
		t.Errorf("got %q", got)
	}
}

func TestTheREADMEShowsThisJob(t *testing.T) {
	readme, _ := os.ReadFile("../../README.md")
	source, _ := os.ReadFile("main.go")
	shown := regexp.MustCompile("(?s)```go\n(.*?)```").FindSubmatch(readme)
	if shown == nil || !strings.Contains(string(source), string(shown[1])) {
		t.Errorf("the README shows %q", shown)
	}
}
