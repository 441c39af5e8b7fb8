//go:build e2e

// Package yarn tests S3 with the bobbin command on a cluster, and against Hadoop's own client for S3.
package yarn

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/e2e/s3/server"
)

var (
	weed *server.Server
	must = cluster.Must
)

func TestMain(m *testing.M) {
	server.Isolate()
	if !cluster.Inside() {
		cluster.Main(m, cluster.Plain)
		return
	}
	var err error
	if weed, err = server.Start(); err != nil {
		panic(err)
	}
	defer weed.Stop()
	m.Run()
}

// A rig is a directory of a test's own, and a proxy on the client's host that the nodes can reach.
type rig struct {
	*server.Proxy
	t        *testing.T
	key, dir string
}

func newRig(t *testing.T) rig {
	p, err := weed.Proxy(cluster.Address(cluster.Client))
	must(t, err)
	t.Cleanup(p.Close)
	key := rand.Text()
	return rig{p, t, key, "s3a://" + server.Bucket + "/" + key}
}

// options have no keys.
func (r rig) options() []string {
	const noRole = "AWS_EC2_METADATA_DISABLED=true"
	return []string{
		"-Dfs.s3a.endpoint=" + r.URL, "-Dfs.s3a.path.style.access=true", "-Dfs.s3a.endpoint.region=us-east-1",
		"-Dyarn.app.mapreduce.am.env=" + noRole, "-Dmapreduce.map.env=" + noRole, "-Dmapreduce.reduce.env=" + noRole,
	}
}

var keyOptions = []string{"-Dfs.s3a.access.key=" + server.AccessKey, "-Dfs.s3a.secret.key=" + server.SecretKey}

func (r rig) bobbin(command string, args ...string) *exec.Cmd {
	args = slices.Concat([]string{command}, r.options(), args)
	return cluster.Current().Command(cluster.Client, cluster.Build(r.t, "cmd/bobbin"), args...)
}

func (r rig) contents(dir string) map[string]string {
	r.t.Helper()
	objects, uploads, err := weed.Contents(r.key + "/" + dir)
	if must(r.t, err); len(uploads) > 0 {
		r.t.Errorf("the uploads %q are open", uploads)
	}
	return objects
}

// hadoopAWS returns the class path of Hadoop's client for S3, which it fetches into the user's cache.
func hadoopAWS(t *testing.T) string {
	cache, err := os.UserCacheDir()
	must(t, err)
	dir := filepath.Join(cache, "bobbin-e2e", "hadoop-aws")
	for _, artifact := range []string{
		"org.apache.hadoop:hadoop-aws:3.4.2", "software.amazon.awssdk:bundle:2.29.52",
		"software.amazon.s3.analyticsaccelerator:analyticsaccelerator-s3:1.2.1",
	} {
		parts := strings.Split(artifact, ":")
		if _, err := os.Stat(filepath.Join(dir, parts[1]+"-"+parts[2]+".jar")); err != nil {
			cluster.Output(t, cluster.Outside("mvn", "-B", "-q", "dependency:copy", "-Dartifact="+artifact, "-DoutputDirectory="+dir))
		}
	}
	return dir + "/*"
}

func TestHadoopReadsWhatAJobHasMadeOfItsFiles(t *testing.T) {
	r, c, local := newRig(t), cluster.Current(), t.TempDir()
	stores := "jceks://hdfs" + cluster.HDFSDir(t) + "/keys.jceks"
	for alias, value := range map[string]string{
		"fs.s3a.access.key": server.AccessKey, "fs.s3a.bucket.data.secret.key": server.SecretKey,
	} {
		c.Run(t, "hadoop", "org.apache.hadoop.security.alias.CredentialShell", "create", alias, "-value", value, "-provider", stores)
	}
	keys := "-Dhadoop.security.credential.provider.path=" + stores
	hadoop := func(args ...string) string {
		cmd := c.Command(cluster.Client, "hadoop", slices.Concat([]string{"fs", keys}, r.options(), []string{
			"-Dfs.s3a.aws.credentials.provider=org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
		}, args)...)
		cmd.Env = append(cmd.Env, "HADOOP_CLASSPATH="+hadoopAWS(t))
		return cluster.Output(t, cmd)
	}
	var text strings.Builder
	for i := range 700_000 {
		fmt.Fprintf(&text, "line%07d\tx\n", i)
	}
	must(t, os.Mkdir(local+"/in", 0o755))
	must(t, os.WriteFile(local+"/in/a b+c", []byte(text.String()), 0o644))
	must(t, os.WriteFile(local+"/upper.sh", []byte("#!/bin/sh\nexec tr a-z A-Z\n"), 0o755))
	hadoop("-put", "-d", local, r.dir)

	cluster.Output(t, r.bobbin("streaming", keys, "-Dfs.s3a.block.size=4m", "-Dfs.s3a.multipart.size=5m",
		"-Dmapreduce.jobhistory.intermediate-done-dir="+r.dir+"/history", "-files", r.dir+"/upper.sh",
		"-input", r.dir+"/in", "-output", r.dir+"/out", "-mapper", "upper.sh", "-reducer", "cat"))
	want := strings.ToUpper(text.String())
	if got := hadoop("-cat", r.dir+"/out/part-*"); got != want {
		t.Errorf("Hadoop reads %d bytes, which are not the %d that were wanted", len(got), len(want))
	}
	if got := cluster.Output(t, r.bobbin("text", keys, r.dir+"/out/part-*")); got != want {
		t.Errorf("bobbin text reads %d bytes, which are not the %d that were wanted", len(got), len(want))
	}
	if names := slices.Sorted(maps.Keys(r.contents("history"))); len(names) != 3 || !strings.HasSuffix(names[0], ".jhist") {
		t.Errorf("the history is %q", names)
	}
}

func TestKeysReachTasksAndNothingThatOthersRead(t *testing.T) {
	r, c := newRig(t), cluster.Current()
	must(t, weed.Put(r.key+"/in/1", []byte("a\n")))
	for source, given := range map[string]struct{ options, env []string }{
		"settings":    {options: keyOptions},
		"environment": {env: []string{"AWS_ACCESS_KEY_ID=" + server.AccessKey, "AWS_SECRET_ACCESS_KEY=" + server.SecretKey}},
	} {
		staging := cluster.HDFSDir(t)
		cmd := r.bobbin("streaming", append(given.options, "-Dmapreduce.task.files.preserve.failedtasks=true",
			"-Dyarn.app.mapreduce.am.staging-dir="+staging, "-Dmapreduce.jobhistory.intermediate-done-dir="+r.dir+"/"+source+"/history",
			"-input", r.dir+"/in", "-output", r.dir+"/"+source+"/out", "-mapper", "env", "-numReduceTasks", "0")...)
		cmd.Env = append(cmd.Env, given.env...)
		said, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, said)
		}
		logs, err := c.ContainerLogs(cluster.ApplicationID(string(said)))
		must(t, err)
		for place, text := range map[string]string{
			"the client's messages and the logs":    string(said) + logs,
			"the staged files":                      c.Run(t, "hdfs", "dfs", "-cat", staging+"/*/.staging/job_*/job.*"),
			"the history and a command's variables": fmt.Sprint(r.contents(source)),
		} {
			if !strings.Contains(text, r.dir) || strings.Contains(text, server.SecretKey) || strings.Contains(text, server.AccessKey) {
				t.Errorf("%s lack the job's paths, or hold a key from its %s", place, source)
			}
		}
	}
}

func TestRestartedMasterFinishesTheCommit(t *testing.T) {
	const reducers = 6
	r, c := newRig(t), cluster.Current()
	for name, text := range map[string]string{
		"in/1":           "a\tnew\nb\tnew\nc\tnew\nd\tnew\ne\tnew\nf\tnew\n",
		"out/part-00000": "old", "out/part-00009": "old", "out/_SUCCESS": "",
	} {
		must(t, weed.Put(r.key+"/"+name, []byte(text)))
	}
	var completed, started atomic.Int64
	var killed atomic.Bool
	r.Set(func(w http.ResponseWriter, request *http.Request, real http.Handler) {
		switch kind := server.Kind(request); {
		case !strings.Contains(request.URL.Path, "/part-"):
		case kind == "start":
			started.Add(1)
		case kind == "complete" && !killed.Load() && completed.Add(1) > reducers/2:
			<-request.Context().Done()
			return
		}
		real.ServeHTTP(w, request)
	})
	log, err := os.Create(t.TempDir() + "/log")
	must(t, err)
	defer log.Close()
	cmd := r.bobbin("streaming", slices.Concat(keyOptions, []string{"-Dmapreduce.reduce.speculative=false", "-overwrite",
		"-input", r.dir + "/in", "-output", r.dir + "/out", "-mapper", "cat", "-numReduceTasks", fmt.Sprint(reducers)})...)
	cmd.Stderr = log
	must(t, cmd.Start())
	cluster.Await(t, "the commit", func() bool { return completed.Load() == reducers })
	if half, _, err := weed.Contents(r.key + "/out"); err != nil || slices.Contains(slices.Collect(maps.Keys(half)), "_SUCCESS") {
		t.Errorf("half way, the output is %q, %v", half, err)
	}
	said, err := os.ReadFile(log.Name())
	must(t, err)
	id := cluster.ApplicationID(string(said))
	masters, err := c.Attempts(id)
	must(t, err)
	killed.Store(true)
	for _, p := range c.ContainerProcesses(id) {
		if p.Container == masters[0].ContainerID {
			_ = p.Signal(syscall.SIGKILL) // It may have ended with another.
		}
	}
	must(t, cmd.Wait())
	out := r.contents("out")
	_, marked := out["_SUCCESS"]
	all := []byte(strings.Join(slices.Sorted(maps.Values(out)), ""))
	if !marked || len(out) != reducers+1 || bytes.Count(all, []byte("\tnew\n")) != 6 || bytes.Contains(all, []byte("old")) {
		t.Errorf("the output is %q", out)
	}
	if masters, err = c.Attempts(id); len(masters) != 2 || started.Load() != reducers {
		t.Errorf("%d masters had %d files uploaded: %v", len(masters), started.Load(), err)
	}
}

func TestDoctorChecksABucket(t *testing.T) {
	r := newRig(t)
	said := cluster.Output(t, r.bobbin("doctor", append(slices.Clone(keyOptions), r.dir+"/dir")...))
	if !strings.Contains(said, "committed, overwritten and read") || len(r.contents("dir")) > 0 {
		t.Errorf("the doctor left %q, and said\n%s", r.contents("dir"), said)
	}
	wrong, err := r.bobbin("doctor", keyOptions[0], "-Dfs.s3a.secret.key=wrong", r.dir).Output()
	if err == nil || !strings.Contains(string(wrong), "check fs.s3a.secret.key") {
		t.Errorf("with a wrong key, the doctor ended with %v, and said\n%s", err, wrong)
	}
}
