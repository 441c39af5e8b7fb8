//go:build e2e

package zones

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/e2e/files/site"
	"github.com/bobbin-mr/bobbin/e2e/secure/internal/rig"
	"github.com/bobbin-mr/bobbin/hadoopproto"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/kms"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
	"github.com/bobbin-mr/bobbin/ipc"
)

// Nothing listens on this port of the cluster's master.
var deadKMS = "kms://http@" + cluster.FullName(cluster.Master) + ":9699/kms"

func alice(t *testing.T) (*conf.Conf, *login.User) {
	c, err := conf.Load(conf.Dir())
	cluster.Must(t, err)
	u, err := login.Current(c)
	cluster.Must(t, err)
	return c, u
}

// keyOf returns the decrypted key of a file.
func keyOf(t *testing.T, p string) []byte {
	c, u := alice(t)
	nameNode := ipc.NewClient(u.Options(login.Service{
		Addresses: []string{cluster.FullName(cluster.Master) + ":8020"},
		Protocol:  "org.apache.hadoop.hdfs.protocol.ClientProtocol", PrincipalKey: "dfs.namenode.kerberos.principal",
	}))
	defer nameNode.Close()
	var reply hadoopproto.GetFileInfoResponseProto
	cluster.Must(t, nameNode.Call(t.Context(), "getFileInfo", &hadoopproto.GetFileInfoRequestProto{Src: &p}, &reply))
	client, err := kms.New(c, u, cluster.KMSAddress)
	cluster.Must(t, err)
	info := reply.Fs.FileEncryptionInfo
	key, err := client.Decrypt(t.Context(), kms.EncryptedKey{
		Name: info.GetKeyName(), Version: info.GetEzKeyVersionName(), IV: info.GetIv(), Material: info.GetKey(),
	})
	cluster.Must(t, err)
	return key
}

// works reports whether the KMS still takes the token in a job's credentials.
func works(t *testing.T, credentials ipc.Credentials) bool {
	c, u := alice(t)
	client, err := kms.New(c, u.WithCredentials(credentials), cluster.KMSAddress)
	cluster.Must(t, err)
	_, failures := client.Check(t.Context())
	return failures == nil
}

func TestEverythingOfAJobInZones(t *testing.T) {
	z, files, c := sharedZones(t), rig.FilesOf(t, "alice"), cluster.Current()
	job, shipped, history := newJob(t, z.first, z.second), in(z.alices), in(z.second)
	cluster.Must(t, files.WriteFile(t.Context(), shipped, []byte("shipped"), fs.CreateOptions{Perm: 0o644}))
	local := filepath.Join(t.TempDir(), "local")
	cluster.Must(t, os.WriteFile(local, []byte("local"), 0o600))
	worker := job.Hold(rig.InContainers, "-files", "hdfs://"+shipped+"#shipped,"+local,
		"-Dyarn.app.mapreduce.am.staging-dir="+in(z.first), "-Dmapreduce.jobhistory.intermediate-done-dir="+history)[0]
	for _, name := range []string{"shipped", "local"} {
		host := cluster.ShortName(worker.Host)
		target, err := os.Readlink(c.HostPath(host, filepath.Join(rig.Variable(t, worker, "PWD"), name)))
		cluster.Must(t, err)
		got, err := os.ReadFile(c.HostPath(host, target))
		if string(got) != name || !strings.Contains(target, "usercache/alice") {
			t.Errorf("%s holds %q: %v", target, got, err)
		}
	}
	job.Succeeds("alice")

	records, err := files.List(t.Context(), history+"/alice")
	cluster.Must(t, err)
	logs, err := c.ContainerLogs(job.ID())
	cluster.Must(t, err)
	shown := []byte(logs + job.Printed())
	for _, record := range records {
		data, err := files.ReadFile(t.Context(), record.Path)
		cluster.Must(t, err)
		shown = append(shown, data...)
	}
	if len(records) != 3 || !bytes.Contains(shown, []byte("<name>mapreduce.job.name</name>")) {
		t.Errorf("the history is %v", records)
	}
	for _, p := range []string{job.In + "/0", job.Out + "/part-r-00000"} {
		key := keyOf(t, p)
		for _, spelling := range []string{
			string(key), hex.EncodeToString(key),
			base64.RawURLEncoding.EncodeToString(key), base64.RawStdEncoding.EncodeToString(key),
		} {
			if bytes.Contains(shown, []byte(spelling)) {
				t.Errorf("the key of %s is in the logs or the history", p)
			}
		}
	}
}

func TestOtherWaysToRun(t *testing.T) {
	z := sharedZones(t)
	t.Run("embedded", func(t *testing.T) {
		job := newJob(t, z.alices, z.alices)
		worker := job.Hold("-jt", "local", "-Dbobbin.embedded.workers=2")[0]
		file, err := os.ReadFile(rig.Variable(t, worker, "HADOOP_TOKEN_FILE_LOCATION"))
		cluster.Must(t, err)
		credentials, err := ipc.ParseCredentials(file)
		cluster.Must(t, err)
		during := works(t, credentials)
		job.Succeeds("alice")
		if after := works(t, credentials); !during || after || strings.Contains(job.Printed(), "WARN") {
			t.Errorf("the token works during the job: %v, and after it: %v\n%s", during, after, job.Printed())
		}
	})
	t.Run("proxy user", func(t *testing.T) {
		job := newJob(t, z.first, z.first)
		job.Env = []string{"HADOOP_PROXY_USER=bob"}
		job.Start().Succeeds("bob")
	})
	t.Run("no renewal", func(t *testing.T) {
		exclude := "-Dmapreduce.job.hdfs-servers.token-renewal.exclude=" + cluster.FullName(cluster.Master)
		newJob(t, z.first, z.first).Start(exclude).Succeeds("alice")
	})
	t.Run("launcher", func(t *testing.T) {
		tokens := filepath.Join(t.TempDir(), "tokens")
		cluster.Current().Java(t, "../logins/testdata/LauncherTokens.java", tokens)
		job := newJob(t, z.alices, z.alices)
		job.Env = []string{"HADOOP_TOKEN_FILE_LOCATION=" + tokens, "KRB5CCNAME=FILE:" + tokens + ".absent"}
		job.Start().Succeeds("alice")
	})
}

// Of the three servers, only the master's runs. The ResourceManager must find it too, to renew the job's token.
func TestSeveralServersOverHTTPS(t *testing.T) {
	z, c := sharedZones(t), cluster.Current()
	cluster.Must(t, c.Start(cluster.Master, cluster.HTTPSKMS))
	t.Cleanup(func() { cluster.Must(t, c.Kill(cluster.Master, cluster.HTTPSKMS)) })
	dead := cluster.FullName("n1") + ";" + cluster.FullName("n2") + ";"
	settings := withKMS(strings.Replace(cluster.HTTPSKMSAddress, "@", "@"+dead, 1))
	newJob(t, z.first, z.second).Start(generic(settings...)...).Succeeds("alice")

	untrusting := rig.FilesOf(t, "alice", append(settings, "hadoop.ssl.client.conf=absent.xml")...)
	mustSay(t, untrusting.WriteFile(t.Context(), in(z.first), nil, fs.CreateOptions{}), "unknown authority")

	doctor := exec.Command(cluster.Build(t, "cmd/bobbin"), append([]string{"doctor"}, generic(settings...)...)...)
	mustSay(t, cluster.Output(t, doctor), "warning  KMS", cluster.FullName("n1")+":9601", cluster.FullName("n2")+":9601")
}

func TestAKeyIsRefusedBeforeSubmission(t *testing.T) {
	z, files := sharedZones(t), rig.FilesOf(t, "alice")
	shipped := in(z.alices)
	cluster.Must(t, files.WriteFile(t.Context(), shipped+"/file", nil, fs.CreateOptions{}))
	for name, start := range map[string]func(*testing.T) *rig.Job{
		"input":  func(t *testing.T) *rig.Job { return newJob(t, z.alices, "/tmp").Start(as("bob")...) },
		"output": func(t *testing.T) *rig.Job { return newJob(t, z.first, z.alices+"/new").Start(as("bob")...) },
		"file": func(t *testing.T) *rig.Job {
			return rig.New(t, 1, 1).Start(append(as("bob"), "-files", "hdfs://"+shipped+"/file")...)
		},
		"directory": func(t *testing.T) *rig.Job {
			return rig.New(t, 1, 1).Start(append(as("bob"), "-files", "hdfs://"+shipped)...)
		},
		"staging": func(t *testing.T) *rig.Job {
			return rig.New(t, 1, 1).Start(append(as("bob"), "-Dyarn.app.mapreduce.am.staging-dir="+z.alices)...)
		},
	} {
		t.Run(name, func(t *testing.T) {
			job := start(t)
			if job.Wait() || job.ID() != "" {
				t.Errorf("the job was submitted:\n%s", job.Printed())
			}
			mustSay(t, job.Printed(), z.alices, `key "alices"`, "bob")
		})
	}
	left, err := files.List(t.Context(), z.alices)
	if slices.ContainsFunc(left, func(f fs.Info) bool { return !f.IsDir && f.Owner == "bob" }) || err != nil {
		t.Errorf("the jobs left %v, %v", left, err)
	}
	if _, err := files.Stat(t.Context(), z.alices+"/new"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the output's parent was made: %v", err)
	}
}

func TestAJobOutsideZonesNeedsNoKMS(t *testing.T) {
	job := rig.New(t, 1, 10).Start(generic(withKMS(deadKMS)...)...)
	job.Succeeds("alice")
	mustSay(t, job.Printed(), "no token for the KMS", ":9699")
}

func TestOverwritingAZoneKeepsItAndItsTrash(t *testing.T) {
	z, bobs := sharedZones(t), rig.FilesOf(t, "bob")
	deleted := z.overwritten + "/.Trash/bob/Current/deleted"
	cluster.Must(t, bobs.MkdirAll(t.Context(), z.overwritten+"/.Trash/bob", 0o700))
	for _, p := range []string{deleted, z.overwritten + "/part-old"} {
		cluster.Must(t, bobs.WriteFile(t.Context(), p, []byte("bob's"), fs.CreateOptions{}))
	}
	job := rig.New(t, 1, 10)
	job.Out = z.overwritten
	job.Start("-Dbobbin.output.overwrite=true").Succeeds("alice")
	site.Expect(t, bobs, deleted, []byte("bob's"))
	if part, err := bobs.Stat(t.Context(), job.Out+"/part-r-00000"); part.Key == "" {
		t.Errorf("the output is not encrypted: %v", err)
	}
}
