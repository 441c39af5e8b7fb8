// Package login works out who this process is to Hadoop, and how it proves that to each service.
package login

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/writable"
	"github.com/bobbin-mr/bobbin/ipc"
)

const (
	principalKey = "bobbin.kerberos.principal"
	keytabKey    = "bobbin.kerberos.keytab"
	tokenFileKey = "mapreduce.job.credentials.binary"
	tokenFileVar = "HADOOP_TOKEN_FILE_LOCATION"

	maxTokenFile = 16 << 20
)

// A User is an identity and its credentials. It does not change, and is safe for concurrent use.
type User struct {
	conf        *conf.Conf
	secure      bool
	name        string // This is used only without Kerberos.
	proxy       string
	kerberos    *ipc.Kerberos
	credentials ipc.Credentials
	base        ipc.Options // All services share these.
	useIP       bool
}

// Current returns the user that the settings and the environment describe. It reads the token file but
// no ticket cache or keytab, and contacts no server: that waits until a connection needs it.
//
// In a YARN container the user is the application's owner, and has tokens only. A keytab starts afresh,
// as in Java, without the environment's tokens.
func Current(c *conf.Conf) (*User, error) {
	r := c.Reader()
	u := &User{
		conf:   c,
		secure: r.OneOf("hadoop.security.authentication", "simple", "simple", "kerberos") == "kerberos",
		useIP:  r.Bool("hadoop.security.token.service.use_ip", true),
	}
	tokenFiles := os.Getenv(tokenFileVar)
	if u.secure && r.String(principalKey, "")+r.String(keytabKey, "") != "" {
		tokenFiles = ""
	}
	u.base = ipc.Options{
		AllowSimple:    !u.secure || r.Bool("ipc.client.fallback-to-simple-auth-allowed", false),
		Protection:     protection(r),
		ConnectTimeout: millis(r, "ipc.client.connect.timeout"),
		ReplyTimeout:   millis(r, "ipc.client.rpc-timeout.ms"),
		PingInterval:   millis(r, "ipc.ping.interval"),
	}
	if os.Getenv("CONTAINER_ID") != "" && tokenFiles != "" {
		u.name = os.Getenv("USER")
	} else {
		u.proxy = os.Getenv("HADOOP_PROXY_USER")
		if u.secure {
			u.kerberos = kerberosLogin(r)
		}
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	u.name = cmp.Or(u.name, os.Getenv("HADOOP_USER_NAME"))
	if u.name == "" {
		u.name = conf.SystemUser()
	}
	if err := cmp.Or(u.loadTokens(tokenFileVar, tokenFiles), u.loadTokens(tokenFileKey, c.Get(tokenFileKey, ""))); err != nil {
		return nil, err
	}
	return u, nil
}

// Forget removes the settings that name the client's own credentials, which a job's processes must not use.
func Forget(c *conf.Conf) {
	for _, key := range []string{principalKey, keytabKey, tokenFileKey} {
		c.Unset(key)
	}
}

var storeSecret = regexp.MustCompile(
	`^fs\.s3a\.(.*[.-])?(access\.key|secret\.key|session\.token|encryption\.key|proxy\.username|proxy\.password)$`)

// SplitSecrets returns a copy of the settings without the keys of object stores, and those keys by their settings' names.
// A job's processes get the keys among their credentials, which fewer people can read than job.xml.
func SplitSecrets(c *conf.Conf) (public *conf.Conf, secrets map[string][]byte) {
	public, secrets = c.Clone(), map[string][]byte{}
	for name, value := range c.All() {
		if storeSecret.MatchString(name) {
			public.Unset(name)
			secrets[name] = []byte(value)
		}
	}
	return public, secrets
}

// millis leaves the choice to ipc when the setting is absent or not positive.
func millis(r *conf.Reader, key string) time.Duration {
	return time.Duration(max(r.Int(key, 0), 0)) * time.Millisecond
}

func protection(r *conf.Reader) []ipc.Protection {
	const key = "hadoop.rpc.protection"
	known := map[string]ipc.Protection{"authentication": ipc.Authentication, "integrity": ipc.Integrity, "privacy": ipc.Privacy}
	var levels []ipc.Protection
	for _, name := range r.List(key) {
		level, ok := known[strings.ToLower(name)]
		if !ok {
			r.Reject(key, "is not a list of authentication, integrity and privacy")
		}
		levels = append(levels, level)
	}
	return levels
}

func kerberosLogin(r *conf.Reader) *ipc.Kerberos {
	principal, keytab := r.String(principalKey, ""), r.String(keytabKey, "")
	switch {
	case principal == "" && keytab == "":
		return ipc.KerberosFromCache("")
	case keytab == "":
		r.Reject(principalKey, "needs "+keytabKey+" as well")
	case principal == "":
		r.Reject(keytabKey, "needs "+principalKey+" as well")
	}
	if hasHostPattern(principal) {
		principal = withHost(principal, localHost())
	}
	return ipc.KerberosFromKeytab(principal, keytab)
}

func (u *User) loadTokens(source, paths string) error {
	for path := range strings.SplitSeq(paths, ",") {
		if path = strings.TrimSpace(path); path == "" {
			continue
		}
		more, err := readTokenFile(path)
		if err != nil {
			return fmt.Errorf("reading %s, which %s names: %w", path, source, err)
		}
		for alias, token := range more.Tokens {
			u.credentials.SetToken(alias, token)
		}
		for alias, key := range more.Secrets {
			u.credentials.SetSecret(alias, key)
		}
	}
	return nil
}

func readTokenFile(path string) (ipc.Credentials, error) {
	f, err := os.Open(path)
	if err != nil {
		return ipc.Credentials{}, err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, maxTokenFile+1))
	if err != nil {
		return ipc.Credentials{}, err
	}
	if len(data) > maxTokenFile {
		return ipc.Credentials{}, fmt.Errorf("it is over the limit of %d bytes for a token file", maxTokenFile)
	}
	return ipc.ParseCredentials(data)
}

// Secure reports whether the cluster uses Kerberos. It is true in that cluster's containers too.
func (u *User) Secure() bool { return u.secure }

// Credentials returns a copy of the user's tokens and secret keys.
func (u *User) Credentials() ipc.Credentials { return u.credentials.Clone() }

// WithCredentials returns the same user holding c in place of its own tokens and keys.
func (u *User) WithCredentials(c ipc.Credentials) *User {
	clone := *u
	clone.credentials = c.Clone()
	return &clone
}

// WithSecrets returns the same user holding more secret keys.
func (u *User) WithSecrets(secrets map[string][]byte) *User {
	clone := u.WithCredentials(u.credentials)
	for alias, key := range secrets {
		clone.credentials.SetSecret(alias, key)
	}
	return clone
}

// Name returns the short name under which the cluster knows the user: the owner of the job's files.
// Under Kerberos it needs a ticket cache, a keytab or a token, but no KDC.
func (u *User) Name() (string, error) {
	if owner := u.tokenOwner(); owner != "" && u.kerberos != nil {
		return u.ShortName(owner)
	}
	switch {
	case u.proxy != "":
		return u.ShortName(u.proxy)
	case u.kerberos != nil:
		principal, err := u.kerberos.Principal()
		if err != nil {
			return "", err
		}
		return u.ShortName(principal)
	case u.name == "":
		return "", errors.New("this process has no user name: set HADOOP_USER_NAME")
	}
	return u.ShortName(u.name)
}

// tokenOwner returns whom HDFS takes this process for if it holds a delegation token. Such a token's
// identifier starts with a version byte and the owner.
func (u *User) tokenOwner() string {
	token, _ := u.credentials.Find("HDFS_DELEGATION_TOKEN", "")
	d := writable.NewDecoder(token.Identifier)
	d.Byte()
	return string(d.Text())
}

// ShortName applies the site's rules to anybody's principal.
func (u *User) ShortName(principal string) (string, error) {
	if !strings.Contains(principal, "@") {
		return principal, nil
	}
	if !u.secure && !u.conf.IsSet(rulesKey) {
		return principal[:strings.IndexAny(principal, "/@")], nil
	}
	rules, err := parseRules(u.conf.Get(rulesKey, "DEFAULT"))
	if err != nil {
		return "", err
	}
	realm, err := cmp.Or(u.kerberos, ipc.KerberosFromCache("")).DefaultRealm()
	if err != nil {
		return "", err
	}
	return shortName(principal, rules, realm, strings.EqualFold(u.conf.Get(rulesKey+".mechanism", ""), "mit"))
}
