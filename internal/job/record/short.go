package record

import (
	"encoding/binary"
	"unsafe"
)

// A Collector takes a mapper's output. If the job's Shuffle has Plain, a value is given as its memory, not encoded.
type Collector struct {
	// Record takes a copy of one record.
	Record func(key, value []byte) error
	// Short takes records whose keys are packed, in no order with the others. Only a job with Plain may call it.
	// The values lie side by side.
	Short func(keys []PackedKey, values []byte) error
}

// Plain describes the values of a job with a Fold, where they hold no pointers. A map then folds them as the Go
// values that they are, and encodes only the results.
type Plain struct {
	Size        int // This is the size of a value in memory.
	EncodedSize int
	// Fold folds values, which lie side by side, into others that lie beyond base.
	Fold   func(base, values unsafe.Pointer, pairs []Pair)
	Encode func(dst []byte, value unsafe.Pointer) []byte
}

// A Pair names a value by its index, and the one to fold it into by its offset.
type Pair struct{ Index, Offset uint32 }

// MaxPacked is the length of the longest key that can be packed.
const MaxPacked = 15

// A PackedKey is a key's bytes, with its length plus one in the last byte, so that no key is zero.
type PackedKey struct{ Low, High uint64 }

// keyMasks[n] keeps the first n bytes of a PackedKey.
var keyMasks = func() (masks [MaxPacked + 1]PackedKey) {
	for n := range masks {
		masks[n] = PackedKey{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

func packed(low, high uint64, n int) PackedKey {
	n &= MaxPacked
	return PackedKey{low & keyMasks[n].Low, high&keyMasks[n].High | uint64(n+1)<<56}
}

// Pack packs at most MaxPacked bytes. It reads past their end where their buffer allows, to spare a branch on the length.
func Pack(key []byte) PackedKey {
	n := len(key)
	if cap(key) <= MaxPacked {
		var padded [MaxPacked + 1]byte
		copy(padded[:], key)
		key = padded[:]
	}
	key = key[:MaxPacked+1]
	return packed(binary.LittleEndian.Uint64(key), binary.LittleEndian.Uint64(key[8:]), n)
}

// CanPackText reports whether PackText may be called. That reads past the text, which is safe within its page.
func CanPackText(text []byte) bool {
	const pageSize = 4096 // Every system's page size is a multiple of this.
	return uint(len(text)-1) < MaxPacked-1 && uintptr(unsafe.Pointer(unsafe.SliceData(text)))%pageSize <= pageSize-MaxPacked
}

// PackText packs the encoding of a Text: its length, and then its bytes.
//
//go:norace
//go:nocheckptr
func PackText(text []byte) PackedKey {
	b := (*[MaxPacked]byte)(unsafe.Pointer(unsafe.SliceData(text)))
	return packed(uint64(len(text))|binary.LittleEndian.Uint64(b[:])<<8, binary.LittleEndian.Uint64(b[7:]), len(text)+1)
}

// Len is the length of the key.
func (k PackedKey) Len() int { return int(k.High>>56) - 1 }

// Unpack returns the key, in the buffer.
func (k PackedKey) Unpack(buffer *[MaxPacked + 1]byte) []byte {
	binary.LittleEndian.PutUint64(buffer[:], k.Low)
	binary.LittleEndian.PutUint64(buffer[8:], k.High)
	return buffer[:k.Len()]
}
