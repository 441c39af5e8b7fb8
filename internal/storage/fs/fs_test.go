package fs

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
)

// settings are written key=value.
func newConf(settings ...string) *conf.Conf {
	c := conf.New()
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		c.Set(key, value)
	}
	return c
}

func newFS(t *testing.T, settings ...string) *FS {
	t.Setenv("HADOOP_USER_NAME", "ann")
	c := newConf(settings...)
	user, err := login.Current(c)
	must(t, err)
	files := New(c, user)
	t.Cleanup(files.Close)
	return files
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func second[T any](_ T, err error) error { return err }

func expectError(t *testing.T, err error, words ...string) {
	t.Helper()
	if err == nil || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(err.Error(), word) }) {
		t.Errorf("got %v, want an error with %q", err, words)
	}
}

func TestQualify(t *testing.T) {
	here, err := os.Getwd()
	must(t, err)
	const site = "fs.defaultFS=hdfs://nn:9000"
	for _, c := range []struct{ settings, path, want string }{
		{"", "a/../b/", "file:" + here + "/b"},
		{"", "FILE:///a//b", "file:/a/b"},
		{site, "in", "hdfs://nn:9000/user/ann/in"},
		{site, "/a%20b#c?d", "hdfs://nn:9000/a%20b#c?d"},
		{site, "12:30", "hdfs://nn:9000/user/ann/12:30"},
		{site, "hdfs:///a", "hdfs://nn:9000/a"},
		{site, "hdfs://other", "hdfs://other/"},
		{site, "file:/a", "file:/a"},
		{site + " dfs.user.home.dir.prefix=/home", ".", "hdfs://nn:9000/home/ann"},
		{site + " mapreduce.job.working.dir=file:/w", "../x", "file:/x"},
		{"fs.defaultFS=viewfs://v fs.viewfs.mounttable.v.homedir=/h", "x", "viewfs://v/h/ann/x"},
	} {
		if got, err := newFS(t, strings.Fields(c.settings)...).Qualify(c.path); got != c.want {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func FuzzQualify(f *testing.F) {
	for _, seed := range []string{"a", "//a", "hdfs://h:1/a/../..", "x:/", "file:///a:/b"} {
		f.Add(seed)
	}
	files := New(newConf("fs.defaultFS=hdfs://nn", "mapreduce.job.working.dir=hdfs://nn/w"), nil)
	f.Fuzz(func(t *testing.T, p string) {
		once, err := files.Qualify(p)
		if twice, _ := files.Qualify(once); err == nil && (twice != once || Join(Dir(once), Base(once)) != once) {
			t.Errorf("%q gives %q, and then %q", p, once, twice)
		}
	})
}

func TestRefusalsNameTheRemedy(t *testing.T) {
	for _, c := range []struct{ setting, path, want string }{
		{"", "", "empty"},
		{"", "webhdfs://host/a", `"webhdfs" is not supported`},
		{"", "s3a://bucket/a", `import _ "github.com/bobbin-mr/bobbin/s3"`},
		{"", "file://tmp/a", "file:///path"},
		{"", "hdfs:///a", "fs.defaultFS"},
		{"fs.defaultFS=nn", "/a", "no scheme"},
		{"dfs.ha.namenodes.ns=a", "hdfs://ns/a", "dfs.namenode.rpc-address.ns.a"},
		{"dfs.replication=0", "hdfs://127.0.0.1:1/a", "dfs.replication"},
		{"fs.hdfs.impl=org.apache.hadoop.hdfs.ViewDistributedFileSystem", "hdfs://127.0.0.1:1/a", "viewfs://"},
		{"", "viewfs://v/a", "fs.viewfs.mounttable.v.link"},
		{"fs.viewfs.mounttable.v.linkRegex.x=file:/a", "viewfs://v/a", "linkRegex"},
		{"fs.viewfs.mounttable.v.link./a=/b", "viewfs://v/a", "not a target"},
	} {
		expectError(t, second(newFS(t, c.setting).Stat(t.Context(), c.path)), c.want)
	}
}

func TestLocalFilesAreNeverReplaced(t *testing.T) {
	files, dir, ctx := newFS(t), t.TempDir(), t.Context()
	must(t, files.WriteFile(ctx, dir+"/deep/a", []byte("first"), CreateOptions{}))
	must(t, files.WriteFile(ctx, dir+"/b", []byte("2nd"), CreateOptions{}))
	for _, err := range []error{
		files.WriteFile(ctx, dir+"/deep/a", nil, CreateOptions{}), files.Rename(ctx, dir+"/b", dir+"/deep/a"),
	} {
		if !errors.Is(err, os.ErrExist) {
			t.Errorf("got %v", err)
		}
		expectError(t, err, "file:"+dir+"/deep/a")
	}
	if got, err := files.ReadFile(ctx, dir+"/deep/a"); string(got) != "first" {
		t.Errorf("got %q, %v", got, err)
	}
	if got := files.Traffic(); got != (Traffic{LocalRead: 5, LocalWritten: 8}) {
		t.Errorf("the traffic is %+v", got)
	}
}

func TestAbortRemovesOnlyAnUnfinishedFile(t *testing.T) {
	files, dir := newFS(t), t.TempDir()
	for name, finished := range map[string]bool{"whole": true, "half": false} {
		w, err := files.Create(t.Context(), Join(dir, name), CreateOptions{})
		must(t, err)
		must(t, second(io.WriteString(w, name)))
		if finished {
			must(t, w.Close())
		}
		w.Abort()
		if _, err := os.Stat(Join(dir, name)); (err == nil) != finished {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestLocalOddities(t *testing.T) {
	files, dir := newFS(t), t.TempDir()
	must(t, syscall.Mkfifo(dir+"/pipe", 0o600))
	expectError(t, second(files.Stat(t.Context(), dir+"/pipe")), "neither a regular file")
	must(t, os.Symlink("nowhere", dir+"/link"))
	_, err := files.List(t.Context(), dir)
	if expectError(t, err, "link"); errors.Is(err, os.ErrNotExist) {
		t.Error("a broken link passes for a missing directory")
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := files.MkdirAll(ended, dir+"/late", 0); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
