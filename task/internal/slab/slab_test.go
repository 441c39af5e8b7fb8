package slab

import "testing"

func get(t *testing.T, size int) *Slab {
	s, err := Get(size)
	if err != nil || len(s.Bytes) != size || cap(s.Bytes) != size {
		t.Fatalf("Get(%d): %v", size, err)
	}
	return s
}

func TestMemoryIsReusedButNeverShared(t *testing.T) {
	first := get(t, 9<<20)
	first.Bytes[0] = 1
	first.Release()
	first.Release()

	smaller, other := get(t, 100), get(t, 100)
	if smaller.Bytes[0] != 1 || other.Bytes[0] != 0 {
		t.Errorf("the second loan starts with %d and the third with %d", smaller.Bytes[0], other.Bytes[0])
	}
	other.Release()
	smaller.Release()

	larger := get(t, 20<<20)
	larger.Bytes[len(larger.Bytes)-1] = 1
	larger.Release()
	get(t, 0).Release()
}
