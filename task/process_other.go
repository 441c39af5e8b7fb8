//go:build !linux

package task

import "golang.org/x/sys/unix"

// Only Linux lets a process find all of its descendants. Elsewhere a task must end its own, with Task.Cleanup.

func adoptOrphans()    {}
func killDescendants() {}

func peakMemory() int64 {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage)
	return int64(usage.Maxrss) // On macOS this is in bytes.
}

func forgetPeakMemory() {}
