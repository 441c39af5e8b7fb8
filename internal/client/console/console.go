// Package console shows a job's progress to its user: as Hadoop's log lines, or on a terminal with live lines.
package console

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

// Console writes to one stream, for any number of jobs. Failures to write are ignored: they must not stop a job.
type Console struct {
	*stream
	said  *sync.Map // A session's console has printed these. It is nil for any other.
	brief bool
}

type stream struct {
	mu        sync.Mutex
	w         io.Writer
	terminal  *os.File // This is nil if w is not one.
	liveShown bool
}

// New returns a console on w, which may be nil for silence.
func New(w io.Writer) *Console {
	if w == nil {
		w = io.Discard
	}
	c := &Console{stream: &stream{w: w}}
	if f, ok := w.(*os.File); ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" {
		c.terminal = f
	}
	return c
}

// ForSession returns a console on the same stream for a run of many jobs. It is brief, and does not repeat itself.
func (c *Console) ForSession() *Console {
	return &Console{stream: c.stream, said: new(sync.Map), brief: true}
}

// ForJob returns the console of one job, which is brief if its session has run that kind of job before.
func (c *Console) ForJob(kind string) *Console {
	return &Console{stream: c.stream, said: c.said, brief: !c.IsNew("job " + kind)}
}

// Brief returns the same console without details.
func (c *Console) Brief() *Console { return &Console{stream: c.stream, said: c.said, brief: true} }

// IsBrief reports whether the console leaves details out.
func (c *Console) IsBrief() bool { return c.brief }

// IsNew reports whether something is worth printing. A session's console finds each key so only once.
func (c *Console) IsNew(key string) bool {
	if c.said == nil {
		return true
	}
	_, said := c.said.LoadOrStore(key, true)
	return !said
}

// IsTerminal reports whether live lines can be drawn.
func (c *Console) IsTerminal() bool { return c.terminal != nil }

// IsSilent reports whether nobody reads the console.
func (c *Console) IsSilent() bool { return c.w == io.Discard }

// Info prints a line in the shape of Hadoop's log, which other tools parse.
func (c *Console) Info(logger, format string, args ...any) {
	c.log("INFO", logger, fmt.Sprintf(format, args...))
}

// Detail is Info for what a brief console leaves out.
func (c *Console) Detail(logger, format string, args ...any) {
	if !c.IsBrief() {
		c.Info(logger, format, args...)
	}
}

// Warn prints a warning in the same shape.
func (c *Console) Warn(message string) {
	if c.IsNew(message) {
		c.log("WARN", "bobbin", message)
	}
}

func (c *Console) log(level, logger, message string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	line := fmt.Sprintf("%s %s %s: %s\n", time.Now().Format("2006-01-02 15:04:05,000"), level, logger, message)
	if c.terminal != nil {
		line = strings.Map(WithoutControls, line)
	}
	if c.liveShown {
		line, c.liveShown = "\r"+eraseBelow+line, false
	}
	_, _ = io.WriteString(c.w, line)
}

// WithoutControls keeps a record quoted in an error from steering the terminal.
func WithoutControls(r rune) rune {
	if r != '\n' && r != '\t' && (r < ' ' || r >= 0x7F && r < 0xA0) {
		return '\uFFFD'
	}
	return r
}
