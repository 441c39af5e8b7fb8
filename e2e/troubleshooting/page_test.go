//go:build e2e

package troubleshooting

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/bobbin-mr/bobbin/e2e/browser"
	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/hadoop/yarnsite"
	"github.com/bobbin-mr/bobbin/yarnrpc"
)

// browse returns the document as Chromium has it once the page has loaded.
func browse(t *testing.T, address string) string {
	return browser.Open(t, reachable(t, address)).Eval("document.documentElement.outerHTML")
}

// reachable puts a proxy before a page under Kerberos, because headless Chromium does not log in by SPNEGO.
func reachable(t *testing.T, address string) string {
	if !secure() {
		return address
	}
	page, err := url.Parse(address)
	cluster.Must(t, err)
	_, user := site(t)
	server := &url.URL{Scheme: page.Scheme, Host: page.Host}
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(server) }, Transport: user.WebClient(time.Minute).Transport,
	})
	t.Cleanup(func() {
		proxy.CloseClientConnections()
		proxy.Close()
	})
	return proxy.URL + page.RequestURI()
}

type answer struct {
	status int
	host   string // This host gave the reply.
}

// site returns the cluster's settings, and the user whom the environment names.
func site(t *testing.T) (*conf.Conf, *login.User) {
	settings, err := conf.Load(cluster.Current().ConfDir())
	cluster.Must(t, err)
	user, err := login.Current(settings)
	cluster.Must(t, err)
	return settings, user
}

// get follows redirects, and keeps cookies meanwhile.
func get(t *testing.T, url string, cookies ...*http.Cookie) (got answer, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	cluster.Must(t, err)
	jar, err := cookiejar.New(nil)
	cluster.Must(t, err)
	jar.SetCookies(request.URL, cookies)
	_, user := site(t)
	client := &http.Client{Jar: jar}
	if secure() {
		client.Transport = user.WebClient(time.Minute).Transport
	}
	reply, err := client.Do(request)
	cluster.Must(t, err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	cluster.Must(t, err)
	return answer{reply.StatusCode, reply.Request.URL.Host}, string(text)
}

func link(t *testing.T, page, label string) string {
	t.Helper()
	match := regexp.MustCompile(`<a href="([^"]*)">` + label + "</a>").FindStringSubmatch(page)
	if match == nil {
		t.Fatalf("no link %q in:\n%s", label, page)
	}
	return html.UnescapeString(match[1])
}

// asText is the hostile string as a browser writes a text node.
var asText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(hostile)

func TestThePageThroughTheProxy(t *testing.T) {
	j := newJob(t, "a", "fail once", "bb").detach("mapreduce.job.reduces=3", "mapreduce.job.name="+hostile,
		"mapreduce.job.ubertask.enable=false")
	root, as := j.awaitMaps().Page, "&user.name="+j.owner
	cluster.Await(t, "the other reducers to finish", func() bool {
		_, body := get(t, root+"?"+as)
		return strings.Contains(body, "2 of 3 done")
	})
	page := browse(t, root+"?"+as)
	contains(t, page, `<span id="name">`+asText+"</span>", "<title>"+asText, "3 of 3 done", `<rect class="failed"`,
		`<rect class="reduce"`,
		"Partition sizes", "panic: "+asText, "troubleshooting.paths.obey", "<caption>"+asText, "Map input records")
	if strings.Contains(page, "<img") {
		t.Error("a name became an element")
	}
	_, list := get(t, root+link(t, page, "1 running")+as)
	_, failure := get(t, root+link(t, page, `m_\d+_0`)+as)
	contains(t, html.UnescapeString(list), "at the gate "+hostile)
	contains(t, failure, j.In+"/01", "bobbin logs attempt_")
	_, logs := get(t, link(t, page, "logs")+"/stderr?start=0"+as)
	contains(t, logs, "stderr of fail once")
}

func TestOnlyViewersSeeThePage(t *testing.T) {
	j := newJob(t, "line").detach("mapreduce.cluster.acls.enabled=true", "mapreduce.job.acl-view-job=carol")
	root := j.awaitMaps().Page
	job, err := ids.ParseJob(j.id)
	cluster.Must(t, err)
	app := yarnrpc.ApplicationID(job)
	// Under Kerberos the proxy first warns whoever does not own the job.
	warned := &http.Cookie{Name: "checked_" + app.String(), Value: "true"}
	answers := map[string]int{j.owner: http.StatusOK, "carol": http.StatusOK, "bob": http.StatusForbidden}
	if secure() { // She has no principal.
		delete(answers, "carol")
	}
	for user, want := range answers {
		t.Run(user, func(t *testing.T) {
			t.Setenv("KRB5CCNAME", cluster.Current().Ticket(user))
			if reply, body := get(t, root+"?user.name="+user, warned); reply.status != want ||
				strings.Contains(body, "Counters") != (want == http.StatusOK) {
				t.Errorf("the answer is %d:\n%.500s", reply.status, body)
			}
		})
	}

	rm, err := yarnsite.Client(site(t))
	cluster.Must(t, err)
	defer rm.Close()
	report, err := rm.Report(t.Context(), app)
	cluster.Must(t, err)
	t.Setenv("KRB5CCNAME", cluster.Current().Ticket("bob"))
	reply, body := get(t, report.OriginalTrackingURL, &http.Cookie{Name: "proxy-user", Value: j.owner})
	if !strings.HasPrefix(root, "http://"+reply.host) || strings.Contains(body, "Counters") {
		t.Errorf("naming the owner at the master's own port led to %s:\n%.500s", reply.host, body)
	}
}

func TestThePageOfAnEmbeddedJobWithManyTasks(t *testing.T) {
	j := localJob(t, strings.Repeat("line\n", 1600))
	root := startEmbedded(t, j.command(append(onThisMachine, "mapreduce.input.fileinputformat.split.maxsize=5")...))
	cluster.Await(t, "the maps to finish", func() bool {
		_, body := get(t, root)
		return strings.Contains(body, "1,600 of 1,600 done")
	})
	contains(t, browse(t, root), "Darker is more attempts", ">localhost</a>", `<rect class="map"`)
	_, list := get(t, root+"?view=attempts&kind=map")
	_, last := get(t, root+link(t, list, "last"))
	contains(t, last, "1,501–1,600 of 1,600", "m_001599_0")
}
