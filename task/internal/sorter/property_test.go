package sorter

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/bobbin-mr/bobbin/internal/hadoop/compress"
	"github.com/bobbin-mr/bobbin/internal/hadoop/writable"
	"github.com/bobbin-mr/bobbin/internal/job/record"
	rt "github.com/bobbin-mr/bobbin/task/internal/runs/runstest"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomKeys favours what trips a prefix sort: shared prefixes, zero bytes and keys that end early.
func randomKeys(r *rand.Rand, layout record.Layout) [][]byte {
	keys := make([][]byte, pick(r, 1, 10, 300, 6000))
	prefix := bytes.Repeat([]byte{pick[byte](r, 0, 'p', 0xff)}, pick(r, 0, 0, 6, 7, 14, 200))
	alphabet, longest, width := pick(r, 2, 256), pick(r, 3, 9, 30), pick(r, 1, 4, 8)
	for i := range keys {
		body := bytes.Clone(prefix[:pick(r, len(prefix), len(prefix), len(prefix), r.IntN(len(prefix)+1))])
		for range r.IntN(longest + 1) {
			body = append(body, byte(-r.IntN(alphabet)))
		}
		switch layout {
		case record.Text:
			body = writable.AppendText(nil, body)
		case record.Sized:
			body = append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
		case record.Signed:
			body = rt.Long(pick(r, r.IntN(600)-300, r.Int(), -r.Int(), 1<<63-1, -1<<63))[8-width:]
		}
		keys[i] = body
	}
	return keys
}

func randomOrder(r *rand.Rand) record.Order {
	reverse := func(a, b []byte) int { return bytes.Compare(b, a) }
	return pick(r,
		record.Order{Layout: record.Raw}, record.Order{Layout: record.Text}, record.Order{Layout: record.Sized},
		record.Order{Layout: record.Signed}, record.Order{Compare: reverse},
		record.Order{Compare: reverse, Prefix: func(key []byte) uint64 { return ^record.StringWord(key) }})
}

// newLongest is a fold whose values change size, and that answers from a buffer of its own.
func newLongest() func(acc, value []byte) []byte {
	var own []byte
	return func(acc, value []byte) []byte {
		own = append(own[:0], acc...)
		for i, b := range value {
			if i == len(own) {
				own = append(own, 0)
			}
			own[i] += b
		}
		return own
	}
}

func TestResultsDoNotDependOnTuning(t *testing.T) {
	for seed := range uint64(180) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 1))
			o := options(t, pick(r, 1, 2, 11), pick(r, 16<<10, 100_001, 4<<20))
			o.Shuffle.Order = randomOrder(r)
			o.Tuning.SpillShare = pick(r, 0.01, 0.5, 0.8, 1)
			o.Tuning.Factor = pick(r, 2, 3, 10, 128)
			o.Tuning.CombineSpills = pick(r, 1, 3, 1000)
			o.ExpectedKeys = []int{0, 0, 500, 1 << 30}[seed%4]
			o.Tuning.Encrypt = r.IntN(4) == 0
			o.Tuning.Codec = pick(r, nil, nil, nil, compress.Snappy, compress.LZ4)

			var newFold func() func(acc, value []byte) []byte
			value, feed := rt.Long, collectEach
			switch r.IntN(6) {
			case 5:
				newFold, o.Shuffle.NewFold, feed = rt.NewSum, rt.NewSum, shortIn(pick(r, 1, 100, 512, 2000))
				o.Shuffle.Plain = plainSum(pick(r, 8, 48))
			case 0:
				newFold, o.Shuffle.NewFold = rt.NewSum, rt.NewSum
			case 1:
				newFold, o.Shuffle.Combine = rt.NewSum, rt.CombineSum
			case 2:
				newFold, o.Shuffle.NewFold = newLongest, newLongest
				value = func(i int) []byte {
					return bytes.Repeat([]byte{byte(i)}, pick(r, 0, 4, 8, 8, 9, r.IntN(40), r.IntN(1+i/8)))
				}
			}
			keys := randomKeys(r, o.Shuffle.Order.Layout)
			records := make([]rt.Record, pick(r, 30, 1000, 9000))
			for i := range records {
				records[i] = rt.Record{Key: pick(r, keys...), Value: value(i)}
			}
			checkBy(t, feed, o, records, newFold)
		})
	}
}

// There are enough records here for a sample to be taken, of the first words and of later ones.
func TestSkewedKeysAreSortedStably(t *testing.T) {
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 2))
		o := options(t, 1, 16<<20)
		o.Shuffle.Order = randomOrder(r)
		keys := slices.Concat(randomKeys(r, o.Shuffle.Order.Layout), randomKeys(r, o.Shuffle.Order.Layout))
		if o.Shuffle.Order.Layout == record.Signed {
			keys = [][]byte{rt.Long(1<<63 - 1), rt.Long(-1 << 63)}
			for range 5000 {
				keys = append(keys, rt.Long(r.Int()>>r.IntN(64)))
			}
		}
		records := make([]rt.Record, 4*sampledFrom)
		for i := range records {
			records[i] = rt.Record{Key: keys[r.IntN(1+r.IntN(1+r.IntN(len(keys))))], Value: rt.Long(i)}
		}
		records[0].Value = make([]byte, farthestReach)
		check(t, o, records, nil)
	}
}
