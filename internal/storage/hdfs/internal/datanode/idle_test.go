package datanode

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bobbin-mr/bobbin/hadoopproto"
)

// serveReads answers so many reads on each connection with all of content, and then hangs up.
func serveReads(t *testing.T, reads int, accepted *atomic.Int32) *Node {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	response := &opResponse{Status: hadoopproto.Status_SUCCESS.Enum(), ReadOpChecksumInfo: &hadoopproto.ReadOpChecksumInfoProto{
		Checksum: &hadoopproto.ChecksumProto{
			Type: hadoopproto.ChecksumTypeProto_CHECKSUM_CRC32C.Enum(), BytesPerChecksum: new(uint32(ChunkSize)),
		},
		ChunkOffset: new(uint64(0)),
	}}
	serve := func(tcp net.Conn) {
		defer tcp.Close()
		c := &conn{in: bufio.NewReader(tcp), out: tcp}
		for range reads {
			if _, err := c.in.Discard(3); err != nil || c.receive(&hadoopproto.OpReadBlockProto{}) != nil || c.send(nil, response) != nil {
				return
			}
			if _, err := tcp.Write(twoPackets()); err != nil || c.receive(&hadoopproto.ClientReadStatusProto{}) != nil {
				return
			}
		}
	}
	go func() {
		for tcp, err := listener.Accept(); err == nil; tcp, err = listener.Accept() {
			accepted.Add(1)
			go serve(tcp)
		}
	}()
	port := uint32(listener.Addr().(*net.TCPAddr).Port)
	return &Node{Id: &hadoopproto.DatanodeIDProto{IpAddr: new("127.0.0.1"), XferPort: &port}}
}

func TestOnlyAWholeReadLeavesItsConnectionForTheNext(t *testing.T) {
	block := &hadoopproto.LocatedBlockProto{
		B: &hadoopproto.ExtendedBlockProto{PoolId: new(""), BlockId: new(uint64(1)), GenerationStamp: new(uint64(1))},
	}
	for _, c := range []struct{ served, length, connections int }{{6, len(content), 1}, {2, len(content), 3}, {6, 10, 6}} {
		var accepted atomic.Int32
		node := serveReads(t, c.served, &accepted)
		client := &Client{Timeout: time.Minute}
		client.Key = func(context.Context, bool) (*hadoopproto.DataEncryptionKeyProto, error) { return nil, nil }
		for range 6 {
			ctx, cancel := context.WithCancel(t.Context())
			r, err := client.Read(ctx, block, node, 0, int64(len(content)))
			if err != nil {
				t.Fatal(err)
			}
			got := make([]byte, c.length)
			if _, err := io.ReadFull(r, got); err != nil || !bytes.HasPrefix(content, got) {
				t.Errorf("%+v: got %q, %v", c, got, err)
			}
			r.Close()
			cancel() // The end of one task must not close the connection under the next.
		}
		if client.CloseIdle(); int(accepted.Load()) != c.connections {
			t.Errorf("%+v: six reads took %d connections", c, accepted.Load())
		}
	}
}
