package hdfs

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

// A fileCipher encrypts and decrypts one file of an encryption zone. The file is a single stream of AES in counter mode,
// so each byte keeps its offset. The counter of the byte at offset n is the IV plus n/16, as big-endian numbers.
type fileCipher struct {
	block  cipher.Block
	iv     []byte
	stream cipher.Stream
	at     int64 // The stream has come to this offset.
}

func newFileCipher(key, iv []byte) (*fileCipher, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	if len(iv) != aes.BlockSize {
		return nil, fmt.Errorf("the file's IV has %d bytes, not %d", len(iv), aes.BlockSize)
	}
	return &fileCipher{block: block, iv: iv, stream: cipher.NewCTR(block, iv)}, nil
}

// apply encrypts or decrypts the bytes that lie at an offset. The two slices may be the same.
func (c *fileCipher) apply(to, from []byte, offset int64) {
	if offset != c.at {
		var counter, skipped [aes.BlockSize]byte
		low, carry := bits.Add64(binary.BigEndian.Uint64(c.iv[8:]), uint64(offset/aes.BlockSize), 0)
		binary.BigEndian.PutUint64(counter[:8], binary.BigEndian.Uint64(c.iv)+carry)
		binary.BigEndian.PutUint64(counter[8:], low)
		c.stream = cipher.NewCTR(c.block, counter[:])
		c.stream.XORKeyStream(skipped[:], skipped[:offset%aes.BlockSize])
	}
	c.stream.XORKeyStream(to, from)
	c.at = offset + int64(len(from))
}

const encryptionBuffer = 64 << 10

// An encryptingWriter has a buffer because it may not change its caller's bytes.
type encryptingWriter struct {
	store.Writer
	cipher *fileCipher
	buffer []byte
}

func (w *encryptingWriter) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		part := w.buffer[:min(len(p)-written, len(w.buffer))]
		w.cipher.apply(part, p[written:][:len(part)], w.cipher.at)
		var n int
		n, err = w.Writer.Write(part) // After an error, it takes nothing more.
		written += n
	}
	return written, err
}
