// Pagerank ranks pages by the links between them, in one session: pagerank [generic options] EDGES OUT ROUNDS
//
// A line of EDGES is two pages with a tab between them, and a link that is there twice counts once. A line of OUT is a
// page and its rank. The ranks sum to 1, because a page with no links out shares its rank among all pages.
package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/flow"
)

const damping = 0.85

type link struct{ From, To string }

// A source is a page with all its links.
type source struct {
	Page  string
	To    string // These pages have tabs between them.
	Count int
}

// An inflow is how much rank a page has got through links.
type inflow = flow.Pair[string, float64]

// A round names its directories. Every page has the rank Base, besides its inflow.
type round struct {
	Edges, Links, Pages, Inflows, Out string
	Base                              float64
}

func (r round) rank(in *inflow) float64 {
	if in == nil {
		return r.Base
	}
	return r.Base + damping*in.Value
}

func parse(line string) (link, error) {
	from, to, _ := strings.Cut(line, "\t")
	if from == "" || to == "" || strings.Contains(to, "\t") {
		return link{}, errors.New("a line must be two pages with a tab between them")
	}
	return link{From: from, To: to}, nil
}

func gather(page string, links iter.Seq[link], emit func(source)) {
	var to []string
	for l := range links {
		to = append(to, l.To)
	}
	slices.Sort(to)
	to = slices.Compact(to)
	emit(source{Page: page, To: strings.Join(to, "\t"), Count: len(to)})
}

var saveLinks = bobbin.Define("pagerank-links", func(j *bobbin.Job, r round) error {
	lines := flow.Lines(j, r.Edges).Where(func(line string) bool { return strings.TrimSpace(line) != "" })
	flow.Groups(flow.By(flow.TryMap(lines, parse), func(l link) string { return l.From }), gather).Save(r.Links)
	return nil
})

// savePages also counts them.
var savePages = flow.NewQuery("pagerank-pages", func(j *bobbin.Job, r round) flow.Rows[int64] {
	lists := flow.Map(flow.Load[source](j, r.Links), func(s source) string { return s.Page + "\t" + s.To })
	pages := flow.FlatMap(lists, func(list string) iter.Seq[string] { return strings.SplitSeq(list, "\t") }).Distinct()
	flow.Map(pages, func(page string) inflow { return inflow{Key: page} }).Save(r.Pages)
	return pages.Count()
})

func amount(in inflow) float64 { return in.Value }

// spread passes each page's rank along its links.
var spread = bobbin.Define("pagerank-round", func(j *bobbin.Job, r round) error {
	sources := flow.By(flow.Load[source](j, r.Links), func(s source) string { return s.Page })
	shares := flow.LeftJoin(sources, flow.ByKey(flow.Load[inflow](j, r.Inflows)),
		func(s source, in *inflow) inflow { return inflow{Key: s.To, Value: r.rank(in) / float64(s.Count)} })
	passed := flow.FlatMap(shares, func(share inflow) iter.Seq[inflow] {
		return func(yield func(inflow) bool) {
			for page := range strings.SplitSeq(share.Key, "\t") {
				if !yield(inflow{Key: page, Value: share.Value}) {
					return
				}
			}
		}
	})
	flow.Sum(flow.ByKey(passed), amount).Save(r.Out)
	return nil
})

var total = flow.NewQuery("pagerank-total", func(j *bobbin.Job, dir string) flow.Rows[float64] {
	return flow.Total(flow.Load[inflow](j, dir), amount, bobbin.Add)
})

var write = bobbin.Define("pagerank-write", func(j *bobbin.Job, r round) error {
	flow.LeftJoin(flow.ByKey(flow.Load[inflow](j, r.Pages)), flow.ByKey(flow.Load[inflow](j, r.Inflows)),
		func(page inflow, in *inflow) inflow { return inflow{Key: page.Key, Value: r.rank(in)} }).WriteText(r.Out)
	return nil
})

func pagerank(ctx context.Context, c *bobbin.Client, edges, out string, rounds int) error {
	s, err := c.Session(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	r := round{Edges: edges, Links: s.TempDir(), Pages: s.TempDir()}
	if _, err := saveLinks.Run(ctx, s, r); err != nil {
		return err
	}
	count, err := savePages.Collect(ctx, s, r)
	if err != nil {
		return err
	}
	pages := float64(count[0])
	if pages == 0 {
		pages, rounds = 1, 0
	}
	r.Inflows, r.Base = r.Pages, 1/pages
	for range rounds {
		r.Out = s.TempDir()
		if _, err := spread.Run(ctx, s, r); err != nil {
			return err
		}
		passed, err := total.Collect(ctx, s, r.Out)
		if err == nil && r.Inflows != r.Pages {
			err = s.RemoveAll(ctx, r.Inflows)
		}
		if err != nil {
			return err
		}
		r.Inflows, r.Base = r.Out, (1-damping*passed[0])/pages // All pages share what the links have not passed on.
	}
	r.Out = out
	_, err = write.Run(ctx, s, r)
	return err
}

func main() {
	bobbin.Main(func(ctx context.Context, c *bobbin.Client, args []string) error {
		if len(args) != 3 {
			return errors.New("usage: pagerank [-D name=value]... EDGES OUT ROUNDS")
		}
		rounds, err := strconv.Atoi(args[2])
		if err != nil || rounds < 0 {
			return fmt.Errorf("%q is not a number of rounds", args[2])
		}
		overwrite, _ := c.Setting("bobbin.output.overwrite")
		if exists, _ := c.Exists(ctx, args[1]); exists && !strings.EqualFold(overwrite, "true") { // Only the last job would notice.
			return fmt.Errorf("%s: %w; choose another output, or set bobbin.output.overwrite=true", args[1], os.ErrExist)
		}
		return pagerank(ctx, c, args[0], args[1], rounds)
	})
}
