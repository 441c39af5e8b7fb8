package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

const rounds, damping = 10, 0.85

// A graph is so many edges between the pages from 0 to about a tenth of that number.
type graph int

func (g graph) pages() int { return int(g)/10 + int(g)/2000 + 100 }

// links yields pages with their targets, the same each time. A page has up to 20 links, and one in 21 has none. As on the
// web, a few pages get many of the links: the most popular hundredth get a fifth.
func (g graph) links() iter.Seq2[int, []int] {
	return func(yield func(int, []int) bool) {
		random, targets := rand.New(rand.NewPCG(1, 2)), []int(nil)
		for page, left := 0, int(g); left > 0 && page < g.pages(); page++ {
			targets = targets[:0]
			for n := min(random.IntN(21), left); len(targets) < n; {
				u := random.Float64()
				const scatter = 2654435761 // A prime keeps popular pages apart.
				if target := int(u*u*u*float64(g.pages())) * scatter % g.pages(); target != page && !slices.Contains(targets, target) {
					targets = append(targets, target)
				}
			}
			if left -= len(targets); len(targets) > 0 && !yield(page, targets) {
				return
			}
		}
	}
}

func linkGraph(root string) (in input, err error) {
	in.path, err = storeOnce(root, fmt.Sprint("edges-", *edges), func(path string) error {
		return create(path, func(w io.Writer) (err error) {
			for page, targets := range graph(*edges).links() {
				for _, target := range targets {
					_, err = fmt.Fprintf(w, "%d\t%d\n", page, target)
				}
			}
			return err
		})
	})
	return in, err
}

// ranks is plain PageRank in memory. It gives 0 for a number that is in no edge, and so is no page.
func (g graph) ranks() []float64 {
	links, isPage, pages := make([][]int, g.pages()), make([]bool, g.pages()), 0.0
	for page, targets := range g.links() {
		links[page] = slices.Clone(targets)
		for _, named := range append(targets, page) {
			if !isPage[named] {
				isPage[named], pages = true, pages+1
			}
		}
	}
	ranks, received, unlinked := make([]float64, len(links)), make([]float64, len(links)), 1.0
	for round := 0; ; round++ {
		for page := range ranks {
			if isPage[page] {
				ranks[page] = (1-damping)/pages + damping*(received[page]+unlinked/pages)
			}
		}
		if round == rounds {
			return ranks
		}
		clear(received)
		unlinked = 0
		for page, targets := range links {
			if len(targets) == 0 {
				unlinked += ranks[page]
			}
			for _, target := range targets {
				received[target] += ranks[page] / float64(len(targets))
			}
		}
	}
}

// checkRanks wants each page once, and its rank to seven digits, since engines add in different orders.
func checkRanks(input, engine) func(io.Reader) error {
	return func(output io.Reader) error {
		missing, lines := graph(*edges).ranks(), bufio.NewScanner(output)
		for lines.Scan() {
			name, text, _ := strings.Cut(lines.Text(), "\t")
			page, pageErr := strconv.Atoi(name)
			rank, rankErr := strconv.ParseFloat(text, 64)
			if pageErr != nil || rankErr != nil || page < 0 || page >= len(missing) || missing[page] == 0 {
				return fmt.Errorf("%q is not the one line of a page", lines.Text())
			}
			if !(math.Abs(rank/missing[page]-1) < 1e-7) {
				return fmt.Errorf("page %d has the rank %g, not %g", page, rank, missing[page])
			}
			missing[page] = 0
		}
		if page := slices.IndexFunc(missing, func(rank float64) bool { return rank != 0 }); page >= 0 {
			return errors.Join(lines.Err(), fmt.Errorf("page %d is missing", page))
		}
		return lines.Err()
	}
}
