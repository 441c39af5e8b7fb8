package kms

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/writable"
	"github.com/bobbin-mr/bobbin/ipc"
)

const tokenKind = "kms-dt"

// findToken looks where Java does: for the whole URI, and then for each server's own URI and its address.
func (k *Client) findToken(c ipc.Credentials) (ipc.Token, bool) {
	if _, some := c.Find(tokenKind, ""); !some {
		return ipc.Token{}, false
	}
	if token, ok := tokenNamed(c, k.URI()); ok {
		return token, true
	}
	for _, host := range k.provider.hosts {
		address, _ := k.user.TokenService(host) // A name that does not resolve matches no token.
		if token, ok := tokenNamed(c, "kms://"+k.provider.scheme+"@"+host+k.provider.path, address, strings.ToLower(host)); ok {
			return token, true
		}
	}
	return ipc.Token{}, false
}

// tokenNamed finds a token that has one of the names as its alias or its service.
func tokenNamed(c ipc.Credentials, names ...string) (ipc.Token, bool) {
	for _, name := range names {
		if token := c.Tokens[name]; token.Kind == tokenKind {
			return token, true
		}
		if token, ok := c.Find(tokenKind, name); ok && name != "" {
			return token, true
		}
	}
	return ipc.Token{}, false
}

// heldToken is empty if the user has no token for this KMS.
func (k *Client) heldToken() string {
	if token, ok := k.findToken(k.user.Credentials()); ok {
		return encodeToken(token)
	}
	return ""
}

func encodeToken(t ipc.Token) string { return base64.RawURLEncoding.EncodeToString(t.Bytes()) }

// AddToken gets a delegation token for a job that has none for this KMS, and then also returns it.
func (k *Client) AddToken(ctx context.Context, renewer string, job *ipc.Credentials) (*ipc.Token, error) {
	if _, held := k.findToken(*job); held {
		return nil, nil
	}
	var reply struct{ Token struct{ URLString string } }
	query := url.Values{"op": {"GETDELEGATIONTOKEN"}, "renewer": {renewer}}
	if err := k.call(ctx, request{method: http.MethodGet, query: query}, &reply); err != nil {
		return nil, err
	}
	data, err := base64.RawURLEncoding.DecodeString(reply.Token.URLString)
	d := writable.NewDecoder(data)
	// The ResourceManager finds the KMS by the service, when it renews the token.
	token := ipc.Token{Identifier: d.Text(), Password: d.Text(), Kind: string(d.Text()), Service: k.URI()}
	if err != nil || d.Err() != nil || token.Kind != tokenKind {
		return nil, fmt.Errorf("the KMS %s has sent a malformed token", k.URI())
	}
	// Java looks under this alias before it asks for a token of its own.
	alias, err := k.user.TokenService(k.provider.hosts[0])
	if err != nil {
		alias = k.URI()
	}
	job.SetToken(alias, token)
	return &token, nil
}

// Renew extends a token whose renewer is the user, and returns when it will now expire.
func (k *Client) Renew(ctx context.Context, token ipc.Token) (time.Time, error) {
	var reply struct{ Long int64 }
	err := k.call(ctx, tokenRequest("RENEWDELEGATIONTOKEN", token), &reply)
	return time.UnixMilli(reply.Long), err
}

// Cancel ends a token.
func (k *Client) Cancel(ctx context.Context, token ipc.Token) error {
	return k.call(ctx, tokenRequest("CANCELDELEGATIONTOKEN", token), nil)
}

func tokenRequest(operation string, token ipc.Token) request {
	return request{method: http.MethodPut, query: url.Values{"op": {operation}, "token": {encodeToken(token)}}}
}
