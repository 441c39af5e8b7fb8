package commit

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// unite follows a rename that has given this process the claim. It fails with os.ErrNotExist if the claim is another's.
//
// An HDFS Router can keep one directory in several nameservices. It renames it in each, and reports success if any one
// succeeds, so rivals can each win a part of a claim. By the time its own rename returns, each of them can see all the
// parts. So they all choose the same winner, and hand it the rest.
func (d *claim) unite(ctx context.Context) error {
	dir := fs.Join(d.Path, temporary, ownerDir)
	names, err := d.names(ctx, dir)
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, jobPrefix) })
	for i := 1; i < len(names); i++ {
		if err := ignore(d.Rename(ctx, fs.Join(dir, names[i]), fs.Join(dir, names[0])), os.ErrNotExist); err != nil {
			return err
		}
	}
	if len(names) == 0 || names[0] != d.self.String() {
		return fmt.Errorf("the claim in %s has gone to another process: %w", dir, os.ErrNotExist)
	}
	return nil
}
