package tpch

import "testing"

func TestCompare(t *testing.T) {
	const want = "A\t55909065222.827692\t0.0499856\nB\t1995-03-15\t3\n"
	for got, right := range map[string]bool{
		want: true,
		"A\t55909065222.827692\t0.049986\nB\t1995-03-15\t3.00\n": true,
		"A\t55909065222.827692\t0.049985\nB\t1995-03-15\t3\n":    true,
		"A\t55909065222.827692\t0.049987\nB\t1995-03-15\t3\n":    false,
		"A\t55909065222.827693\t0.049986\nB\t1995-03-15\t3\n":    false,
		"A\t55909065222.827692\t0.049986\nB\t1995-03-16\t3\n":    false,
		"A\t55909065222.827692\t0.049986\nB\t1995-03-15\n":       false,
		"B\t1995-03-15\t3\nA\t55909065222.827692\t0.049986\n":    false,
		"A\t55909065222.827692\t0.049986\n":                      false,
	} {
		if err := Compare(got, want); (err == nil) != right {
			t.Errorf("%q: %v", got, err)
		}
	}
	if Compare("", "") == nil {
		t.Error("an answer without rows was taken for a check")
	}
}
