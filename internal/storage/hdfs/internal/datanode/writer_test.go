package datanode

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"

	"github.com/bobbin-mr/bobbin/hadoopproto"
)

// These tests play DataNodes that misbehave. What real ones do is shown in e2e/files, e2e/faults and e2e/secure.

// connFrom returns a connection on which a DataNode says the given bytes and hangs up.
func connFrom(said []byte) *conn {
	in := io.MultiReader(bytes.NewReader(said), hungUp)
	return &conn{in: bufio.NewReader(in), out: io.Discard, tcp: io.NopCloser(in), unbind: func() bool { return false }}
}

var hungUp = iotest.ErrReader(asNetworkError(io.EOF))

func ack(seqno int64, reply ...hadoopproto.Status) []byte {
	var encoded bytes.Buffer
	_, _ = protodelim.MarshalTo(&encoded, &hadoopproto.PipelineAckProto{Seqno: &seqno, Reply: reply})
	return encoded.Bytes()
}

var twoNodes = []*Node{{Location: new("first")}, {Location: new("second")}}

// writeThreePackets sends a full packet, a short one and the end of the block.
func writeThreePackets(acks []byte) (*Writer, error) {
	w := new(Client).NewWriter(context.Background(), 1<<20)
	w.pipeline = newPipeline(connFrom(acks), twoNodes, time.Hour)
	w.Add(make([]byte, packetData))
	if err := w.Send(); err != nil {
		return w, err
	}
	w.Add([]byte{1})
	_, err := w.Finish()
	return w, err
}

const ok, bad = hadoopproto.Status_SUCCESS, hadoopproto.Status_ERROR

func TestABlockIsFinishedOnlyOnceAllItsPacketsAreAcknowledged(t *testing.T) {
	for _, c := range []struct {
		acks        [][]byte
		want, blame string
		acked       int64
	}{
		{[][]byte{ack(0, ok, ok), ack(heartbeat, ok, ok), ack(1, ok, ok), ack(2, ok, ok)}, "", "", 0},
		{[][]byte{ack(0, ok, ok), ack(1, ok, ok)}, "EOF", "first", packetData + 1},
		{[][]byte{ack(0, ok, ok), ack(2, ok, ok)}, "packet 2 in place of 1", "first", packetData},
		{[][]byte{ack(0, ok)}, "fits no packet", "first", 0},
		{[][]byte{ack(0, ok, ok), ack(1, bad, bad)}, "ERROR", "second", packetData},
		{[][]byte{ack(-2, ok, hadoopproto.Status_OOB_RESTART)}, "RESTART", "second", 0},
	} {
		w, err := writeThreePackets(slices.Concat(c.acks...))
		failure, failed := errors.AsType[*Error](err)
		if c.want == "" && err == nil {
			continue
		}
		if !failed || !strings.Contains(err.Error(), c.want) || failure.Node.GetLocation() != c.blame || w.Acked() != c.acked {
			t.Errorf("got %v after %d bytes; want %q from the %s node after %d", err, w.Acked(), c.want, c.blame, c.acked)
		}
	}
}

func FuzzAcknowledgements(f *testing.F) {
	f.Add(slices.Concat(ack(heartbeat, ok, ok), ack(0, ok, ok), ack(1, ok, ok), ack(2, ok, ok)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := writeThreePackets(data); err != nil {
			return
		}
		for in, a := bytes.NewReader(data), new(hadoopproto.PipelineAckProto); a.GetSeqno() != 2; {
			err := protodelim.UnmarshalFrom(in, a)
			if err != nil || slices.Contains(a.Reply[:min(len(a.Reply), 2)], bad) {
				t.Fatalf("%q was taken for a success: %v, %v", data, a, err)
			}
		}
	})
}
