package tasklog

import (
	"slices"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
)

func FuzzSplitter(f *testing.F) {
	for size := range uint8(70) {
		f.Add("a line\n=== bobbin: no mark\nno newline ==", size)
	}
	f.Add(strings.Repeat(markStart, 30), uint8(200))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		if strings.Contains(text, " ===\n") {
			return
		}
		got := map[ids.Attempt]string{}
		s := Splitter{Take: func(a ids.Attempt, text []byte) { got[a] += string(text) }}
		log := text + Begins(attempt(1)) + text + Ends(attempt(1)) + Begins(attempt(2)) + "crashed=" + Begins(attempt(3)) + text
		for piece := range slices.Chunk([]byte(log), 1+int(size)) {
			if _, _ = s.Write(piece); len(s.held) > longestMark {
				t.Fatalf("%q is held back", s.held)
			}
		}
		s.Flush()
		if got[ids.Attempt{}] != text || got[attempt(1)] != text || got[attempt(2)] != "crashed=" || got[attempt(3)] != text {
			t.Errorf("got %q", got)
		}
	})
}
