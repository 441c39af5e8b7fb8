//go:build e2e

// Package jobs runs whole jobs on a real cluster, as their users would, and compares them with Hadoop's.
package jobs

import (
	"errors"
	"log"
	"os"
	"os/exec"
	"os/user"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/e2e/pytools"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

func TestMain(m *testing.M) {
	bobbin.Init()
	if _, err := pytools.Install(); err != nil { // Inside the cluster there is no way to PyPI.
		log.Fatal(err)
	}
	cluster.Main(m, cluster.Plain)
}

// inContainers keeps a small job out of the ApplicationMaster's container.
const inContainers = "-Dmapreduce.job.ubertask.enable=false"

// site is the cluster, and a fresh directory in its HDFS.
type site struct {
	*cluster.Cluster
	t   testing.TB
	fs  *fs.FS
	dir string
}

func newSite(t testing.TB) site {
	c := cluster.Current()
	settings, err := conf.Load(c.ConfDir())
	cluster.Must(t, err)
	who, err := login.Current(settings)
	cluster.Must(t, err)
	s := site{c, t, fs.New(settings, who), cluster.HDFSDir(t)}
	t.Cleanup(s.fs.Close)
	return s
}

func (s site) path(name string) string { return s.dir + "/" + name }

func (s site) put(name, content string) string {
	s.t.Helper()
	cluster.Must(s.t, s.fs.WriteFile(s.t.Context(), s.path(name), []byte(content), fs.CreateOptions{}))
	return s.path(name)
}

// parts returns the contents of a finished job's files, which must have these names.
func (s site) parts(dir string, names ...string) (contents []string) {
	s.t.Helper()
	infos, err := s.fs.List(s.t.Context(), dir)
	cluster.Must(s.t, err)
	var found []string
	for _, info := range infos {
		if name := fs.Base(info.Path); name != "_partition.lst" {
			found = append(found, name)
		}
	}
	if want := append([]string{"_SUCCESS"}, names...); !slices.Equal(found, want) {
		s.t.Fatalf("%s holds %q, want %q", dir, found, want)
	}
	for _, name := range names {
		data, err := s.fs.ReadFile(s.t.Context(), dir+"/"+name)
		cluster.Must(s.t, err)
		contents = append(contents, string(data))
	}
	return contents
}

func (s site) absent(path string) {
	s.t.Helper()
	if _, err := s.fs.Stat(s.t.Context(), path); !errors.Is(err, os.ErrNotExist) {
		s.t.Errorf("%s exists (%v)", path, err)
	}
}

func (s site) command(name string, args ...string) *exec.Cmd {
	return s.Command(cluster.Client, name, args...)
}

func (s site) example(name string, args ...string) *exec.Cmd {
	return s.command(cluster.Build(s.t, "examples/"+name), args...)
}

// hadoopExample runs one of Hadoop's own, with its local runner: the answers are the same, and far quicker.
func (s site) hadoopExample(name string, args ...string) string {
	return s.succeed(s.command("hadoop", append([]string{"jar", s.ExamplesJar(), name, "-jt", "local"}, args...)...))
}

// succeed returns all that a command printed.
func (s site) succeed(cmd *exec.Cmd) string {
	s.t.Helper()
	printed, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%v: %v\n%s", cmd.Args, err, printed)
	}
	return string(printed)
}

// ended checks that the job which a client's output names has the given status, and has left nothing staged.
func (s site) ended(printed, status string) cluster.Application {
	s.t.Helper()
	app, err := s.AwaitEnd(cluster.ApplicationID(printed))
	cluster.Must(s.t, err)
	if app.FinalStatus != status {
		s.t.Errorf("YARN says %s, want %s: %s", app.FinalStatus, status, app.Diagnostics)
	}
	me, err := user.Current()
	cluster.Must(s.t, err)
	root := "/tmp/hadoop-yarn/staging/" + me.Username + "/.staging"
	if info, err := s.fs.Stat(s.t.Context(), root); err != nil || info.Perm != 0o700 {
		s.t.Errorf("%s has mode %v (%v)", root, info.Perm, err)
	}
	s.absent(root + "/" + strings.Replace(app.ID, "application", "job", 1))
	return app
}

// counter finds the last value that a client printed for a counter, or else 0.
func counter(printed, name string) (n int64) {
	for _, m := range regexp.MustCompile(`(?m)^\s+`+regexp.QuoteMeta(name)+`=(\d+)$`).FindAllStringSubmatch(printed, -1) {
		n, _ = strconv.ParseInt(m[1], 10, 64)
	}
	return n
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func same(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %.200q, want %.200q", got, want)
	}
}

var twoParts = []string{"part-r-00000", "part-r-00001"}
