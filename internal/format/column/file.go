package column

import "iter"

// A File is an open file in a format that stores columns, such as Parquet or ORC.
type File struct {
	Rows  *Type
	Parts []Part
	// Stats returns what the file says of one of Rows' own columns, in the part with the given index.
	Stats func(part int, t *Type) Stats
	// Scan prepares to read the columns that wants accepts, in batches of about batchRows.
	Scan func(wants func(*Type) bool, batchRows int) (Scan, error)
	// Prefetch, unless it is nil, may follow Scan. It says which parts will be scanned, so that a slow store can work ahead.
	Prefetch func(parts []int)
}

// A Part is a row group or a stripe, with the offsets of its first byte and its middle one.
type Part struct{ Start, Middle int64 }

// In reports whether a part belongs to a split, which is the one that holds its middle and so most of its bytes.
func (p Part) In(start, length int64) bool { return p.Middle >= start && p.Middle-start < length }

// A Scan yields the batches of the part with the given index. Each is valid until the next, and an error comes last.
type Scan func(part int) iter.Seq2[*Vector, error]
