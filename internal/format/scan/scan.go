// Package scan finds the bytes that divide text, 64 at a time. A search for each would be mispredicted
// once or twice, which for lines and words costs more than the search itself.
package scan

import (
	"math/bits"
	"slices"
)

// Window is the most bytes that LineFeeds takes.
const Window = 2048

// Places has room for a Window of line feeds, and for what LineFeeds writes past them.
type Places [Window + 4]uint16

// LineFeeds returns where they are in text, whose length is a multiple of 64.
func LineFeeds(places *Places, text []byte) []uint16 {
	var masks [Window / 64]uint64
	used := masks[:len(text)/64] // This panics before a longer text could overrun them.
	byteMasks(&masks, text, '\n'*ones)
	found := 0
	for i, mask := range used {
		base, next := uint16(64*i), places[found:]
		found += bits.OnesCount64(mask)
		// Four are written whether or not they exist, so the loop seldom turns twice.
		for {
			_ = next[3]
			next[0], mask = base+uint16(bits.TrailingZeros64(mask)), mask&(mask-1)
			next[1], mask = base+uint16(bits.TrailingZeros64(mask)), mask&(mask-1)
			next[2], mask = base+uint16(bits.TrailingZeros64(mask)), mask&(mask-1)
			next[3], mask = base+uint16(bits.TrailingZeros64(mask)), mask&(mask-1)
			if next = next[4:]; mask == 0 {
				break
			}
		}
	}
	return places[:found]
}

// EachLineHas reports whether c is in each of the parts into which line feeds divide text.
func EachLineHas(text []byte, c byte) bool {
	var tail [64]byte
	tail[copy(tail[:], text[len(text)&^63:])] = '\n'
	start, carry := uint64(1), uint64(0)
	for _, rest := range [][]byte{text[:len(text)&^63], tail[:]} {
		for window := range slices.Chunk(rest, Window) {
			var ends, found [Window / 64]uint64
			byteMasks(&ends, window, '\n'*ones)
			byteMasks(&found, window, uint64(c)*ones)
			for i, end := range ends[:len(window)/64] {
				// Adding carries the bit at each line's start along to its first c, or else to its end.
				var stops uint64
				if stops, carry = bits.Add64(^(end | found[i]), end<<1|start, carry); stops&end != 0 {
					return false
				}
				start = end >> 63
			}
		}
	}
	return true
}
