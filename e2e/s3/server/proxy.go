//go:build linux

package server

import (
	"encoding/xml"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Fault handles a request in place of the server, to which it may pass it on.
type Fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

// A Proxy stands in front of a Server. It counts requests, and adds delays and faults.
type Proxy struct {
	URL     string
	forward *httputil.ReverseProxy
	http    http.Server

	mu       sync.Mutex
	fault    Fault
	requests Requests
}

// Proxy starts a proxy on one of this machine's addresses.
func (s *Server) Proxy(host string) (*Proxy, error) {
	l, err := net.Listen("tcp", host+":0")
	if err != nil {
		return nil, err
	}
	silent := log.New(io.Discard, "", 0)
	p := &Proxy{URL: "http://" + l.Addr().String(), requests: Requests{}}
	p.forward = &httputil.ReverseProxy{
		Transport: &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true}, ErrorLog: silent,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: s.address})
			r.Out.Host = r.In.Host // It is part of what was signed.
		},
	}
	p.http.Handler, p.http.ErrorLog = p, silent
	go func() { _ = p.http.Serve(l) }() // It ends with Close.
	return p, nil
}

// Close stops the proxy.
func (p *Proxy) Close() { _ = p.http.Close() }

// Settings are those with which a client uses the proxy.
func (p *Proxy) Settings() map[string]string {
	return map[string]string{
		"fs.s3a.endpoint": p.URL, "fs.s3a.path.style.access": "true", "fs.s3a.access.key": AccessKey, "fs.s3a.secret.key": SecretKey,
	}
}

// Set replaces the proxy's fault. It may be nil.
func (p *Proxy) Set(f Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = f
}

// Delay holds each request back.
func Delay(d time.Duration) Fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		time.Sleep(d)
		server.ServeHTTP(w, r)
	}
}

// Refuse answers as S3 does with an error.
func Refuse(w http.ResponseWriter, status int, code, message string) {
	w.Header().Set("Content-Type", "application/xml")
	w.WriteHeader(status)
	fmt.Fprintf(w, "%s  <Error><Code>%s</Code><Message>%s</Message></Error>", xml.Header, code, message)
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	p.requests[Kind(r)]++
	fault := p.fault
	p.mu.Unlock()
	if fault == nil {
		p.forward.ServeHTTP(w, r)
	} else {
		fault(w, r, p.forward)
	}
}

// Kind is get, head, put, delete, list, copy, start, part, complete or abort.
func Kind(r *http.Request) string {
	query := r.URL.Query()
	switch {
	case r.Header.Get("x-amz-copy-source") != "":
		return "copy"
	case r.Method == http.MethodGet && (query.Has("list-type") || query.Has("uploads") || query.Has("uploadId")):
		return "list"
	case query.Has("uploads"):
		return "start"
	case query.Has("uploadId"):
		return map[string]string{http.MethodPut: "part", http.MethodPost: "complete", http.MethodDelete: "abort"}[r.Method]
	}
	return strings.ToLower(r.Method)
}

// Requests are counts by Kind.
type Requests map[string]int

// Take returns the requests since the last call.
func (p *Proxy) Take() Requests {
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := p.requests
	p.requests = Requests{}
	return taken
}

func (r Requests) String() string {
	total, kinds := 0, []string{}
	for _, kind := range slices.Sorted(maps.Keys(r)) {
		total, kinds = total+r[kind], append(kinds, fmt.Sprint(r[kind], " ", kind))
	}
	return fmt.Sprintf("%d requests (%s)", total, strings.Join(kinds, ", "))
}
