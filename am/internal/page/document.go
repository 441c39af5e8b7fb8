package page

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"strings"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/jobstatus"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/figures"
)

// markup is HTML. Text of any other type is escaped on its way into a document.
// Package html/template would do the same, but keeps the linker from dropping unused methods of every job's program.
type markup string

type document struct{ bytes.Buffer }

func (d *document) add(format markup, args ...any) { d.WriteString(string(fill(format, args...))) }

func fill(format markup, args ...any) markup {
	for i, arg := range args {
		switch arg.(type) {
		case markup, int, float64:
		default:
			args[i] = html.EscapeString(strings.ToValidUTF8(fmt.Sprint(arg), "\uFFFD"))
		}
	}
	return markup(fmt.Sprintf(string(format), args...))
}

var count = figures.Count[int]

func lower(s jobstatus.State) string { return strings.ToLower(s.String()) }

func badge(s jobstatus.State) markup { return fill(`<span class="badge %s">%[1]s</span>`, lower(s)) }

// shortName leaves out the job, which is the same for all.
func shortName(a ids.Attempt) string {
	return fmt.Sprintf("%c_%06d_%d", a.Task.Kind, a.Task.Index, a.Number)
}

func attemptURL(a ids.Attempt) string { return "?view=attempt&id=" + a.String() }

func attemptLink(a ids.Attempt) markup {
	return fill(`<a href="%s">%s</a>`, attemptURL(a), shortName(a))
}

func (v *view) took(from, to time.Time) time.Duration { return max(cmp.Or(to, v.now).Sub(from), 0) }

func (v *view) elapsed(from, to time.Time) string { return figures.Duration(v.took(from, to)) }
