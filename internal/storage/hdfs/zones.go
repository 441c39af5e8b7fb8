package hdfs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bobbin-mr/bobbin/hadoopproto"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/kms"
	"github.com/bobbin-mr/bobbin/ipc"
)

// spareTokenTimeout is how long a job that has needed no key so far waits for the KMS's token.
const spareTokenTimeout = 10 * time.Second

// zones holds what a namespace knows of its KMS.
type zones struct {
	conf   *conf.Conf
	secret string // Under this alias, a job's credentials name the KMS that its token is for.

	mu     sync.Mutex
	known  bool
	client *kms.Client

	needed    atomic.Bool // A file's key has been asked for.
	renewable atomic.Pointer[ipc.Token]
}

func (z *zones) close() {
	z.mu.Lock()
	defer z.mu.Unlock()
	if z.client != nil {
		z.client.Close()
	}
}

// KMS implements store.Zoner.
func (h *Store) KMS(ctx context.Context) (*kms.Client, error) {
	z := &h.zones
	z.mu.Lock()
	defer z.mu.Unlock()
	if z.known {
		return z.client, nil
	}
	uri, err := h.keyProvider(ctx)
	if err == nil && uri != "" {
		z.client, err = kms.New(z.conf, h.user, uri)
	}
	if z.known = err == nil; err != nil {
		return nil, err
	}
	return z.client, nil
}

// keyProvider asks the job's credentials, then the NameNode and then the settings, as Java does.
func (h *Store) keyProvider(ctx context.Context) (string, error) {
	if uri := h.user.Credentials().Secrets[h.zones.secret]; len(uri) > 0 {
		return string(uri), nil
	}
	r := h.zones.conf.Reader()
	if !r.Bool("dfs.client.ignore.namenode.default.kms.uri", false) {
		if defaults, err := h.serverDefaults(ctx); err != nil || defaults.GetKeyProviderUri() != "" {
			return defaults.GetKeyProviderUri(), err
		}
	}
	return r.String(kms.Setting, ""), r.Err()
}

// Zone implements store.Zoner.
func (h *Store) Zone(ctx context.Context, p string) (int64, error) {
	if uri, err := h.keyProvider(ctx); err != nil || uri == "" {
		return 0, err
	}
	var response hadoopproto.GetEZForPathResponseProto
	err := h.call(ctx, "getEZForPath", &hadoopproto.GetEZForPathRequestProto{Src: &p}, &response)
	return response.GetZone().GetId(), err
}

// cipherOf fetches a file's key. It returns nil for a file that is not encrypted.
func (h *Store) cipherOf(ctx context.Context, file *hadoopproto.FileEncryptionInfoProto) (*fileCipher, error) {
	if file == nil {
		return nil, nil
	}
	h.zones.needed.Store(true)
	c, err := h.fetchCipher(ctx, file)
	if err != nil {
		return nil, fmt.Errorf("cannot use the key %q of its encryption zone: %w", file.GetKeyName(), err)
	}
	return c, nil
}

func (h *Store) fetchCipher(ctx context.Context, file *hadoopproto.FileEncryptionInfoProto) (*fileCipher, error) {
	if file.GetSuite() != hadoopproto.CipherSuiteProto_AES_CTR_NOPADDING ||
		file.GetCryptoProtocolVersion() != hadoopproto.CryptoProtocolVersionProto_ENCRYPTION_ZONES {
		return nil, errors.New("its cipher is not AES/CTR/NoPadding, which is the only one that is supported")
	}
	client, err := h.KMS(ctx)
	if err != nil {
		return nil, err
	}
	if client == nil {
		return nil, errors.New("no KMS is known; set " + kms.Setting)
	}
	key, err := client.Decrypt(ctx, kms.EncryptedKey{
		Name: file.GetKeyName(), Version: file.GetEzKeyVersionName(), IV: file.Iv, Material: file.Key,
	})
	if err != nil {
		return nil, err
	}
	return newFileCipher(key, file.Iv)
}

// AddKMSToken implements store.Zoner. A job that has needed no key gets a token too, since its tasks may open other
// files, and its history or its logs may go to a zone.
func (h *Store) AddKMSToken(ctx context.Context, renewer string, job *ipc.Credentials, warn func(string)) error {
	if !h.user.Secure() {
		return nil
	}
	if h.zones.needed.Load() {
		return h.addKMSToken(ctx, renewer, job)
	}
	limited, cancel := context.WithTimeout(ctx, spareTokenTimeout)
	defer cancel()
	if err := h.addKMSToken(limited, renewer, job); err != nil && ctx.Err() == nil && !errors.Is(err, kms.ErrNotKMS) {
		warn("the job gets no token for the KMS, so it can use no encryption zone: " + err.Error())
	}
	return context.Cause(ctx)
}

func (h *Store) addKMSToken(ctx context.Context, renewer string, job *ipc.Credentials) error {
	client, err := h.KMS(ctx)
	if client == nil {
		return err
	}
	if h.noRenewer {
		renewer = ""
	}
	token, err := client.AddToken(ctx, renewer, job)
	if err != nil {
		return err
	}
	if token != nil && renewer != "" {
		h.zones.renewable.Store(token)
	}
	job.SetSecret(h.zones.secret, []byte(client.URI()))
	return nil
}

func (h *Store) keepKMSToken(ctx context.Context) error {
	token := h.zones.renewable.Load()
	if token == nil {
		return nil
	}
	client := h.zones.client // It has issued the token, and does not change after that.
	return keep(ctx, "the KMS",
		func(ctx context.Context) (time.Time, error) { return client.Renew(ctx, *token) },
		func(ctx context.Context) error { return client.Cancel(ctx, *token) })
}

// CheckReadable implements store.Locator.
func (h *Store) CheckReadable(ctx context.Context, p string) error {
	located, err := h.locate(ctx, p, 0, 0)
	if errors.Is(err, os.ErrNotExist) { // Whoever reads it will say that it has gone.
		return nil
	}
	if err == nil {
		_, err = h.cipherOf(ctx, located.FileEncryptionInfo)
	}
	return err
}
