package task

import (
	"runtime"
	"testing"
	"time"
)

func TestIdleMeter(t *testing.T) {
	idle, known := idleTime()
	if known != (runtime.GOOS == "linux") {
		t.Fatalf("the idle time is known on %s: %v", runtime.GOOS, known)
	}
	if new(idleMeter).crowded() {
		t.Error("crowded at the first reading")
	}
	hourAgo := time.Now().Add(-time.Hour)
	if m := (idleMeter{hourAgo, idle - 20*time.Minute}); m.crowded() != known {
		t.Error("not crowded with a third of a core idle")
	}
	if m := (idleMeter{hourAgo, idle - 40*time.Minute}); m.crowded() {
		t.Error("crowded with two thirds of a core idle")
	}
}
