package submit

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/internal/client/console"
	"github.com/bobbin-mr/bobbin/internal/hadoop/compress"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/job/tuning"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// checkForYARN makes the checks of a submission that need no cluster.
func checkForYARN(t *testing.T, c *conf.Conf) (*submission, error) {
	t.Helper()
	c.Set("mapreduce.framework.name", "yarn")
	user, err := login.Current(c)
	if err != nil {
		t.Fatal(err)
	}
	s := &submission{conf: c, user: user, fs: fs.New(c, user), console: console.New(nil)}
	defer s.fs.Close()
	s.settings, err = checkSettings(c, nil)
	_, appErr := s.application()
	return s, cmp.Or(err, appErr, s.addTokens(t.Context(), "", s.sitePaths()...))
}

// The profiles are written after the vendors' conventions, and are no copies of their files.
func TestVendorsSitesStopNoJob(t *testing.T) {
	for site, mapMB := range map[string]int{"cdp": 2048, "hdp": 1024, "emr": 1536, "dataproc": 3072, "azure": 1536} {
		client, err := conf.Load("testdata/sites/" + site)
		if err != nil {
			t.Fatal(err)
		}
		var xml bytes.Buffer
		writeErr := client.WriteXML(&xml)
		master, err := conf.Parse(&xml)
		if err := cmp.Or(writeErr, err); err != nil {
			t.Fatal(err)
		}
		for _, c := range []*conf.Conf{client, master} {
			if s, err := checkForYARN(t, c); err != nil || s.settings.MapMemoryMB != mapMB {
				t.Errorf("%s gives maps of %d MB and %v, want %d MB", site, s.settings.MapMemoryMB, err, mapMB)
			}
		}
	}
}

func TestOnlyTheJobsOwnValueIsRefused(t *testing.T) {
	for key, value := range map[string]string{
		"mapred.output.committer.class":                "com.example.Committer",
		"mapreduce.job.partitioner.class":              "com.example.Partitioner",
		"mapreduce.reduce.shuffle.fetch.retry.enabled": "1",
		"mapreduce.map.output.compress.codec":          "com.example.LzoCodec",
		"mapreduce.task.io.sort.mb":                    "2000",
		"mapreduce.map.cpu.vcores":                     "0",
		"mapreduce.admin.user.env":                     "junk",
		"mapreduce.jobhistory.intermediate-done-dir":   "gs://bucket/history",
		"mapreduce.reduce.resource.yarn.io/gpu":        "one",
		"yarn.app.mapreduce.am.resource.fpga":          "1GB",
		"mapreduce.job.send-token-conf":                "dfs(?!x).*",
	} {
		for _, from := range []struct {
			file, source string
			refused      bool
		}{
			{"mapred-site.xml", "", false}, {"job.xml", "mapred-site.xml", false},
			{"mine.xml", "", true}, {"job.xml", "from command line", true},
		} {
			c, file := conf.New(), filepath.Join(t.TempDir(), from.file)
			xml := "<configuration><property><name>" + key + "</name><value>" + value + "</value><source>" + from.source +
				"</source></property></configuration>"
			if err := cmp.Or(os.WriteFile(file, []byte(xml), 0o600), c.AddFile(file)); err != nil {
				t.Fatal(err)
			}
			c.Set("mapreduce.map.output.compress", "true")
			if _, err := checkForYARN(t, c); (err != nil) != from.refused || err != nil && !strings.Contains(err.Error(), value) {
				t.Errorf("%s=%s from %v gives %v", key, value, from, err)
			}
		}
	}
}

func TestWhatReplacesASitesValue(t *testing.T) {
	c, err := conf.Load("testdata/sites/hdp")
	if err != nil {
		t.Fatal(err)
	}
	s, err := tuning.Read(c, 1024)
	if err != nil || s.Codec != compress.LZ4 || s.SortBytes != 384<<20 || s.RetryTimeout == 0 {
		t.Errorf("got %+v, %v", s, err)
	}
	if r := c.Reader(); r.IntIn("mapreduce.job.counters.max", 7, 0, 100) != 7 || r.Err() != nil {
		t.Errorf("a number out of range does not give the default: %v", r.Err())
	}
}

func TestAJobMayNameAStockCommitter(t *testing.T) {
	c := conf.New()
	c.Set("mapred.output.committer.class", "org.apache.hadoop.mapred.FileOutputCommitter")
	c.Set("yarn.app.mapreduce.am.resource.mb", "2048")
	if _, err := checkForYARN(t, c); err != nil {
		t.Error(err)
	}
}
