package commit

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// trash is where HDFS keeps the files that users have deleted in an encryption zone. It lies in the zone's root, and is
// not a part of the data that a job overwrites.
const trash = ".Trash"

// checkZones fails if the job has written to a directory that is in another encryption zone than the output directory.
// HDFS would let the commit move that zone aside, and the files that took its place would lack its encryption.
func (d *claim) checkZones(ctx context.Context) error {
	files, ok := d.FileSystem.(interface {
		Zone(ctx context.Context, p string) (int64, error)
	})
	dirs := slices.DeleteFunc(slices.Clone(d.planned), func(e entry) bool { return !e.IsDir })
	if !ok || d.Mode == Create || len(dirs) == 0 {
		return nil
	}
	own, err := files.Zone(ctx, d.Path)
	if err != nil {
		return err
	}
	return inParallel(d.tree, dirs, func(e entry) error {
		dir := fs.Join(d.Path, string(e.Name))
		zone, err := files.Zone(ctx, dir)
		if err == nil && zone != own {
			return fmt.Errorf("%s is in an encryption zone of its own, and HDFS moves no file between zones; "+
				"write it with a job whose output directory is in that zone", dir)
		}
		return ignore(err, os.ErrNotExist)
	})
}
