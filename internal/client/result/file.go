package result

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// FileSetting names the local file to which a program writes how it has ended.
const FileSetting = "bobbin.client.result.file"

// contents is the result file.
type contents struct {
	Version    int    `json:"version"`
	State      string `json:"state"`
	ExitStatus *int   `json:"exit_status,omitempty"`
	Cause      Cause  `json:"cause,omitempty"`
	Error      string `json:"error,omitempty"`
	Jobs       []Job  `json:"jobs"`
}

// A File is the result file of a running program. A nil one records nothing.
//
// A retry names the same file as the run that it ends, so a run writes no more once another has replaced its file.
type File struct {
	path string

	mu    sync.Mutex
	own   *os.File // This run has last written it. It stays open so that no other file can get its identity.
	jobs  []func() Job
	live  []func() Job
	ended bool
}

type fileKey struct{}

// FileOf returns the file of the Record that ctx comes from, or nil.
func FileOf(ctx context.Context) *File {
	f, _ := ctx.Value(fileKey{}).(*File)
	return f
}

// Record runs a program, and keeps the result file that its command line names, if it names one.
// The name is found before the command line is parsed, so that a mistake there is recorded too.
func Record(ctx context.Context, args []string, run func(context.Context) (status int, err error)) (int, error) {
	f := new(File)
	for _, arg := range args {
		name, path, _ := strings.Cut(arg, "=")
		if strings.TrimSpace(strings.TrimPrefix(strings.TrimLeft(name, "-"), "D")) == FileSetting {
			f.path = strings.TrimSpace(path)
		}
	}
	if f.path == "" {
		return run(ctx)
	}
	// An earlier run's file must not stand for this one, even if this process is killed.
	if err := f.begin(); err != nil {
		return 1, err
	}
	status, err := run(context.WithValue(ctx, fileKey{}, f))
	if writeErr := f.end(status, err); writeErr != nil {
		return max(status, 1), errors.Join(err, writeErr)
	}
	return status, err
}

func (f *File) begin() (err error) {
	if info, err := os.Lstat(f.path); err == nil && !info.Mode().IsRegular() || strings.Contains(f.path, "://") {
		return fmt.Errorf("%s is %s, which is not a plain file on this machine", FileSetting, f.path)
	}
	if f.path, err = filepath.Abs(f.path); err != nil { // The program may change its directory.
		return err
	}
	return f.write(contents{State: Running, Jobs: []Job{}})
}

// Add records a job. Until the program ends, the file lists only the jobs that were running when the last one started.
func (f *File) Add(describe func() Job) error {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ended {
		return nil
	}
	c, candidates := contents{State: Running, Jobs: []Job{}}, append(f.live, describe)
	// Of two runs that begin together, the one that goes on need not be the last to have written.
	if len(f.jobs) == 0 && describe().State != Killed {
		f.release()
	}
	f.jobs, f.live = append(f.jobs, describe), nil
	for _, describe := range candidates {
		if j := describe(); j.Live() {
			f.live, c.Jobs = append(f.live, describe), append(c.Jobs, j)
		}
	}
	return f.write(c)
}

func (f *File) end(status int, err error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	defer f.release()
	f.ended = true
	c := contents{State: Succeeded, ExitStatus: &status, Jobs: []Job{}}
	for _, describe := range f.jobs {
		j := describe()
		if c.Jobs = append(c.Jobs, j); j.Live() {
			c.State = Running
		}
	}
	if status != 0 {
		c.State, c.Cause, c.Error = Failed, causeIn(err), err.Error()
		if status == Interrupted || c.Cause == WasKilled {
			c.State, c.Cause = Killed, WasKilled
		}
	}
	return f.write(c)
}

// write replaces the file in one step, so that a reader never sees a part of it.
func (f *File) write(c contents) error {
	c.Version = Version
	name := filepath.Join(filepath.Dir(f.path), ".bobbin-result-"+rand.Text())
	draft, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("writing %s (%s): %w", f.path, FileSetting, errors.Unwrap(err))
	}
	encoder := json.NewEncoder(draft)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err = errors.Join(encoder.Encode(c), draft.Sync()); err == nil && !f.replaced() {
		if err = os.Rename(name, f.path); err == nil {
			f.release()
			f.own = draft
			return nil
		}
	}
	_, _ = draft.Close(), os.Remove(name) // The first error says more.
	if err != nil {
		return fmt.Errorf("writing %s (%s): %w", f.path, FileSetting, err)
	}
	return nil
}

// replaced reports whether another run has written the file since this one did.
func (f *File) replaced() bool {
	if f.own == nil {
		return false
	}
	current, err := os.Lstat(f.path)
	if err != nil || !current.Mode().IsRegular() {
		return false
	}
	own, err := f.own.Stat()
	return err != nil || !os.SameFile(own, current) // NFS forgets a file that another machine has replaced.
}

// release makes the next write replace whatever is there.
func (f *File) release() {
	if f.own != nil {
		_, f.own = f.own.Close(), nil // It has been synced.
	}
}
