package flow

import "math/rand/v2"

// A growth estimates how large a fold's values have become. A merge may allocate far more than it was given, as when
// a sketch turns from sparse to dense. So now and then one value is measured before and after a batch.
type growth struct {
	bytes  int
	perRow int
	debt   int // Measuring waits until later rows have paid for the last time.
	random rand.PCG

	measuring bool
	number    int32
	size      int
}

const (
	paidPerRow = 32
	leastDebt  = 1024
)

// before and after take the numbers of the batch's keys, and a function that gives the size of a key's value.
func (g *growth) before(numbers []int32, measure func(int32) int) {
	if g.measuring = g.debt <= 0; g.measuring {
		g.number = numbers[scale(g.random.Uint64(), len(numbers))]
		g.size = measure(g.number)
	}
}

func (g *growth) after(numbers []int32, measure func(int32) int) {
	if g.measuring {
		rows, size := 0, measure(g.number)
		for _, number := range numbers {
			rows += oneIf(number == g.number)
		}
		g.perRow, g.debt = max(size-g.size, 0)/rows, leastDebt+g.size+size
	}
	g.bytes, g.debt = g.bytes+g.perRow*len(numbers), g.debt-paidPerRow*len(numbers)
}
