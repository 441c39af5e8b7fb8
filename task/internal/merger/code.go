package merger

import (
	"bytes"

	"github.com/bobbin-mr/bobbin/internal/job/record"
)

// Keys that meet in a merge tend to start alike, so their first bytes would seldom decide a match. A string is therefore
// cut into columns of record.WordBytes, and has a code that says where it first differs from the key that last beat it,
// and what it has there. This is known as offset-value coding.
//
// The two keys of a match were beaten by the same key, so the lower code wins, and the loser's code still holds.
// Only if the codes are equal must the keys be read, and then only from the next column on.
const (
	columns = 15
	// A code's top four bits count down from columns. Its last four are those of the column's word, which hold a length.
	columnShift = 60
	lengthMask  = 15

	same     = 0          // The key equals the one that beat it.
	farAlong = lengthMask // The two differ only beyond all the columns.
)

func codeAt(column int, word uint64) uint64 {
	return uint64(columns-column)<<columnShift | word>>8<<4 | word&lengthMask
}

// isWhole reports whether all keys with this code are equal.
func isWhole(code uint64) bool { return code&lengthMask <= record.WordBytes }

func columnAfter(code uint64) int { return min(columns-int(code>>columnShift)+1, columns) }

// compare takes strings that agree before a column. It returns the code of the later one, and whether a is before b.
func compare(a, b []byte, column int) (code uint64, before bool) {
	agreed := min(column*record.WordBytes, len(a), len(b)) // Only a damaged segment has shorter ones.
	a, b = a[agreed:], b[agreed:]
	for ; column < columns; column++ {
		x, y := record.StringWord(a), record.StringWord(b)
		if x != y {
			return codeAt(column, max(x, y)), x < y
		}
		if isWhole(x) {
			return same, false
		}
		a, b = a[record.WordBytes:], b[record.WordBytes:]
	}
	if c := bytes.Compare(a, b); c != 0 {
		return farAlong, c < 0
	}
	return same, false
}
