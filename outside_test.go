package bobbin_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/bobbintest"
)

// inModule copies a program to a module of its own, and returns its directory and a way to run the go command there.
// The workspace is how the README says to use a clone.
func inModule(t *testing.T, program string) (dir string, goCommand func(args ...string) string) {
	clone, err := os.Getwd()
	noError(t, err)
	dir = t.TempDir()
	noError(t, os.CopyFS(dir, os.DirFS(program)))
	goCommand = func(args ...string) string {
		t.Helper()
		var said strings.Builder
		cmd := exec.Command("go", args...)
		cmd.Dir, cmd.Stderr = dir, &said
		printed, err := cmd.Output()
		if err != nil {
			t.Fatalf("go %v: %v\n%s%s", args, err, printed, &said)
		}
		return string(printed)
	}
	goCommand("mod", "init", "example.com/program")
	goCommand("work", "init", ".", clone)
	return dir, goCommand
}

func TestInputAndOutputWrittenInAnotherModule(t *testing.T) {
	dir, goCommand := inModule(t, "testdata/outside")
	goCommand("run", ".", "-jt", "local", "-fs", "file:///", "out")
	sameLines(t, namesIn(t, filepath.Join(dir, "out")), "_SUCCESS", "equations-r-00000")
	sameLines(t, bobbintest.Lines(t, filepath.Join(dir, "out")), "-4 = 16", "-3 = 9", "-2 = 4", "-1 = 1", "0 = 0")
}

// The program also reads the SequenceFiles of Struct values that the first release wrote.
func TestAProgramOfTheFirstReleaseGivesTheSameResults(t *testing.T) {
	dir, goCommand := inModule(t, "testdata/first-release")
	want, err := os.ReadFile(filepath.Join(dir, "want.txt"))
	noError(t, err)
	got := goCommand("run", ".", "-jt", "local", "-fs", "file:///", "-D", "bobbin.replay.dir=none", filepath.Join(dir, "out"))
	sameLines(t, strings.Split(got, "\n"), strings.Split(string(want), "\n")...)
	goCommand("test", ".")
}
