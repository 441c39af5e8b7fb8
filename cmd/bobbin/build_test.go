package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

// besideCommand returns the path that a release gives a build, next to the test binary.
func besideCommand(t *testing.T, name string) string {
	t.Helper()
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(filepath.Dir(self), name)
	t.Cleanup(func() { _ = os.Remove(path) })
	return path
}

func TestJarTakesTheBundledBuildOnlyForStreaming(t *testing.T) {
	_, program := packed(t, probe)
	if err := os.WriteFile(besideCommand(t, "bobbin-linux-other"), program, 0o755); err != nil {
		t.Fatal(err)
	}
	if command, got := packed(t, "-arch", "other"); command != "bobbin\nstreaming" || !bytes.Equal(got, program) {
		t.Errorf("command %q, program of %d bytes, want %d", command, len(got), len(program))
	}
	if output, status := invoke(t, "jar", "-arch", "other", "-o", filepath.Join(t.TempDir(), "out.jar"), probe); status != 1 {
		t.Errorf("a package that cannot be built gave status %d, output %s", status, output)
	}
}

func TestAnUnpackedReleaseIsNoBundledBuild(t *testing.T) {
	if err := os.Mkdir(besideCommand(t, "bobbin-linux-other"), 0o755); err != nil {
		t.Fatal(err)
	}
	if got := bundledBuild(platform{"linux", "other"}); got != "" {
		t.Errorf("got %s", got)
	}
}

func TestOnlyAClientOffLinuxShipsTheBundledBuild(t *testing.T) {
	bundled := besideCommand(t, "bobbin-linux-amd64")
	if err := os.WriteFile(bundled, nil, 0o755); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ os, chosen, want string }{
		{"darwin", "", bundled},
		{"darwin", "/the/user's", "/the/user's"},
		{"linux", "", ""},
	} {
		t.Setenv(clusterBinaryVariable, c.chosen)
		shipLinuxBuild(platform{c.os, "arm64"})
		if got := os.Getenv(clusterBinaryVariable); got != c.want {
			t.Errorf("on %s with %q chosen: got %q, want %q", c.os, c.chosen, got, c.want)
		}
	}
}
