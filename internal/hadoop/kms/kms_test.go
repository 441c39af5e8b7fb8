package kms

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/ipc"
)

func TestProviders(t *testing.T) {
	for uri, want := range map[string]string{
		"kms://http@one:9600/kms":        "http [one:9600] /kms",
		" kms://https@a.x;b.x:1/kms/#n ": "https [a.x:1 b.x:1] /kms",
		"kms://https@one":                "https [one:443] ",
		"kms://one:9600/kms":             "is not like",
		"kms://http@a:1;b:1/kms":         "is not like",
		"jceks://file/keys":              "not a KMS",
	} {
		p, err := parseProvider(uri)
		got := fmt.Sprint(p.scheme, " ", p.hosts, " ", p.path)
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %s, %v; want %s", uri, got, err, want)
		}
	}
}

func FuzzProvider(f *testing.F) {
	f.Add("kms://https@a;b:9600/kms")
	f.Fuzz(func(t *testing.T, uri string) {
		p, _ := parseProvider(uri)
		for _, host := range p.hosts {
			if u, err := url.Parse(p.scheme + "://" + host + p.path + "/v1/"); err != nil || u.Host != host || u.RawQuery != "" {
				t.Errorf("%q leads to %v, %v", uri, u, err)
			}
		}
	})
}

// serve returns a client of a server that gives one answer to all requests, and their number.
func serve(t *testing.T, answer http.HandlerFunc) (*Client, *atomic.Int32) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		answer(w, r)
	}))
	t.Cleanup(server.Close)
	c := conf.New()
	c.Set("hadoop.security.kms.client.failover.sleep.base.millis", "1")
	user, err := login.Current(c)
	if err != nil {
		t.Fatal(err)
	}
	k, err := New(c, user, "kms://http@"+server.Listener.Addr().String()+"/kms")
	if err != nil {
		t.Fatal(err)
	}
	return k, &requests
}

func TestBadAnswers(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
		requests   int32
	}{
		{200, `{"material":"s3cret"}`, "malformed key", 1},
		{200, `{"material":s3cret}`, "not the JSON", 2},
		{307, "", "307", 2},
		{401, "", "wants a login", 2},
		{403, `{"RemoteException":{"exception":"AuthorizationException","message":"not for you"}}`, "not for you", 1},
		{500, "<p>s3cret</p>", "500", 2},
	} {
		k, requests := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		})
		_, err := k.Decrypt(t.Context(), EncryptedKey{Material: make([]byte, 16)})
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "s3cret") ||
			requests.Load() != c.requests || errors.Is(err, os.ErrPermission) != (c.status == 403) {
			t.Errorf("%+v gives %v after %d requests", c, err, requests.Load())
		}
	}
}

func TestErrorsShowNoToken(t *testing.T) {
	k, _ := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	token := ipc.Token{Password: []byte("password"), Kind: tokenKind}
	if err := k.Cancel(t.Context(), token); err == nil || strings.Contains(err.Error(), encodeToken(token)) {
		t.Errorf("got %v", err)
	}
}

func TestTokensAreFoundUnderOldNames(t *testing.T) {
	k, _ := serve(t, nil)
	k.provider, _ = parseProvider("kms://http@127.0.0.1;127.0.0.2:1/kms")
	for name, want := range map[string]bool{
		k.URI(): true, "kms://http@127.0.0.2:1/kms": true, "127.0.0.2:1": true, "127.0.0.3:1": false,
	} {
		for alias, service := range map[string]string{"other": name, name: "other"} {
			var c ipc.Credentials
			c.SetToken(alias, ipc.Token{Kind: tokenKind, Service: service})
			if _, found := k.findToken(c); found != want {
				t.Errorf("with the alias %s and the service %s, found is %v", alias, service, found)
			}
		}
	}
}
