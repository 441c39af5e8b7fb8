//go:build e2e

package faults_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/e2e/files/site"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

func randomBytes(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.Read(data)
	return data
}

func firstHosts(t *testing.T, files *fs.FS, p string) []string {
	t.Helper()
	blocks, err := files.Blocks(t.Context(), fs.Info{Path: p, Size: 1})
	cluster.Must(t, err)
	return blocks[0].Hosts
}

// servingHost names the DataNode that this process is connected to.
func servingHost(t *testing.T) string {
	t.Helper()
	for line := range strings.Lines(cluster.Current().Run(t, "ss", "-Htnp", "state", "established", "dport", "9866")) {
		for _, host := range cluster.Workers {
			if strings.Contains(line, cluster.Address(host)+":9866") && strings.Contains(line, fmt.Sprintf("pid=%d,", os.Getpid())) {
				return host
			}
		}
	}
	t.Fatal("no transfer is under way")
	return ""
}

// One DataNode fails under a read, an erasure-coded read and writes at every stage, and then new files are written.
func TestTransfersWhenADataNodeFails(t *testing.T) {
	const size = 30 << 20 // This exceeds the sockets' buffers.
	c, dir, data := cluster.Current(), cluster.HDFSDir(t), randomBytes(size)
	cluster.Must(t, site.Connect(t).WriteFile(t.Context(), dir+"/in", data, fs.CreateOptions{Replication: 3}))
	const coded = 6 << 20 // With a dozen block groups, every DataNode holds data and not only parity.
	cluster.Output(t, site.AsSuperuser(t, c.JavaCommand(t, "../files/testdata/Special.java", dir, dir+"/in", fmt.Sprint(coded))))

	for name, fault := range map[string]func(string, cluster.Role) error{"killed": c.Kill, "frozen": c.Pause} {
		t.Run(name, func(t *testing.T) {
			clusterToBreak(t)
			connect := func() *fs.FS { return site.Connect(t, "dfs.client.socket-timeout=3000", "dfs.replication=3") }
			reader, err := connect().Open(t.Context(), dir+"/in")
			cluster.Must(t, err)
			var got bytes.Buffer
			_, err = io.CopyN(&got, reader, 1000)
			cluster.Must(t, err)
			victim := servingHost(t)

			// The DataNodes name a frozen one of their own only if the client waits as long as they do.
			writes := site.StartWrites(t, victim, func(settings ...string) *fs.FS { return site.Connect(t, settings...) })
			cluster.Must(t, fault(victim, cluster.DataNode))

			together(t, func(t *testing.T) {
				if _, err := io.Copy(&got, reader); errors.Join(err, reader.Close()) != nil || !bytes.Equal(got.Bytes(), data) {
					t.Errorf("the read gave %d bytes that differ: %v", got.Len(), err)
				}
			}, func(t *testing.T) {
				files := connect()
				site.Expect(t, files, fmt.Sprint(dir, "/xor/", coded), data[:coded])
				site.Expect(t, files, fmt.Sprint(dir, "/rs/", coded), data[:coded])
			}, writes.Finish, func(t *testing.T) {
				files := connect()
				for i := range 10 {
					p := fmt.Sprint(dir, "/new/", name, i)
					cluster.Must(t, files.WriteFile(t.Context(), p, data[:1000], fs.CreateOptions{}))
					site.Expect(t, files, p, data[:1000])
					if hosts := firstHosts(t, files, p); slices.Contains(hosts, cluster.FullName(victim)) {
						t.Errorf("%s is on %v", p, hosts)
					}
				}
			})
		})
	}
}

func together(t *testing.T, tests ...func(*testing.T)) {
	var group sync.WaitGroup
	for i, test := range tests {
		group.Go(func() { t.Run(fmt.Sprint(i), test) })
	}
	group.Wait()
}
