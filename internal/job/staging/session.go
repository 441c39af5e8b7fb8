package staging

import (
	"context"
	"errors"
	"os"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// JobsDir is inside a session's staging directory. Each job has its own in here, until its client has heard of its end.
const JobsDir = "session.jobs"

// EndSessionJobs finishes or takes back the output of each job that is left in a session's directory.
// The rank is as for Manifest.Committer.
func EndSessionJobs(ctx context.Context, c *conf.Conf, files *fs.FS, session string, warn func(string), rank int) error {
	jobs, err := files.List(ctx, fs.Join(session, JobsDir))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, job := range jobs {
		data, readErr := files.ReadFile(ctx, fs.Join(job.Path, ManifestFile))
		if !errors.Is(readErr, os.ErrNotExist) {
			err = errors.Join(err, readErr)
		}
		m, cut := DecodeManifest(data)
		if cut != nil { // A job claims no output before its manifest is whole.
			continue
		}
		committer, makeErr := m.Committer(c, files, warn, rank)
		if err = errors.Join(err, makeErr); makeErr == nil {
			committed, abortErr := committer.Abort(ctx)
			err = errors.Join(err, abortErr, committer.Cleanup(ctx, committed))
		}
	}
	return err
}
