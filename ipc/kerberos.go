package ipc

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/auth/kerberos"
	"github.com/bobbin-mr/bobbin/internal/auth/sasl"
)

// Kerberos is a login that any number of clients can share. It reads its files and $KRB5_CONFIG or
// /etc/krb5.conf when first needed, and contacts the KDC only for a connection that needs a ticket.
// Only the AES encryption types are supported.
type Kerberos struct{ login *kerberos.Login }

// KerberosFromCache uses the tickets in a FILE:, DIR:, KCM: or KEYRING: cache, or with an empty name in the one that
// kinit uses. It renews a renewable ticket, and reads the cache again when its ticket has run out. While the cache
// has no valid ticket, it logs in with the keytab that $KRB5_CLIENT_KTNAME names, if any.
func KerberosFromCache(name string) *Kerberos { return &Kerberos{kerberos.FromCache(name)} }

// KerberosFromKeytab logs in with a keytab, and again whenever its ticket has run out.
func KerberosFromKeytab(principal, path string) *Kerberos {
	return &Kerberos{kerberos.FromKeytab(principal, path)}
}

// Principal returns who is logged in, as name@REALM.
func (k *Kerberos) Principal() (string, error) {
	name, err := k.login.Principal()
	return name, ownFile(err)
}

// DefaultRealm returns the default realm of krb5.conf, or if there is none the principal's own.
func (k *Kerberos) DefaultRealm() (string, error) {
	realm, err := k.login.RealmOf("")
	return realm, ownFile(err)
}

// Negotiate returns the token for an HTTP Negotiate header to a service such as HTTP/host, and a function that checks
// the token in the server's answer. Like Hadoop's own client, it uses Kerberos tokens with no wrapping around them.
func (k *Kerberos) Negotiate(ctx context.Context, service string) (token []byte, verify func(answer []byte) error, err error) {
	_, host, _ := strings.Cut(service, "/")
	realm, err := k.login.RealmOf(host)
	if err != nil {
		return nil, nil, ownFile(err)
	}
	security, err := k.login.NewContext(ctx, service+"@"+realm)
	if err != nil {
		return nil, nil, ownFile(err)
	}
	return security.Request(), security.Establish, nil
}

// mechanism starts a handshake with the server that calls itself service, as in nn/host.
func (k *Kerberos) mechanism(ctx context.Context, o *Options, address, service string) (sasl.Mechanism, error) {
	if o.CheckPrincipal == nil {
		return nil, errors.New("ipc.Options has Kerberos but no CheckPrincipal")
	}
	_, host, _ := strings.Cut(service, "/")
	realm, err := k.login.RealmOf(host)
	if err != nil {
		return nil, ownFile(err)
	}
	server, err := o.CheckPrincipal(address, service+"@"+realm)
	if err != nil {
		return nil, ownFile(err)
	}
	security, err := k.login.NewContext(ctx, server)
	if err != nil {
		return nil, ownFile(err)
	}
	return &sasl.GSSAPI{Context: security, Wanted: o.qops()}, nil
}

// ownFile keeps a missing keytab or krb5.conf from being taken for the absence of the file that a call was about.
func ownFile(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New(err.Error())
	}
	return err
}
