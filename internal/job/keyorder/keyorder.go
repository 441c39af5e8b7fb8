// Package keyorder builds the orders, groups and ranges of encoded keys that a job's typed description asks for.
package keyorder

import (
	"math/bits"
	"slices"
	"sort"
	"sync"

	"github.com/bobbin-mr/bobbin/internal/job/record"
)

// An Order compares encoded keys, and knows how to hash and group them to match.
type Order struct {
	record.Order
	Hash    func(key []byte) int32 // It agrees for keys that compare equal, or is nil if none can.
	Natural bool                   // The order never contradicts the codec's.
	// NewMatcher, if set, tests membership of a group more cheaply than Compare does.
	NewMatcher func() Grouping
}

// Grouping tells whether a key whose bytes differ from the group's first still belongs to the group.
// The zero value says no.
type Grouping struct {
	Start func(first []byte) // The caller keeps first valid until the next Start.
	Holds func(key []byte) bool
}

// Then returns an order that breaks o's ties by next.
func (o Order) Then(next Order) Order {
	first, second := o.Comparer(), next.Comparer()
	both := Order{Order: record.Order{Prefix: o.Prefixer(), Compare: func(a, b []byte) int {
		if c := first(a, b); c != 0 {
			return c
		}
		return second(a, b)
	}}}
	switch {
	case o.Hash == nil:
		both.Hash = next.Hash
	case next.Hash == nil:
		both.Hash = o.Hash
	default:
		both.Hash = func(key []byte) int32 { return 31*o.Hash(key) + next.Hash(key) }
	}
	return both
}

// NewGrouping returns a Grouping of the keys that o finds equal, for the use of one goroutine.
func (o Order) NewGrouping() Grouping {
	if o.NewMatcher != nil {
		return o.NewMatcher()
	}
	if o.Layout != record.Custom {
		return Grouping{}
	}
	var first []byte
	return Grouping{
		Start: func(key []byte) { first = key },
		Holds: func(key []byte) bool { return o.Compare(first, key) == 0 },
	}
}

// Projected orders keys by what project makes of them, using dst as room.
func Projected(order record.Order, hash func([]byte) int32, project func(dst, key []byte) []byte) Order {
	type room struct{ a, b []byte }
	rooms := sync.Pool{New: func() any { return new(room) }}
	compare, prefix := order.Comparer(), order.Prefixer()
	return Order{
		Order: record.Order{
			Compare: func(a, b []byte) int {
				r := rooms.Get().(*room)
				defer rooms.Put(r)
				r.a, r.b = project(r.a, a), project(r.b, b)
				return compare(r.a, r.b)
			},
			Prefix: func(key []byte) uint64 {
				r := rooms.Get().(*room)
				defer rooms.Put(r)
				r.a = project(r.a, key)
				return prefix(r.a)
			},
		},
		Hash: func(key []byte) int32 {
			r := rooms.Get().(*room)
			defer rooms.Put(r)
			r.a = project(r.a, key)
			return hash(r.a)
		},
		NewMatcher: func() Grouping {
			var r room
			return Grouping{
				Start: func(first []byte) { r.a = project(r.a, first) },
				Holds: func(key []byte) bool {
					r.b = project(r.b, key)
					return compare(r.a, r.b) == 0
				},
			}
		},
	}
}

// RangePartitioner cuts the sorted sample into n shares. If there is an order of groups, no group is divided.
func RangePartitioner(sample [][]byte, order record.Order, groupOrder func(a, b []byte) int, n int) func(key []byte) int {
	if len(sample) == 0 {
		return func([]byte) int { return 0 }
	}
	compare := order.Comparer()
	slices.SortFunc(sample, compare)
	cuts, words := make([][]byte, n-1), make([]uint64, n-1)
	for i := range cuts {
		cuts[i] = sample[(i+1)*len(sample)/n]
		words[i] = order.Word(cuts[i])
	}
	return func(key []byte) int {
		word := order.Word(key)
		first := countBelow(words, word)
		if first == len(cuts) || words[first] != word && (groupOrder == nil || groupOrder(key, cuts[first]) != 0) {
			return first
		}
		rest := cuts[first:]
		return first + sort.Search(len(rest), func(i int) bool {
			return compare(key, rest[i]) < 0 && (groupOrder == nil || groupOrder(key, rest[i]) != 0)
		})
	}
}

// countBelow is a binary search with no branch that depends on the word, since that would often be mispredicted.
func countBelow(sorted []uint64, word uint64) (count int) {
	for n := len(sorted); n > 0; n /= 2 {
		_, below := bits.Sub64(sorted[count+n/2], word, 0)
		count += (n - n/2) & -int(below)
	}
	return count
}
