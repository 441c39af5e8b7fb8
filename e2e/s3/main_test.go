//go:build e2e

// Package s3 tests embedded jobs and the store itself against SeaweedFS. It needs no cluster.
package s3

import (
	"crypto/rand"
	"fmt"
	"log"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/e2e/s3/server"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
	_ "github.com/bobbin-mr/bobbin/s3"
)

var weed *server.Server

func TestMain(m *testing.M) {
	bobbin.Init()
	if os.Getenv(cluster.ListVariable) != "" {
		fmt.Println("[]")
		return
	}
	server.Isolate()
	var err error
	if weed, err = server.Start(); err != nil {
		log.Fatal(err)
	}
	defer weed.Stop()
	m.Run()
}

var must = cluster.Must

// A rig is a directory of a test's own, and a proxy through which to reach it.
type rig struct {
	*server.Proxy
	t        testing.TB
	key, dir string
	settings map[string]string
}

func newRig(t testing.TB, settings ...string) *rig {
	p, err := weed.Proxy("127.0.0.1")
	must(t, err)
	t.Cleanup(p.Close)
	r := &rig{Proxy: p, t: t, key: rand.Text(), settings: p.Settings()}
	r.dir = "s3a://" + server.Bucket + "/" + r.key
	return r.with("fs.s3a.retry.interval=2ms", "fs.s3a.retry.throttle.interval=1ms", "bobbin.replay.dir=none").with(settings...)
}

// with returns the rig with more settings, each written as for -D. One with no value is removed.
func (r *rig) with(settings ...string) *rig {
	next := *r
	next.settings = maps.Clone(r.settings)
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		if next.settings[name] = value; value == "" {
			delete(next.settings, name)
		}
	}
	return &next
}

func (r *rig) files() *fs.FS {
	c := conf.New()
	for name, value := range r.settings {
		c.Set(name, value)
	}
	user, err := login.Current(c)
	must(r.t, err)
	files := fs.New(c, user)
	r.t.Cleanup(files.Close)
	return files
}

func (r *rig) client() *bobbin.Client {
	c, err := bobbin.NewClient(r.t.Context(), bobbin.Options{ConfDir: r.t.TempDir(), Settings: r.settings})
	must(r.t, err)
	r.t.Cleanup(func() { _ = c.Close() })
	return c
}

func (r *rig) put(name, text string) { must(r.t, weed.Put(r.key+"/"+name, []byte(text))) }

// holds checks all the objects in a subdirectory, given as names and contents, and that no upload is open there.
func (r *rig) holds(dir string, pairs ...string) {
	r.t.Helper()
	want := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		want[pairs[i]] = pairs[i+1]
	}
	got, uploads, err := weed.Contents(r.key + "/" + dir)
	must(r.t, err)
	if !maps.Equal(got, want) || len(uploads) > 0 {
		r.t.Fatalf("%s holds %.200q and the uploads %q, not %.200q", dir, got, uploads, want)
	}
}

func says(t testing.TB, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want an error with %q", err, text)
		}
	}
}
