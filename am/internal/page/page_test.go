package page

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/jobstatus"
	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
	"github.com/bobbin-mr/bobbin/internal/job/split"
)

var job = ids.Job{Cluster: 1700000000000, Seq: 1}

// pageOf is that of a job in which every fiftieth task has failed once, and whose every text has the given word in it.
func pageOf(maps, reduces, nodes int, word string) *Server {
	g := graph.Simple(maps, reduces)
	g.Stages[0].Name = word
	c := jobstatus.New(jobstatus.Job{
		ID: job, Name: word, User: word, Queue: word,
	}, g)
	for n := range nodes {
		c.NoteWorker(jobstatus.Worker{ID: fmt.Sprint(n), Host: fmt.Sprint(word, n), Rack: word, Container: word, NodeWeb: word})
	}
	var counted counters.Values
	counted.AddUser(counters.Name{Group: word, Name: word}, 1)
	for i := range maps + reduces {
		a := ids.Attempt{Task: ids.Task{Job: job, Kind: ids.Map, Index: i}}
		if i >= maps {
			a.Task.Kind, a.Task.Index, counted.Builtin[counters.ReduceShuffleBytes] = ids.Reduce, i-maps, int64(i-maps+1)<<20
		}
		attempt := func(outcome sched.Outcome, reason string) {
			c.NoteEffect(sched.Assign{Worker: fmt.Sprint(i % nodes), Attempt: a})
			c.NoteEvent(sched.Progress{Attempt: a, Details: &sched.Details{Phase: word, Status: word, Counters: counted}})
			c.NoteEffect(sched.RecordEnd{Attempt: a, Outcome: outcome, Reason: reason})
			a.Number++
		}
		if i%50 == 0 {
			attempt(sched.Failed, word)
		}
		attempt(sched.Succeeded, "")
	}
	c.SetCounters(&counted)
	splits := make([]split.Split, maps)
	splits[0].Path = word
	p := &Page{Status: c, Splits: splits, Advice: func() []string { return []string{word} }, LogScheme: "http"}
	p.Logs = func(ids.Attempt) (stdout, stderr string) { return word, word }
	return &Server{Current: func() *Page { return p }}
}

func get(h http.Handler, query string) (status int, body string) {
	reply := httptest.NewRecorder()
	h.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/?"+query, nil))
	return reply.Code, reply.Body.String()
}

func TestEveryTextIsEscaped(t *testing.T) {
	const word = `"'><b id=x>%s`
	p := pageOf(2, 2, 2, word)
	p.Current().Status.EndJob(sched.Failed, word, new(counters.Values))
	p.Remember(p.Current().Status.Job())
	typed := url.QueryEscape(word)
	for _, query := range []string{
		"", "view=attempts", "view=attempts&node=" + typed + "&state=" + typed + "&order=" + typed,
		"view=attempt&id=attempt_1700000000000_0001_m_000000_0",
	} {
		if _, body := get(p, query); strings.Contains(body, "<b id") || strings.Contains(body, "%!") ||
			!strings.Contains(body, "&lt;b id=x&gt;%s") {
			t.Errorf("%q gives:\n%s", query, body)
		}
	}
}

func TestViewsOfAHugeJobAreSmall(t *testing.T) {
	p := pageOf(100_000, 5000, 1000, "node")
	for query, want := range map[string]string{
		"":                                     "Nodes 1–30 of 1,000",
		"page=99":                              "Nodes 991–1,000 of 1,000",
		"view=attempts&order=slowest&page=-1":  "Attempts 1–100 of 107,100",
		"view=attempts&kind=map&state=FAILED":  "of 2,000",
		"view=attempts&node=node7&kind=reduce": "r_004007_0",
		"view=attempts&stage=2":                "largest 4.9 GiB",
	} {
		if _, body := get(p, query); len(body) > 300<<10 || !strings.Contains(body, want) {
			t.Errorf("%q gives %d bytes; want few, with %q", query, len(body), want)
		}
	}
}

func TestWhatDoesNotExistIsNotFound(t *testing.T) {
	p := pageOf(1, 0, 1, "word")
	for _, query := range []string{"view=other", "view=attempt", "view=attempt&id=attempt_1700000000000_0001_m_000001_0"} {
		if status, _ := get(p, query); status != http.StatusNotFound {
			t.Errorf("%q gives %d", query, status)
		}
	}
}

func TestTheEndWaitsOnlyForOpenPages(t *testing.T) {
	for _, wait := range []string{"", "news", "end"} {
		synctest.Test(t, func(t *testing.T) {
			p, seen := pageOf(1, 0, 1, "word"), make(chan string, 1)
			if wait != "" {
				go func() {
					_, body := get(p, "")
					for !strings.Contains(body, `id="ended"`) {
						time.Sleep(returnTime / 2)
						_, body = get(p, "wait="+wait)
					}
					seen <- body
				}()
			}
			time.Sleep(returnTime / 4) // The viewer is between two requests.
			began := time.Now()
			p.End()
			took := time.Since(began)
			if synctest.Wait(); wait == "" && took != 0 || wait != "" && (len(seen) == 0 || took < returnTime/4 || took > returnTime/2) {
				t.Errorf("with a viewer who waits for %q, the end took %v", wait, took)
			}
		})
	}
}

func TestTheGateBelievesOnlyTheProxy(t *testing.T) {
	gate := &Gate{
		Proxies: []url.URL{{Scheme: "http", Host: "192.0.2.1:8088", Path: "/proxy/app/"}, {Scheme: "http", Host: "0.0.0.0:8088"}},
		Next:    pageOf(1, 0, 1, "word"),
		Check: func(user string) error {
			return map[bool]error{false: errors.New("refused")}[user == "a b"]
		},
	}
	for _, c := range []struct {
		from, cookie string
		status       int
	}{
		{"192.0.2.1:5", "proxy-user=a+b", http.StatusOK},
		{"[::ffff:127.0.0.1]:5", "proxy-user=a+b", http.StatusOK},
		{"192.0.2.1:5", "proxy-user=other", http.StatusForbidden},
		{"192.0.2.1:5", "", http.StatusForbidden},
		{"198.51.100.77:5", "proxy-user=a+b", http.StatusFound},
	} {
		request, reply := httptest.NewRequest(http.MethodGet, "/?view=attempts", nil), httptest.NewRecorder()
		request.RemoteAddr = c.from
		request.Header.Set("Cookie", c.cookie)
		gate.ServeHTTP(reply, request)
		to := reply.Header().Get("Location")
		if reply.Code != c.status || c.status == http.StatusFound && to != "http://192.0.2.1:8088/proxy/redirect/app/?view=attempts" {
			t.Errorf("%s with %q gets %d %s", c.from, c.cookie, reply.Code, to)
		}
	}
}

func BenchmarkOverviewOf100000Tasks(b *testing.B) {
	p := pageOf(99_000, 1000, 1000, "node")
	for b.Loop() {
		_, body := get(p, "")
		b.ReportMetric(float64(len(body)), "page-bytes")
	}
}
