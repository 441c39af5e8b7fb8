package sorter

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ifile"
	"github.com/bobbin-mr/bobbin/internal/job/record"
)

// A keySorter sorts entries by key, and keeps those with equal keys in order.
type keySorter struct {
	data    []byte
	order   *record.Order
	scratch []entry
}

func (s *keySorter) key(e entry) []byte {
	b := s.data[e.at():]
	start, end, _ := ifile.ParseHeader(b)
	return b[start:end:end]
}

// tieEnd returns how many entries from the first on have its word.
func tieEnd(entries []entry) int {
	end := 1
	for end < len(entries) && entries[end].word == entries[0].word {
		end++
	}
	return end
}

// A level is entries that are sorted by their words. Their keys agree in their first depth bytes, and the words hold
// what follows.
type level struct {
	entries []entry
	depth   int
}

// breakTies completes the sort of a level.
func (s *keySorter) breakTies(l level) {
	for i := 1; i < len(l.entries); i++ {
		if l.entries[i-1].word != l.entries[i].word {
			continue
		}
		tie := l.entries[i-1:]
		tie = tie[:tieEnd(tie)]
		if deeper, ok := s.descend(level{tie, l.depth}); ok {
			s.breakTies(deeper)
		}
		i += len(tie) - 1
	}
}

// descend sorts entries that have one word by what follows in their keys. It returns false if no ties can be left.
func (s *keySorter) descend(tie level) (deeper level, ok bool) {
	entries, depth := tie.entries, tie.depth+record.WordBytes
	switch {
	case s.order.Decides(entries[0].word):
		return level{}, false
	case s.order.Layout == record.Custom:
		slices.SortFunc(entries, func(a, b entry) int {
			return cmp.Or(s.order.Compare(s.key(a), s.key(b)), cmp.Compare(a.at(), b.at()))
		})
		return level{}, false
	case s.allEqual(entries):
		return level{}, false
	}
	// Skipping all that the keys share makes a long common prefix cost two passes, whatever its length.
	shared := s.loadWords(entries, depth)
	if shared >= record.WordBytes {
		depth += shared
		s.loadWords(entries, depth)
	}
	sortWords(entries, s.scratch)
	return level{entries, depth}, true
}

func (s *keySorter) allEqual(entries []entry) bool {
	first := s.key(entries[0])
	for i, e := range entries {
		if i+lookahead < len(entries) {
			entries[i+lookahead].prefetch(s.data)
		}
		if i > 0 && string(s.key(e)) != string(first) {
			return false
		}
	}
	return true
}

// loadWords sets each word from its key's bytes at depth, and returns how many of those all keys share.
func (s *keySorter) loadWords(entries []entry, depth int) int {
	shared := s.order.Body(s.key(entries[0]))[depth:]
	for i, e := range entries {
		if i+lookahead < len(entries) {
			entries[i+lookahead].prefetch(s.data)
		}
		rest := s.order.Body(s.key(e))[depth:]
		entries[i].word = record.StringWord(rest)
		if len(shared) >= record.WordBytes && !bytes.HasPrefix(rest, shared) {
			shared = shared[:commonPrefix(shared, rest)]
		}
	}
	return len(shared)
}

func commonPrefix(a, b []byte) int {
	n, limit := 0, min(len(a), len(b))
	for n+8 <= limit && binary.LittleEndian.Uint64(a[n:]) == binary.LittleEndian.Uint64(b[n:]) {
		n += 8
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}
