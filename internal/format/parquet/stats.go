package parquet

import (
	"regexp"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/bobbin-mr/bobbin/internal/format/column"
)

// createdBy marks bobbin's files. Java trusts the statistics of strings only if it can parse this.
const createdBy = "bobbin version 1.0.0 (build 0)"

// Stats returns what the footer says of a top-level column in a row group.
func (f *File) Stats(g Group, t *column.Type) column.Stats {
	i := slices.Index(f.Rows.Fields, t)
	if i < 0 || len(f.root.children[i].children) > 0 {
		return column.Stats{}
	}
	leaf := f.root.children[i]
	stored := g.chunks[leaf.index].Meta.Stats
	return column.Stats{
		Bounds:   f.bounds(leaf, stored),
		NoNulls:  !leaf.Optional || stored.Nulls.Valid && stored.Nulls.V == 0,
		NoValues: leaf.Optional && stored.Nulls.V == g.Rows,
		// Other writers may leave a NaN out of the bounds, whereas bobbin then writes none.
		NoNaNs: f.footer.CreatedBy == createdBy && stored.Max != nil,
	}
}

// Arrow compared decimals that are stored as bytes wrongly before its version 4.
var earlyArrow = regexp.MustCompile(`^parquet-cpp(-arrow)? version [0-3]\.`)

// bounds returns nil where the order that the writer used is not certain.
func (f *File) bounds(leaf *node, stored statistics) *column.Vector {
	least, greatest := stored.Min, stored.Max
	switch {
	case leaf.physical == format.Int96 || leaf.physical == format.Boolean && len(least) != 1:
		return nil
	case leaf.physical < format.ByteArray && leaf.Kind != column.Uint:
		if least == nil { // Older writers compared all values as signed, which is right for these.
			least, greatest = stored.SignedMin, stored.SignedMax
		}
	case leaf.index >= len(f.footer.Orders) || f.footer.Orders[leaf.index].Value == nil:
		return nil
	case leaf.Kind == column.Decimal && (leaf.width == 0 || earlyArrow.MatchString(f.footer.CreatedBy)):
		return nil
	}
	v := new(column.Vector)
	switch {
	case least == nil || greatest == nil:
		return nil
	case leaf.physical == format.ByteArray:
		v.AppendBytes(least)
		v.AppendBytes(greatest)
	case leaf.physical == format.Boolean && len(greatest) == 1:
		v.Ints = []int64{int64(least[0]), int64(greatest[0])}
	case len(least) != leaf.width || len(greatest) != leaf.width || leaf.decodePlain(v, slices.Concat(least, greatest), 2) != nil:
		return nil
	}
	return v
}
