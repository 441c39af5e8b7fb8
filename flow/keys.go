package flow

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/bobbin-mr/bobbin/flow/internal/rowcodec"
)

// A keyBatch is the encoded keys of a batch of rows.
type keyBatch struct {
	count  int
	bytes  []byte
	starts [mostRows + 1]int
	null   [mostRows]bool

	// These are set by hash.
	packed [mostRows]packedKey
	hashes [mostRows]uint64
}

// A packedKey is a short key's bytes with their count in the last. For a longer key it is its hash, and then longMark.
type packedKey struct{ low, high uint64 }

const (
	mostPacked = 15
	longMark   = 0xFF << 56
)

func (b *keyBatch) reset() { b.count, b.bytes = 0, b.bytes[:0] }

func (b *keyBatch) key(i int) []byte { return b.bytes[b.starts[i]:b.starts[i+1]] }

func (b *keyBatch) add(codec *rowcodec.Codec, key row) {
	codec.Null = false
	b.bytes = codec.Append(b.bytes, key)
	b.null[b.count], b.starts[b.count+1] = codec.Null, len(b.bytes)
	b.count++
}

// addAll tells the task which row it is at, wherever a key can fail to be encoded.
func (b *keyBatch) addAll(t *task, codec *rowcodec.Codec, keys []row) {
	if codec.IsFlat() {
		b.bytes, b.count = codec.AppendFlat(b.bytes, keys, b.starts[b.count+1:]), b.count+len(keys)
		return
	}
	for _, key := range keys {
		t.i = b.count
		b.add(codec, key)
	}
}

func (b *keyBatch) hash() {
	b.bytes = slices.Grow(b.bytes, mostPacked+1)
	bytes, start := b.bytes, 0
	for i, end := range b.starts[1:][:b.count] {
		var k packedKey
		if n := end - start; uint(n) <= mostPacked {
			k = packShort((*[mostPacked + 1]byte)(bytes[start:start+mostPacked+1]), n)
		} else {
			k = pack(bytes[start:end])
		}
		b.packed[i], b.hashes[i], start = k, k.hash(), end
	}
}

// Each process has its own seeds, so that no input can be made to collide.
var (
	seeds    = [2]uint64{rand.Uint64(), rand.Uint64()}
	longSeed = maphash.MakeSeed()
)

// masks[n] keeps the first n bytes of a packedKey.
var masks = func() (masks [mostPacked + 1]packedKey) {
	for n := range masks {
		masks[n] = packedKey{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

// pack reads a word at a time, and is quickest if the key's capacity is more than mostPacked.
func pack(key []byte) packedKey {
	n := len(key)
	if n > mostPacked {
		return packedKey{maphash.Bytes(longSeed, key), longMark}
	}
	if cap(key) <= mostPacked {
		var padded [mostPacked + 1]byte
		key = append(padded[:0], key...)
	}
	return packShort((*[mostPacked + 1]byte)(key[:mostPacked+1]), n)
}

// packShort takes a key of n bytes, and whatever follows it.
func packShort(key *[mostPacked + 1]byte, n int) packedKey {
	mask := &masks[n&mostPacked]
	return packedKey{binary.LittleEndian.Uint64(key[:]) & mask.low, binary.LittleEndian.Uint64(key[8:])&mask.high | uint64(n)<<56}
}

func (k packedKey) isLong() bool { return k.high >= longMark }

func (k packedKey) hash() uint64 {
	high, low := bits.Mul64(k.low^seeds[0], min(k.high, longMark)^seeds[1])
	high, low = bits.Mul64(high^low, 0x9e3779b97f4a7c15)
	return high ^ low
}
