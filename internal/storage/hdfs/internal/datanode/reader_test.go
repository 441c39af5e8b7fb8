package datanode

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"testing"

	"github.com/bobbin-mr/bobbin/hadoopproto"
)

var content = bytes.Repeat([]byte("0123456789"), 130)

// twoPackets holds content, and then the end of the block.
func twoPackets() []byte {
	encode := func(start, end int) []byte {
		return encodePacket(append(make([]byte, headroom), content[start:end]...), 0, int64(start))
	}
	return slices.Concat(encode(0, 1024), encode(1024, len(content)), encode(len(content), len(content)))
}

func readRange(stream []byte, start, end int64, bufferSize int) ([]byte, error) {
	r := &Reader{conn: connFrom(stream), table: crc32.MakeTable(crc32.Castagnoli), chunkSize: ChunkSize, start: start, end: end}
	r.idle = new(idleConns)
	defer r.Close()
	var got bytes.Buffer
	_, err := io.CopyBuffer(struct{ io.Writer }{&got}, r, make([]byte, bufferSize))
	return got.Bytes(), err
}

func TestAReaderGivesOnlyItsRange(t *testing.T) {
	for _, c := range [][2]int64{{0, 1300}, {0, 1}, {5, 1024}, {1023, 1025}, {1024, 1299}, {1299, 1300}} {
		for _, bufferSize := range []int{1, 300, 4096} {
			if got, err := readRange(twoPackets(), c[0], c[1], bufferSize); err != nil || !bytes.Equal(got, content[c[0]:c[1]]) {
				t.Errorf("%v in pieces of %d: got %q, %v", c, bufferSize, got, err)
			}
		}
	}
}

func TestNoDamageOrCutYieldsWrongBytes(t *testing.T) {
	for i := range twoPackets() {
		damaged := twoPackets()
		damaged[i] ^= 0x40
		for _, stream := range [][]byte{damaged, damaged[:i]} {
			got, err := readRange(stream, 0, int64(len(content)), 4096)
			if _, blamed := errors.AsType[*Error](err); !bytes.HasPrefix(content, got) || blamed == (len(got) == len(content)) {
				t.Fatalf("byte %d: got %d bytes, %v", i, len(got), err)
			}
		}
	}
}

func FuzzPackets(f *testing.F) {
	f.Add(twoPackets(), uint16(3))
	f.Fuzz(func(t *testing.T, stream []byte, start uint16) {
		if got, err := readRange(stream, int64(start), int64(start)+1100, 600); len(got) > 1100 || err == nil && len(got) < 1100 {
			t.Errorf("got %d bytes of 1100, %v", len(got), err)
		}
	})
}

func FuzzHandshake(f *testing.F) {
	challenge := `nonce="n",qop="auth-conf",cipher="rc4"`
	f.Add(fmt.Appendf(nil, "%c\x08\x00\x12%c%s\x0d\x08\x00\x12\x09rspauth=0", len(challenge)+4, len(challenge), challenge))
	f.Fuzz(func(t *testing.T, said []byte) {
		if connFrom(said).authenticate(digestOfKey(&hadoopproto.DataEncryptionKeyProto{EncryptionKey: []byte("key")})) == nil {
			t.Error("a DataNode without the key was accepted")
		}
	})
}
