package scan

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// guardedPage lies between two that cannot be read.
func guardedPage(t testing.TB) []byte {
	size := os.Getpagesize()
	pages, err := unix.Mmap(-1, 0, 3*size, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err == nil {
		t.Cleanup(func() { _ = unix.Munmap(pages) })
		err = unix.Mprotect(pages[size:2*size], unix.PROT_READ|unix.PROT_WRITE)
	}
	if err != nil {
		t.Fatal(err)
	}
	return pages[size : 2*size]
}

func addSeeds(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	for size := range 300 {
		text := make([]byte, size)
		for i := range text {
			text[i] = byte(random.IntN([]int{256, 34, 14}[size%3]))
		}
		f.Add(text)
	}
	f.Add(bytes.Repeat([]byte("\n"), Window))
	f.Add(bytes.Repeat([]byte("\x8a\n\x0b"), Window))
}

func FuzzWordBytes(f *testing.F) {
	addSeeds(f)
	page := guardedPage(f)
	f.Fuzz(func(t *testing.T, text []byte) {
		text = text[:min(len(text), 100)]
		var want uint64
		for i, c := range text {
			if strings.IndexByte(" \t\n\r\f", c) < 0 {
				want |= 1 << i
			}
		}
		for _, at := range []int{0, 1, len(page) - 101, len(page) - len(text) - 1, len(page) - len(text)} {
			placed := page[at:][:copy(page[at:], text)]
			if got, portable := WordBytes(placed), portableWordBytes(placed); got != want || portable != want {
				t.Fatalf("%q at %d: %b, portably %b, want %b", text, at, got, portable, want)
			}
		}
	})
}

func FuzzLineFeeds(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text []byte) {
		text = text[:min(len(text), Window)&^63]
		var (
			want            []uint16
			masks, portable [Window / 64]uint64
		)
		for i, c := range text {
			if c == '\n' {
				want = append(want, uint16(i))
				masks[i/64] |= 1 << (i % 64)
			}
		}
		if got := LineFeeds(new(Places), text); !slices.Equal(got, want) {
			t.Fatalf("%q: %d, want %d", text, got, want)
		}
		if portableByteMasks(&portable, text, '\n'*ones); portable != masks {
			t.Fatalf("%q: portably %b, want %b", text, portable, masks)
		}
	})
}

func TestEachLineHas(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		c := []byte{'\t', 0, 0xff, '\n'}[random.IntN(4)]
		lines := make([][]byte, 1+random.IntN(100))
		lacking := random.IntN(2 * len(lines))
		for i := range lines {
			lines[i] = bytes.Repeat([]byte{'x'}, random.IntN(1<<random.IntN(9)))
			for n := random.IntN(3); n >= 0 && i != lacking; n-- {
				lines[i] = slices.Insert(lines[i], random.IntN(len(lines[i])+1), c)
			}
		}
		text := bytes.Join(lines, []byte("\n"))
		if want := lacking >= len(lines) && c != '\n'; EachLineHas(text, c) != want {
			t.Fatalf("%q in %q: want %v", c, text, want)
		}
	}
}
