package bobbin_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin"
)

func FuzzWords(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	for size := range 300 {
		text, gapOdds := make([]byte, size), 1<<(size%8)
		for i := range text {
			if text[i] = byte(random.IntN(256)); random.IntN(gapOdds) == 0 {
				text[i] = byte(random.IntN(34))
			}
		}
		f.Add(text)
	}
	for _, size := range []int{7, 8, 63, 64, 65, 128, 200} {
		f.Add(bytes.Repeat([]byte("x"), size))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		want := bytes.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n\r\f", r) })
		if got := slices.Collect(bobbin.Words(text)); !slices.EqualFunc(got, want, bytes.Equal) {
			t.Fatalf("the words of %q are %q, not %q", text, got, want)
		}
	})
}
