package main

import (
	"errors"
	"os"
	"os/exec"
	"runtime/debug"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// measureHere counts the CPU time of a command and all its descendants, and so leaves out Hadoop's idle daemons.
// It adopts those whose parent does not wait for them, so that none goes uncounted.
func measureHere(command *exec.Cmd) (m measurement, err error) {
	// Linux starts a child's peak at its parent's, so this process forgets its own.
	debug.FreeOSMemory()
	err = errors.Join(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0), unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	if err != nil {
		return m, err
	}
	defer func() { err = errors.Join(err, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)) }()
	began := time.Now()
	if err := command.Run(); err != nil {
		return m, err
	}
	m.Wall = time.Since(began).Seconds()
	for usage := *command.ProcessState.SysUsage().(*syscall.Rusage); ; {
		m.CPU += time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
		m.PeakMB = max(m.PeakMB, float64(usage.Maxrss)/1024)
		usage = syscall.Rusage{}
		if _, err := syscall.Wait4(-1, nil, 0, &usage); errors.Is(err, syscall.ECHILD) {
			return m, nil
		}
	}
}
