package scan

import "encoding/binary"

const (
	ones     = 0x0101010101010101
	highBits = 0x8080808080808080
)

// gather makes eight bits of the high bits of eight bytes.
func gather(w uint64) uint64 { return w & highBits * 0x0002040810204081 >> 56 }

// portableByteMasks marks where a byte is, which it is given eight times over. The masks must be zero.
func portableByteMasks(masks *[Window / 64]uint64, text []byte, eightTimes uint64) {
	for at := 0; at < len(text); at += 8 {
		w := binary.LittleEndian.Uint64(text[at:]) ^ eightTimes
		masks[at/64] |= gather(^(w | (w&^highBits + 127*ones))) << (at & 63)
	}
}

func portableWordBytes(text []byte) (mask uint64) {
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

// wordBytesOf is WordBytes for eight bytes.
func wordBytesOf(w uint64) uint64 {
	// Each sum sets a byte's high bit from one value on, so each pair of them marks a range.
	low := w &^ highBits
	gaps := (low + (128-'\t')*ones) ^ (low + (128-'\n'-1)*ones) ^
		(low + (128-'\f')*ones) ^ (low + (128-'\r'-1)*ones) ^
		(low + (128-' ')*ones) ^ (low + (128-' '-1)*ones)
	return gather(w | ^gaps)
}
