package sorter

import (
	"math/bits"
	"math/rand/v2"
)

const (
	// insertionLimit is the length up to which insertion beats a radix pass.
	insertionLimit = 40
	// Digits are wide while there are many entries to a bucket.
	wideDigit   = 11
	narrowDigit = 8
	// From sampledFrom entries on, it pays to look at a sample of their words first.
	sampledFrom = 8 << 10
	sampleSize  = 256
)

// sortWords is a stable radix sort, most significant digit first, that skips the bits all words share.
func sortWords(entries, scratch []entry) {
	if len(entries) <= insertionLimit {
		insertionSort(entries)
		return
	}
	if len(entries) >= sampledFrom && sortIfSkewed(entries, scratch) {
		return
	}
	var differing uint64
	for _, e := range entries {
		differing |= e.word ^ entries[0].word
	}
	switch top := bits.Len64(differing); {
	case top == 0:
	case len(entries) >= 2<<wideDigit:
		var buckets [1 << wideDigit]uint32
		sortByDigit(entries, scratch, buckets[:], max(top-wideDigit, 0))
	default:
		var buckets [1 << narrowDigit]uint32
		sortByDigit(entries, scratch, buckets[:], max(top-narrowDigit, 0))
	}
}

// sortByDigit deals the entries into buckets by the digit at shift, and then sorts each bucket.
func sortByDigit(entries, scratch []entry, buckets []uint32, shift int) {
	mask := uint64(len(buckets) - 1)
	shift &= 63
	for _, e := range entries {
		buckets[e.word>>shift&mask]++
	}
	startsFromCounts(buckets)
	for _, e := range entries {
		next := &buckets[e.word>>shift&mask]
		at := *next
		scratch[at], *next = e, at+1
	}
	copy(entries, scratch)
	if shift == 0 {
		return
	}
	// Neighbouring small buckets share one insertion sort, in which no entry leaves its bucket.
	var start, small uint32
	for _, end := range buckets {
		if end-start > insertionLimit {
			insertionSort(entries[small:start])
			sortWords(entries[start:end], scratch)
			small = end
		}
		start = end
	}
	insertionSort(entries[small:])
}

// sortIfSkewed sorts the entries if a sample shows that many would share a digit, as they do in text. Digits would
// then take many passes. The sample's own words divide the entries evenly, and a frequent word is done with at once.
func sortIfSkewed(entries, scratch []entry) bool {
	const crowd = sampleSize / 16
	sample := scratch[:sampleSize]
	for i := range sample {
		sample[i] = entries[rand.IntN(len(entries))]
	}
	sortWords(sample, scratch[sampleSize:])
	shift := max(bits.Len64(sample[0].word^sample[sampleSize-1].word)-wideDigit, 0)
	if shift == 0 {
		return false
	}
	for i, e := range sample[crowd:] {
		if e.word>>shift == sample[i].word>>shift {
			sortBySample(entries, scratch)
			return true
		}
	}
	return false
}

// sortBySample finds a sorted sample at the start of scratch. Each of its words gets a bucket, as does each gap before one.
func sortBySample(entries, scratch []entry) {
	var (
		bounds  [sampleSize]uint64
		buckets [2 * sampleSize]uint32
	)
	for i := range bounds {
		bounds[i] = scratch[i].word
	}
	bounds[sampleSize-1] = 1<<64 - 1
	scratch = scratch[:len(entries)]
	for i, e := range entries {
		at := skipBelow(&bounds, e.word, 0, 128)
		at = skipBelow(&bounds, e.word, at, 64)
		at = skipBelow(&bounds, e.word, at, 32)
		at = skipBelow(&bounds, e.word, at, 16)
		at = skipBelow(&bounds, e.word, at, 8)
		at = skipBelow(&bounds, e.word, at, 4)
		at = skipBelow(&bounds, e.word, at, 2)
		at = skipBelow(&bounds, e.word, at, 1)
		_, inGap := bits.Sub64(e.word, bounds[at%sampleSize], 0)
		bucket := 2*at + 1 - inGap
		scratch[i] = e.inBucket(bucket)
		buckets[bucket%(2*sampleSize)]++
	}
	startsFromCounts(buckets[:])
	for _, e := range scratch {
		next := &buckets[e.bucket()%(2*sampleSize)]
		at := *next
		entries[at], *next = e, at+1
	}
	var start uint32
	for i := 0; i < len(buckets); i += 2 {
		sortWords(entries[start:buckets[i]], scratch)
		start = buckets[i+1]
	}
}

// skipBelow is one step of a binary search, with no branch to mispredict.
func skipBelow(bounds *[sampleSize]uint64, word, at, step uint64) uint64 {
	_, below := bits.Sub64(bounds[at+step-1], word, 0)
	return at + step&-below
}

func startsFromCounts(counts []uint32) {
	var start uint32
	for i, n := range counts {
		counts[i] = start
		start += n
	}
}

func insertionSort(entries []entry) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && entries[j-1].word > e.word; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
}
