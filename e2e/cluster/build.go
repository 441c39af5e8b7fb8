package cluster

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
)

var binaries sync.Map // It maps a package to a func() (string, error).

// Build compiles a Go main package, once per run, into a static binary that every host sees. The package
// is named by its import path or, as "examples/wordcount" is, by its directory in this module.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	binary, err := BuildBinary(pkg)
	Must(t, err)
	return binary
}

// BuildBinary is Build for a program that RunInside started.
func BuildBinary(pkg string) (string, error) {
	if first, _, _ := strings.Cut(pkg, "/"); !strings.Contains(first, ".") {
		pkg = "github.com/bobbin-mr/bobbin/" + pkg
	}
	once, _ := binaries.LoadOrStore(pkg, sync.OnceValues(func() (string, error) {
		dir, err := os.MkdirTemp(os.Getenv(scratchVariable), "build")
		if err != nil {
			return "", err
		}
		binary := filepath.Join(dir, path.Base(pkg))
		build := Outside("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, pkg)
		build.Env = append(build.Env, "CGO_ENABLED=0")
		return binary, runAll(build)
	}))
	return once.(func() (string, error))()
}

// Outside prepares a command that runs on this machine as it was before Main, where it can fetch
// packages. It does not see t.TempDir, which is on the Client host's disk; SharedDir works.
func Outside(name string, args ...string) *exec.Cmd {
	pid, err := strconv.Atoi(os.Getenv(outsideVariable))
	if err != nil {
		panic("cluster.Outside needs a TestMain that calls cluster.Main")
	}
	cmd := enter(pid, name, args...)
	cmd.Env = strings.Split(strings.TrimSuffix(procFile(pid, "environ"), "\x00"), "\x00")
	return cmd
}

// Java runs JavaCommand and returns its standard output.
func (c *Cluster) Java(t testing.TB, source string, args ...string) string {
	t.Helper()
	return Output(t, c.JavaCommand(t, source, args...))
}

// JavaCommand compiles a Java source file against Hadoop's jars, unless that is cached, and prepares to
// run its main class on the Client host. The class may be in any package, such as one of Hadoop's.
func (c *Cluster) JavaCommand(t testing.TB, source string, args ...string) *exec.Cmd {
	t.Helper()
	return c.withClass(t, source, func(class string) *exec.Cmd {
		return c.Command(Client, "hadoop", append([]string{class}, args...)...)
	})
}

// SuperuserJava is JavaCommand for the administrator, on Master.
func (c *Cluster) SuperuserJava(t testing.TB, source string, args ...string) *exec.Cmd {
	t.Helper()
	return c.withClass(t, source, func(class string) *exec.Cmd {
		return c.Superuser("hadoop", append([]string{class}, args...)...)
	})
}

func (c *Cluster) withClass(t testing.TB, source string, command func(class string) *exec.Cmd) *exec.Cmd {
	t.Helper()
	text, err := os.ReadFile(source)
	Must(t, err)
	classes := filepath.Join(c.Home, "compiled", fmt.Sprintf("%x", sha256.Sum256(text)))
	Must(t, c.compileJava(source, classes))
	cmd := command(mainClass(source, string(text)))
	cmd.Env = append(cmd.Env, "HADOOP_CLASSPATH="+classes)
	return cmd
}

func (c *Cluster) compileJava(source, classes string) error {
	unlock, err := lock(classes+".lock", exclusive)
	if err != nil {
		return err
	}
	defer unlock()
	if exists(classes) {
		return nil
	}
	if err := makeDirs(classes+".new", "."); err != nil {
		return err
	}
	err = runAll(exec.Command(filepath.Join(c.JavaHome, "bin", "javac"), "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC",
		"-proc:none", "-encoding", "UTF-8", "-cp", filepath.Join(c.Home, "lib", "*"), "-d", classes+".new", source))
	if err != nil {
		return err
	}
	return os.Rename(classes+".new", classes)
}

func mainClass(source, text string) string {
	class := strings.TrimSuffix(filepath.Base(source), ".java")
	for line := range strings.Lines(text) {
		if pkg, ok := strings.CutPrefix(line, "package "); ok {
			return strings.TrimRight(pkg, "; \r\n") + "." + class
		}
	}
	return class
}
