package keyorder

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/bobbin-mr/bobbin/internal/job/record"
)

func TestAKeysRangeIsTheNumberOfCutsThatItHasReached(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	randomKey := func() []byte {
		key := make([]byte, 2+r.IntN(9))
		for i := range key {
			key[i] = byte(r.IntN(5) / 3)
		}
		return key
	}
	byTwoBytes := func(a, b []byte) int { return bytes.Compare(a[:2], b[:2]) }
	for n := 1; n < 40; n++ {
		for _, order := range []record.Order{{Layout: record.Raw}, {Compare: bytes.Compare}} {
			for _, groupOrder := range []func(a, b []byte) int{nil, byTwoBytes} {
				sample := make([][]byte, n)
				for i := range sample {
					sample[i] = randomKey()
				}
				partition := RangePartitioner(sample, order, groupOrder, n)
				for range 200 {
					key, want := randomKey(), 0
					for _, cut := range sample[1:] {
						if bytes.Compare(key, cut) >= 0 || groupOrder != nil && groupOrder(key, cut) == 0 {
							want++
						}
					}
					if got := partition(key); got != want {
						t.Fatalf("%v goes to %d, want %d, among %v", key, got, want, sample)
					}
				}
			}
		}
	}
}
