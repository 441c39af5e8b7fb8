package s3

import (
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// encryption is how the store is asked to encrypt new objects.
type encryption struct {
	Setting   string // This is the setting that asks for it. It is empty if none does.
	Algorithm types.ServerSideEncryption
	KMSKey    *string
	// Under SSE-C, every request for an object carries these.
	CustomerAlgorithm, CustomerKey, CustomerKeyMD5 *string
}

// readEncryption quotes no value in its errors, since a key may have been put in the wrong setting.
func readEncryption(s *secrets) (encryption, error) {
	algorithm, setting := s.get("encryption.algorithm", "server-side-encryption-algorithm")
	key, keySetting := s.get("encryption.key", "server-side-encryption.key")
	// EMR's own file system has other settings. Passing over them would write in the clear, or read ciphertext as records.
	emr := func(name string) bool { return strings.EqualFold(strings.TrimSpace(s.conf.Get(name, "")), "true") }
	if emr("fs.s3.cse.enabled") {
		return encryption{}, errors.New("fs.s3.cse.enabled is true, but bobbin does no encryption in the client")
	}
	if algorithm == "" && emr("fs.s3.enableServerSideEncryption") {
		return encryption{}, fmt.Errorf("fs.s3.enableServerSideEncryption asks for encryption; say which in %s", setting)
	}
	e := encryption{Setting: setting}
	switch strings.ToUpper(algorithm) {
	case "":
		if key != "" {
			return e, fmt.Errorf("%s is set, but %s does not say how to use it", keySetting, setting)
		}
		return encryption{}, nil
	case "AES256":
		if e.Algorithm = types.ServerSideEncryptionAes256; key != "" {
			return e, fmt.Errorf("%s is AES256, which takes no key, but %s is set", setting, keySetting)
		}
	case "SSE-KMS":
		e.Algorithm, e.KMSKey = types.ServerSideEncryptionAwsKms, optional(key)
	case "DSSE-KMS":
		e.Algorithm, e.KMSKey = types.ServerSideEncryptionAwsKmsDsse, optional(key)
	case "SSE-C":
		raw, err := base64.StdEncoding.DecodeString(key)
		if err != nil || len(raw) != 32 {
			return e, fmt.Errorf("%s is SSE-C, so %s must be 32 bytes in base64", setting, keySetting)
		}
		sum := md5.Sum(raw)
		e.CustomerAlgorithm, e.CustomerKey, e.CustomerKeyMD5 = new("AES256"), &key, new(base64.StdEncoding.EncodeToString(sum[:]))
	default:
		return e, fmt.Errorf("%s must be AES256, SSE-KMS, DSSE-KMS or SSE-C; bobbin does no encryption in the client", setting)
	}
	return e, nil
}

// confirm fails unless a reply says that the object is encrypted as was asked. Some stores ignore the request.
func (e encryption) confirm(algorithm types.ServerSideEncryption, customerAlgorithm *string) error {
	if e.Algorithm != "" && algorithm != e.Algorithm || e.CustomerAlgorithm != nil && customerAlgorithm == nil {
		return fmt.Errorf("the store does not encrypt objects as %s asks", e.Setting)
	}
	return nil
}
