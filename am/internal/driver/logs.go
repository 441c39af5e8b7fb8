package driver

import (
	"io"
	"os"
	"sync"

	"golang.org/x/term"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/hadoop/tasklog"
)

const (
	logsBytes   = 16 << 20 // This bounds the memory of all the logs that an embedded master keeps.
	logOverhead = 256
)

// Logs keeps the end of what each embedded attempt has printed, and forgets the oldest. The zero value is ready.
type Logs struct {
	mu     sync.Mutex
	tails  map[logKey]*tail
	oldest []logKey
	bytes  int
}

type logKey struct {
	attempt ids.Attempt
	stream  *os.File
}

// Of returns what is kept of an attempt's standard output and standard error.
func (l *Logs) Of(a ids.Attempt) (stdout, stderr string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.tails[logKey{a, os.Stdout}].String(), l.tails[logKey{a, os.Stderr}].String()
}

// split returns a writer for one of a worker's streams, which goes on to next.
func (l *Logs) split(stream *os.File, next io.Writer) *tasklog.Splitter {
	onTerminal := term.IsTerminal(int(stream.Fd())) && os.Getenv("TERM") != "dumb"
	return &tasklog.Splitter{Take: func(a ids.Attempt, text []byte) {
		if onTerminal { // The client's live lines are there, and would show through.
			_, _ = stream.WriteString("\x1b[J")
		}
		_, _ = next.Write(text) // A closed terminal must not fail the worker.
		if a != (ids.Attempt{}) {
			l.add(logKey{a, stream}, text)
		}
	}}
}

func (l *Logs) add(key logKey, text []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := l.tails[key]
	if t == nil {
		if t = (&tail{echo: io.Discard}); l.tails == nil {
			l.tails = map[logKey]*tail{}
		}
		l.tails[key], l.oldest, l.bytes = t, append(l.oldest, key), l.bytes+logOverhead
	}
	l.bytes -= len(t.data)
	_, _ = t.Write(text)
	for l.bytes += len(t.data); l.bytes > logsBytes; l.oldest = l.oldest[1:] {
		l.bytes -= logOverhead + len(l.tails[l.oldest[0]].data)
		delete(l.tails, l.oldest[0])
	}
}

// tail passes on what is written to it, and keeps the end.
type tail struct {
	echo io.Writer
	data []byte
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	const keep = 64 << 10
	_, _ = t.echo.Write(p) // A closed terminal must not fail the worker.
	if t.data = append(t.data, p...); len(t.data) > 2*keep {
		t.data, t.cut = append(t.data[:0], t.data[len(t.data)-keep:]...), true
	}
	return len(p), nil
}

func (t *tail) String() string {
	switch {
	case t == nil:
		return ""
	case t.cut:
		return "[...]" + string(t.data)
	}
	return string(t.data)
}
