// Package bobbintest runs a job inside a test's own process: no cluster, no TestMain, and breakpoints and
// coverage work as usual.
//
//	out := bobbintest.OutputDir(t)
//	bobbintest.Run(t, count, paths{bobbintest.File(t, "a b a\n"), out})
//	got := bobbintest.Lines(t, out) // ["a\t2", "b\t1"]
//
// It is deliberately unkind, to bring out mistakes that a small real run would hide. Each job runs three times,
// with the combiner applied never, once, and again and again to runs of a few records, and it must
// write the same records each time. Floating-point numbers may differ by rounding.
// Borrowed byte slices are overwritten as soon as their loan ends.
package bobbintest

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// A Result holds the counters of a job that has succeeded.
type Result struct{ counters counters.Values }

// Counter is as [bobbin.Result.Counter]. Of Hadoop's own counters, those of time, memory and containers are not kept.
func (r *Result) Counter(group, name string) int64 { return r.counters.Find(group, name) }

// Run runs a job on local files, and stops the test if it fails. The options are Hadoop's generic ones, such as
// "-Dmapreduce.job.reduces=2"; the site's configuration is not read. With -files or -archives, Run changes
// the working directory, so the test cannot be parallel.
func Run[P any](t testing.TB, job *bobbin.Def[P], params P, options ...string) *Result {
	t.Helper()
	result, err := Try(t, job, params, options...)
	if err != nil {
		t.Fatalf("job %s: %v", job.Name(), err)
	}
	return result
}

// Try is [Run] for a job that is expected to fail: it returns the error.
func Try[P any](t testing.TB, job *bobbin.Def[P], params P, options ...string) (*Result, error) {
	t.Helper()
	encoded, err := plan.EncodeParams(params)
	if err != nil {
		return nil, err
	}
	r, err := newRunner(context.Background(), t, job.Name(), encoded, parseOptions(t, options))
	if err != nil {
		return nil, err
	}
	defer r.env.FS.Close()
	total, err := r.runEveryWay()
	if err != nil {
		return nil, err
	}
	return &Result{total}, nil
}

func parseOptions(t testing.TB, options []string) *conf.Generic {
	t.Helper()
	generic, rest, err := conf.ParseGeneric(options)
	if err != nil || len(rest) > 0 {
		t.Fatalf("the options %q are not all generic ones: %v", options, err)
	}
	return generic
}

// File writes an input file that lasts as long as the test, and returns its path.
func File(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(tempDir(t), "input")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// OutputDir returns the path of a directory that does not exist yet, and that goes when the test ends.
func OutputDir(t testing.TB) string {
	t.Helper()
	return filepath.Join(tempDir(t), "output")
}

// tempDir is not t.TempDir, whose name follows the test's and so may hold a comma or a glob.
func tempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "bobbintest")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// Lines returns the lines of all the output files under dir, file after file in the order of their names.
func Lines(t testing.TB, dir string) (lines []string) {
	t.Helper()
	files, err := readTree(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for line := range strings.Lines(files[name]) {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
	}
	return lines
}

// readTree returns the contents of the files under dir by path, less Hadoop's hidden ones.
func readTree(dir string) (map[string]string, error) {
	files := map[string]string{}
	return files, filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() || fs.IsHidden(entry.Name()) {
			return err
		}
		data, err := os.ReadFile(path)
		files[path] = string(data)
		return err
	})
}
