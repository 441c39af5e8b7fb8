//go:build e2e

package jobs

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
)

// The NodeManager's service knows only the session's id, and keeps the index of each map's output by the map's name.
func TestJobsOfASessionShareOneApplication(t *testing.T) {
	s := newSite(t)
	for name, options := range map[string][]string{
		"small": nil, "service": {inContainers, "-Dbobbin.shuffle=service"}, "builtin": {inContainers, "-Dbobbin.shuffle=builtin"},
	} {
		session, err := s.client(options...).Session(t.Context())
		cluster.Must(t, err)
		id := path.Base(path.Dir(path.Dir(session.TempDir())))
		for _, lines := range []int{1000, 10, 3000} {
			in, out := fmt.Sprint(name, lines), session.TempDir()
			for file := range 3 {
				var text strings.Builder
				for i := range lines {
					fmt.Fprintln(&text, i)
				}
				s.put(fmt.Sprint(in, "/", file), text.String())
			}
			_, err := histogram.Run(t.Context(), session, paths{s.path(in), out})
			cluster.Must(t, err)
			same(t, s.parts(out, "part-r-00000"), fmt.Sprintf("3\t%d of %[1]d\n", lines))
		}
		cluster.Must(t, session.Close())
		app := s.ended(id, "SUCCEEDED")
		logs, err := s.ContainerLogs(app.ID)
		cluster.Must(t, err)
		if launches := strings.Count(logs, "INFO launching"); launches == 0 || launches > 5 {
			t.Errorf("%s: %d workers were launched for three jobs", name, launches)
		}
		if name == "small" {
			contains(t, s.succeed(s.command("mapred", "job", "-status", id)), "Job state: SUCCEEDED", "Map input records=12030")
		}
	}
}

func TestSessionOfOneJobHasThatJobsHistory(t *testing.T) {
	s := newSite(t)
	session, err := s.client().Session(t.Context())
	cluster.Must(t, err)
	result, err := histogram.Run(t.Context(), session, paths{s.put("in", "a\n"), session.TempDir()})
	cluster.Must(t, err)
	contains(t, s.succeed(s.command("mapred", "job", "-status", result.ID())), "Job state: RUNNING", "Map input records=1")
	cluster.Must(t, session.Close())
	s.ended(result.ID(), "SUCCEEDED")
	contains(t, s.succeed(s.command("mapred", "job", "-status", result.ID())), "Job state: SUCCEEDED", "Number of maps: 1")
}

// ring links each page to the next two, and so gives all the same rank.
func ring(pages int) string {
	var edges strings.Builder
	for i := range pages {
		fmt.Fprintf(&edges, "%d\t%d\n%[1]d\t%[3]d\n", i, (i+1)%pages, (i+2)%pages)
	}
	return edges.String()
}

func (s site) pagerank(edges, out string, pages, rounds int) (printed string) {
	printed = s.succeed(s.example("pagerank", edges, s.path(out), fmt.Sprint(rounds)))
	files, err := s.fs.List(s.t.Context(), s.path(out))
	cluster.Must(s.t, err)
	ranked := 0
	for _, file := range files {
		text, err := s.fs.ReadFile(s.t.Context(), file.Path)
		cluster.Must(s.t, err)
		for line := range strings.Lines(string(text)) {
			var page, rank float64
			if _, err := fmt.Sscan(line, &page, &rank); err != nil || math.Abs(rank*float64(pages)-1) > 1e-9 {
				s.t.Fatalf("one of %d pages has the line %q", pages, line)
			}
			ranked++
		}
	}
	if ranked != pages {
		s.t.Errorf("%d of %d pages have a rank", ranked, pages)
	}
	return printed
}

func TestPageRank(t *testing.T) {
	s := newSite(t)
	printed := s.pagerank(s.put("edges", ring(100)), "out", 100, 10)
	s.ended(printed, "SUCCEEDED")
	if strings.Count(printed, "Submitted application") != 1 || strings.Count(printed, "Counters:") != 1 {
		t.Errorf("ten rounds printed:\n%s", printed)
	}
}

// BenchmarkOneMoreRound times a word count of one line, and PageRank with few and with many rounds, in turns.
func BenchmarkOneMoreRound(b *testing.B) {
	const pages, few, many = 1000, 1, 21
	s := newSite(b)
	line, edges := s.put("line", "a b a\n"), s.put("edges", ring(pages))
	cluster.Build(b, "examples/wordcount")
	cluster.Build(b, "examples/pagerank")
	timed := func(do func()) float64 {
		began := time.Now()
		do()
		return time.Since(began).Seconds() * 1000
	}
	var jobs, rounds []float64
	for i := 0; b.Loop(); i++ {
		jobs = append(jobs, timed(func() { s.succeed(s.example("wordcount", line, s.path(fmt.Sprint("counts", i)))) }))
		short := timed(func() { s.pagerank(edges, fmt.Sprint("few", i), pages, few) })
		long := timed(func() { s.pagerank(edges, fmt.Sprint("many", i), pages, many) })
		rounds = append(rounds, (long-short)/(many-few))
	}
	median := func(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }
	b.ReportMetric(median(jobs), "ms/one-line-job")
	b.ReportMetric(median(rounds), "ms/round")
	b.ReportMetric(median(rounds)/median(jobs), "jobs/round")
}
