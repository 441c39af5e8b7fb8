package doctor

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// bucketChecks take the place of the cluster's when the doctor is given a directory in S3.
func bucketChecks(dir string) []check {
	return []check{
		{"bucket", nil, func(d *doctor, ctx context.Context) Result { return d.reachBucket(ctx, dir) }},
		{"commit", []string{"bucket"}, func(d *doctor, ctx context.Context) Result { return d.commitToBucket(ctx, dir) }},
	}
}

func (d *doctor) reachBucket(ctx context.Context, dir string) Result {
	const remedy = "Correct the path, or the setting that the message names."
	err := d.loadSettings()
	if err == nil {
		d.user, err = login.Current(d.conf)
	}
	if err != nil {
		return failed(err, remedy)
	}
	d.fs = fs.New(d.conf, d.user)
	switch _, err := d.fs.Stat(ctx, dir); {
	case err != nil && !errors.Is(err, os.ErrNotExist):
		return failed(err, remedy)
	case d.fs.Bucket(dir) == nil:
		return failed(dir+" is not in S3", "Give a path such as s3a://bucket/directory, or none to check the cluster.")
	case err != nil:
		return ok("%s can be listed, and holds nothing yet", dir)
	}
	return ok("%s can be listed", dir)
}

// commitToBucket commits a file to a hidden directory, overwrites it, and reads it back.
func (d *doctor) commitToBucket(ctx context.Context, dir string) Result {
	d.scratch = fs.Join(dir, "_doctor-"+rand.Text())
	err := d.commitLine(ctx, "old\n")
	if err == nil {
		err = d.commitLine(ctx, probeLine)
	}
	var back []byte
	if err == nil {
		back, err = d.fs.ReadFile(ctx, fs.Join(d.scratch, "part"))
	}
	switch {
	case errors.Is(err, os.ErrPermission):
		return warning(err.Error(), "If jobs are to write there, allow s3:GetObject, s3:PutObject, s3:DeleteObject, "+
			"s3:ListBucketMultipartUploads, s3:ListMultipartUploadParts and s3:AbortMultipartUpload.")
	case err == nil && string(back) != probeLine:
		err = fmt.Errorf("a file in %s did not come back as it was written", dir)
	}
	if err != nil {
		return failed(err, "Correct the setting that the message names. Jobs may still be able to read the bucket.")
	}
	return ok("a file was uploaded, committed, overwritten and read")
}

func (d *doctor) commitLine(ctx context.Context, line string) error {
	staging, err := os.MkdirTemp("", "bobbin-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	attempt := ids.Attempt{Task: ids.Task{Job: ids.RandomJob(), Kind: ids.Map}}
	output := commit.Output{Dirs: []commit.Dir{{Path: d.scratch, Mode: commit.Overwrite}}, MarkSuccess: true}
	committer := commit.New(d.fs, attempt.Task.Job, "file:"+staging, output, 1)
	publish := func() error {
		if err := committer.Setup(ctx); err != nil {
			return err
		}
		var uploads commit.Uploads
		w, err := uploads.Create(ctx, d.fs.Bucket(d.scratch), attempt.Task.Job, 0, "part")
		if err != nil {
			return err
		}
		_, err = w.Write([]byte(line))
		if err := errors.Join(err, w.Close()); err != nil {
			return err
		}
		receipt, err := commit.Collect(ctx, d.fs, output.Paths(), attempt, nil, &uploads)
		if err != nil {
			return err
		}
		return committer.Commit(ctx, []commit.Receipt{receipt})
	}
	if err := publish(); err != nil {
		committed, _ := committer.Abort(ctx) // The first error is the one to report.
		_ = committer.Cleanup(ctx, committed)
		return err
	}
	return committer.Cleanup(ctx, true)
}
