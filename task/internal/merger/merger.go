// Package merger joins sorted segments into one sorted stream.
//
// It is a loser tree whose nodes hold a word for each key, so most matches are decided without a look at the keys.
// For a string that is its code (see code.go), and for other keys it is record.Order.Word. Of equal keys, the one from
// the earlier segment comes first.
package merger

import (
	"math"
	"unsafe"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ifile"
	"github.com/bobbin-mr/bobbin/internal/job/record"
	"github.com/bobbin-mr/bobbin/task/internal/prefetch"
)

const (
	// exhausted is the word of a segment with no more records. A key may have it too.
	exhausted = math.MaxUint64
	// reportEvery is the number of bytes between calls of the progress function.
	reportEvery = 256 << 10
	// followedStreams is about how many segments the processor reads ahead in by itself.
	followedStreams = 12
)

// ahead is what to prefetch beyond a segment's key: the next two cache lines.
var ahead = [...]uint32{64, 128}

type player struct {
	word    uint64
	segment int
}

// A Merger is a record.Stream.
type Merger struct {
	order    record.Order
	strings  bool            // The keys are ordered as strings of bytes, so they have codes.
	segments []*ifile.Reader // A segment is nil once it is exhausted.
	// tree[0] is the winner and tree[i] the loser of the match at node i. Segment s enters at
	// node (s+len(tree))/2.
	tree       []player
	started    bool
	longValue  []byte
	previous   []byte // This keeps a key while its segment's buffer is refilled.
	unreported int
	progress   func(bytes int)
	err        error
}

// New merges the segments, which it takes over. It tells progress of the bytes as they pass.
func New(order record.Order, segments []*ifile.Reader, progress func(bytes int)) *Merger {
	return &Merger{
		order:    order,
		strings:  order.Layout != record.Custom && order.Layout != record.Signed,
		segments: segments,
		tree:     make([]player, len(segments)),
		progress: progress,
	}
}

// Next implements record.Stream.
func (m *Merger) Next() (key, value []byte, ok bool) {
	switch {
	case len(m.tree) == 0:
		return nil, nil, false
	case m.started:
		m.replaceWinner()
	default:
		m.started = true
		m.tree[0] = m.play(1)
	}
	r := m.segments[m.tree[0].segment]
	if r == nil || m.err != nil {
		m.Close()
		return nil, nil, false
	}
	if value, ok = r.Value(); !ok {
		if m.longValue, m.err = r.LoadValue(m.longValue); m.err != nil {
			m.Close()
			return nil, nil, false
		}
		value = m.longValue
	}
	if m.unreported += 2 + len(r.Key) + len(value); m.unreported >= reportEvery {
		m.report()
	}
	return r.Key, value, true
}

// Err implements record.Stream.
func (m *Merger) Err() error { return m.err }

// Close ends the stream. Reaching its end does the same.
func (m *Merger) Close() {
	for _, r := range m.segments {
		if r != nil {
			r.Close()
		}
	}
	m.segments, m.tree = nil, nil
	m.report()
}

func (m *Merger) report() {
	if m.unreported > 0 {
		m.progress(m.unreported)
		m.unreported = 0
	}
}

// replaceWinner plays no matches for a key that repeats, since it would win them all again.
func (m *Merger) replaceWinner() {
	winner := m.tree[0]
	r := m.segments[winner.segment]
	previous := r.Key
	if !r.NextBuffered() {
		previous = m.keep(previous)
		if !m.advance(winner.segment) {
			m.playUp(player{exhausted, winner.segment})
			return
		}
	}
	if len(m.tree) > followedStreams {
		prefetch.Each(unsafe.Pointer(unsafe.SliceData(r.Key)), ahead[:])
	}
	switch {
	case repeats(r.Key, previous):
	case m.strings:
		code, _ := compare(m.order.Body(r.Key), m.order.Body(previous), 0)
		m.playUp(player{code, winner.segment})
	default:
		m.playUp(player{m.order.Word(r.Key), winner.segment})
	}
}

// repeats looks at the last byte first, which spares most keys that differ a call.
func repeats(key, previous []byte) bool {
	n := len(key)
	return n == len(previous) && (n == 0 || key[n-1] == previous[n-1] && string(key) == string(previous))
}

// keep copies a key. The copy is shared by all segments, so a merge needs room for one more key and no more.
func (m *Merger) keep(key []byte) []byte {
	m.previous = append(m.previous[:0], key...)
	return m.previous
}

func (m *Merger) advance(segment int) bool {
	r := m.segments[segment]
	if r.Next() {
		return true
	}
	if m.err == nil {
		m.err = r.Err()
	}
	m.segments[segment] = nil
	return false
}

// play fills the tree below a node and returns the winner there.
func (m *Merger) play(node int) player {
	if segment := node - len(m.tree); segment >= 0 {
		switch {
		case !m.advance(segment):
			return player{exhausted, segment}
		case m.strings:
			return player{codeAt(0, m.order.Word(m.segments[segment].Key)), segment}
		}
		return player{m.order.Word(m.segments[segment].Key), segment}
	}
	winner, loser := m.play(2*node), m.play(2*node+1)
	if loser.word == winner.word {
		winner, loser = m.breakTie(winner, loser)
	} else if loser.word < winner.word {
		winner, loser = loser, winner
	}
	m.tree[node] = loser
	return winner
}

// playUp takes a segment's new record from its leaf to the root.
func (m *Merger) playUp(p player) {
	tree := m.tree
	for node := uint(p.segment+len(tree)) / 2; node > 0; node /= 2 {
		rival := tree[node]
		if rival.word == p.word {
			p, tree[node] = m.breakTie(p, rival)
			continue
		}
		// The outcome is a coin toss, so a mask does the swap where a branch would be mispredicted.
		var swap uint64
		if rival.word < p.word {
			swap = math.MaxUint64
		}
		words, segments := (rival.word^p.word)&swap, (rival.segment^p.segment)&int(swap)
		tree[node] = player{rival.word ^ words, rival.segment ^ segments}
		p = player{p.word ^ words, p.segment ^ segments}
	}
	tree[0] = p
}

// breakTie plays a match between two that have the same word.
func (m *Merger) breakTie(a, b player) (winner, loser player) {
	a.segment, b.segment = min(a.segment, b.segment), max(a.segment, b.segment)
	if m.strings && isWhole(a.word) {
		return a, player{same, b.segment}
	}
	ra, rb := m.segments[a.segment], m.segments[b.segment]
	switch {
	case ra == nil:
		return b, a
	case rb == nil:
	case m.strings && repeats(ra.Key, rb.Key):
		b.word = same
	case m.strings:
		code, before := compare(m.order.Body(rb.Key), m.order.Body(ra.Key), columnAfter(a.word))
		if before {
			return b, player{code, a.segment}
		}
		b.word = code
	case m.order.Layout == record.Custom && m.order.Compare(ra.Key, rb.Key) > 0:
		return b, a
	}
	return a, b
}

// Empty reports whether there is no segment to read.
func (m *Merger) Empty() bool { return len(m.tree) == 0 }
