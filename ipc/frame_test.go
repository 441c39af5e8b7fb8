package ipc

import (
	"bytes"
	"runtime"
	"strings"
	"testing"
)

func TestAnnouncedLengthAllocatesLittle(t *testing.T) {
	for input, want := range map[string]string{
		"\x07\xff\xff\xffshort":    "closed the connection",
		"\xff\xff\xff\xff":         "over the limit",
		"HTTP/1.1 400 Bad Request": "web port",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := readReply(strings.NewReader(input))
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), want) || used > 4<<20 {
			t.Errorf("%q took %d bytes and gave %v", input, used, err)
		}
	}
}

func FuzzReadReply(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x08\x04\x08\x07\x10\x00\x02hi"))
	f.Add([]byte("\x00\x00\x00\x08\x07\x08\x07\x10\x02\x22\x01E"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if r, err := readReply(bytes.NewReader(data)); err == nil && (!bytes.Contains(data, r.body) || r.fatal && r.err == nil) {
			t.Errorf("read %+v", r)
		}
	})
}
