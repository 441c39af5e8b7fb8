package flow_test

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/bobbintest"
	"github.com/bobbin-mr/bobbin/flow"
)

var skewed = bobbin.Define("skewed", func(j *bobbin.Job, p paths) error {
	all := flow.Lines(j, p.In)
	hot, cold := flow.ByRow(all), flow.ByRow(all.Where(func(line string) bool { return line != "hot" }))
	first := func(_ string, rows iter.Seq[string], emit func(string)) {
		for row := range rows {
			emit(row)
			return
		}
	}
	both := func(l, r *string) bool { return l != nil && r != nil }
	flow.Groups(hot, first).WriteText(p.Out + "/groups")
	flow.Groups(hot.Sorted(flow.Asc(same)), first).WriteText(p.Out + "/sorted")
	flow.FullJoin(hot, cold, both).WriteText(p.Out + "/left")
	flow.FullJoin(cold, hot, both).WriteText(p.Out + "/right")
	return nil
})

func TestTheDiagnosisNamesTheHotKeysOfJoinsAndOfUnreadGroups(t *testing.T) {
	text := strings.Repeat("hot\n", 120_000)
	for i := range 100 {
		text += fmt.Sprintln(i)
	}
	said, err := os.Create(filepath.Join(t.TempDir(), "progress"))
	if err != nil {
		t.Fatal(err)
	}
	defer said.Close()
	settings := map[string]string{"bobbin.reducer.bytes": "1000", "bobbin.embedded.dir": t.TempDir()}
	c, err := bobbin.NewClient(t.Context(), bobbin.Options{ConfDir: t.TempDir(), Settings: settings, Progress: said})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	if _, err := skewed.Run(t.Context(), c, paths{bobbintest.File(t, text), t.TempDir()}); err != nil {
		t.Fatal(err)
	}
	progress, err := os.ReadFile(said.Name())
	if advice := regexp.MustCompile(`Hot key in .*: "hot" has 120,000 records`).FindAll(progress, -1); len(advice) != 4 {
		t.Errorf("got %v, and %d of the four steps name the key in:\n%s", err, len(advice), progress)
	}
}
