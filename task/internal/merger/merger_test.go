package merger

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ifile"
	"github.com/bobbin-mr/bobbin/internal/job/record"
)

type numbered struct {
	key     string
	segment byte
}

// similarKeys branch off each other at any length, also beyond the last column.
func similarKeys(r *rand.Rand) [][]byte {
	keys := [][]byte{make([]byte, []int{0, 10, 100, 140}[r.IntN(4)])}
	for range r.IntN(200) {
		stem := keys[r.IntN(len(keys))]
		key := bytes.Clone(stem[:max(r.IntN(len(stem)+1), len(stem)-r.IntN(9))])
		for range r.IntN(10) {
			key = append(key, byte(r.IntN(3)-1))
		}
		keys = append(keys, key)
	}
	return keys
}

// merged reads each segment through a buffer so small that it is often refilled.
func merged(t *testing.T, segments [][][]byte) (got []numbered) {
	var readers []*ifile.Reader
	for i, keys := range segments {
		var file bytes.Buffer
		w := ifile.NewWriter(&file, ifile.Format{})
		for _, key := range keys {
			_ = w.Append(key, []byte{byte(i)}) // An error sticks.
		}
		extent, _ := w.EndSegment()
		if err := w.Flush(); err != nil {
			t.Fatal(err)
		}
		reader, err := ifile.Format{}.NewReader("segment", &file, extent, make([]byte, 120+i*50))
		if err != nil {
			t.Fatal(err)
		}
		readers = append(readers, reader)
	}
	m := New(record.Order{Layout: record.Raw}, readers, func(int) {})
	for key, value, ok := m.Next(); ok; key, value, ok = m.Next() {
		got = append(got, numbered{string(key), value[0]})
	}
	if err := m.Err(); err != nil {
		t.Fatal(err)
	}
	return got
}

func randomSegments(r *rand.Rand) (segments [][][]byte, all []numbered) {
	keys := similarKeys(r)
	segments = make([][][]byte, 1+r.IntN(2*followedStreams))
	for i := range segments {
		for range r.IntN(60) {
			key := keys[r.IntN(len(keys))]
			segments[i], all = append(segments[i], key), append(all, numbered{string(key), byte(i)})
		}
	}
	return segments, all
}

func TestSimilarKeysComeInOrderAndEqualOnesBySegment(t *testing.T) {
	for seed := range uint64(400) {
		segments, want := randomSegments(rand.New(rand.NewPCG(seed, 1)))
		for _, keys := range segments {
			slices.SortFunc(keys, bytes.Compare)
		}
		slices.SortStableFunc(want, func(a, b numbered) int { return bytes.Compare([]byte(a.key), []byte(b.key)) })
		if got := merged(t, segments); !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %q, want %q", seed, got, want)
		}
	}
}

// A damaged file is read to its end, where its checksum names the fault.
func TestKeysOutOfOrderAreAllPassedOn(t *testing.T) {
	for seed := range uint64(100) {
		segments, all := randomSegments(rand.New(rand.NewPCG(seed, 2)))
		if got := merged(t, segments); len(got) != len(all) {
			t.Fatalf("seed %d: %d records came of %d", seed, len(got), len(all))
		}
	}
}
