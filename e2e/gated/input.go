package gated

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path"
	"testing"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
)

// A Shape is the size of a job. Each map has a file of its own, with a replica on every worker.
type Shape struct {
	Maps, Reducers int
	Lines          int // Each file has this many.
}

// Usual is enough for every reducer to reach gate.Reduce and to have more to write after it.
var Usual = Shape{Maps: 6, Reducers: 2, Lines: 50_000}

// LineSize is the length of every line of input, in bytes.
const LineSize = 30

const keys = 200_000

// HDFS connects to the active NameNode, without passing through the code under test.
func HDFS(t testing.TB) *hdfs.Client {
	t.Helper()
	host, err := cluster.Current().Active(cluster.NameNode)
	cluster.Must(t, err)
	client, err := hdfs.NewClient(hdfs.ClientOptions{
		Addresses: []string{cluster.FullName(host) + ":8020"}, User: "root", DatanodeDialFunc: dialDataNode,
	})
	cluster.Must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// dialDataNode limits the wait for a first reply, which the library does not, so that it passes over a paused DataNode.
func dialDataNode(ctx context.Context, network, address string) (net.Conn, error) {
	const limit = 10 * time.Second
	conn, err := (&net.Dialer{Timeout: limit}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return conn, conn.SetDeadline(time.Now().Add(limit))
}

// A reference is a shape's input, and the output of an undisturbed run.
type reference struct {
	input  string
	output map[string]string
}

func (s Shape) writeInput(t testing.TB) (dir string) {
	client, dir := HDFS(t), cluster.HDFSDir(t)
	cluster.Must(t, client.MkdirAll(dir, 0o755))
	random := rand.New(rand.NewPCG(1, 2))
	for i := range s.Maps {
		file, err := client.CreateFile(path.Join(dir, fmt.Sprint(i)), len(cluster.Workers), 128<<20, 0o644)
		cluster.Must(t, err)
		lines := bufio.NewWriterSize(file, 1<<20)
		for range s.Lines {
			fmt.Fprintf(lines, "key-%012d %012d\n", random.IntN(keys), random.IntN(1e12))
		}
		cluster.Must(t, lines.Flush())
		cluster.Await(t, "HDFS to close the input", func() bool {
			err = file.Close()
			return !errors.Is(err, hdfs.ErrReplicating)
		})
		cluster.Must(t, err)
	}
	return dir
}

// Digests maps each name in an HDFS directory to a hash of its content. A missing directory is empty.
func Digests(t testing.TB, dir string) map[string]string {
	t.Helper()
	client := HDFS(t)
	entries, err := client.ReadDir(dir)
	if !errors.Is(err, os.ErrNotExist) {
		cluster.Must(t, err)
	}
	digests := map[string]string{}
	for _, entry := range entries {
		if digests[entry.Name()] = "a directory"; entry.IsDir() {
			continue
		}
		file, err := client.Open(path.Join(dir, entry.Name()))
		cluster.Must(t, err)
		hash := sha256.New()
		size, err := io.Copy(hash, file)
		cluster.Must(t, errors.Join(err, file.Close()))
		digests[entry.Name()] = fmt.Sprintf("%d bytes, %.6x", size, hash.Sum(nil))
	}
	return digests
}
