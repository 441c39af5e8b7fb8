package am

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/acl"
	"github.com/bobbin-mr/bobbin/am/internal/diagnosis"
	"github.com/bobbin-mr/bobbin/am/internal/driver"
	"github.com/bobbin-mr/bobbin/am/internal/page"
	"github.com/bobbin-mr/bobbin/internal/hadoop/yarnsite"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
)

func (m *master) newPage() *page.Page {
	p := &page.Page{Status: m.status, Splits: m.job.splits, Advice: m.diagnose, LogScheme: yarnsite.WebScheme(m.job.conf)}
	if embedded, ok := m.driver.(*driver.Embedded); ok {
		p.Logs = embedded.Logs.Of
	}
	return p
}

// servePage starts the current job's page, and makes its address known. The driver must not have started yet.
func (m *master) servePage() (*http.Server, error) {
	p := &m.pages
	p.Current = func() *page.Page { return m.currentJob().page }
	server := &http.Server{ReadTimeout: time.Minute, WriteTimeout: time.Minute, MaxHeaderBytes: 64 << 10}
	var (
		listener net.Listener
		err      error
	)
	if yarn, ok := m.driver.(*driver.YARN); ok {
		server.Handler, listener, err = m.behindProxy(p, yarn)
	} else {
		server.Handler, listener, err = m.onLoopback(p)
	}
	if err != nil {
		return nil, fmt.Errorf("starting the job's page: %w", err)
	}
	go func() { _ = server.Serve(listener) }() // It returns when the server is closed.
	return server, nil
}

func (m *master) behindProxy(p http.Handler, yarn *driver.YARN) (http.Handler, net.Listener, error) {
	proxies, err := yarnsite.WebProxies(m.job.conf)
	if err != nil {
		return nil, nil, err
	}
	for i := range proxies {
		proxies[i].Path = "/proxy/" + m.job.Job.Application() + "/"
	}
	listener, err := listen("", m.job.settings.WebPorts)
	if err != nil {
		return nil, nil, errors.New("no port of yarn.app.mapreduce.am.webapp.port-range is free")
	}
	yarn.TrackingURL = "http://" + net.JoinHostPort(yarn.Host, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)) + "/"
	mayView := func(user string) error { return m.job.acl.Check(cmp.Or(user, "dr.who"), acl.View) }
	return &page.Gate{Proxies: proxies, Check: mayView, Next: p}, listener, nil
}

// onLoopback keeps this machine's other users out by a path that they cannot guess.
func (m *master) onLoopback(p http.Handler) (http.Handler, net.Listener, error) {
	listener, err := listen(driver.Loopback, nil)
	if err != nil {
		return nil, nil, err
	}
	path := "/" + rand.Text()
	m.server.Page("http://" + listener.Addr().String() + path + "/")
	return http.StripPrefix(path, p), listener, nil
}

// endPage shows the job's end to those who have its page open, and returns the page as a file if the client wants one.
// It must come before the master unregisters, since YARN's proxy then sends viewers elsewhere.
func (m *master) endPage() []byte {
	m.pages.End()
	return m.pageFile()
}

func (m *master) pageFile() []byte {
	if m.job.conf.Get(umbilical.PageDirSetting, "") == "" || m.job.Session {
		return nil
	}
	return m.page.File()
}

func (m *master) diagnose() []string {
	_, onYARN := m.driver.(*driver.YARN)
	return diagnosis.Of(diagnosis.Job{
		Status: m.status, Findings: m.server.Findings(), Splits: m.job.splits, Conf: m.job.conf,
		Settings: m.job.settings, OnYARN: onYARN,
	})
}
