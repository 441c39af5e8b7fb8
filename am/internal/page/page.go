// Package page is a job's web page. It is plain HTML and SVG, which a small script keeps up to date. Nothing is fetched
// from elsewhere, and its size is bounded however many tasks the job has.
package page

import (
	"cmp"
	_ "embed"
	"net/url"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/jobstatus"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/outline"
	"github.com/bobbin-mr/bobbin/internal/job/split"
)

//go:embed style.css
var style markup

//go:embed live.js
var script markup

// Page is what there is to show of one job.
type Page struct {
	Status    *jobstatus.Store
	Splits    []split.Split
	Advice    func() []string
	LogScheme string // The NodeManagers' pages use this scheme, http or https.
	// Logs returns what an embedded attempt has printed. It is nil on YARN.
	Logs func(ids.Attempt) (stdout, stderr string)
}

// view is one rendering.
type view struct {
	*Page
	document
	job     jobstatus.Job
	stages  []outline.Stage
	now     time.Time
	query   url.Values
	session session
	last    bool // Nothing will be served after this, so it has no links and asks for no news.
}

// File returns the page of a job that has ended, with its slowest attempts, to be saved.
func (p *Page) File() []byte {
	v := p.begin(url.Values{"order": {"slowest"}}, true)
	v.overview()
	v.attempts()
	return v.finish()
}

func (p *Page) begin(query url.Values, last bool) *view {
	v := &view{Page: p, job: p.Status.Job(), stages: outline.Of(p.Status.Graph(), p.Status.Stages()), query: query, last: last}
	v.now = cmp.Or(v.job.Finished, time.Now())
	v.header()
	return v
}

// ownLinks finds the links to other views. A job's own texts cannot match, since their quotes are escaped.
var ownLinks = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` href="\?[^"]*"`) })

func (v *view) finish() []byte {
	if v.add("</main>"); v.last {
		return ownLinks().ReplaceAll(v.Bytes(), nil)
	}
	v.add(`<script type="module">%s</script>`, script)
	return v.Bytes()
}

// chosen adds the view that the query asks for.
func (v *view) chosen() (found bool) {
	switch found = true; v.query.Get("view") {
	case "":
		v.overview()
	case "attempts":
		v.attempts()
	case "attempt":
		found = v.attempt()
	default:
		found = false
	}
	if !found {
		v.add(`<section><p>This job has no such attempt or view. A session keeps only its current job's attempts.</p></section>`)
	}
	if ended := "The job has ended:"; v.last {
		if v.session.jobs > 0 {
			ended = "The session has ended. Its last job:"
		}
		v.add(`<p id="ended" class="banner %s" role="status">%s %[1]s. This page will not change again. %[3]s</p>`,
			lower(v.job.State), ended, v.yarnLink())
	}
	return found
}

// yarnLink leads to this page again, from where YARN's proxy sends the viewer on to what remains of the job.
func (v *view) yarnLink() markup {
	if v.Logs != nil {
		return ""
	}
	return `<a href="">See what Hadoop keeps of the job</a>`
}

func (v *view) header() {
	j := v.job
	v.add(`<!doctype html><html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">`)
	v.add(`<title>%s · %s · %s</title><link rel="icon" href="data:,"><style>%s</style></head><body data-live="%s">`,
		j.Name, j.ID, lower(j.State), style, !v.last)
	v.add(`<header><nav><b>bobbin</b><a class="live" href="?">Overview</a><a class="live" href="?view=attempts">Attempts</a>` +
		`<a class="live" href="?view=attempts&amp;state=FAILED">Failures</a>`)
	if logs := v.logs(j.Master); logs != "" {
		v.add(`<a href="%s">Master's logs</a>`, logs)
	}
	v.add(`<button id="pause" class="end live" hidden></button></nav></header>`)
	v.add(`<p id="lost" class="banner killed" role="status" hidden>`+
		`The job's master does not answer, so this is its last news. %s</p>`, v.yarnLink())
	v.add(`<main><h1><span id="name">%s</span> %s</h1>`, j.Name, badge(j.State))
	if j.ID != j.ID.Session() {
		v.add(`<p class="dim">This is the latest job of the session %s.</p>`, j.ID.Session())
	}
	v.add(`<p id="job" class="dim">%s`, j.ID)
	if j.User != "" {
		v.add(" · %s", j.User)
	}
	v.add(" · queue %s · started %s · ran for %s",
		j.Queue, j.Started.Format("2006-01-02 15:04:05 MST"), v.elapsed(j.Started, j.Finished))
	if j.AppAttempt > 1 {
		v.add(" · master's attempt %d", j.AppAttempt)
	}
	v.add("</p>")
	if j.Diagnostics != "" {
		v.add(`<section id="why"><h2>Why it ended</h2><pre>%s</pre></section>`, j.Diagnostics)
	}
}

// logs is the NodeManager's page for a worker's container, or "" in an embedded run.
func (v *view) logs(w *jobstatus.Worker) string {
	if w == nil || w.Container == "" {
		return ""
	}
	return (&url.URL{Scheme: v.LogScheme, Host: w.NodeWeb, Path: "/node/containerlogs/" + w.Container + "/" + v.job.User}).String()
}

// with links to this view with one parameter changed, and on its first page.
func (v *view) with(name, value string) string {
	q := url.Values{}
	for _, kept := range []string{"view", "kind", "state", "node", "stage", "order"} {
		if v.query.Get(kept) != "" && kept != name {
			q.Set(kept, v.query.Get(kept))
		}
	}
	if value != "" {
		q.Set(name, value)
	}
	return "?" + q.Encode()
}

// paged returns the part of a list that the query asks for, after links to the other parts.
func paged[T any](v *view, all []T, size int, what string) []T {
	pages := (len(all) + size - 1) / size
	if pages <= 1 {
		return all
	}
	n, _ := strconv.Atoi(v.query.Get("page")) // Anything but a number means the first page.
	n = min(max(n, 1), pages)
	from, to := (n-1)*size, min(n*size, len(all))
	v.add(`<p class="choices">%s %s–%s of %s`, what, count(from+1), count(to), count(len(all)))
	for _, link := range []struct {
		label string
		page  int
	}{{"first", 1}, {"previous", max(n-1, 1)}, {"next", min(n+1, pages)}, {"last", pages}} {
		if link.page != n {
			v.add(`<a href="%s">%s</a>`, v.with("page", strconv.Itoa(link.page)), link.label)
		}
	}
	v.add("</p>")
	return all[from:to]
}
