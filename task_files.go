package bobbin

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// PartName is this task's name for a file, such as part-r-00002 for the base "part".
func (t *Task) PartName(base string) string {
	return fmt.Sprintf("%s-%c-%05d", base, t.attempt.ID.Task.Kind, t.Index())
}

// Create makes a file that appears as dir/name when the job commits. An output of the job must have claimed
// dir with [Env.ClaimOutput]. The name may hold slashes, and no other task may use it. Writes are not buffered.
// An error from Create, or from the file, fails the attempt even if the caller drops it.
func (t *Task) Create(dir, name string) (io.WriteCloser, error) {
	if t.repeats {
		return droppedFile{io.Discard}, nil
	}
	w, err := t.create(dir, name)
	return w, t.attempt.Fail(err)
}

func (t *Task) create(dir, name string) (io.WriteCloser, error) {
	a := t.attempt
	if t.combining {
		return nil, errCombinerWrites
	}
	if clean := path.Clean("/" + name); name == "" || clean != "/"+name || strings.HasPrefix(name, "_temporary") {
		return nil, plan.NoRetry(fmt.Errorf("%q cannot name an output file: it must be a plain path inside %s", name, dir))
	}
	dir, err := a.FS.Qualify(dir)
	if err != nil {
		return nil, err
	}
	claimed, rest, ok := a.OutputDirOf(dir)
	if !ok {
		return nil, plan.NoRetry(fmt.Errorf("%s is not one of the job's output directories; call Env.ClaimOutput in Output.Check",
			dir))
	}
	pending := a.WorkDir(claimed) + rest + "/" + name
	var w fs.Writer
	if a.FS.Bucket(pending) == nil {
		w, err = a.FS.Create(a.Ctx, pending, fs.CreateOptions{})
	} else {
		index, below := slices.Index(a.OutputDirs, claimed), strings.TrimPrefix(rest+"/"+name, "/")
		w, err = a.Uploads.Create(a.Ctx, a.FS.Bucket(claimed), a.ID.Task.Job, index, below)
	}
	if err != nil {
		return nil, err
	}
	f := &outputFile{task: t, w: w}
	t.openFiles.Add(1)
	a.AddFile(pending)
	a.OnEnd(f.abandon)
	return f, nil
}

type droppedFile struct{ io.Writer }

func (droppedFile) Close() error { return nil }

type outputFile struct {
	task   *Task
	w      fs.Writer
	closed bool
}

// Write and Close fail the attempt themselves, so that an error that user code drops cannot lose records.
func (f *outputFile) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	f.task.attempt.Counters.Add(counters.OutputBytesWritten, int64(n))
	f.task.attempt.Advance()
	return n, f.task.attempt.Fail(err)
}

func (f *outputFile) Close() error {
	if f.closed {
		return nil
	}
	f.closed = true
	f.task.openFiles.Add(-1)
	return f.task.attempt.Fail(f.w.Close())
}

func (f *outputFile) abandon() error {
	if !f.closed {
		f.closed = true
		f.w.Abort()
	}
	return nil
}
