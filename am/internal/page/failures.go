package page

import (
	"slices"
	"strings"

	"github.com/bobbin-mr/bobbin/am/internal/jobstatus"
)

const failuresShown = 3

func (v *view) failures(rows []row) {
	failed := slices.DeleteFunc(rows, func(r row) bool { return r.state != jobstatus.Failed })
	if len(failed) == 0 {
		return
	}
	slices.SortFunc(failed, func(a, b row) int { return int((b.to - a.to).Milliseconds()) })
	v.add(`<section id="failures"><h2>Latest failures <a class="end" href="?view=attempts&amp;state=FAILED">all %s</a></h2>`,
		count(len(failed)))
	for _, r := range failed[:min(len(failed), failuresShown)] {
		a, _ := v.Status.Attempt(r.id)
		v.add(`<div id="failure-%s"><p class="choices">%s <span class="dim">on %s%s</span> %s</p><pre>%s</pre>`,
			shortName(a.ID), attemptLink(a.ID), r.host, v.inStage(a.ID), v.logsLink(&a), gist(a.Error))
		if gist(a.Error) != strings.TrimSpace(a.Error) {
			v.add("<details><summary>The whole error</summary><pre>%s</pre></details>", a.Error)
		}
		if v.Logs != nil && v.last { // The attempt's own view has gone.
			v.add("<details><summary>What it printed</summary>")
			v.log(a.ID)
			v.add("</details>")
		}
		v.add("</div>")
	}
	v.add("</section>")
}

// gist is an error's first line. If that only leads up to a program's output, the end of the output follows,
// since that is where a script says what went wrong.
func gist(text string) string {
	const lastLines, longest = 3, 300
	lines := strings.Split(strings.TrimSpace(text), "\n")
	if !strings.HasSuffix(lines[0], ":") {
		lines = lines[:1]
	} else if len(lines) > 1+lastLines {
		lines = slices.Replace(lines, 1, len(lines)-lastLines, "…")
	}
	for i, line := range lines {
		if len(line) > longest {
			lines[i] = line[:longest/2] + " … " + line[len(line)-longest/2:]
		}
	}
	return strings.Join(lines, "\n")
}
