package writable

import (
	"encoding/binary"
	"unsafe"
)

const (
	shortText = 16
	pageSize  = 4096 // or a multiple, on every system
)

// AppendTextPadded is AppendText for a buffer whose spare capacity may be left with any bytes, also those that
// follow b in memory. It copies a short text as two words, which spares a mispredicted branch on the length.
//
//go:norace
//go:nocheckptr
func AppendTextPadded(dst, b []byte) []byte {
	start := unsafe.Pointer(unsafe.SliceData(b))
	// Memory that shares a page with b can be read.
	if uint(len(b)-1) >= shortText-1 || cap(dst)-len(dst) < shortText || uintptr(start)%pageSize > pageSize-shortText {
		return AppendText(dst, b)
	}
	from, to := (*[shortText]byte)(start), (*[shortText]byte)(dst[len(dst):cap(dst)])
	binary.LittleEndian.PutUint64(to[:], uint64(len(b))|binary.LittleEndian.Uint64(from[:])<<8)
	binary.LittleEndian.PutUint64(to[8:], binary.LittleEndian.Uint64(from[7:]))
	return dst[:len(dst)+1+len(b)]
}
