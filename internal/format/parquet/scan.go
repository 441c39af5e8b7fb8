package parquet

import (
	"fmt"
	"iter"
	"slices"

	"github.com/bobbin-mr/bobbin/internal/format/column"
	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

const (
	fetchBytes    = 32 << 20  // Stored bytes are read this far ahead, for all columns together.
	maxGap        = 256 << 10 // Reading over a gap this small is quicker than a new request.
	batchBytes    = 16 << 20  // The values of a batch take about this much, unless one row is larger.
	maxBatchBytes = 1 << 30
)

// A Scanner reads the wanted columns of a file's row groups in batches.
//
// It holds one decoded page and the dictionary of each column. Where those would take more than HeldBytes, as with
// 1,000 columns of large pages, the columns that do not fit go through a temporary file in smaller pieces.
type Scanner struct {
	HeldBytes int

	file      *File
	batchRows int
	root      *branch
	cursors   []*cursor
	fetched   []byte
	spill     *spill
}

// A branch is a column that is being read.
type branch struct {
	*node
	vector   column.Vector
	children []*branch
	levels   *cursor // The first leaf that is read in or below the column.
}

// Scan prepares to read the columns that wants accepts, in batches of about batchRows.
func (f *File) Scan(wants func(*column.Type) bool, batchRows int) *Scanner {
	s := &Scanner{HeldBytes: 96 << 20, file: f, batchRows: batchRows}
	s.root = s.branch(f.root, wants, new(scratch))
	return s
}

func (s *Scanner) branch(n *node, wants func(*column.Type) bool, shared *scratch) *branch {
	b := &branch{node: n}
	if len(n.children) == 0 && n.Kind != column.Struct {
		b.levels = &cursor{pager: pager{node: n, file: s.file, scratch: shared}, out: &b.vector}
		s.cursors = append(s.cursors, b.levels)
		return b
	}
	b.vector.Fields = make([]*column.Vector, len(n.children))
	// If no field is wanted, the first one tells where the column is NULL.
	none := n != s.file.root && !slices.ContainsFunc(n.Fields, wants)
	for i, child := range n.children {
		if wants(child.Type) || none && i == 0 {
			read := s.branch(child, wants, shared)
			b.children, b.vector.Fields[i] = append(b.children, read), &read.vector
			if b.levels == nil {
				b.levels = read.levels
			}
		}
	}
	return b
}

// Batches yields a row group's batches, each of which is valid until the next. It ends after an error.
func (s *Scanner) Batches(group int) iter.Seq2[*column.Vector, error] {
	return func(yield func(*column.Vector, error) bool) {
		defer s.closeSpill()
		g := s.file.Groups[group]
		err := s.open(g)
		for left := g.Rows; left > 0 && err == nil; left -= int64(s.root.vector.Len) {
			if err = s.next(left); err == nil && !yield(&s.root.vector, nil) {
				return
			}
		}
		if err == nil {
			err = s.each((*cursor).checkEnd)
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

func (s *Scanner) closeSpill() {
	if s.spill != nil {
		s.spill.file.Close()
		s.spill = nil
	}
}

func (s *Scanner) next(rowsLeft int64) (err error) {
	defer guard(&err)
	n, err := s.loadPages(int(min(int64(s.batchRows), rowsLeft)))
	if err != nil {
		return err
	}
	if err := s.each(func(c *cursor) error { return c.take(n) }); err != nil {
		return err
	}
	s.root.vector.Len = n
	return s.root.shapeChildren(n)
}

func (s *Scanner) each(step func(*cursor) error) error {
	for _, c := range s.cursors {
		if err := step(c); err != nil {
			return fmt.Errorf("the column %s: %w", c.path, err)
		}
	}
	return nil
}

// loadPages gives each column a page within the limit of memory, and returns how many of the rows they all have.
func (s *Scanner) loadPages(rows int) (int, error) {
	held := 0
	err := s.each(func(c *cursor) error {
		more, err := c.ready()
		if !more || err != nil {
			return err
		}
		rows = c.rowsAtHand(rows, batchBytes/len(s.cursors))
		// A column that holds no more than its share would gain nothing on disk.
		share := s.HeldBytes / len(s.cursors)
		if size := c.heldBytes(); c.spill == nil && size > share {
			if held > 0 && held+size > s.HeldBytes {
				return s.moveToDisk(c, share/2)
			}
			held += size
		}
		return nil
	})
	return rows, err
}

func (s *Scanner) moveToDisk(c *cursor, pieceBytes int) error {
	if s.spill == nil {
		s.spill = new(spill)
	}
	return c.spillRest(s.spill, min(pieceBytes, 1<<20))
}

func (b *branch) shapeChildren(entries int) error {
	for _, child := range b.children {
		below := child.levels.shape(child.node, &child.vector)
		isLeaf, c := len(child.children) == 0, child.levels
		if child.vector.Len != entries || isLeaf && below != c.countValues(c.batchDef, c.entries) {
			return corrupt("the column "+child.path, "its levels disagree with those of the columns beside it")
		}
		if err := child.shapeChildren(below); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scanner) open(g Group) error {
	if err := s.each(func(c *cursor) error { return c.open(&g.chunks[c.index]) }); err != nil {
		return err
	}
	return s.fetch(g)
}

// A span is one read, which holds the whole chunks of its cursors.
type span struct {
	start, end int64
	cursors    []*cursor
}

// share is how much a column reads at a time if the chunks do not all fit in memory.
func (s *Scanner) share() int { return fetchBytes / max(len(s.cursors), 1) }

// spans joins neighbouring chunks. If the chunks do not all fit, it returns the large ones apart.
func (s *Scanner) spans(g Group) (spans []span, size int64, large []*cursor) {
	total := int64(0)
	for _, c := range s.cursors {
		total += g.chunks[c.index].Meta.Size
	}
	for _, c := range s.cursors {
		meta := &g.chunks[c.index].Meta
		start, end := meta.start(), meta.start()+meta.Size
		if total > fetchBytes && meta.Size > int64(s.share()) {
			large = append(large, c)
			continue
		}
		if last := len(spans) - 1; last >= 0 && start >= spans[last].end && start-spans[last].end <= maxGap && size < fetchBytes {
			size += end - spans[last].end
			spans[last].end, spans[last].cursors = end, append(spans[last].cursors, c)
		} else {
			size += end - start
			spans = append(spans, span{start, end, []*cursor{c}})
		}
	}
	return spans, size, large
}

func rangesOf(spans []span) (ranges []store.Range) {
	for _, span := range spans {
		ranges = append(ranges, store.Range{Offset: span.start, Length: span.end - span.start})
	}
	return ranges
}

// Prefetch tells the file's store what the given row groups will read.
// It leaves out a group with large chunks, which needs all the room for itself when its turn comes.
func (s *Scanner) Prefetch(groups []int) {
	ranges := []store.Range{}
	for _, group := range groups {
		if spans, _, large := s.spans(s.file.Groups[group]); large == nil {
			ranges = append(ranges, rangesOf(spans)...)
		}
	}
	store.Prefetch(s.file.source, store.Forecast{Ranges: ranges})
}

// fetch reads a row group's spans.
func (s *Scanner) fetch(g Group) error {
	for _, c := range s.cursors {
		c.readSize = min(s.share(), 8<<20)
	}
	spans, size, large := s.spans(g)
	if large != nil {
		ranges := rangesOf(spans)
		for _, c := range large {
			ranges = append(ranges, c.readFrom(c.meta.start()))
		}
		store.Prefetch(s.file.source, store.Forecast{Ranges: ranges})
	}
	s.fetched = resize(s.fetched, int(size))
	free := s.fetched
	for _, span := range spans {
		data := free[:span.end-span.start]
		if err := s.file.readAt(data, span.start); err != nil {
			return err
		}
		for _, c := range span.cursors {
			c.window, c.windowAt = data, span.start
		}
		free = free[len(data):]
	}
	return nil
}
