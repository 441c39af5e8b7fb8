package format

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

const rawFilesSetting = "bobbin.input.raw.table.files"

// managedTables names the kinds of table whose log says which files count, by the directory that holds the log.
var managedTables = map[string]string{"_delta_log": "a Delta", ".hoodie": "a Hudi", icebergLog: "an Iceberg"}

const icebergLog = "metadata"

// hiveWrite matches the directories of a transactional table in any format. Only Hive's metastore knows which count.
// The numbers have seven digits, so that a name with a date does not match.
var hiveWrite = regexp.MustCompile(`^(base_\d{7}|(delete_)?delta_\d{7}_\d{7}(_\d{4})?)(_v\d+)?$`)

func refuseHiveWrite(dir string) error {
	if !hiveWrite.MatchString(fs.Base(dir)) {
		return nil
	}
	return managedTableError(dir, "a transactional (ACID) Hive")
}

func managedTableError(dir, kind string) error {
	return fmt.Errorf("the input is in %s, which its directory %s shows to be %s table; its files alone give wrong rows, "+
		"such as deleted ones, so export the table to plain files with Spark or Hive, or set %s=true to read them anyway",
		fs.Dir(dir), fs.Base(dir), kind, rawFilesSetting)
}

// refuseManagedTable fails if one of a directory's entries is the log of such a table.
func (l *lister) refuseManagedTable(ctx context.Context, entries []fs.Info) error {
	for _, entry := range entries {
		if !entry.IsDir || l.rawFiles {
			continue
		}
		if err := refuseHiveWrite(entry.Path); err != nil {
			return err
		}
		name := fs.Base(entry.Path)
		kind := managedTables[name]
		if kind == "" {
			continue
		}
		if name == icebergLog { // The name is too common to prove anything.
			inside, err := l.fs.List(ctx, entry.Path)
			if err != nil && !isOutOfReach(err) {
				return err
			}
			if !slices.ContainsFunc(inside, func(e fs.Info) bool { return strings.Contains(fs.Base(e.Path), ".metadata.json") }) {
				continue
			}
		}
		return managedTableError(entry.Path, kind)
	}
	return nil
}

// refuseManagedParents looks for a table's log in every directory above the named entries. The log itself may be read.
func (l *lister) refuseManagedParents(ctx context.Context, named []fs.Info) error {
	logs := map[string]bool{}
	for _, entry := range named {
		if plan.IsTemporary(entry.Path) {
			continue
		}
		for child := entry.Path; fs.Dir(child) != child; child = fs.Dir(child) {
			if err := refuseHiveWrite(child); err != nil && (entry.IsDir || child != entry.Path) {
				return err
			}
			if managedTables[fs.Base(child)] != "" {
				continue
			}
			for name := range managedTables {
				logs[fs.Join(fs.Dir(child), name)] = true
			}
		}
	}
	found, err := gather(ctx, l.threads, slices.Sorted(maps.Keys(logs)), func(ctx context.Context, log string) ([]fs.Info, error) {
		entry, err := l.fs.Stat(ctx, log)
		if isOutOfReach(err) {
			return nil, nil
		}
		return []fs.Info{entry}, err
	})
	if err != nil {
		return fmt.Errorf("checking whether the input is in a Delta, Iceberg or Hudi table: %w", err)
	}
	return l.refuseManagedTable(ctx, found)
}

// isOutOfReach allows for users who may read a directory but not look around above it.
func isOutOfReach(err error) bool {
	return errors.Is(err, os.ErrNotExist) || errors.Is(err, os.ErrPermission)
}
