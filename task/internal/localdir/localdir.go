// Package localdir places an attempt's files on the node's disks, and finds them again.
//
// All of them are in output/<attempt> under one local directory or another, which is where the
// NodeManager's shuffle handler looks for map output.
package localdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ifile"
)

// OutputFile is the name of a map's finished output. Its index has IndexSuffix added.
const (
	OutputFile  = "file.out"
	IndexSuffix = ".index"
)

// Dirs is the node's local directories for one application.
type Dirs []string

func attemptDir(dir string, attempt ids.Attempt) string {
	return filepath.Join(dir, "output", attempt.String())
}

// Create makes a new private file. Each value of turn prefers another directory. One that
// has failed, or has less than size bytes free while another has more, is passed over.
func (d Dirs) Create(attempt ids.Attempt, name string, turn int, size int64) (*os.File, error) {
	var problems []error
	for _, dir := range d.byPreference(attempt.Task.Index+attempt.Number+turn, size) {
		f, err := create(attemptDir(dir, attempt), name)
		if err == nil {
			return f, nil
		}
		problems = append(problems, err)
	}
	if len(d) == 0 {
		problems = append(problems, errors.New("none is given"))
	}
	return nil, fmt.Errorf("no local directory (yarn.nodemanager.local-dirs) can be written: %w", errors.Join(problems...))
}

func (d Dirs) byPreference(first int, size int64) []string {
	if len(d) == 1 {
		return d
	}
	var roomy, tight []string
	for i := range d {
		dir := d[(first+i)%len(d)]
		var disk unix.Statfs_t
		if unix.Statfs(dir, &disk) == nil && disk.Bavail*uint64(disk.Bsize) > uint64(size) {
			roomy = append(roomy, dir)
		} else {
			tight = append(tight, dir)
		}
	}
	return append(roomy, tight...)
}

// create never changes a directory's mode, which would lose the set-group-id bit that lets the
// NodeManager in. Nor does it make a local directory anew: one that is gone has lost its disk.
func create(dir, name string) (*os.File, error) {
	for _, level := range []string{filepath.Dir(dir), dir} {
		if err := os.Mkdir(level, 0o750); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	return os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// Publish makes a complete output file visible, by putting its index beside it.
func Publish(path string, index ifile.Index) error {
	const groupReadable = 0o640
	draft := path + IndexSuffix + ".tmp"
	if err := os.WriteFile(draft, index, groupReadable); err != nil {
		return err
	}
	if err := errors.Join(os.Chmod(path, groupReadable), os.Chmod(draft, groupReadable)); err != nil {
		return err
	}
	return os.Rename(draft, path+IndexSuffix)
}

// Locate finds one partition of a map's published output. If there is no such output,
// the error wraps fs.ErrNotExist.
func (d Dirs) Locate(attempt ids.Attempt, partition int) (path string, e ifile.Extent, err error) {
	problem := fmt.Errorf("output of %s: %w", attempt, fs.ErrNotExist)
	for _, dir := range d {
		path = filepath.Join(attemptDir(dir, attempt), OutputFile)
		index, err := ifile.ReadIndex(path + IndexSuffix)
		if err == nil {
			e, err = checkedExtent(path, index, partition)
			return path, e, err
		}
		if !errors.Is(err, fs.ErrNotExist) {
			problem = err
		}
	}
	return "", e, problem
}

func checkedExtent(path string, index ifile.Index, partition int) (ifile.Extent, error) {
	e, err := index.Extent(partition)
	if err != nil {
		return e, fmt.Errorf("%s: %w", path, err)
	}
	info, err := os.Stat(path)
	if err == nil && info.Size() < e.Offset+e.Stored {
		err = fmt.Errorf("%s: %w: it has %d bytes, and its index needs %d", path, ifile.ErrCorrupt, info.Size(),
			e.Offset+e.Stored)
	}
	return e, err
}

// Remove deletes all of an attempt's files, published or not.
func (d Dirs) Remove(attempt ids.Attempt) error {
	var problems []error
	for _, dir := range d {
		problems = append(problems, os.RemoveAll(attemptDir(dir, attempt)))
	}
	return errors.Join(problems...)
}

// RemoveEarlier deletes the files of the jobs that came before this one in its session. It only frees space.
func (d Dirs) RemoveEarlier(job ids.Job) {
	for _, dir := range d {
		entries, _ := os.ReadDir(filepath.Join(dir, "output"))
		for _, entry := range entries {
			if attempt, err := ids.ParseAttempt(entry.Name()); err == nil && attempt.Task.Job.Cluster < job.Cluster {
				_ = os.RemoveAll(attemptDir(dir, attempt))
			}
		}
	}
}
