package driver

import (
	"fmt"
	"os"

	"github.com/bobbin-mr/bobbin/internal/job/plan"
)

const (
	// masterMB is what the master keeps of its container, besides a little for each task.
	masterMB       = 128
	tasksPerMB     = 256
	leastWorkerMB  = 256
	virtualSlackMB = 128 // Threads that start later need room for their stacks and arenas.
)

// Memory works out what workers may use without the NodeManager killing them.
type Memory struct {
	Settings   plan.Settings
	Tasks      int
	TaskMB     int // No task of this job has asked for more.
	TaskVcores int // Nor for more cores.
	MappedMB   int // This is the program's virtual size when it is idle.
}

// MappedMB returns this process's virtual size, which is a fair guess at that of a worker before its first task.
func MappedMB() int {
	statm, _ := os.ReadFile("/proc/self/statm")
	var pages int
	if _, err := fmt.Sscan(string(statm), &pages); err != nil {
		return 0
	}
	return pages * os.Getpagesize() >> 20
}

// virtualRoom is what some processes may use between them under a container's virtual limit.
func (m Memory) virtualRoom(containerMB, processes int) int {
	if m.Settings.VirtualRatio == 0 {
		return containerMB
	}
	return int(m.Settings.VirtualRatio*float64(containerMB)) - processes*m.MappedMB - virtualSlackMB
}

// Worker is the allowance of a worker in a container of its own. If even an idle one is over the virtual
// limit, it can only be that the limit is not enforced, which is so by default from Hadoop 3 on.
func (m Memory) Worker(containerMB int) int {
	if room := m.virtualRoom(containerMB, 1); room >= leastWorkerMB {
		return min(containerMB, room)
	}
	return containerMB
}

// Inside is the allowance of a worker in the master's container, or 0 if none fits.
func (m Memory) Inside() int {
	container, own := m.Settings.MasterMemoryMB, masterMB+m.Tasks/tasksPerMB
	room := m.virtualRoom(container, 2) - m.Tasks/tasksPerMB
	if m.TaskMB > container-own || room < leastWorkerMB {
		return 0
	}
	return min(m.TaskMB, room)
}
