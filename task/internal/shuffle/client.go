package shuffle

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/tls"
	"errors"
	"fmt"
	"hash"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ifile"
	"github.com/bobbin-mr/bobbin/internal/hadoop/truststore"
	"github.com/bobbin-mr/bobbin/internal/job/jobtls"
)

const (
	// idleTimeout is shorter than the 5 s after which a NodeManager closes a connection.
	idleTimeout     = 4 * time.Second
	maxIdle         = 64
	maxReplyHeaders = 64 << 10
	maxErrorText    = 300
	maxBusyPause    = time.Minute
)

// A client asks handlers of both kinds for segments.
type client struct {
	job              ids.Job
	builtin, service endpoint
}

// An endpoint is the way to one kind of handler.
type endpoint struct {
	scheme    string
	signer    signer
	transport *http.Transport // It uses no proxy.
}

func newClient(o Options) *client {
	c := &client{
		job:     o.Attempt.Task.Job.Session(),
		builtin: newEndpoint(o, sha1.New),
		service: newEndpoint(o, o.Tuning.ServiceHash),
	}
	if o.Tuning.BuiltinTLS {
		config := sync.OnceValues(func() (*tls.Config, error) { return jobtls.Config(o.Secret) })
		c.builtin.useTLS(func(string) (*tls.Config, error) { return config() })
	}
	if o.Tuning.ServiceTLS {
		load := sync.OnceValues(func() (*truststore.Trust, error) { return truststore.Load(o.Conf, conf.Dir()) })
		c.service.useTLS(func(host string) (*tls.Config, error) {
			trust, err := load()
			if err != nil {
				return nil, fmt.Errorf("%w; bobbin.shuffle=builtin needs no certificates", err)
			}
			return trust.Config(host), nil
		})
	}
	return c
}

func newEndpoint(o Options, hash func() hash.Hash) endpoint {
	dialer := net.Dialer{Timeout: o.Tuning.ConnectTimeout}
	return endpoint{"http", signer{hash, o.Secret}, &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil || o.Tuning.ReadTimeout == 0 {
				return conn, err
			}
			return silenceLimitConn{conn, o.Tuning.ReadTimeout}, nil
		},
		DisableCompression:     true,
		IdleConnTimeout:        idleTimeout,
		MaxIdleConns:           maxIdle,
		MaxResponseHeaderBytes: maxReplyHeaders,
	}}
}

// useTLS asks for a configuration only when it connects, so a job that never uses this kind of
// handler needs no trust store.
func (e *endpoint) useTLS(configFor func(host string) (*tls.Config, error)) {
	dial := e.transport.DialContext
	e.scheme = "https"
	e.transport.DialTLSContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		host, _, err := net.SplitHostPort(address)
		if err != nil {
			return nil, err
		}
		config, err := configFor(host)
		if err != nil {
			return nil, setupError{err}
		}
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return tls.Client(conn, config), nil // The transport shakes hands.
	}
}

// A silenceLimitConn fails only if its peer is silent for the whole timeout, however long a reply takes.
type silenceLimitConn struct {
	net.Conn
	timeout time.Duration
}

func (c silenceLimitConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

// Write also renews the deadline of the read that has been waiting on the idle connection.
func (c silenceLimitConn) Write(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

func (c *client) close() {
	c.builtin.transport.CloseIdleConnections()
	c.service.transport.CloseIdleConnections()
}

// A reply is the body of a successful request.
type reply struct {
	body      *bufio.Reader
	response  *http.Response
	partition int
}

func (c *client) request(ctx context.Context, to address, batch []*output) (*reply, error) {
	e := &c.service
	if to.builtin {
		e = &c.builtin
	}
	target := url.URL{Scheme: e.scheme, Host: to.String(), Path: requestPath, RawQuery: c.query(batch)}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, hostError{err}
	}
	urlHash := e.signer.sign(signedText(to.port, target.RequestURI()))
	setProtocol(request.Header)
	request.Header[urlHashHeader] = []string{urlHash}
	response, err := e.transport.RoundTrip(request)
	if err != nil {
		return nil, connectionError(to, err)
	}
	if err := checkResponse(response, e.signer, urlHash); err != nil {
		_ = response.Body.Close()
		return nil, err
	}
	return &reply{bufio.NewReader(response.Body), response, batch[0].partition}, nil
}

func (c *client) query(batch []*output) string {
	maps := make([]string, len(batch))
	for i, o := range batch {
		maps[i] = o.attempt.String()
	}
	return fmt.Sprintf("job=%s&reduce=%d&map=%s&keepAlive=true", c.job, batch[0].partition, strings.Join(maps, ","))
}

// connectionError tells wrong settings, which no rerun of a map can mend, from a failing host.
func connectionError(to address, err error) error {
	switch {
	case to.builtin:
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return setupError{fmt.Errorf("the shuffle service at %s is not vouched for by ssl.client.truststore.location: %w", to,
			err)}
	case errors.As(err, new(tls.RecordHeaderError)):
		return setupError{fmt.Errorf("mapreduce.shuffle.ssl.enabled is set, but the shuffle service at %s does not speak TLS",
			to)}
	}
	return hostError{err}
}

func checkResponse(r *http.Response, s signer, urlHash string) error {
	switch r.StatusCode {
	case http.StatusOK:
		if !speaksProtocol(r.Header) || !s.verify(urlHash, r.Header.Get(replyHashHeader)) {
			return hostError{errors.New("the reply is not signed with this job's secret")}
		}
		return nil
	case http.StatusTooManyRequests:
		millis, err := strconv.ParseUint(r.Header.Get("Retry-After"), 10, 32)
		if err != nil {
			millis = 1000
		}
		return busyError(min(max(time.Duration(millis)*time.Millisecond, time.Millisecond), maxBusyPause))
	}
	text, _ := io.ReadAll(io.LimitReader(r.Body, maxErrorText)) // The status says enough without it.
	err := fmt.Errorf("HTTP status %d: %q", r.StatusCode, bytes.TrimSpace(text))
	if r.StatusCode == http.StatusUnauthorized {
		return hostError{err}
	}
	return batchError{err}
}

// next reads the header of a segment, which must be the given map's.
func (r *reply) next(attempt ids.Attempt) (ifile.Extent, error) {
	h, err := readHeader(r.body)
	if err != nil {
		return h.extent, fmt.Errorf("header of %s: %w", attempt, err)
	}
	if h.mapID != attempt.String() || h.partition != int64(r.partition) {
		return h.extent, fmt.Errorf("%w: partition %d of %q came in place of %s", ifile.ErrCorrupt, h.partition, h.mapID, attempt)
	}
	return h.extent, nil
}

// complete reads the end of the body, so that the connection can be used again. A body of
// undeclared length ends only with its connection, which is not worth waiting for.
func (r *reply) complete() {
	if r.response.ContentLength >= 0 {
		_, _ = r.body.ReadByte()
	}
}

func (r *reply) close() { _ = r.response.Body.Close() }
