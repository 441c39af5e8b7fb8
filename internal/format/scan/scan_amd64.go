package scan

//go:noescape
func byteMasks(masks *[Window / 64]uint64, text []byte, eightTimes uint64)

// WordBytes has a bit for each of the first 64 bytes of text, set unless it is a space, tab, line break or form feed.
//
//go:noescape
func WordBytes(text []byte) uint64
