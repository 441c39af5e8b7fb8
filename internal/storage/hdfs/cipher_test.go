package hdfs

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"math/rand/v2"
	"testing"
)

// The IVs make the counter carry into its upper half, and wrap around.
func TestAFileDecryptsFromAnyOffset(t *testing.T) {
	key, random := make([]byte, 32), rand.New(rand.NewPCG(1, 2))
	for _, upper := range []byte{0, 0xff} {
		iv := append(bytes.Repeat([]byte{upper}, 8), 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xf0)
		block, err := aes.NewCipher(key)
		must(t, err)
		whole := make([]byte, 1000)
		cipher.NewCTR(block, iv).XORKeyStream(whole, whole)
		c, err := newFileCipher(key, iv)
		must(t, err)
		for range 1000 {
			offset := random.IntN(900)
			got := make([]byte, random.IntN(100))
			if c.apply(got, got, int64(offset)); !bytes.Equal(got, whole[offset:][:len(got)]) {
				t.Fatalf("with the IV %x, %d bytes at %d differ", iv, len(got), offset)
			}
		}
	}
}
