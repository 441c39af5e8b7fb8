package writable

import (
	"bytes"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestPaddedTextStopsAtTheEndOfMemory(t *testing.T) {
	page := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, 2*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Munmap(memory) }()
	if err := unix.Mprotect(memory[page:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	for i := range page {
		memory[i] = byte(i)
	}
	for start := page - 40; start <= page; start++ {
		for end := start; end <= page; end++ {
			for room := range 20 {
				text, dst := memory[start:end:end], append(make([]byte, 0, 1+room), 'x')
				if got, want := AppendTextPadded(dst, text), AppendText([]byte("x"), text); !bytes.Equal(got, want) {
					t.Fatalf("%x with room for %d gives %x, not %x", text, room, got, want)
				}
			}
		}
	}
}
