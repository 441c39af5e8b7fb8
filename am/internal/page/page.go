// Package page is a job's web page. It is plain HTML and SVG, which a small script keeps up to date. Nothing is fetched
// from elsewhere, and its size is bounded however many tasks the job has.
package page

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"net/http"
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

// policy lets no script run but ours, whatever a job's texts hold.
var policy = sync.OnceValue(func() string {
	hash := sha256.Sum256([]byte(script))
	return "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; connect-src 'self'; " +
		"script-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"
})

// Page serves the views of one job. They differ only in the query, so that links work under any proxy's path.
type Page struct {
	Status    *jobstatus.Store
	Splits    []split.Split
	Advice    func() []string
	LogScheme string // The NodeManagers' pages use this scheme, http or https.
	// Logs returns what an embedded attempt has printed. It is nil on YARN.
	Logs func(ids.Attempt) (stdout, stderr string)
	// Latest is set for a session, whose page shows that of its latest job.
	Latest func() *Page

	viewers   viewers
	rendering sync.Mutex // A view walks every task, so viewers take turns.
}

// view is one rendering.
type view struct {
	*Page
	document
	job         jobstatus.Job
	application jobstatus.Job // This is the session, if the job is in one.
	stages      []outline.Stage
	now         time.Time
	query       url.Values
}

func (p *Page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/" && r.URL.Path != "" {
		http.NotFound(w, r)
		return
	}
	query := r.URL.Query()
	wait, willReturn := query.Get("wait"), false
	p.viewers.enter(wait != "")
	defer func() { p.viewers.leave(willReturn) }()
	ended := wait != "" && p.viewers.wait(r.Context(), wait == "end")
	if r.Context().Err() != nil {
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	if willReturn = wait == "end" && !ended; willReturn {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	body, live := p.render(query, (*view).chosen)
	if body == nil {
		http.Error(w, "The job has no such attempt or view.", http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.Header().Set("Content-Security-Policy", policy())
	w.Header().Set("Referrer-Policy", "no-referrer")
	_, _ = w.Write(body) // An error only means that the viewer has gone.
	willReturn = http.NewResponseController(w).Flush() == nil && live
}

// File returns the page of a job that has ended, with its slowest attempts, to be saved.
func (p *Page) File() []byte {
	body, _ := p.render(url.Values{"order": {"slowest"}}, func(v *view) bool {
		v.overview()
		v.attempts()
		return true
	})
	return body
}

// ownLinks would lead nowhere once the job has ended. A job's own texts cannot match, since their quotes are escaped.
var ownLinks = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` href="\?[^"]*"`) })

// render returns nil if content finds nothing to show. The page is live if it will ask for news.
func (p *Page) render(query url.Values, content func(*view) (found bool)) (body []byte, live bool) {
	p.rendering.Lock()
	defer p.rendering.Unlock()
	defer p.viewers.noteRendering(time.Now())
	v := &view{Page: p, application: p.Status.Job(), query: query}
	if v.job = v.application; p.Latest != nil {
		v.Page = p.Latest()
		v.job = v.Status.Job()
	}
	v.stages = outline.Of(v.Status.Graph(), v.Status.Stages())
	v.now = cmp.Or(v.job.Finished, time.Now())
	if v.header(); !content(v) {
		return nil, false
	}
	if v.add("</main>"); v.application.State.Over() {
		return ownLinks().ReplaceAll(v.Bytes(), nil), false
	}
	v.add(`<script type="module">%s</script>`, script)
	return v.Bytes(), true
}

func (v *view) chosen() (found bool) {
	if v.application.State.Over() {
		defer v.add(`<p id="ended" class="banner %s" role="status">The job has ended: %[1]s. This is its last page. %s</p>`,
			lower(v.application.State), v.yarnLink())
	}
	switch v.query.Get("view") {
	case "":
		v.overview()
	case "attempts":
		v.attempts()
	case "attempt":
		return v.attempt()
	default:
		return false
	}
	return true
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
	v.add(`<title>%s · %s · %s</title><link rel="icon" href="data:,"><style>%s</style></head><body data-state="%[3]s">`,
		j.Name, j.ID, lower(v.application.State), style)
	v.add(`<header><nav><b>bobbin</b><a class="live" href="?">Overview</a><a class="live" href="?view=attempts">Attempts</a>` +
		`<a class="live" href="?view=attempts&amp;state=FAILED">Failures</a>`)
	if logs := v.logs(j.Master); logs != "" {
		v.add(`<a href="%s">Master's logs</a>`, logs)
	}
	v.add(`<button id="pause" class="end live" hidden></button></nav></header>`)
	v.add(`<p id="lost" class="banner killed" role="status" hidden>The job's master does not answer, so this is its last news. %s</p>`,
		v.yarnLink())
	v.add(`<main><h1><span id="name">%s</span> %s</h1>`, j.Name, badge(j.State))
	if j.ID != v.application.ID {
		v.add(`<p class="dim">This is the latest job of the session %s.</p>`, v.application.ID)
	}
	v.add(`<p class="dim">%s · %s · queue %s · started %s · ran for %s`,
		j.ID, j.User, j.Queue, j.Started.Format("2006-01-02 15:04:05 MST"), v.elapsed(j.Started, j.Finished))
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
