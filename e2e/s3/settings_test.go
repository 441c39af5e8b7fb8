//go:build e2e

package s3

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/s3/server"
)

// inRegion refuses what is signed for another region, as AWS does.
func inRegion(region string) server.Fault {
	return func(w http.ResponseWriter, r *http.Request, real http.Handler) {
		if strings.Contains(r.Header.Get("Authorization"), "/"+region+"/s3/") {
			real.ServeHTTP(w, r)
			return
		}
		w.Header().Set("x-amz-bucket-region", region)
		server.Refuse(w, http.StatusMovedPermanently, "PermanentRedirect", "The bucket must be addressed using another endpoint.")
	}
}

func TestWrongSettingIsNamedInOneLineBeforeSubmission(t *testing.T) {
	r := newRig(t)
	r.put("in/a", "a\n")
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<html>Hello</html>")
	}))
	defer page.Close()
	nothing := httptest.NewServer(http.NotFoundHandler())
	defer nothing.Close()
	closed := httptest.NewServer(nil)
	closed.Close()
	junk := filepath.Join(t.TempDir(), "junk")
	must(t, os.WriteFile(junk, []byte("junk"), 0o600))
	refused := func(r *rig, dir, want string) {
		t.Helper()
		_, err := copyJob.Start(t.Context(), r.client(), copying{In: dir + "/in", Out: dir + "/out"})
		if says(t, err, want); err != nil && (strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), "hush")) {
			t.Errorf("the message has several lines, or a secret: %v", err)
		}
	}
	for settings, want := range map[string]string{
		"fs.s3a.access.key=hush":                                          "check fs.s3a.access.key",
		"fs.s3a.secret.key=hush":                                          "check fs.s3a.secret.key",
		"fs.s3a.bucket.data.secret.key=hush":                              "check fs.s3a.bucket.data.secret.key",
		"fs.s3a.secret.key=":                                              "needs fs.s3a.secret.key",
		"fs.s3a.secret.key= fs.s3a.access.key=":                           "no keys were found; set fs.s3a.access.key",
		"fs.s3a.endpoint=" + closed.URL:                                   "check fs.s3a.endpoint",
		"fs.s3a.endpoint=" + page.URL:                                     "check fs.s3a.endpoint",
		"fs.s3a.endpoint=" + nothing.URL:                                  "check fs.s3a.endpoint",
		"fs.s3a.endpoint=" + r.URL[len("http://"):]:                       "check fs.s3a.endpoint",
		"fs.s3a.bucket.data.endpoint=" + closed.URL:                       "check fs.s3a.bucket.data.endpoint",
		"fs.s3a.encryption.algorithm=CSE-KMS":                             "fs.s3a.encryption.algorithm must be",
		"fs.s3.cse.enabled=true":                                          "no encryption in the client",
		"fs.s3.enableServerSideEncryption=true":                           "say which in fs.s3a.encryption.algorithm",
		"fs.s3a.encryption.algorithm=SSE-C":                               "fs.s3a.encryption.key must be 32 bytes",
		"fs.s3a.encryption.key=hush":                                      "fs.s3a.encryption.key is set, but",
		"fs.s3a.aws.credentials.provider=com.example.Vault":               "the Java class Vault",
		"fs.s3a.delegation.token.binding=com.example.Broker":              "fs.s3a.delegation.token.binding",
		"hadoop.security.credential.provider.path=jceks://file" + junk:    "not a JCEKS file",
		"fs.s3a.aws.credentials.provider=AnonymousAWSCredentialsProvider": "check fs.s3a.aws.credentials.provider",
	} {
		refused(r.with(strings.Fields(settings)...), r.dir, want)
	}
	refused(r, "s3a://absent", "there is no bucket absent")
	r.Set(inRegion("eu-west-1"))
	refused(r.with("fs.s3a.endpoint.region=us-west-2"), r.dir, "eu-west-1, not us-west-2; change fs.s3a.endpoint.region")
	refused(r, "s3a://key:hush@data", "fs.s3a.secret.key")
	r.holds("out")
}

func TestRegionIsFoundIfNoneIsSet(t *testing.T) {
	r := newRig(t)
	r.put("in/a", "a\n")
	r.Set(inRegion("eu-west-1"))
	must(t, r.copy(copying{}))
	r.holds("out", "_SUCCESS", "", "part-m-00000", "a\n")
}

func TestKeysComeFromTheEnvironmentAProfileOrTheBucketsOwnSettings(t *testing.T) {
	r := newRig(t, "fs.s3a.access.key=", "fs.s3a.secret.key=")
	r.put("f", "text")
	reads := func(t *testing.T, r *rig) {
		_, err := r.files().ReadFile(t.Context(), r.dir+"/f")
		must(t, err)
	}
	t.Run("environment", func(t *testing.T) {
		t.Setenv("AWS_ACCESS_KEY_ID", server.AccessKey)
		t.Setenv("AWS_SECRET_ACCESS_KEY", server.SecretKey)
		reads(t, r)
	})
	t.Run("profile", func(t *testing.T) {
		file := filepath.Join(t.TempDir(), "credentials")
		text := "[default]\naws_access_key_id=" + server.AccessKey + "\naws_secret_access_key=" + server.SecretKey + "\n"
		must(t, os.WriteFile(file, []byte(text), 0o600))
		t.Setenv("AWS_SHARED_CREDENTIALS_FILE", file)
		reads(t, r)
	})
	reads(t, r.with("fs.s3a.access.key=other", "fs.s3a.secret.key=other", "fs.s3a.bucket.other.secret.key=other",
		"fs.s3a.bucket.data.access.key="+server.AccessKey, "fs.s3a.bucket.data.secret.key="+server.SecretKey))
}

func TestRoleIsAssumedAndItsTokenIsSent(t *testing.T) {
	sts := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("RoleArn") != "arn:aws:iam::1:role/etl" || !strings.Contains(r.Header.Get("Authorization"), "=base/") {
			server.Refuse(w, http.StatusForbidden, "AccessDenied", "")
			return
		}
		fmt.Fprint(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>role</AccessKeyId>
			<SecretAccessKey>secret</SecretAccessKey><SessionToken>token</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration>
			</Credentials></AssumeRoleResult></AssumeRoleResponse>`)
	}))
	defer sts.Close()
	r := newRig(t, "fs.s3a.access.key=base", "fs.s3a.assumed.role.sts.endpoint="+sts.URL,
		"fs.s3a.aws.credentials.provider=org.apache.hadoop.fs.s3a.auth.AssumedRoleCredentialProvider")
	r.Set(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		if strings.Contains(r.Header.Get("Authorization"), "=role/") && r.Header.Get("X-Amz-Security-Token") == "token" {
			server.Refuse(w, http.StatusNotFound, "NoSuchKey", "")
		} else {
			server.Refuse(w, http.StatusBadRequest, "InvalidToken", "")
		}
	})
	read := func(settings ...string) error {
		_, err := r.with(settings...).files().ReadFile(t.Context(), r.dir+"/f")
		return err
	}
	own := []string{"fs.s3a.aws.credentials.provider=", "fs.s3a.access.key=role"}
	for _, settings := range [][]string{
		{"fs.s3a.assumed.role.arn=arn:aws:iam::1:role/etl"}, append(own, "fs.s3a.session.token=token"),
	} {
		if err := read(settings...); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("with %s: %v", settings, err)
		}
	}
	says(t, read("fs.s3a.assumed.role.arn=arn:aws:iam::1:role/other"), "fs.s3a.assumed.role.arn cannot be assumed")
	says(t, read(append(own, "fs.s3a.session.token=old")...), "renew fs.s3a.session.token")
}

func TestEncryption(t *testing.T) {
	r := newRig(t)
	r.put("in/a", "a\n")
	must(t, r.with("fs.s3a.server-side-encryption-algorithm=AES256").copy(copying{}))
	if how, err := weed.Encryption(r.key + "/out/part-m-00000"); how != "AES256" {
		t.Errorf("the file's encryption is %q, %v", how, err)
	}

	in := filepath.Join(t.TempDir(), "in")
	must(t, os.WriteFile(in, []byte("private\n"), 0o600))
	keyed := r.with("fs.s3a.encryption.algorithm=SSE-C", "fs.s3a.encryption.key="+base64.StdEncoding.EncodeToString(noise(32)))
	must(t, keyed.copy(copying{In: in, Out: r.dir + "/keyed"}))
	if got, err := keyed.files().ReadFile(t.Context(), r.dir+"/keyed/part-m-00000"); string(got) != "private\n" {
		t.Errorf("with the key, the file gives %q, %v", got, err)
	}
	if got, err := r.files().ReadFile(t.Context(), r.dir+"/keyed/part-m-00000"); err == nil {
		t.Errorf("without the key, the file gives %q", got)
	}

	r.Set(func(w http.ResponseWriter, r *http.Request, real http.Handler) {
		reply := httptest.NewRecorder()
		real.ServeHTTP(reply, r)
		reply.Header().Del("x-amz-server-side-encryption")
		relay(w, reply, reply.Body.Len())
	})
	says(t, r.with("fs.s3a.encryption.algorithm=AES256").copy(copying{Out: r.dir + "/plain"}),
		"does not encrypt objects as fs.s3a.encryption.algorithm asks")
	r.holds("plain")
}
