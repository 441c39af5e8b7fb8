package bobbin

import (
	"encoding/binary"
	"iter"
	"math/bits"
)

// Words yields the parts of text between spaces, tabs, line breaks and form feeds, as the tokenizer in
// Hadoop's word count does. Unlike [bytes.FieldsSeq], it treats every other byte as part of a word.
func Words(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		// Bit masks find the words of 64 bytes at once. A loop over bytes would be mispredicted twice a word.
		var inWord uint64
		for base, start := 0, 0; base <= len(text); base += 64 {
			letters := wordBytes(text[base:])
			follows := letters<<1 | inWord
			starts, ends := letters&^follows, follows&^letters
			for ; ends != 0; ends &= ends - 1 {
				if inWord == 0 {
					start, starts = base+bits.TrailingZeros64(starts), starts&(starts-1)
				}
				inWord = 0
				if end := base + bits.TrailingZeros64(ends); !yield(text[start:end:end]) {
					return
				}
			}
			if starts != 0 {
				start = base + bits.TrailingZeros64(starts)
			}
			inWord = letters >> 63
		}
	}
}

// wordBytes has a bit for each of the first 64 bytes of text, set if it is part of a word.
func wordBytes(text []byte) (mask uint64) {
	n := min(len(text), 64)
	if n < 8 {
		var w uint64
		for i, c := range text {
			w |= uint64(c) << (8 * i & 63)
		}
		return wordBytesOf(w) & (1<<(n&63) - 1)
	}
	for at := 0; at < n-8; at += 8 {
		mask |= wordBytesOf(binary.LittleEndian.Uint64(text[at:])) << (at & 63)
	}
	return mask | wordBytesOf(binary.LittleEndian.Uint64(text[n-8:]))<<((n-8)&63)
}

// wordBytesOf is wordBytes for eight bytes.
func wordBytesOf(w uint64) uint64 {
	const ones, high, gather = 0x0101010101010101, 0x8080808080808080, 0x0002040810204081
	// Each sum sets a byte's high bit from one value on, so each pair of them marks a range.
	low := w &^ high
	gaps := (low + (128-'\t')*ones) ^ (low + (128-'\n'-1)*ones) ^
		(low + (128-'\f')*ones) ^ (low + (128-'\r'-1)*ones) ^
		(low + (128-' ')*ones) ^ (low + (128-' '-1)*ones)
	return (w | ^gaps) & high * gather >> 56
}
