package datanode

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin-mr/bobbin/hadoopproto"
)

// ErrChecksum is the cause of an Error whose replica is corrupt.
var ErrChecksum = errors.New("the replica does not match its checksums")

// A Reader reads a part of one replica. It returns only bytes that match their checksums.
type Reader struct {
	conn      *conn
	idle      *idleConns
	node      *Node
	table     *crc32.Table // It is nil if the file was written without checksums.
	chunkSize int

	// The DataNode sends whole chunks, so it may start before start and stop after end.
	start, end, received int64

	header                 hadoopproto.PacketHeaderProto
	scratch, data, pending []byte
}

// Read asks a DataNode for a block's bytes from start up to end.
func (c *Client) Read(ctx context.Context, block *hadoopproto.LocatedBlockProto, node *Node, start, end int64) (*Reader, error) {
	conn, response, err := c.start(ctx, request{
		op: opRead, nodes: []*Node{node}, token: block.BlockToken, timeout: c.Timeout,
		message: &hadoopproto.OpReadBlockProto{
			Header: c.header(block), Offset: new(uint64(start)), Len: new(uint64(end - start)),
		},
	})
	if err != nil {
		return nil, err
	}
	r := &Reader{conn: conn, idle: &c.idle, node: node, start: start, end: end}
	if err := r.useChecksums(response.ReadOpChecksumInfo); err != nil {
		conn.close()
		return nil, blame(node, err)
	}
	return r, nil
}

func (r *Reader) useChecksums(info *hadoopproto.ReadOpChecksumInfoProto) error {
	r.chunkSize, r.received = int(info.GetChecksum().GetBytesPerChecksum()), int64(info.GetChunkOffset())
	kind := info.GetChecksum().GetType()
	switch {
	case r.chunkSize <= 0 || r.received < 0 || r.received > r.start:
		return errors.New("its response to a read is malformed")
	case kind == hadoopproto.ChecksumTypeProto_CHECKSUM_CRC32:
		r.table = crc32.IEEETable
	case kind == hadoopproto.ChecksumTypeProto_CHECKSUM_CRC32C:
		r.table = crc32.MakeTable(crc32.Castagnoli)
	case kind != hadoopproto.ChecksumTypeProto_CHECKSUM_NULL:
		return fmt.Errorf("the replica has checksums of the unknown type %v", kind)
	}
	return nil
}

// Read fails with an *Error, after which the Reader can only be closed.
func (r *Reader) Read(p []byte) (int, error) {
	for len(r.pending) == 0 {
		if r.received >= r.end {
			return 0, io.EOF
		}
		size, sums, err := r.readHeader()
		if err != nil {
			return 0, blame(r.node, err)
		}
		offset := r.received
		if size <= len(p) && offset >= r.start { // This saves a copy.
			if _, err := r.readData(p, size, sums); err != nil {
				return 0, blame(r.node, err)
			}
			return int(min(r.received, r.end) - offset), nil
		}
		if r.data, err = r.readData(r.data, size, sums); err != nil {
			return 0, blame(r.node, err)
		}
		r.pending = r.data[min(max(r.start, offset), r.received)-offset : min(r.received, r.end)-offset]
	}
	n := copy(p, r.pending)
	r.pending = r.pending[n:]
	return n, nil
}

// decodeHeader returns the length that the packet states for the rest of itself.
func (r *Reader) decodeHeader() (length uint32, err error) {
	if r.scratch, err = readN(r.conn.in, r.scratch, 6); err != nil {
		return 0, err
	}
	length, headerLength := binary.BigEndian.Uint32(r.scratch), binary.BigEndian.Uint16(r.scratch[4:])
	if r.scratch, err = readN(r.conn.in, r.scratch, int(headerLength)); err != nil {
		return 0, err
	}
	return length, proto.Unmarshal(r.scratch, &r.header)
}

// readHeader reads a packet up to its data, and returns the size of that and its checksums.
func (r *Reader) readHeader() (size int, sums []byte, err error) {
	length, err := r.decodeHeader()
	if err != nil {
		return 0, nil, err
	}
	size, sumsLength := int(r.header.GetDataLen()), 0
	if r.table != nil {
		sumsLength = (size + r.chunkSize - 1) / r.chunkSize * crc32.Size
	}
	if size <= 0 || r.header.GetOffsetInBlock() != r.received || int(length) != 4+sumsLength+size {
		return 0, nil, fmt.Errorf("it sent %d bytes for offset %d where more of offset %d were due",
			size, r.header.GetOffsetInBlock(), r.received)
	}
	r.scratch, err = readN(r.conn.in, r.scratch, sumsLength)
	return size, r.scratch, err
}

func (r *Reader) readData(buffer []byte, size int, sums []byte) ([]byte, error) {
	data, err := readN(r.conn.in, buffer, size)
	if err != nil {
		return nil, err
	}
	for at := 0; len(sums) > 0; at, sums = at+r.chunkSize, sums[crc32.Size:] {
		if crc32.Checksum(data[at:min(at+r.chunkSize, size)], r.table) != binary.BigEndian.Uint32(sums) {
			return nil, ErrChecksum
		}
	}
	r.received += int64(size)
	return data, nil
}

// Close ends the read. After a whole one it says so, or the DataNode would count a network error, and keeps the connection.
func (r *Reader) Close() {
	if r.received >= r.end && r.readLastPacket() &&
		r.conn.send(nil, &hadoopproto.ClientReadStatusProto{Status: hadoopproto.Status_CHECKSUM_OK.Enum()}) == nil {
		r.idle.keep(r.conn)
	} else {
		r.conn.close()
	}
}

func (r *Reader) readLastPacket() bool {
	_, err := r.decodeHeader()
	return err == nil && r.header.GetLastPacketInBlock() && r.header.GetDataLen() == 0
}
