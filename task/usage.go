package task

import (
	"runtime/metrics"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// usage is a reading of what the worker has consumed. An attempt is charged the difference between two.
type usage struct {
	fs      *fs.FS
	traffic fs.Traffic
	cpu, gc time.Duration
}

func startUsage(files *fs.FS) usage {
	u := usage{fs: files, traffic: files.Traffic()}
	for _, who := range []int{unix.RUSAGE_SELF, unix.RUSAGE_CHILDREN} {
		var r unix.Rusage
		if unix.Getrusage(who, &r) == nil {
			u.cpu += time.Duration(r.Utime.Nano() + r.Stime.Nano())
		}
	}
	sample := []metrics.Sample{{Name: "/cpu/classes/gc/total:cpu-seconds"}}
	metrics.Read(sample)
	u.gc = time.Duration(sample[0].Value.Float64() * float64(time.Second))
	return u
}

func (before usage) addTo(c *counters.Set, kind ids.Kind, splitBytes int) {
	now := startUsage(before.fs)
	c.Add(counters.FileBytesRead, now.traffic.LocalRead-before.traffic.LocalRead)
	c.Add(counters.FileBytesWritten, now.traffic.LocalWritten-before.traffic.LocalWritten)
	c.Add(counters.HDFSBytesRead, now.traffic.HDFSRead-before.traffic.HDFSRead)
	c.Add(counters.HDFSBytesWritten, now.traffic.HDFSWritten-before.traffic.HDFSWritten)
	c.Add(counters.S3BytesRead, now.traffic.S3Read-before.traffic.S3Read)
	c.Add(counters.S3BytesWritten, now.traffic.S3Written-before.traffic.S3Written)
	c.Add(counters.CPUMillis, (now.cpu - before.cpu).Milliseconds())
	c.Add(counters.GCMillis, (now.gc - before.gc).Milliseconds())
	c.Add(counters.SplitRawBytes, int64(splitBytes))
	if kind == ids.Map {
		c.Add(counters.PeakMapMemory, peakMemory())
	} else {
		c.Add(counters.PeakReduceMemory, peakMemory())
	}
}

// childMemory is the most that any finished child process has had resident, in bytes on Linux.
func childMemory() int64 {
	var r unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_CHILDREN, &r) // It fails only for a wrong argument.
	return r.Maxrss << 10
}
