// Package kms is a client of Hadoop's key management server (KMS).
//
// Each file in an HDFS encryption zone has a key of its own. The NameNode holds that key only in encrypted form, and the
// KMS decrypts it for those who may use the zone's key.
package kms

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
)

// Setting names the site's key provider.
const Setting = "hadoop.security.key.provider.path"

const maxReply = 1 << 20

// A Client calls the servers of one KMS. It is safe for concurrent use.
type Client struct {
	provider provider
	user     *login.User
	web      *http.Client
	current  atomic.Int32 // This is the index of the server that has last answered.

	retries               int
	firstPause, lastPause time.Duration
}

// New returns a client of the KMS at a URI such as kms://https@one;two:9600/kms. It connects at the first call.
func New(c *conf.Conf, u *login.User, uri string) (*Client, error) {
	p, err := parseProvider(uri)
	if err != nil {
		return nil, err
	}
	const prefix = "hadoop.security.kms.client."
	r := c.Reader()
	timeout := r.Duration(prefix+"timeout", time.Minute, time.Second)
	k := &Client{
		provider: p, user: u, web: u.WebClient(timeout),
		retries:    r.IntIn(prefix+"failover.max.retries", len(p.hosts), 0, 1<<20),
		firstPause: r.Duration(prefix+"failover.sleep.base.millis", 100*time.Millisecond, time.Millisecond),
		lastPause:  r.Duration(prefix+"failover.sleep.max.millis", 2*time.Second, time.Millisecond),
	}
	// A redirect would take the token's header to another server.
	k.web.Timeout, k.web.CheckRedirect = timeout, func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	k.current.Store(rand.Int32N(int32(len(p.hosts)))) // A job's tasks spread over the servers.
	return k, r.Err()
}

// URI returns the KMS's name.
func (k *Client) URI() string { return k.provider.uri }

// Close drops the client's connections.
func (k *Client) Close() { k.web.CloseIdleConnections() }

// An EncryptedKey is a file's key as the NameNode holds it.
type EncryptedKey struct {
	Name, Version string // These say which key of a zone has encrypted it.
	IV, Material  []byte
}

// Decrypt returns a file's key. If the user may not have it, the error is os.ErrPermission.
func (k *Client) Decrypt(ctx context.Context, key EncryptedKey) ([]byte, error) {
	body, err := json.Marshal(map[string]any{"name": key.Name, "iv": key.IV, "material": key.Material})
	if err != nil {
		return nil, err
	}
	var reply struct{ Material string }
	err = k.call(ctx, request{
		method: http.MethodPost, path: "keyversion/" + url.PathEscape(key.Version) + "/_eek",
		query: url.Values{"eek_op": {"decrypt"}}, body: body, token: k.heldToken(),
	}, &reply)
	if err != nil {
		return nil, err
	}
	material, err := base64.RawURLEncoding.DecodeString(reply.Material)
	if err != nil || len(material) != len(key.Material) {
		return nil, fmt.Errorf("the KMS %s has sent a malformed key", k.URI())
	}
	return material, nil
}

// Check logs in to each server, and returns how many there are and the failures among them.
func (k *Client) Check(ctx context.Context) (servers int, failures []error) {
	for _, host := range k.provider.hosts {
		// A user who may not list the keys has still been recognised.
		err := k.send(ctx, host, request{method: http.MethodGet, path: "keys/names", token: k.heldToken()}, nil)
		if err != nil && !errors.Is(err, os.ErrPermission) {
			failures = append(failures, k.failureAt(host, err))
		}
	}
	return len(k.provider.hosts), failures
}

type request struct {
	method, path string
	query        url.Values
	body         []byte
	token        string // Without one, the user logs in.
}

// call tries each server at least once, unless one says that the user lacks the right.
func (k *Client) call(ctx context.Context, r request, reply any) error {
	hosts, first, pause := k.provider.hosts, int(k.current.Load()), k.firstPause
	var failures []error
	for try := 0; ; try++ {
		at := (first + try) % len(hosts)
		err := k.send(ctx, hosts[at], r, reply)
		if err == nil {
			k.current.Store(int32(at))
			return nil
		}
		if err = k.failureAt(hosts[at], err); ctx.Err() != nil || errors.Is(err, os.ErrPermission) {
			return err
		}
		if failures = append(failures, err); try >= max(k.retries, len(hosts)-1) {
			return inOneLine(failures[len(failures)-len(hosts):])
		}
		if (try+1)%len(hosts) == 0 {
			select {
			case <-time.After(min(pause, k.lastPause)):
				pause = min(2*pause, k.lastPause)
			case <-ctx.Done():
				return err
			}
		}
	}
}

func (k *Client) failureAt(host string, err error) error {
	return fmt.Errorf("the KMS at %s://%s: %w", k.provider.scheme, host, err)
}

// inOneLine wraps nothing, so that a missing keytab or trust store does not pass for a missing file in HDFS.
func inOneLine(failures []error) error {
	return fmt.Errorf("%s (see %s)", strings.ReplaceAll(errors.Join(failures...).Error(), "\n", "; "), Setting)
}

func (k *Client) send(ctx context.Context, host string, r request, reply any) error {
	address := k.provider.scheme + "://" + host + k.provider.path + "/v1/" + r.path + "?" + r.query.Encode()
	message, err := http.NewRequestWithContext(ctx, r.method, address, bytes.NewReader(r.body))
	if err != nil {
		return withoutURL(err)
	}
	message.Header.Set("Content-Type", "application/json")
	if r.token != "" {
		message.Header.Set("X-Hadoop-Delegation-Token", r.token)
	}
	response, err := k.web.Do(message)
	if err != nil {
		return withoutURL(err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	switch {
	case err != nil:
		return err
	case response.StatusCode != http.StatusOK:
		return refusalOf(response, body)
	case reply != nil && json.Unmarshal(body, reply) != nil: // The decoder's error could quote a part of a key.
		return errors.New("its reply is not the JSON that a KMS sends")
	}
	return nil
}

// withoutURL is needed because a URL may hold a token.
func withoutURL(err error) error {
	if inner, ok := errors.AsType[*url.Error](err); ok {
		return inner.Err
	}
	return err
}

// denied says that the KMS knows the user, and that its access control lists refuse the request.
type denied string

func (d denied) Error() string      { return string(d) }
func (denied) Is(target error) bool { return target == os.ErrPermission }

func refusalOf(response *http.Response, body []byte) error {
	var reply struct {
		RemoteException struct{ Exception, Message string }
	}
	_ = json.Unmarshal(body, &reply) // Any other page is left out, since it may repeat the URL.
	switch remote := reply.RemoteException; {
	case remote.Exception == "AuthorizationException", remote.Exception == "AccessControlException":
		return denied(remote.Message)
	case remote.Exception != "":
		return fmt.Errorf("%s: %s", remote.Exception, remote.Message)
	case response.StatusCode == http.StatusUnauthorized:
		return errors.New("it wants a login, and this process has neither a Kerberos ticket nor a token for it")
	}
	return fmt.Errorf("it answers %d %s", response.StatusCode, http.StatusText(response.StatusCode))
}
