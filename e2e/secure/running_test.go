//go:build e2e

package secure

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/e2e/gated/gate"
	"github.com/bobbin-mr/bobbin/e2e/secure/internal/rig"
	"github.com/bobbin-mr/bobbin/ipc"
)

// A heldJob has finished its first map, and waits in its second.
type heldJob struct {
	*rig.Job
	finished, waiting gate.Arrival
	output            string          // This is the finished map's file.out.
	credentials       ipc.Credentials // These are the waiting worker's.
}

func hold(t *testing.T, options ...string) heldJob {
	j := heldJob{Job: rig.New(t, 2, 1000)}
	maps := j.Hold(append(options, rig.InContainers, "-Dmapreduce.job.reduce.slowstart.completedmaps=1")...)
	j.finished, j.waiting = maps[0], maps[1]
	cluster.Must(t, j.Gates.Tell(j.finished, gate.Go))
	c := cluster.Current()
	j.Until("the first map's output", func() bool {
		for _, dir := range c.LocalDirs() {
			index := c.HostPath(cluster.ShortName(j.finished.Host),
				filepath.Join(dir, "usercache/alice/appcache", j.ID(), "output", j.finished.Attempt, "file.out.index"))
			if _, err := os.Stat(index); err == nil {
				j.output = strings.TrimSuffix(index, ".index")
			}
		}
		return j.output != ""
	})
	j.credentials = rig.Credentials(t, j.waiting)
	return j
}

func (j heldJob) jobID() string   { return strings.Replace(j.ID(), "application", "job", 1) }
func (j heldJob) staging() string { return "/tmp/hadoop-yarn/staging/alice/.staging/" + j.jobID() }

func TestRunningJob(t *testing.T) {
	t.Parallel()
	job, other := hold(t), hold(t, "-Dmapreduce.job.encrypted-intermediate-data=true", "-Dmapreduce.shuffle.ssl.enabled=true")
	t.Run("workers hold only tokens for HDFS", job.checkCredentials)
	t.Run("staging is private", job.checkStaging)
	t.Run("map output", func(t *testing.T) {
		job.checkMapOutput(t, false)
		other.checkMapOutput(t, true)
	})
	t.Run("umbilical", func(t *testing.T) { job.checkUmbilical(t, other) })
	t.Run("shuffle handler", func(t *testing.T) {
		job.checkHandler(t, other, cluster.Current().Protection == "privacy")
		other.checkHandler(t, job, true)
	})
	exposed := job.exposedWhileRunning(t)
	job.Succeeds("alice")
	other.Succeeds("alice")
	t.Run("no secret is exposed", func(t *testing.T) { job.checkSecrets(t, exposed) })
}

func (j heldJob) checkCredentials(t *testing.T) {
	c, want, kinds := cluster.Current(), []string{"HDFS_DELEGATION_TOKEN"}, []string{}
	if c.Strict {
		want = append(want, "kms-dt")
	}
	for _, token := range j.credentials.Tokens {
		kinds = append(kinds, token.Kind)
	}
	if slices.Sort(kinds); !slices.Equal(kinds, want) {
		t.Errorf("a worker holds %v", j.credentials)
	}
	for _, host := range cluster.Workers {
		for _, path := range []string{c.Keytab("alice"), c.Ticket("alice"), rig.Variable(t, j.waiting, "KRB5CCNAME")} {
			if _, err := os.Stat(c.HostPath(host, strings.TrimPrefix(path, "FILE:"))); path != "" && err == nil {
				t.Errorf("%s has %s", host, path)
			}
		}
	}
}

func (j heldJob) checkStaging(t *testing.T) {
	alice, bob := rig.FilesOf(t, "alice"), rig.FilesOf(t, "bob")
	if dir, err := alice.Stat(t.Context(), j.staging()); err != nil || dir.Perm != 0o700 || dir.Owner != "alice" {
		t.Fatalf("%+v, %v", dir, err)
	}
	staged, err := alice.List(t.Context(), j.staging())
	if err != nil || len(staged) < 4 {
		t.Fatalf("%v, %v", staged, err)
	}
	for _, file := range staged {
		if _, err := bob.ReadFile(t.Context(), file.Path); !errors.Is(err, fs.ErrPermission) || file.Owner != "alice" {
			t.Errorf("bob reading %s, which is %s's: %v", file.Path, file.Owner, err)
		}
	}
	if _, err := bob.ReadFile(t.Context(), j.In+"/0"); err != nil {
		t.Errorf("bob cannot read even the public input: %v", err)
	}
}

func (j heldJob) checkMapOutput(t *testing.T, encrypted bool) {
	if data := read(t, j.output); bytes.Contains(data, []byte(j.Marker)) == encrypted || len(data) < 1000*len(j.Marker) {
		t.Errorf("with encryption %v, the map output has %d bytes and starts %.60q", encrypted, len(data), data)
	}
	for _, path := range []string{j.output, j.output + ".index"} {
		info, err := os.Stat(path)
		if cluster.Must(t, err); info.Mode() != 0o640 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

// exposedWhileRunning gathers, by place, what is gone once the job has ended.
func (j heldJob) exposedWhileRunning(t *testing.T) map[string][]byte {
	xml, err := rig.FilesOf(t, "alice").ReadFile(t.Context(), j.staging()+"/job.xml")
	cluster.Must(t, err)
	places := map[string][]byte{"job.xml": xml}
	processes := append(cluster.Current().ContainerProcesses(j.ID()), cluster.Process{PID: j.Client.Process.Pid})
	for _, p := range processes {
		for _, name := range []string{"cmdline", "environ"} {
			path := fmt.Sprint("/proc/", p.PID, "/", name)
			places[path], _ = os.ReadFile(path) // An idle worker may have gone.
		}
	}
	if len(processes) < 3 {
		t.Errorf("found only the processes %v", processes)
	}
	return places
}

var renewals = regexp.MustCompile(`/kms/v1/\?op=RENEWDELEGATIONTOKEN\S*`)

func (j heldJob) checkSecrets(t *testing.T, places map[string][]byte) {
	c := cluster.Current()
	logs, err := c.ContainerLogs(j.ID())
	cluster.Must(t, err)
	places["the containers' logs"], places["the client's output"] = []byte(logs), []byte(j.Printed())
	for _, host := range append(c.Masters(), cluster.Workers...) {
		for _, role := range c.Roles(host) {
			// The ResourceManager renews a KMS token by a request that has it in its URL, and the KMS logs that.
			places[c.Log(host, role)] = renewals.ReplaceAll(read(t, c.Log(host, role)), nil)
		}
	}
	secrets := j.credentials.Clone()
	for alias, token := range secrets.Tokens {
		secrets.SetSecret(alias, token.Password)
	}
	for name, secret := range secrets.Secrets {
		if strings.HasPrefix(name, "dfs-kms-") { // Hadoop keeps the address of the KMS among the secrets.
			continue
		}
		for place, text := range places {
			if slices.ContainsFunc(spellings(secret), func(s string) bool { return bytes.Contains(text, []byte(s)) }) {
				t.Errorf("the secret %s is in %s", name, place)
			}
		}
	}
	if len(secrets.Secrets) < 3 {
		t.Errorf("looked only for %v", secrets)
	}
}

// spellings are the ways in which bytes get printed, with base64 at each alignment within a longer text.
func spellings(secret []byte) []string {
	all := []string{
		string(secret), hex.EncodeToString(secret), fmt.Sprintf("%X", secret), fmt.Sprintf("% x", secret),
		strings.Trim(fmt.Sprintf("%d", secret), "[]"),
	}
	for skip := range 3 {
		all = append(all, base64.StdEncoding.EncodeToString(secret[skip:skip+15]),
			base64.URLEncoding.EncodeToString(secret[skip:skip+15]))
	}
	return all
}
