package submit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	ticketPoll = 100 * time.Millisecond
	// ticketWait is how long an earlier run gets to end. One that is committing cannot be hurried.
	ticketWait = 5 * time.Minute
)

// A localTicket is the file DIGEST.RANK.NONCE of an embedded job with a key. The job's client and its master hold a
// lock on it for as long as either lives. A later run asks the job to end by making the file longer.
type localTicket struct {
	file    *os.File
	path    string
	yielded atomic.Bool // A later run has asked the job to end.
}

func (s *submission) claimKeyLocally(ctx context.Context, run *Run) (err error) {
	s.key.rank, _ = run.rank(false, func() (rank, error) { return rank{number: time.Now().UnixNano()}, nil })
	dir := filepath.Join(s.conf.Reader().String("bobbin.embedded.dir", os.TempDir()), fmt.Sprint("bobbin-keys-", os.Getuid()))
	if s.key.local, err = newLocalTicket(dir, fmt.Sprint(s.key.digest, ".", s.key.rank, ".", rand.Text())); err != nil {
		return fmt.Errorf("recording the job's key: %w; set bobbin.embedded.dir to a directory for the job's scratch files", err)
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		fields := strings.Split(entry.Name(), ".")
		if err != nil || len(fields) != 3 || fields[0] != s.key.digest {
			continue
		}
		if theirs, ok := parseRank(fields[1]); ok && theirs != s.key.rank {
			err = s.outrank(ctx, filepath.Join(dir, entry.Name()), theirs)
		}
	}
	return err
}

// newLocalTicket locks the file before it has its name, so that no other run takes it for a dead one's.
func newLocalTicket(dir, name string) (*localTicket, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return nil, err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); !ok || int(owner.Uid) != os.Getuid() || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a directory of this user's", dir)
	}
	file, err := os.CreateTemp(dir, "draft")
	if err != nil {
		return nil, err
	}
	t := &localTicket{file: file, path: filepath.Join(dir, name)}
	if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err == nil {
		err = os.Rename(file.Name(), t.path)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	return t, nil
}

// outrank returns when the job of another run's ticket has ended. It fails if that run is the later one, and lives.
func (s *submission) outrank(ctx context.Context, path string, theirs rank) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	ctx, cancel := context.WithTimeoutCause(ctx, ticketWait, fmt.Errorf(
		"an earlier run with the %s %q does not end; kill the processes that have %s open", KeySetting, s.key.text, path))
	defer cancel()
	for asked := false; ; asked = true {
		// The lock is shared, so that two runs which look at a dead one's ticket do not take each other for its owner.
		if err := syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB); err == nil {
			return os.RemoveAll(path)
		} else if !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		if theirs.after(s.key.rank) {
			return s.key.superseded()
		}
		if !asked {
			s.console.Info(jobLogger, "Ending an earlier run with the same key")
			if err := file.Truncate(1); err != nil {
				return err
			}
		}
		select {
		case <-time.After(ticketPoll):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// yieldToLaterRuns kills an embedded job when a later run asks for that.
func (s *submission) yieldToLaterRuns(job *Job) {
	for s.key.local != nil {
		if info, err := s.key.local.file.Stat(); err == nil && info.Size() > 0 {
			s.console.Warn(s.key.superseded().Error())
			s.key.local.yielded.Store(true)
			job.Kill()
			return
		}
		select {
		case <-time.After(ticketPoll):
		case <-job.done:
			return
		}
	}
}

// releaseKey lets a later run go ahead.
func (s *submission) releaseKey() {
	if t := s.key.local; t != nil {
		_, _ = os.Remove(t.path), t.file.Close() // The next run removes a ticket that is left.
	}
}
