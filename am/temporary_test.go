package am

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/bobbin-mr/bobbin/internal/job/verdict"
)

func newTemporaryRig(t *testing.T) *rig {
	t.Parallel()
	r := newRig(t, 1, 4, 3)
	r.Temporary = true
	return r
}

// The first master may have planned other reducers than the second, so none of its files may stay.
func TestShortTemporaryJobRunsAfreshAfterACrash(t *testing.T) {
	for _, step := range []string{"confirm 2", "unregister"} {
		t.Run(step, func(t *testing.T) {
			r := newTemporaryRig(t)
			r.settings.Recover = false // A slow machine must not give the journal time to be written.
			r.crashAt(t, 1, step, "")
			if v, err := (verdict.Dir{FS: r.fs, Path: r.Dir}).Read(t.Context()); v != nil || err != nil {
				t.Errorf("a verdict was recorded: %v", err)
			}
			check(t, os.WriteFile(filepath.Join(r.out, "part-7"), nil, 0o600))
			if ran := r.resume(t, 2); len(ran) != 7 {
				t.Errorf("the second master ran %v", ran)
			}
			r.checkOutput(t)
		})
	}
}

func TestLongTemporaryJobKeepsItsWorkAcrossCrashes(t *testing.T) {
	for _, step := range []string{"confirm 2", "unregister"} {
		t.Run(step, func(t *testing.T) {
			r := newTemporaryRig(t)
			r.crashIn(t, 1, "_r_000001_", 5)
			r.crashAt(t, 2, step, "")
			if ran := r.resume(t, 3); len(ran) > 0 {
				t.Errorf("the third master ran %v", ran)
			}
			r.checkOutput(t)
		})
	}
}

func TestTemporaryJobFailsIfAFileHasGone(t *testing.T) {
	r := newTemporaryRig(t)
	r.crashIn(t, 1, "_r_000001_", 5)
	files, err := filepath.Glob(filepath.Join(r.out, "_temporary", "*", "*", "part-0"))
	if len(files) != 1 {
		t.Fatalf("found %v, %v", files, err)
	}
	check(t, errors.Join(err, os.Remove(files[0])))
	r.resume(t, 2)
	r.checkFailure(t, "part-0")
}
