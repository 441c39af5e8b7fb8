//go:build !amd64

package scan

func byteMasks(masks *[Window / 64]uint64, text []byte, eightTimes uint64) {
	portableByteMasks(masks, text, eightTimes)
}

// WordBytes has a bit for each of the first 64 bytes of text, set unless it is a space, tab, line break or form feed.
func WordBytes(text []byte) uint64 { return portableWordBytes(text) }
