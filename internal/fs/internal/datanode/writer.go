package datanode

import (
	"context"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/bobbin-mr/bobbin/hadoopproto"
)

// timeoutPerNode lets the DataNode next to a frozen one time out first, and name it.
const timeoutPerNode = 5 * time.Second

// A Writer sends one new block down its pipeline. It ends with one call of Finish or Abort.
type Writer struct {
	transfer *transfer
	file     *hdfs.FileWriter
	nodes    []*hadoopproto.DatanodeInfoProto
}

// NewWriter returns a Writer that connects at its first Write. The block must have locations.
func NewWriter(ctx context.Context, o Options, block *hadoopproto.LocatedBlockProto) (*Writer, error) {
	o.Timeout += time.Duration(len(block.Locs)) * timeoutPerNode
	located := &hadoopproto.AddBlockResponseProto{Block: block}
	t, err := newTransfer(ctx, o, block.Locs[0], replies{
		"create":                 &hadoopproto.CreateResponseProto{Fs: fileStatus(0)},
		"addBlock":               located,
		"updateBlockForPipeline": located,
		"complete":               &hadoopproto.CompleteResponseProto{Result: new(true)},
	})
	if err != nil {
		return nil, err
	}
	file, err := t.client.CreateFile(fileName, len(block.Locs), math.MaxInt64, 0)
	if err != nil {
		t.close()
		return nil, err
	}
	return &Writer{t, file, block.Locs}, nil
}

// Write fails with an *Error.
func (w *Writer) Write(p []byte) error {
	_, err := w.file.Write(p)
	return w.blame(err)
}

// Finish returns nil once every DataNode has stored the whole block, and otherwise an *Error.
func (w *Writer) Finish() error {
	defer w.transfer.close()
	return w.blame(w.file.Close())
}

// Abort drops the connection.
func (w *Writer) Abort() {
	_ = w.transfer.conn.Close() // first, to release a blocked heartbeat
	_ = w.file.Abandon()
	w.transfer.close()
}

// blame finds the DataNode that its neighbour has named, which the library gives only as text.
func (w *Writer) blame(err error) error {
	if err == nil {
		return nil
	}
	_, badLink, _ := strings.Cut(err.Error(), "firstBadLink")
	for i, node := range w.nodes {
		if strings.Contains(err.Error(), ackFrom(i)) ||
			strings.Contains(badLink, " "+Options{}.Address(node)) || strings.Contains(badLink, " "+Options{UseHostname: true}.Address(node)) {
			return &Error{Node: node, Down: true, Err: err}
		}
	}
	return w.transfer.blame(w.nodes[0], err)
}

func ackFrom(position int) string { return "Ack error from datanode " + strconv.Itoa(position) + " " }
