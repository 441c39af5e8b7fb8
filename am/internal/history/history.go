// Package history leaves a finished job where Hadoop's JobHistoryServer finds it.
package history

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin-mr/bobbin/am/internal/jobstatus"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/split"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// DirSetting names the directory that holds a directory for each user.
const DirSetting = "mapreduce.jobhistory.intermediate-done-dir"

const draftSuffix = "_tmp"

// Record is a job with its outcome.
type Record struct {
	Job             jobstatus.Job
	Tasks           func(ids.Kind) iter.Seq[jobstatus.Task]
	Counters        counters.Values
	Splits          []split.Split
	Conf            *conf.Conf
	MapMB, ReduceMB int
}

// Draft is a job's history, under names that the server ignores.
type Draft struct {
	fs    *fs.FS
	files []file // The events come last, since the server takes the others when it sees them.
	// An object store has no rename, and shows a file only when it is whole. So there Publish does the writing.
	direct bool
}

type file struct {
	draft, path string
	write       func(io.Writer) error
}

// Write makes a draft. After an error there is none.
func Write(ctx context.Context, files *fs.FS, r *Record) (*Draft, error) {
	settings := r.Conf.Reader()
	root, nameLimit := settings.String(DirSetting, ""), settings.IntIn("mapreduce.jobhistory.jobname.limit", 50, 0, 1000)
	perm, makeRoot := userPerm(settings), settings.Bool("yarn.app.mapreduce.am.create-intermediate-jh-base-dir", true)
	clean, hide, err := redact(r.Conf)
	if err := errors.Join(err, settings.Err()); err != nil {
		return nil, err
	}
	dir, err := files.Qualify(fs.Join(root, r.Job.User))
	direct := err == nil && files.Bucket(dir) != nil
	if err == nil && !direct {
		err = makeDirs(ctx, files, dir, perm, makeRoot)
	}
	if err != nil {
		return nil, err
	}
	stem := fs.Join(dir, r.Job.ID.String())
	confPath, summaryPath := stem+"_conf.xml", stem+".summary"
	d := &Draft{fs: files, direct: direct, files: []file{
		{confPath + draftSuffix, confPath, clean.WriteXML},
		{summaryPath + draftSuffix, summaryPath, func(w io.Writer) error { _, err := w.Write(r.summary()); return err }},
		{
			stem + ".jhist" + draftSuffix, fs.Join(dir, fileName(r.Job, nameLimit)),
			func(w io.Writer) error { return r.writeEvents(w, confPath, hide) },
		},
	}}
	if direct {
		return d, nil
	}
	var group errgroup.Group
	for _, f := range d.files {
		group.Go(func() error { return d.write(ctx, f, perm) })
	}
	if err := group.Wait(); err != nil {
		d.Discard(ctx)
		return nil, err
	}
	return d, nil
}

// userPerm always lets the group in, by which the server reads and moves the files.
func userPerm(r *conf.Reader) os.FileMode {
	const key = "mapreduce.jobhistory.intermediate-user-done-dir.permissions"
	perm, err := strconv.ParseUint(r.String(key, "770"), 8, 12)
	if err != nil {
		r.Reject(key, "is not an octal mode such as 770")
	}
	return os.FileMode(perm).Perm() | 0o770
}

func makeDirs(ctx context.Context, files *fs.FS, dir string, perm os.FileMode, makeRoot bool) error {
	if _, err := files.Stat(ctx, dir); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	root := fs.Dir(dir)
	_, err := files.Stat(ctx, root)
	if errors.Is(err, os.ErrNotExist) && makeRoot {
		if err = files.MkdirAll(ctx, root, 0); err == nil {
			err = files.Chmod(ctx, root, os.ModeSticky|0o777)
		}
	}
	if err == nil {
		err = files.MkdirAll(ctx, dir, perm)
	}
	if err != nil {
		return err
	}
	return files.Chmod(ctx, dir, perm)
}

func (d *Draft) write(ctx context.Context, f file, perm os.FileMode) error {
	var w fs.Writer
	err := d.replacing(ctx, f.draft, func() (err error) {
		w, err = d.fs.Create(ctx, f.draft, fs.CreateOptions{Perm: perm})
		return err
	})
	if err != nil {
		return err
	}
	if err := f.write(w); err != nil {
		w.Abort()
		return err
	}
	return w.Close()
}

// replacing removes what an earlier master of the job has left in the way.
func (d *Draft) replacing(ctx context.Context, path string, create func() error) error {
	if err := create(); !errors.Is(err, os.ErrExist) {
		return err
	}
	if err := d.fs.Remove(ctx, path); err != nil {
		return err
	}
	return create()
}

// Publish gives the draft to the server, or discards it.
func (d *Draft) Publish(ctx context.Context) error {
	for _, f := range d.files {
		publish := func() error { return d.fs.Rename(ctx, f.draft, f.path) }
		if d.direct {
			publish = func() error { return d.write(ctx, file{draft: f.path, write: f.write}, 0) }
		}
		if err := d.replacing(ctx, f.path, publish); err != nil {
			d.Discard(ctx)
			return fmt.Errorf("publishing: %w", err)
		}
	}
	return nil
}

// Discard removes as much of the draft as it can.
func (d *Draft) Discard(ctx context.Context) {
	for _, f := range d.files {
		_ = d.fs.Remove(ctx, f.draft)
	}
}
