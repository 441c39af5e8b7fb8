package main

import (
	"encoding/binary"
	"math/bits"
)

type uint128 struct{ hi, lo uint64 }

// linear is the function x*times + plus, modulo 2^128.
type linear struct{ times, plus uint128 }

// step is the random number generator of the sort benchmark's gensort.
var step = linear{uint128{0x2360ed051fc65da4, 0x4385df649fccf645}, uint128{0x4a696d4772617952, 0x4950202020202001}}

func (f linear) apply(x uint128) uint128 {
	hi, lo := bits.Mul64(x.lo, f.times.lo)
	lo, carry := bits.Add64(lo, f.plus.lo, 0)
	return uint128{hi + x.hi*f.times.lo + x.lo*f.times.hi + f.plus.hi + carry, lo}
}

// stateAfter takes n steps from zero, by repeated doubling.
func stateAfter(n uint64) (x uint128) {
	for f := step; n > 0; n >>= 1 {
		if n&1 == 1 {
			x = f.apply(x)
		}
		f = linear{linear{times: f.times}.apply(f.times), f.apply(f.plus)}
	}
	return x
}

// appendRecord lays out a random key, the row number in hexadecimal and a filler, between fixed marks.
func appendRecord(b []byte, row int64, random uint128) []byte {
	const digits = "0123456789ABCDEF"
	b = binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint64(b, random.hi), uint16(random.lo>>48))
	b = append(b, "\x00\x110000000000000000"...)
	for shift := 60; shift >= 0; shift -= 4 {
		b = append(b, digits[row>>shift&15])
	}
	b = append(b, "\x88\x99\xAA\xBB"...)
	for shift := 44; shift >= 0; shift -= 4 {
		d := digits[random.lo>>shift&15]
		b = append(b, d, d, d, d)
	}
	return append(b, "\xCC\xDD\xEE\xFF"...)
}
