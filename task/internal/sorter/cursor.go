package sorter

import (
	"slices"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ifile"
)

// A cursor is the record.Stream of one partition's entries. It breaks ties only just before it yields their records,
// so that those come from memory once for both.
type cursor struct {
	keySorter
	levels     []level // The entries of each come before those of the one below it.
	ready      []entry
	sorted     []entry // These follow ready, and come before all levels.
	fetched    int     // So many entries from the next on have been prefetched.
	unreported int
	progress   func(bytes int)
}

func (c *cursor) start(entries []entry) {
	sortWords(entries, c.scratch)
	c.levels, c.ready, c.sorted, c.fetched = append(c.levels[:0], level{entries, 0}), nil, nil, 0
}

// refill moves some entries to ready, and returns false if there are none.
func (c *cursor) refill() bool {
	if c.unreported >= 64<<10 {
		c.progress(c.unreported)
		c.unreported = 0
	}
	for len(c.sorted) == 0 {
		if len(c.levels) == 0 {
			return false
		}
		c.sortMore()
	}
	n := min(len(c.sorted), lookahead)
	c.fetch(c.sorted, n)
	c.ready, c.sorted, c.fetched = c.sorted[:n], c.sorted[n:], c.fetched-n
	return true
}

// fetch prefetches the records of the next n entries, and of some more, which may lie beyond the slice's length.
func (c *cursor) fetch(next []entry, n int) {
	for next = next[:min(n+lookahead, cap(next))]; c.fetched < len(next); c.fetched++ {
		next[c.fetched].prefetch(c.data)
	}
}

// sortMore takes a few entries from the top level, or a large tie, which becomes a level of its own.
func (c *cursor) sortMore() {
	top := &c.levels[len(c.levels)-1]
	rest, depth := top.entries, top.depth
	n := min(lookahead, len(rest))
	large := len(rest) > 2*lookahead && rest[n-1].word == rest[2*lookahead].word
	if large && rest[0].word != rest[n-1].word {
		n, large = slices.IndexFunc(rest, func(e entry) bool { return e.word == rest[n-1].word }), false
	} else {
		n += tieEnd(rest[n-1:]) - 1
	}
	if top.entries = rest[n:]; n == len(rest) {
		c.levels = c.levels[:len(c.levels)-1]
	}
	taken := level{rest[:n], depth}
	if !large {
		c.fetch(rest, n)
		c.breakTies(taken)
	} else if deeper, ok := c.descend(taken); ok {
		c.levels, c.fetched = append(c.levels, deeper), 0
		return
	}
	c.sorted = taken.entries
}

func (c *cursor) Next() (key, value []byte, ok bool) {
	if len(c.ready) == 0 && !c.refill() {
		return nil, nil, false
	}
	b := c.data[c.ready[0].at():]
	c.ready = c.ready[1:]
	keyStart, keyEnd, end := ifile.ParseHeader(b)
	c.unreported += partitionSize + end
	return b[keyStart:keyEnd:keyEnd], b[keyEnd:end:end], true
}

func (c *cursor) Err() error { return nil }

func (c *cursor) copyTo(w *ifile.Writer) error {
	for c.refill() {
		for _, e := range c.ready {
			b, size := c.data[e.at():], e.reach()+1
			if e.reach() == farthestReach {
				_, _, size = ifile.ParseHeader(b)
			}
			c.unreported += partitionSize + size
			if err := w.AppendEncoded(b[:size]); err != nil {
				return err
			}
		}
	}
	return nil
}
