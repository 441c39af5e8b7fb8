package kms

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"strings"
)

// ErrNotKMS reports a key provider of another kind, such as a key store in a file.
var ErrNotKMS = errors.New("it is not a KMS, which is the only kind that is supported")

// A provider is a parsed URI.
type provider struct {
	uri          string // It lacks any fragment, as the service in a token does.
	scheme, path string
	hosts        []string // Each has the port.
}

// providerPattern has the scheme, the hosts, their common port and the path.
var providerPattern = regexp.MustCompile(`^kms://(https?)@([\w.-]+(?:;[\w.-]+)*);?(?::(\d{1,5}))?(/[\w./~-]*)?$`)

func parseProvider(uri string) (provider, error) {
	uri, _, _ = strings.Cut(strings.TrimSpace(uri), "#")
	if !strings.HasPrefix(uri, "kms:") {
		return provider{}, fmt.Errorf("the key provider (%s) is %s: %w", Setting, uri, ErrNotKMS)
	}
	parts := providerPattern.FindStringSubmatch(uri)
	if parts == nil {
		return provider{}, fmt.Errorf("the key provider (%s) is %s, which is not like kms://https@one;two:9600/kms", Setting, uri)
	}
	p, port := provider{uri: uri, scheme: parts[1], path: strings.TrimRight(parts[4], "/")}, parts[3]
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[p.scheme]
	}
	for host := range strings.SplitSeq(parts[2], ";") {
		p.hosts = append(p.hosts, net.JoinHostPort(host, port))
	}
	return p, nil
}
