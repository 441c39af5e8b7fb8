package console

import (
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestLinesHaveHadoopsShape(t *testing.T) {
	var out strings.Builder
	c := New(&out)
	c.Bar(0.5, 0, 0)
	c.Info("mapreduce.Job", " map %d%% reduce %d%%", Percent(0.667), Percent(0))
	if !regexp.MustCompile(`^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} INFO mapreduce.Job:  map 67% reduce 0%\n$`).
		MatchString(out.String()) {
		t.Errorf("got %q", out.String())
	}
}

func TestBarFitsTheTerminal(t *testing.T) {
	if got, want := barLine(1, 0.5, 61*time.Second, 49), "map [====] 100%  reduce [==  ]  50%  1m1s"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	want := "\x1b[J\x1b[?7l● 1 a\n\uFFFD[2J\x1b[?7h\r\x1b[A"
	if got := liveText([]string{"● 1 a long name", "\x1b[2J"}, 5); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
