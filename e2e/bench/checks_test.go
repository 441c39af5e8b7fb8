package main

import (
	"strings"
	"testing"
)

func TestCheckCounts(t *testing.T) {
	in := input{pieces: [][]byte{[]byte("a b\ta"), []byte("\xff")}, copies: 2}
	for output, right := range map[string]bool{
		"a\t4\nb\t2\n\xff\t2\n":       true,
		"a\t4\nb\t2\n\uFFFD\t2\n":     false,
		"a\t4\nb\t2\n":                false,
		"a\t4\nb\t1\n\xff\t2\n":       false,
		"a\t4\nb\t2\nb\t2\n\xff\t2\n": false,
	} {
		if err := checkCounts(in, engine{})(strings.NewReader(output)); (err == nil) != right {
			t.Errorf("%q: %v", output, err)
		}
	}
}

func TestCheckSorted(t *testing.T) {
	a, b := strings.Repeat("a", recordSize), strings.Repeat("b", recordSize)
	records, _, err := digestRecords(strings.NewReader(b + a))
	if err != nil {
		t.Fatal(err)
	}
	for output, right := range map[string]bool{a + b: true, b + a: false, a + a: false, a: false, a + b + "c": false} {
		if err := checkSorted(input{records: records}, engine{})(strings.NewReader(output)); (err == nil) != right {
			t.Errorf("%q: %v", output, err)
		}
	}
}

func TestCheckLines(t *testing.T) {
	in := input{pieces: [][]byte{[]byte("b\na\t1\n")}, copies: 2}
	for output, right := range map[string]bool{
		"a\t1\na\t1\nb\t\nb\t\n":  true,
		"a\t1\na\t1\nb\nb\n":      false,
		"a\t1\nb\t\n":             false,
		"a\t1\na\t1\na\t1\nb\t\n": false,
	} {
		if err := checkLines(in, engine{})(strings.NewReader(output)); (err == nil) != right {
			t.Errorf("%q: %v", output, err)
		}
	}
}
