package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/bobbintest"
)

// textbook is the power method, with a matrix in memory.
func textbook(links map[string]map[string]bool, rounds int) map[string]float64 {
	n, ranks := float64(len(links)), map[string]float64{}
	for page := range links {
		ranks[page] = 1 / n
	}
	for range rounds {
		next := map[string]float64{}
		for from, out := range links {
			for to := range links {
				if next[to] += 0.15 * ranks[from] / n; len(out) == 0 {
					next[to] += 0.85 * ranks[from] / n
				} else if out[to] {
					next[to] += 0.85 * ranks[from] / float64(len(out))
				}
			}
		}
		ranks = next
	}
	return ranks
}

func TestRanksAreThoseOfThePowerMethod(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct{ edges, rounds int }{{0, 2}, {60, 0}, {60, 1}, {200, 5}} {
		text, links := "\r\n", map[string]map[string]bool{}
		for range c.edges { // The low pages have no links in, and the high ones none out.
			from, to := fmt.Sprint("page ", random.IntN(20)), fmt.Sprint("page ", 5+random.IntN(20))
			for _, page := range []string{from, to} {
				if links[page] == nil {
					links[page] = map[string]bool{}
				}
			}
			text, links[from][to] = text+from+"\t"+to+"\r\n", true
		}
		out := bobbintest.OutputDir(t)
		if err := pagerank(t.Context(), bobbintest.Client(t), bobbintest.File(t, text), out, c.rounds); err != nil {
			t.Fatal(err)
		}
		want, lines := textbook(links, c.rounds), bobbintest.Lines(t, out)
		if len(lines) != len(want) {
			t.Errorf("%+v: %d pages have a rank, of %d", c, len(lines), len(want))
		}
		for _, line := range lines {
			page, number, _ := strings.Cut(line, "\t")
			if rank, err := strconv.ParseFloat(number, 64); err != nil || math.Abs(rank-want[page]) > 1e-12 {
				t.Errorf("%+v: got %q, want %v", c, line, want[page])
			}
		}
	}
}

func TestBadLineIsNamed(t *testing.T) {
	in := bobbintest.File(t, "a\tb\nc d\n")
	err := pagerank(t.Context(), bobbintest.Client(t), in, bobbintest.OutputDir(t), 1)
	if err == nil || !strings.Contains(err.Error(), in+" at offset 4") {
		t.Errorf("got %v", err)
	}
}
