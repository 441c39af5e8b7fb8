// Package truststore checks the certificates of Hadoop's daemons as the site's ssl-client.xml says.
package truststore

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
)

const (
	locationKey = "ssl.client.truststore.location"
	passwordKey = "ssl.client.truststore.password"
	jksMagic    = "\xfe\xed\xfe\xed"
)

// A Trust is the authorities that a site trusts, and its rule for host names.
type Trust struct {
	roots   *x509.CertPool // If it is nil, the system's are trusted.
	anyHost bool
}

// Load reads the trust store that ssl-client.xml in confDir names. Without that file, as in Hadoop,
// the job's own settings name it.
func Load(job *conf.Conf, confDir string) (*Trust, error) {
	r := job.Reader()
	if key := "hadoop.ssl.require.client.cert"; r.Bool(key, false) {
		r.Reject(key, "needs a client certificate, which is not supported")
	}
	verifier := r.OneOf("hadoop.ssl.hostname.verifier", "DEFAULT", "DEFAULT", "DEFAULT_AND_LOCALHOST", "STRICT",
		"STRICT_IE6", "ALLOW_ALL")
	name := r.String("hadoop.ssl.client.conf", "ssl-client.xml")
	if err := r.Err(); err != nil {
		return nil, err
	}
	site := conf.New()
	if err := site.AddFile(filepath.Join(confDir, name)); errors.Is(err, fs.ErrNotExist) {
		site = job
	} else if err != nil {
		return nil, err
	}
	roots, err := loadRoots(site)
	return &Trust{roots: roots, anyHost: verifier == "ALLOW_ALL"}, err
}

func loadRoots(site *conf.Conf) (*x509.CertPool, error) {
	r := site.Reader()
	r.OneOf("ssl.client.truststore.type", "jks", "jks", "pkcs12")
	path := r.String(locationKey, "")
	if err := r.Err(); err != nil || path == "" {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", locationKey, err.Error()) // Wrapped, it could say that a job's own file is missing.
	}
	// Java reads either format under either type's name, and keytool now writes PKCS #12 into .jks files.
	decode := pkcs12.DecodeTrustStore
	if bytes.HasPrefix(data, []byte(jksMagic)) {
		decode = decodeJKS
	}
	certificates, err := decode(data, site.Get(passwordKey, ""))
	if err != nil {
		return nil, fmt.Errorf("trust store %s: %w; check %s (credential providers are not read)", path, err, passwordKey)
	}
	roots := x509.NewCertPool()
	for _, c := range certificates {
		roots.AddCert(c)
	}
	return roots, nil
}

func decodeJKS(data []byte, password string) (certificates []*x509.Certificate, err error) {
	store := keystore.New()
	if err := store.Load(bytes.NewReader(data), []byte(password)); err != nil {
		return nil, err
	}
	for _, alias := range store.Aliases() {
		entry, err := store.GetTrustedCertificateEntry(alias)
		if err != nil {
			continue // The entry is a private key.
		}
		c, err := x509.ParseCertificate(entry.Certificate.Content)
		if err != nil {
			return nil, fmt.Errorf("entry %s: %w", alias, err)
		}
		certificates = append(certificates, c)
	}
	return certificates, nil
}

// Config returns the configuration for a connection to host. A refusal is a *tls.CertificateVerificationError.
func (t *Trust) Config(host string) *tls.Config {
	return &tls.Config{
		MinVersion:         tls.VersionTLS12,
		ServerName:         host,
		InsecureSkipVerify: true, // The method verify does the check, with Hadoop's rule for names.
		VerifyConnection: func(state tls.ConnectionState) error {
			if err := t.verify(host, state.PeerCertificates); err != nil {
				return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
			}
			return nil
		},
	}
}

func (t *Trust) verify(host string, chain []*x509.Certificate) error {
	options := x509.VerifyOptions{Roots: t.roots, Intermediates: x509.NewCertPool()}
	for _, c := range chain[1:] {
		options.Intermediates.AddCert(c)
	}
	leaf := chain[0]
	if _, err := leaf.Verify(options); err != nil || t.anyHost {
		return err
	}
	// Hadoop accepts the common name too, and many sites' certificates have nothing else.
	dnsNames := append([]string{leaf.Subject.CommonName}, leaf.DNSNames...)
	names := x509.Certificate{DNSNames: dnsNames, IPAddresses: leaf.IPAddresses}
	return names.VerifyHostname(host)
}
