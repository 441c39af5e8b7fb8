package flow

// An estimate guesses at the size of some rows. It only decides which side of a join is written first. Whether that
// side is broadcast depends on its real size.
type estimate struct {
	input float64 // The inputs behind the rows have so many bytes.
	bytes float64 // The rows probably have so many.
	kept  float64 // Filters have probably kept this share of the rows.
}

const (
	// A filter or a fold is taken to leave this share. It is low, because a side that may turn out small is worth a try.
	shrinkage = 1.0 / 8
	leastKept = shrinkage * shrinkage
	// smallInput is so little that no guess about the other side should outweigh it.
	smallInput = 16 << 20
)

func sized(bytes int64) estimate {
	return estimate{input: float64(bytes), bytes: float64(bytes), kept: 1}
}

func (e estimate) keeping(share float64) estimate {
	kept := max(e.kept*share, leastKept)
	return estimate{input: e.input, bytes: e.bytes * kept / e.kept, kept: kept}
}

func (e estimate) folded() estimate {
	return estimate{input: e.input, bytes: e.bytes * shrinkage, kept: e.kept}
}

func (e estimate) plus(other estimate) estimate {
	return estimate{input: e.input + other.input, bytes: e.bytes + other.bytes, kept: max(e.kept, other.kept)}
}

// joined supposes that each row had one match before the other side was filtered.
func (e estimate) joined(other estimate) estimate {
	e.input += other.input
	return e.keeping(other.kept)
}

func (e estimate) smallerThan(other estimate) bool {
	if min(e.input, other.input) <= smallInput {
		return e.input < other.input
	}
	return e.bytes < other.bytes
}
