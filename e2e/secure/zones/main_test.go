//go:build e2e

// Package zones tests HDFS encryption zones against the real KMS.
package zones

import (
	"crypto/rand"
	"strings"
	"sync"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/e2e/secure/internal/rig"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

func TestMain(m *testing.M) { cluster.Main(m, cluster.Strict) }

// zones holds the paths of encryption zones that all users may write in.
type zones struct {
	first, second string // Their keys have 128 and 256 bits.
	alices        string // Only alice may use its key.
	overwritten   string
	table         string // This is not a zone, but its subdirectory "zone" is.
	rolled, key   string
}

var (
	makeZones sync.Once
	made      zones
)

// sharedZones makes all the zones at once, because each Java command takes seconds.
func sharedZones(t *testing.T) zones {
	makeZones.Do(func() {
		dir, key := cluster.HDFSDir(t), strings.ToLower(rand.Text())
		z := zones{
			first: dir + "/first", second: dir + "/second", alices: dir + "/alices", overwritten: dir + "/overwritten",
			table: dir + "/table", rolled: dir + "/rolled", key: key + "-rolled",
		}
		cluster.Must(t, rig.FilesOf(t, "alice").MkdirAll(t.Context(), z.table, 0))
		administer(t, "zone:"+z.first+":"+key+":128", "zone:"+z.second+":"+key+"-long:256",
			"zone:"+z.alices+":"+cluster.AlicesKey+":128", "zone:"+z.overwritten+":"+key+":128",
			"zone:"+z.table+"/zone:"+key+":128", "zone:"+z.rolled+":"+z.key+":128")
		made = z
	})
	if made.first == "" {
		t.Fatal("the zones could not be made")
	}
	return made
}

// administer runs commands of Zones.java as the superuser.
func administer(t *testing.T, commands ...string) {
	cluster.Output(t, cluster.Current().SuperuserJava(t, "testdata/Zones.java", commands...))
}

// java runs commands of Zones.java as alice, and returns the lines that they print.
func java(t *testing.T, commands ...string) []string {
	return strings.Split(strings.TrimSpace(cluster.Current().Java(t, "testdata/Zones.java", commands...)), "\n")
}

func in(zone string) string { return zone + "/" + rand.Text()[:8] }

// newJob returns a job whose input and output are in the given directories.
func newJob(t *testing.T, inputDir, outputDir string) *rig.Job {
	job, files := rig.New(t, 2, 1000), rig.FilesOf(t, "alice")
	plain, err := files.List(t.Context(), job.In)
	cluster.Must(t, err)
	job.In, job.Out = in(inputDir), in(outputDir)
	for _, file := range plain {
		data, err := files.ReadFile(t.Context(), file.Path)
		cluster.Must(t, err)
		cluster.Must(t, files.WriteFile(t.Context(), fs.Join(job.In, fs.Base(file.Path)), data, fs.CreateOptions{}))
	}
	return job
}

func as(user string) []string {
	return []string{"-Dbobbin.kerberos.principal=" + user, "-Dbobbin.kerberos.keytab=" + cluster.Current().Keytab(user)}
}

// withKMS returns the settings that put another key provider in the place of the NameNode's.
func withKMS(uri string) []string {
	return []string{"dfs.client.ignore.namenode.default.kms.uri=true", "hadoop.security.key.provider.path=" + uri}
}

func generic(settings ...string) (options []string) {
	for _, setting := range settings {
		options = append(options, "-D"+setting)
	}
	return options
}

func mustSay(t *testing.T, got any, phrases ...string) {
	t.Helper()
	text, _ := got.(string)
	if err, ok := got.(error); ok {
		text = err.Error()
	}
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Fatalf("want %q, got: %v", phrase, got)
		}
	}
	t.Logf("%.500s", text)
}
