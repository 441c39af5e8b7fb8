package slab

import "golang.org/x/sys/unix"

// preferHugePages saves a fault every 4 KB and most TLB misses. Kernels without the feature
// refuse the advice, which costs only speed.
func preferHugePages(b []byte) {
	_ = unix.Madvise(b, unix.MADV_HUGEPAGE)
}
