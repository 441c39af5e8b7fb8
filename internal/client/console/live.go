package console

import (
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/term"
)

// eraseBelow clears a terminal from its cursor on. The cursor rests at the start of the live lines, so whatever is
// printed next, by any process, takes their place and is not drawn over.
const eraseBelow = "\x1b[J"

// Size returns the room for live lines.
func (c *Console) Size() (columns, rows int) {
	columns, rows, err := term.GetSize(int(c.terminal.Fd()))
	if err != nil || columns == 0 || rows == 0 {
		columns, rows = 80, 24
	}
	return columns - 1, max(rows-2, 1)
}

// Live draws lines over the previous ones, cut to the Size. It does nothing unless IsTerminal.
func (c *Console) Live(lines ...string) {
	if c.terminal == nil {
		return
	}
	columns, rows := c.Size()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.liveShown = true
	_, _ = io.WriteString(c.w, liveText(lines[:min(len(lines), rows)], columns))
}

// liveText turns wrapping off as well, since a character may take two columns.
func liveText(lines []string, columns int) string {
	const wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
	cut := make([]string, len(lines))
	for i, line := range lines {
		cut[i] = fmt.Sprintf("%.*s", columns, strings.Map(WithoutControls, line))
	}
	return eraseBelow + wrapOff + strings.Join(cut, "\n") + wrapOn + "\r" + strings.Repeat("\x1b[A", len(lines)-1)
}

// Bar draws the progress of maps and reduces as the one live line.
func (c *Console) Bar(maps, reduces float64, elapsed time.Duration) {
	if c.terminal != nil {
		columns, _ := c.Size()
		c.Live(barLine(maps, reduces, elapsed, columns))
	}
}

func barLine(maps, reduces float64, elapsed time.Duration, columns int) string {
	const words = 41 // Everything but the two gauges needs this much room.
	width := min(max((columns-words)/2, 0), 30)
	return fmt.Sprintf("map %s  reduce %s  %v", Gauge(maps, width), Gauge(reduces, width), elapsed.Truncate(time.Second))
}

// Gauge draws a fraction.
func Gauge(f float64, width int) string {
	filled := int(min(max(f, 0), 1) * float64(width))
	return fmt.Sprintf("[%s%s] %3d%%", strings.Repeat("=", filled), strings.Repeat(" ", width-filled), Percent(f))
}

// Percent rounds a fraction as Hadoop's client does.
func Percent(f float64) int { return int(f*100 + 0.5) }
