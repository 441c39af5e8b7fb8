package task

import (
	"fmt"
	"os"
	"time"
)

// An idleMeter tells whether this machine has processor time to spare. Without /proc it always has.
type idleMeter struct {
	at   time.Time
	idle time.Duration
}

// crowded reports whether less than half a core has been idle since the last call.
func (m *idleMeter) crowded() bool {
	before := *m
	var ok bool
	if m.idle, ok = idleTime(); !ok {
		return false
	}
	m.at = time.Now()
	return !before.at.IsZero() && m.idle-before.idle < m.at.Sub(before.at)/2
}

// idleTime is summed over all cores, since the machine started.
func idleTime() (time.Duration, bool) {
	const tick = 10 * time.Millisecond
	stat, _ := os.ReadFile("/proc/stat")
	var busy, idle, waiting int64
	_, err := fmt.Sscanf(string(stat), "cpu %d %d %d %d %d", &busy, &busy, &busy, &idle, &waiting)
	return time.Duration(idle+waiting) * tick, err == nil
}
