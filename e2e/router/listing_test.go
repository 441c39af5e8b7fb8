//go:build e2e

package router

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/e2e/files/site"
	"github.com/bobbin-mr/bobbin/internal/format"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// lookUps counts the requests for the blocks of files in a directory, which the audit log calls "open".
func lookUps(t *testing.T, dir string) int {
	log, err := os.ReadFile(cluster.Current().Log(cluster.Master, cluster.NameNode))
	cluster.Must(t, err)
	return strings.Count(string(log), "cmd=open\tsrc="+dir+"/")
}

func TestBlocksComeWithTheListing(t *testing.T) {
	files, dir, ctx := site.Connect(t), cluster.HDFSDir(t), t.Context()
	for i, size := range []int{0, 1, 3 * 512, 2, 3 * 512, 3, 4, 5} {
		o := fs.CreateOptions{BlockSize: 512, Replication: 3}
		cluster.Must(t, files.WriteFile(ctx, fmt.Sprint(dir, "/part-", i), make([]byte, size), o))
	}
	for _, input := range []string{dir, dir + "/part-*"} {
		before := lookUps(t, dir)
		splits, err := format.Splits(ctx, &plan.Env{Conf: conf.New(), FS: files}, []string{input}, format.Rule{})
		cluster.Must(t, err)
		var hosts []int
		for _, s := range splits {
			hosts = append(hosts, len(s.Hosts))
		}
		// The one look-up shows that the user may read such files.
		if calls := lookUps(t, dir) - before; calls != 1 || !slices.Equal(hosts, []int{0, 3, 3, 3, 3, 3, 3, 3}) {
			t.Errorf("%s took %d look-ups, and its splits have %v hosts", input, calls, hosts)
		}
	}
}

func TestPagesOfAListingAreJoined(t *testing.T) {
	onEachMount(t, func(t *testing.T, dir string) {
		files := site.Connect(t)
		var want, got []string
		for i := range 23 {
			want = append(want, fmt.Sprintf("%02d", i))
			cluster.Must(t, files.WriteFile(t.Context(), dir+"/"+want[i], make([]byte, i%2), fs.CreateOptions{}))
		}
		entries, err := files.ListWithBlocks(t.Context(), dir)
		for _, entry := range entries {
			if len(entry.Blocks) == int(entry.Size) {
				got = append(got, fs.Base(entry.Path))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("these have their blocks: %v, %v", got, err)
		}
	})
}

func TestAnUnreadableInputIsRefused(t *testing.T) {
	files, dir, ctx := site.Connect(t), cluster.HDFSDir(t), t.Context()
	for name, perm := range map[string]os.FileMode{"open": 0o644, "shut": 0o600} {
		cluster.Must(t, files.WriteFile(ctx, dir+"/"+name, nil, fs.CreateOptions{Perm: perm}))
	}
	t.Setenv("HADOOP_USER_NAME", "bob")
	_, err := format.Splits(ctx, &plan.Env{Conf: conf.New(), FS: site.Connect(t)}, []string{dir}, format.Rule{})
	if !errors.Is(err, os.ErrPermission) || !strings.Contains(err.Error(), dir+"/shut") {
		t.Errorf("got %v", err)
	}
}
