package submit

import (
	"context"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// The client's steps that other commands take without submitting a job.

// CheckSettings refuses what Start would.
func CheckSettings(c *conf.Conf) (plan.Settings, error) { return checkSettings(c, nil) }

// StagingRoot returns the user's own directory for staged jobs, and makes it if need be.
func StagingRoot(ctx context.Context, c *conf.Conf, files *fs.FS, user string) (string, error) {
	return (&submission{conf: c, fs: files}).stagingRoot(ctx, user)
}
