package bobbin_test

import (
	"cmp"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bobbin-mr/bobbin"
)

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		bobbin.Main(program)
	}
	bobbin.Init()
	os.Exit(m.Run())
}

type textLines = iter.Seq2[int64, []byte]

// transcript is a client's progress output.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (w *transcript) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.Write(p)
}

func (w *transcript) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.String()
}

// embeddedClient runs jobs on this machine, and fails the test if they leave scratch files.
func embeddedClient(t *testing.T, options ...string) (*bobbin.Client, *transcript) {
	t.Helper()
	o, _, err := bobbin.ParseOptions(options)
	noError(t, err)
	scratch, progress := t.TempDir(), new(transcript)
	o.ConfDir, o.Progress = t.TempDir(), progress
	o.Settings["bobbin.embedded.dir"] = cmp.Or(o.Settings["bobbin.embedded.dir"], scratch)
	o.Settings["bobbin.replay.dir"] = t.TempDir()
	c, err := bobbin.NewClient(t.Context(), o)
	noError(t, err)
	t.Cleanup(func() {
		noError(t, c.Close())
		if left, _ := os.ReadDir(scratch); len(left) > 0 {
			t.Errorf("scratch files remain: %v", left)
		}
	})
	return c, progress
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func errorSays(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("no %q in: %v", part, err)
		}
	}
}

func sameLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got  %.2000q\nwant %.2000q", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func absent(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Stat(path); !os.IsNotExist(err) {
		t.Errorf("%s exists (%v)", path, err)
	}
}

// inputDir makes a directory with the files a, b and so on.
func inputDir(t *testing.T, contents ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i, content := range contents {
		noError(t, os.WriteFile(filepath.Join(dir, string(rune('a'+i))), []byte(content), 0o600))
	}
	return dir
}

func namesIn(t *testing.T, dir string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	noError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
