package ipc

import (
	"context"
	"errors"

	"github.com/bobbin-mr/bobbin/ipc/internal/sasl"
)

var errNoKerberos = errors.New("logging in by Kerberos is not supported")

// Kerberos is a login.
type Kerberos struct{}

// KerberosFromCache logs in from a ticket cache.
func KerberosFromCache(string) *Kerberos { return &Kerberos{} }

// KerberosFromKeytab logs in from a keytab.
func KerberosFromKeytab(_, _ string) *Kerberos { return &Kerberos{} }

// Principal returns who is logged in.
func (k *Kerberos) Principal() (string, error) { return "", errNoKerberos }

// DefaultRealm returns the default realm.
func (k *Kerberos) DefaultRealm() (string, error) { return "", errNoKerberos }

func (k *Kerberos) mechanism(context.Context, *Options, string, string) (sasl.Mechanism, error) {
	return nil, errNoKerberos
}
