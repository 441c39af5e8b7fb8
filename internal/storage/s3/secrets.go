package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/credstore"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

const (
	storesSetting       = "hadoop.security.credential.provider.path"
	passwordVariable    = "HADOOP_CREDSTORE_PASSWORD"
	passwordFileSetting = "hadoop.security.credstore.java-keystore-provider.password-file"
)

// secrets finds a bucket's secret settings where Hadoop does.
type secrets struct {
	names
	stores []*credstore.Store
	passed map[string][]byte // These came with the process's credentials.
	err    error
}

func openSecrets(ctx context.Context, n names, files *fs.FS, passed map[string][]byte) (*secrets, error) {
	s := &secrets{names: n, passed: passed}
	for _, setting := range []string{n.key("security.credential.provider.path"), storesSetting} {
		for _, address := range n.conf.Reader().List(setting) {
			switch found, err := openCredentialStore(ctx, n.conf, files, address); {
			case err != nil:
				return nil, fmt.Errorf("the credential store %s, which %s names: %w", address, setting, err)
			case found != nil:
				s.stores = append(s.stores, found)
			}
		}
	}
	return s, nil
}

// openCredentialStore takes an address such as jceks://hdfs@namenode/path. As in Hadoop, a missing file holds no secrets.
func openCredentialStore(ctx context.Context, c *conf.Conf, files *fs.FS, address string) (*credstore.Store, error) {
	kind, authority, name := fs.Split(address)
	scheme, host, _ := strings.Cut(authority, "@")
	path := scheme + "://" + host + name
	switch {
	case kind == "user": // That is the process's credentials.
		return nil, nil
	case kind != "jceks" && kind != "localjceks" || scheme == "":
		return nil, errors.New("bobbin reads only such stores as jceks://file/path and jceks://hdfs@namenode/path")
	case files.Bucket(path) != nil: // It cannot hold the keys that it takes to read it, so Hadoop passes over it too.
		return nil, nil
	}
	file, err := files.Open(ctx, path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	data, readErr := io.ReadAll(io.LimitReader(file, credstore.MaxSize+1))
	password, err := storePassword(c)
	if err := cmp.Or(readErr, err); err != nil {
		return nil, err
	}
	found, err := credstore.Parse(data, password)
	if errors.Is(err, credstore.ErrPassword) {
		err = fmt.Errorf("%w; set %s or %s", err, passwordVariable, passwordFileSetting)
	}
	return found, err
}

// storePassword looks for the password's file among the site's files, since those are on Hadoop's class path.
func storePassword(c *conf.Conf) (string, error) {
	if password, ok := os.LookupEnv(passwordVariable); ok {
		return password, nil
	}
	name := c.Reader().String(passwordFileSetting, "")
	if name == "" {
		return "none", nil
	}
	password, err := os.ReadFile(filepath.Join(conf.Dir(), name))
	if err != nil {
		return "", fmt.Errorf("%s: %w", passwordFileSetting, err)
	}
	return strings.TrimSpace(string(password)), nil
}

// get returns the value of an option, or of one of its older names, and the setting that gave it.
// The bucket's own settings come first, and a credential store outranks the settings' files.
func (s *secrets) get(options ...string) (value, setting string) {
	var own, general []string
	for _, option := range options {
		own, general = append(own, s.own(option), s.own(prefix+option)), append(general, prefix+option)
	}
	for _, setting := range append(own, general...) {
		if value := strings.TrimSpace(s.lookup(setting)); value != "" {
			return value, setting
		}
	}
	return "", general[0]
}

func (s *secrets) lookup(setting string) string {
	for _, store := range s.stores {
		if value, found, err := store.Secret(setting); found {
			s.err = cmp.Or(s.err, err)
			return value
		}
	}
	return s.conf.Get(setting, string(s.passed[setting]))
}
