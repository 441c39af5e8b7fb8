package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/bobbintest"
)

func TestPartsMakeOneSortedWhole(t *testing.T) {
	var records []string
	var sample [][]byte
	for i := range 90 {
		records = append(records, string([]byte{byte(i * 37)})+fmt.Sprintf("%99d", i))
		sample = append(sample, keyOf(0, []byte(records[i])))
	}
	out := bobbintest.OutputDir(t)
	bobbintest.Run(t, terasort, params{bobbintest.File(t, strings.Join(records, "")), out, sample}, "-Dmapreduce.job.reduces=3")
	slices.Sort(records)
	for i := range 3 {
		got, err := os.ReadFile(fmt.Sprint(out, "/part-r-0000", i))
		if err != nil || string(got) != strings.Join(records[30*i:][:30], "") {
			t.Errorf("part %d is not that third of the sorted records (%v)", i, err)
		}
	}
}
