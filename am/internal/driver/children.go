package driver

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
)

const (
	// A released child exits by itself when its connection closes. If not, it is told to, and then killed.
	termDelay = 500 * time.Millisecond
	killDelay = 3 * time.Second
	// pipeDelay is how long a dead child's stderr is read, which its own children may hold open.
	pipeDelay = 200 * time.Millisecond
)

// children runs workers as copies of this program.
type children struct {
	master Master
	env    []string // This is added to the master's own environment.
	logs   *Logs    // This is nil on YARN, where the container has logs of its own.

	mu      sync.Mutex
	stops   map[string]chan struct{}
	running sync.WaitGroup
}

func newChildren(m Master, address string, env ...string) *children {
	env = append(env, umbilical.EnvRole+"="+umbilical.RoleWorker, umbilical.EnvMaster+"="+address)
	return &children{master: m, env: env, stops: map[string]chan struct{}{}}
}

func (c *children) launch(worker string) {
	stop := make(chan struct{})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stops[worker] = stop
	c.running.Go(func() {
		reason := c.run(worker, stop)
		c.release(worker)
		c.master.Step(sched.Exited{Worker: worker, Reason: reason})
	})
}

// release reports whether the worker was a running child.
func (c *children) release(worker string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	stop, ok := c.stops[worker]
	if ok {
		close(stop)
		delete(c.stops, worker)
	}
	return ok
}

func (c *children) count() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.stops)
}

// run says how the worker ended.
func (c *children) run(worker string, stop <-chan struct{}) string {
	self, err := os.Executable()
	if err != nil {
		return "finding this program: " + err.Error()
	}
	var stderr tail
	cmd := exec.Command(self)
	cmd.Env = append(append(os.Environ(), c.env...), umbilical.EnvWorker+"="+worker)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = os.Stdout, &stderr, pipeDelay
	stderr.echo = os.Stderr
	if c.logs != nil {
		out, errs := c.logs.split(os.Stdout, os.Stdout), c.logs.split(os.Stderr, &stderr)
		defer out.Flush()
		defer errs.Flush()
		cmd.Stdout, cmd.Stderr = out, errs
	}
	if err := cmd.Start(); err != nil {
		return err.Error()
	}
	exited := make(chan struct{})
	defer close(exited)
	go endOnStop(cmd.Process, stop, exited)
	_ = cmd.Wait() // ProcessState says the same.
	return withStderr(fmt.Sprintf("the worker ended with %v", cmd.ProcessState), string(stderr.data))
}

func endOnStop(p *os.Process, stop, exited <-chan struct{}) {
	select {
	case <-stop:
	case <-exited:
		return
	}
	// Signalling a process that has been waited for does nothing.
	time.AfterFunc(termDelay, func() { _ = p.Signal(syscall.SIGTERM) })
	time.AfterFunc(killDelay, func() { _ = p.Kill() })
}
