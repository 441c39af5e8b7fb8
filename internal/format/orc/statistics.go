package orc

import (
	"math/big"
	"regexp"

	"github.com/bobbin-mr/bobbin/internal/format/column"
	"github.com/bobbin-mr/bobbin/internal/format/orc/internal/orcfile"
)

func (f *file) stats(stripe int, t *column.Type) column.Stats {
	stored := f.stored[t]
	s := f.Statistics(stripe, stored)
	return column.Stats{
		Bounds:   f.bounds(s, stored),
		NoNulls:  s.Values == f.Stripes[stripe].Rows,
		NoValues: s.Values == 0,
		NoNaNs:   len(s.Floats) > 0, // A stripe with a NaN has no bounds.
	}
}

func (f *file) bounds(s orcfile.Statistics, stored *orcfile.Type) *column.Vector {
	if len(s.Ints)+len(s.Floats)+len(s.Texts) == 0 {
		return nil
	}
	v := &column.Vector{Len: 2, Ints: s.Ints, Floats: s.Floats}
	// The old calendar's days do not keep their order in the new one, so they give no bounds.
	switch stored.Kind {
	case orcfile.Date:
		if f.OldCalendar && v.Ints[0] < gregorianDay {
			return nil
		}
	case orcfile.Timestamp, orcfile.Instant:
		// Writers round the bounds in different ways, and before 1970 by up to a second.
		v.Ints[0], v.Ints[1], v.Nanos = v.Ints[0]/1000-2, v.Ints[1]/1000+2, []int64{0, 0}
		if f.OldCalendar && v.Ints[0] < gregorianDay*daySeconds {
			return nil
		}
	}
	for _, text := range s.Texts {
		if stored.Kind == orcfile.Decimal {
			if text = parseDecimal(text, stored.Scale); text == nil {
				return nil
			}
		}
		v.AppendBytes(text)
	}
	return v
}

var decimalText = regexp.MustCompile(`^-?\d{1,38}(\.\d{1,38})?$`)

// parseDecimal returns the unscaled number in two's complement, or nil.
func parseDecimal(text []byte, scale int) []byte {
	if !decimalText.Match(text) {
		return nil
	}
	x, _ := new(big.Rat).SetString(string(text))
	number := make([]byte, wideBytes)
	if x.Mul(x, new(big.Rat).SetInt(column.Pow10(scale))); !x.IsInt() || !column.PutTwosComplement(number, x.Num()) {
		return nil
	}
	return number
}
