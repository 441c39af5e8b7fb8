package tasklog

import (
	"bytes"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
)

// A Splitter takes a log as it is written, and passes it on at once without its marks.
type Splitter struct {
	// Take gets each piece with the attempt that wrote it, or with the zero Attempt. It must not keep the bytes.
	Take func(a ids.Attempt, text []byte)

	current ids.Attempt
	held    []byte // This may turn out to be the start of a mark.
}

// Write implements io.Writer, and never fails.
func (s *Splitter) Write(p []byte) (int, error) {
	text := append(s.held, p...)
	passed, end := 0, 0
	for line := range bytes.Lines(text) {
		end += len(line)
		if _, mark := splitMark(line, true); mark != "" {
			s.pass(text[passed : end-len(mark)])
			if passed, s.current = end, markedAttempt(line[len(line)-len(mark):]); mark != Begins(s.current) {
				s.current = ids.Attempt{}
			}
		}
	}
	// Only an unfinished line can end in a part of a mark.
	for end = max(bytes.LastIndexByte(text, '\n')+1, len(text)-longestMark); end < len(text); end++ {
		if n := min(len(text)-end, len(markStart)); string(text[end:end+n]) == markStart[:n] {
			break
		}
	}
	s.pass(text[passed:end])
	s.held = text[:copy(text, text[end:])]
	return len(p), nil
}

// Flush passes on the rest, once the log has ended.
func (s *Splitter) Flush() {
	s.pass(s.held)
	s.held = nil
}

func (s *Splitter) pass(text []byte) {
	if len(text) > 0 {
		s.Take(s.current, text)
	}
}
