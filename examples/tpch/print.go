package main

import (
	"fmt"
	"math/big"
	"math/bits"
	"strings"
	"time"
)

// line prints a row, with tabs between its columns.
func line(columns ...any) string {
	texts := make([]string, len(columns))
	for i, column := range columns {
		if day, ok := column.(time.Time); ok {
			column = day.Format(time.DateOnly)
		}
		texts[i] = fmt.Sprint(column)
	}
	return strings.Join(texts, "\t") + "\n"
}

// decimal prints a number that counts in its last decimal place. The tables' decimals are read as hundredths,
// so that all sums are exact.
func decimal(n int64, places int) string { return bigDecimal(big.NewInt(n), places) }

func bigDecimal(n *big.Int, places int) string {
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(places)), nil)
	return new(big.Rat).SetFrac(n, unit).FloatString(places)
}

// mean prints a quotient of hundredths to six places.
func mean(sum, count int64) string { return big.NewRat(sum, 100*count).FloatString(6) }

// A wide is a sum of 128 bits, which query 1 needs from about scale 80 on.
type wide struct{ High, Low uint64 }

func (a wide) plus(b wide) wide {
	low, carry := bits.Add64(a.Low, b.Low, 0)
	return wide{High: a.High + b.High + carry, Low: low}
}

func (a wide) decimal(places int) string {
	n := new(big.Int).SetUint64(a.High)
	return bigDecimal(n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(a.Low)), places)
}
