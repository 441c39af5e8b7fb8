//go:build e2e

// Package files tests the file systems and the configuration against real Hadoop.
package files

import (
	"bytes"
	"context"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/internal/conf"
	"github.com/bobbin-mr/bobbin/internal/fs"
	"github.com/bobbin-mr/bobbin/internal/login"
)

const mib = 1 << 20

func TestMain(m *testing.M) { cluster.Main(m, cluster.Plain) }

// connect returns the cluster's file systems with some settings, each written key=value, changed.
func connect(t testing.TB, settings ...string) *fs.FS {
	t.Helper()
	c, err := conf.Load(conf.Dir())
	cluster.Must(t, err)
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		c.Set(key, value)
	}
	user, err := login.Current(c)
	cluster.Must(t, err)
	files := fs.New(c, user)
	t.Cleanup(files.Close)
	return files
}

// scratch makes a directory in HDFS for one test.
func scratch(t testing.TB) string {
	t.Helper()
	files, dir := connect(t), cluster.HDFSDir(t)
	cluster.Must(t, files.MkdirAll(t.Context(), dir, 0))
	t.Cleanup(func() { _ = files.RemoveAll(context.Background(), dir) })
	return dir
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size), byte(size >> 8)}).Read(data)
	return data
}

func put(t testing.TB, files *fs.FS, p string, data []byte) {
	t.Helper()
	cluster.Must(t, files.WriteFile(t.Context(), p, data, fs.CreateOptions{}))
}

func expectContent(t testing.TB, files *fs.FS, p string, want []byte) {
	t.Helper()
	got, err := files.ReadFile(t.Context(), p)
	if err != nil || !bytes.Equal(got, want) {
		t.Fatalf("%s: read %d bytes that differ from the %d written: %v", p, len(got), len(want), err)
	}
}

func expectError(t testing.TB, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got %v, want an error with %q", err, word)
		}
	}
}
