package credstore

import (
	"crypto/sha1"
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/bobbin-mr/bobbin/internal/testkit/alloctest"
)

// The file was made by keytool, which added a key pair, and then by Hadoop 3.5.0's "hadoop credential create".
func sample(t testing.TB) []byte {
	file, err := os.ReadFile("testdata/secrets.jceks")
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestHadoopsSecretsAreRead(t *testing.T) {
	s, err := Parse(sample(t), "sesame")
	if err != nil {
		t.Fatal(err)
	}
	for alias, want := range map[string]string{
		"fs.s3a.access.key": "an-access-key", "fs.s3a.bucket.Logs.secret.key": "sécret/+key", "pair": "", "other": "",
	} {
		if got, found, err := s.Secret(alias); got != want || found != (want != "") || err != nil {
			t.Errorf("%s: got %q, %v, %v", alias, got, found, err)
		}
	}
	if _, err := Parse(sample(t), "none"); !errors.Is(err, ErrPassword) {
		t.Errorf("a wrong password gives %v", err)
	}
}

func FuzzParse(f *testing.F) {
	file := sample(f)
	f.Add(file[:len(file)-sha1.Size])
	f.Fuzz(func(t *testing.T, body []byte) {
		alloctest.Within(t, alloctest.For(body), func() {
			_, _ = Parse(slices.Concat(body, checksum(body, "sesame")), "sesame")
		})
	})
}
