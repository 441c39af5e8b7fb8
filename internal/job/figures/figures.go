// Package figures formats numbers for people to read.
package figures

import (
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
)

// Count groups digits, as in 1,234,567.
func Count[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// Of counts things, as in "1 task" or "1,200 tasks".
func Of[N int | int64](n N, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return Count(n) + " " + thing
}

// Ratio gives how many times one number is another.
func Ratio(r float64) string {
	if r < 10 {
		return strconv.FormatFloat(r, 'f', 1, 64)
	}
	return Count(int64(r + 0.5))
}

// Bytes gives a size in a unit that suits it.
func Bytes(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }

// Duration gives a time with no more digits than matter.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}
