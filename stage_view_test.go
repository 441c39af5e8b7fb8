package bobbin_test

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/bobbintest"
)

func matches(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("nothing matches %q in:\n%s", pattern, text)
		}
	}
}

func TestTheTerminalSaysHowAJoinWasDone(t *testing.T) {
	t.Parallel()
	p, _ := makeSales(t)
	for options, want := range map[string][]string{
		"": {
			`join with stage 1: broadcast, since that side has about 1\.\d KiB and the limit is 32 MiB`, `· 3 reduce\n.*skipped`,
			`6 tasks, \S+: 6,000 records \(\d+ KiB\) in, 5,\d\d\d \(.*\) out, skew 1\.0`, `from stage 2, 7 \(.*\) out\n`,
		},
		"-Dbobbin.join.broadcast.bytes=100 -Dbobbin.reducer.bytes=1500": {
			`a shuffle to stage 3, since that side has about 1\.\d KiB and bobbin.join.broadcast.bytes is 100 B`,
			`hot key: \d+ partitions? of about \d+ KiB divided among \d+ tasks`, `●─╯ 3 reduce`, `from stages 1 and 2`,
		},
	} {
		p.Out = bobbintest.OutputDir(t)
		c, progress := embeddedClient(t, strings.Fields(options)...)
		_, err := countByCity.Run(t.Context(), c, p)
		noError(t, err)
		said := progress.String()
		matches(t, said, append(want, "Stage 2 runs 6 tasks: map", " 4 of 4 stages done\n", "Counters: ")...)
		if strings.Contains(said, "% reduce") {
			t.Errorf("the stages are added together in:\n%s", said)
		}
	}
}

// twoCounts has a hot key in its second shuffle only. Its last stage fails if the job has a Combiner.
var twoCounts = bobbin.Define("two counts", func(j *bobbin.Job, p counting) error {
	words, counts := bobbin.NewShuffle(j, bobbin.Text, bobbin.Long), bobbin.NewShuffle(j, bobbin.Long, bobbin.Long)
	bobbin.Map(words, bobbin.Lines(p.In), emitWords).Named("split")
	bobbin.Reduce(words, counts, func(_ *bobbin.Task, groups bobbin.Groups[[]byte, int64], emit func(int64, int64)) error {
		for range groups {
			emit(7, 1)
		}
		return nil
	}).Named("count")
	out := bobbin.TextOutput(p.Out, bobbin.Long, bobbin.Long)
	bobbin.Reduce(counts, out, func(t *bobbin.Task, groups bobbin.Groups[int64, int64], emit func(int64, int64)) error {
		if p.Combiner != "" {
			return errors.New("it is broken")
		}
		return bobbin.Sum(t, groups, emit)
	}).Named("total")
	return nil
})

func TestAdviceAndFailuresNameTheirStage(t *testing.T) {
	t.Parallel()
	c, progress := embeddedClient(t, "-Dmapreduce.job.reduces=3", "-Dmapreduce.reduce.maxattempts=1")
	_, err := twoCounts.Run(t.Context(), c, counting{In: inputDir(t, numberedLines(120_000, "%d")), Out: bobbintest.OutputDir(t)})
	noError(t, err)
	said := regexp.MustCompile("WARN bobbin: .*").FindAllString(progress.String(), -1)
	matches(t, strings.Join(said, "\n"), `^WARN bobbin: Hot key in stage 3 "total": "7" has 120,000 records, 100% of all.*$`)
	matches(t, progress.String(), `120,000 records .* from stage 2, 1 \(9 B\) out, skew 120,000`)

	_, err = twoCounts.Run(t.Context(), c, counting{inputDir(t, "a"), bobbintest.OutputDir(t), "broken"})
	errorSays(t, err, ` in stage 3 "total" failed as often`, "it is broken")
	matches(t, progress.String(), `Error in stage 3 "total" on localhost: it is broken`, `✗ 3 total\n.*failed after 0 of 3 tasks`)
}

func TestASessionPrintsOneLineForEachRound(t *testing.T) {
	t.Parallel()
	c, progress := embeddedClient(t, "-Dbobbin.embedded.worker=1")
	s, err := c.Session(t.Context())
	noError(t, err)
	for range 5 {
		inner, err := s.Session(t.Context()) // Collecting rows does this.
		noError(t, err)
		_, err = twoCounts.Run(t.Context(), inner, counting{In: inputDir(t, "a"), Out: s.TempDir()})
		noError(t, err)
	}
	noError(t, s.Close())
	said := progress.String()
	matches(t, said, `words=1\n(.* completed successfully in .*: two counts\n){4}$`)
	for _, once := range []string{"the nearest is", "url to track", "Stages: 3", "Counters: ", "Running job"} {
		if strings.Count(said, once) != 1 {
			t.Errorf("%q is not said once in:\n%s", once, said)
		}
	}
}

func TestExplainRunsAndRemovesNothing(t *testing.T) {
	p, _ := makeSales(t)
	p.Out = inputDir(t, "the last run's output")
	c, progress := embeddedClient(t, "-Dbobbin.client.explain=true")
	plan, err := countByCity.Explain(t.Context(), c, p)
	noError(t, err)
	sameLines(t, strings.Split(plan, "\n"),
		"Plan of count by city: 4 stages",
		"○   1 map",
		"│       1 task on 890 B of file:"+p.Customers,
		"│ ○ 2 map",
		"│ │     6 tasks on 20 KiB of file:"+p.Orders,
		"│ │     join with stage 1: broadcast if that side is within 32 MiB, or else a shuffle to stage 3",
		"○─╯ 3 reduce",
		"│       up to 32 tasks, as the data needs, on the records of stages 1 and 2",
		"○   4 reduce",
		"        up to 16 tasks, as the data needs, on the records of stage 3; writes output",
		"")
	noError(t, c.RemoveAll(t.Context(), p.Out))
	if _, err := countByCity.Run(t.Context(), c, p); !errors.Is(err, bobbin.ErrExplained) || progress.String() != "" {
		t.Errorf("the job gives %v, and says %q", err, progress)
	}
	sameLines(t, namesIn(t, p.Out), "a")
}
