// Package tasklog marks each attempt's part of a reused container's logs, and finds it again.
package tasklog

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
)

const (
	markStart   = "=== bobbin: "
	longestMark = 128
)

// Begins is the line before an attempt's part. It ends whatever part came before, since a crash leaves no other mark.
func Begins(a ids.Attempt) string { return markStart + a.String() + " begins ===\n" }

// Ends is the line after it.
func Ends(a ids.Attempt) string { return markStart + a.String() + " ends ===\n" }

// ErrAbsent means that a log has no part for the attempt.
var ErrAbsent = errors.New("the log has no part for the attempt")

// Cut copies an attempt's part of a log. Memory does not grow with the length of a line.
func Cut(w io.Writer, log io.Reader, a ids.Attempt) error {
	var (
		lines  = bufio.NewReader(log)
		out    = bufio.NewWriter(w)
		inside bool
		held   []byte // This is the end of an unfinished line, where a mark may have begun.
	)
	for {
		piece, err := lines.ReadSlice('\n')
		held = append(held, piece...)
		text := held
		if errors.Is(err, bufio.ErrBufferFull) {
			text, err = held[:len(held)-longestMark], nil
		}
		before, mark := splitMark(text, len(text) == len(held))
		if inside {
			if _, err := out.Write(before); err != nil {
				return err
			}
		}
		switch {
		case err != nil && err != io.EOF:
			return errors.Join(err, out.Flush())
		case inside && (mark != "" || err != nil):
			return out.Flush()
		case mark == Begins(a):
			inside = true
		case err != nil:
			return ErrAbsent
		}
		held = held[:copy(held, held[len(text):])]
	}
}

// splitMark finds a mark at the end of a line. It follows other text if a task's last line had no newline.
func splitMark(text []byte, whole bool) (before []byte, mark string) {
	at := bytes.LastIndex(text, []byte(markStart))
	if at < 0 || !whole {
		return text, ""
	}
	a := markedAttempt(text[at:])
	if mark = string(text[at:]); mark != Begins(a) && mark != Ends(a) {
		return text, ""
	}
	return text[:at], mark
}

func markedAttempt(mark []byte) ids.Attempt {
	name, _, _ := bytes.Cut(mark[len(markStart):], []byte(" "))
	a, _ := ids.ParseAttempt(string(name)) // What is no attempt does not give the mark back.
	return a
}
