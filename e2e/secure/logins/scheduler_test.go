//go:build e2e

package logins

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/e2e/secure/internal/rig"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// writeWheel makes a Python package that pip can install without a network.
func writeWheel(t *testing.T, dir string) {
	var wheel bytes.Buffer
	archive := zip.NewWriter(&wheel)
	for name, text := range map[string]string{
		"loud.py":                   "def shout(text): return text.upper()\n",
		"loud-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: loud\nVersion: 1\n",
		"loud-1.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		"loud-1.dist-info/RECORD":   "",
	} {
		w, err := archive.Create(name)
		cluster.Must(t, err)
		_, err = w.Write([]byte(text))
		cluster.Must(t, err)
	}
	cluster.Must(t, errors.Join(archive.Close(), os.WriteFile(dir+"/loud-1-py3-none-any.whl", wheel.Bytes(), 0o600)))
	writeFile(t, dir+"/requirements.txt", "--no-index\n./loud-1-py3-none-any.whl\n")
}

func TestTheScriptsOfTheSchedulerPage(t *testing.T) {
	c, data, dir, bin := cluster.Current(), cluster.HDFSDir(t), t.TempDir(), t.TempDir()
	day := filepath.Base(data)
	cluster.Must(t, rig.FilesOf(t, "bob").WriteFile(t.Context(), data+"/books/"+day+"/a", []byte("a a\n"), fs.CreateOptions{}))
	cluster.Must(t, errors.Join(
		os.Symlink(cluster.Build(t, "examples/wordcount"), bin+"/wordcount"),
		os.Symlink(cluster.Build(t, "cmd/bobbin"), bin+"/bobbin"),
	))
	page, err := os.ReadFile("../../../docs/scheduler.md")
	cluster.Must(t, err)
	scripts := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(strings.NewReplacer(
		"/etc/hadoop/conf", c.ConfDir(), "etl@CORP.EXAMPLE", "bob"+realm, "/etc/etl.keytab", c.Keytab("bob"),
		"--user etl", "--user bob", "/data/", data+"/").Replace(string(page)), -1)
	emptyCache(t)
	t.Setenv("PATH", bin+":/usr/bin:/bin") // The nodes' users can read the system's Python.
	script := func(n int, day string) *exec.Cmd {
		cmd := exec.Command("sh", "-ec", scripts[n][1], "sh", day)
		cmd.Dir = dir
		return cmd
	}

	var file struct{ Jobs []bobbin.Result }
	for range 2 {
		cluster.Output(t, script(0, day))
	}
	text, err := os.ReadFile(dir + "/counts-" + day + ".json")
	cluster.Must(t, errors.Join(err, json.Unmarshal(text, &file)))
	if got := rig.Output(t, data+"/counts/"+day, "bob"); got != "a\t2\n" || file.Jobs[0].State() != bobbin.StateSucceeded {
		t.Errorf("the output is %q, and the result %s", got, text)
	}
	if cmd := script(0, "never"); cmd.Run() == nil || cmd.ProcessState.ExitCode() != 3 {
		t.Errorf("a day without input ends with %v", cmd.ProcessState)
	}

	printed := cluster.Output(t, script(1, day))
	if strings.Count(printed, " SUCCEEDED ") != 2 || !strings.Contains(printed, `"id": "`+file.Jobs[0].ID()) {
		t.Errorf("looking for the runs printed:\n%s", printed)
	}

	writeWheel(t, dir)
	writeFile(t, dir+"/map.py", "import sys, loud\nfor line in sys.stdin: print(loud.shout(line.strip()))\n")
	cluster.Output(t, script(2, day))
	if got := rig.Output(t, data+"/words/"+day, "bob"); got != "A A\t\n" {
		t.Errorf("the script wrote %q", got)
	}
}

func TestARetryEndsTheEarlierRunUnderKerberos(t *testing.T) {
	first, retry := rig.New(t, 1, 10), rig.New(t, 1, 10)
	key := "-Dbobbin.job.key=" + first.Out
	first.Hold(key)
	retry.Out = first.Out
	retry.Start(key).Succeeds("alice")
	if first.Wait(); first.Client.ProcessState.ExitCode() != 7 || !strings.Contains(first.Printed(), "killed by alice") {
		t.Errorf("the first run ended with %v:\n%s", first.Client.ProcessState, first.Printed())
	}
}

func TestAMissingKeytabIsNotAMissingFile(t *testing.T) {
	emptyCache(t)
	options, _, err := bobbin.ParseOptions(generic(withKeytab("bob", t.TempDir()+"/absent")))
	cluster.Must(t, err)
	if c, err := bobbin.NewClient(t.Context(), options); err == nil {
		if exists, err := c.Exists(t.Context(), "/tmp"); err == nil {
			t.Errorf("without a login, the client says that /tmp exists: %v", exists)
		}
	}
	job := rig.New(t, 1, 1).Start(generic(withKeytab("bob", t.TempDir()+"/absent"))...)
	if job.Wait(); job.Client.ProcessState.ExitCode() != 1 {
		t.Errorf("the client ended with %v:\n%s", job.Client.ProcessState, job.Printed())
	}
}

// Only the client knows the nameservice "far", which is the cluster's own NameNode by another name.
func TestTheResourceManagerRenewsATokenWithTheJobsSettings(t *testing.T) {
	far := generic([]string{
		"dfs.nameservices=far", "dfs.ha.namenodes.far=a,b", "mapreduce.job.hdfs-servers=hdfs://far",
		"dfs.namenode.rpc-address.far.a=" + master + ":8020", "dfs.namenode.rpc-address.far.b=" + master + ":8021",
		"dfs.client.failover.proxy.provider.far=org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",
	})
	without := rig.New(t, 1, 10).Start(far...)
	if without.Wait() || !strings.Contains(without.Printed(), "mapreduce.job.send-token-conf") {
		t.Errorf("without the setting, the client said:\n%s", without.Printed())
	}
	const names = "dfs.nameservices|dfs.(ha.namenodes|namenode.rpc-address|client.failover.proxy.provider).*"
	rig.New(t, 1, 10).Start(append(far, "-D", "mapreduce.job.send-token-conf="+names)...).Succeeds("alice")
}
