package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
)

// A measurement is the cost of one run, from the client's start to its exit. A figure that the engine does not give is 0.
type measurement struct {
	Wall, CPU         float64 // These are seconds. On YARN the CPU time is the whole machine's.
	WorkWall, WorkCPU float64 // These leave out start-up, by the engine's own account.
	Memory            float64 // These are GB-seconds, as YARN charges them.
	PeakMB            float64 // This much was resident in the largest process, of any container if there are containers.
	LocalShare        float64 // This share of the launched maps read from their own node.
}

// measure runs a command, and returns what it printed and what it said on standard error.
func measure(command *exec.Cmd, local bool) (m measurement, printed, said string, err error) {
	var stdout, stderr strings.Builder
	command.Stdout, command.Stderr = &stdout, &stderr
	if local {
		m, err = measureHere(command)
	} else {
		m, err = measureOnYARN(command)
	}
	if printed, said = stdout.String(), stderr.String(); err != nil {
		return m, "", "", fmt.Errorf("%w\n%s%s", err, printed, said)
	}
	_, rest, _ := strings.Cut(said, "Seconds without start-up:")
	_, _ = fmt.Sscanln(rest, &m.WorkWall, &m.WorkCPU) // An engine may give both, the first or neither.
	if launched := cluster.Counter(said, "Launched map tasks"); launched > 0 && !local {
		m.LocalShare = float64(cluster.Counter(said, "Data-local map tasks")) / float64(launched)
	}
	return m, printed, said, nil
}

func measureOnYARN(command *exec.Cmd) (m measurement, err error) {
	c := cluster.Current()
	earlier, err := c.Applications()
	if err != nil {
		return m, err
	}
	stop, peak := make(chan struct{}), make(chan int64)
	go func() { peak <- watchMemory(c, stop) }()
	cpuBefore, began := machineCPU(), time.Now()
	err = command.Run()
	m.Wall, m.CPU = time.Since(began).Seconds(), machineCPU()-cpuBefore
	close(stop)
	if m.PeakMB = float64(<-peak) / (1 << 20); err != nil {
		return m, err
	}
	if err := awaitIdle(c); err != nil {
		return m, err
	}
	all, err := c.Applications()
	for _, app := range all {
		if !slices.ContainsFunc(earlier, func(old cluster.Application) bool { return old.ID == app.ID }) {
			m.Memory += float64(app.MemorySeconds) / 1024
		}
	}
	if err == nil && len(all) == len(earlier) {
		err = fmt.Errorf("%s did not run on YARN", command.Path)
	}
	return m, err
}

// awaitIdle lets the NodeManagers report the last containers, which YARN charges for until then.
func awaitIdle(c *cluster.Cluster) error {
	var reply struct{ ClusterMetrics struct{ AllocatedMB int } }
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if err := c.AskYARN("/metrics", &reply); err != nil {
			return err
		}
		if reply.ClusterMetrics.AllocatedMB == 0 && len(c.ContainerProcesses("")) == 0 {
			return nil
		}
	}
	return fmt.Errorf("a minute after the job, containers of %d MB are still running", reply.ClusterMetrics.AllocatedMB)
}

func watchMemory(c *cluster.Cluster, stop <-chan struct{}) (peak int64) {
	for ticks := time.Tick(250 * time.Millisecond); ; {
		select {
		case <-stop:
			return peak
		case <-ticks:
			for _, process := range c.ContainerProcesses("") {
				peak = max(peak, process.PeakMemory())
			}
		}
	}
}

// machineCPU is the time that all cores have been busy since boot, in seconds.
func machineCPU() float64 {
	var user, nice, system, idle, waiting, interrupts, softInterrupts float64
	stat, err := os.ReadFile("/proc/stat")
	if err == nil {
		_, err = fmt.Sscanf(string(stat), "cpu %f %f %f %f %f %f %f",
			&user, &nice, &system, &idle, &waiting, &interrupts, &softInterrupts)
	}
	if err != nil {
		panic(err) // Every Linux has this file.
	}
	const ticksPerSecond = 100
	return (user + nice + system + interrupts + softInterrupts) / ticksPerSecond
}
