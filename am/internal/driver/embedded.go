package driver

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"strconv"
	"sync/atomic"
	"syscall"

	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/am/internal/server"
)

// Loopback is the only address on which an embedded master listens.
const Loopback = "127.0.0.1"

const embeddedHost = "localhost"

// Embedded runs a job on this machine, for a client that is the master's parent. The client reads the
// master's address from descriptor 3. It writes a byte to the master's standard input to kill the job, and holds
// that input open until it has the final report. If the job has a key, descriptor 4 holds its lock.
type Embedded struct {
	Workers int
	Logs    Logs

	size       atomic.Pointer[sched.Size]
	master     Master
	children   *children
	woken      chan struct{}
	clientGone chan struct{}
}

// Start implements Driver.
func (e *Embedded) Start(ctx context.Context, m Master, port int) error {
	syscall.CloseOnExec(4) // What a task leaves running must not keep the lock of the job's key.
	address := net.JoinHostPort(Loopback, strconv.Itoa(port))
	e.master, e.children, e.woken = m, newChildren(m, address), make(chan struct{}, 1)
	e.clientGone, e.children.logs = make(chan struct{}), &e.Logs
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGPIPE, syscall.SIGTERM, syscall.SIGHUP)
	go e.handleSignals(signals)
	go e.watchClient()
	go e.grant(ctx)
	announce := os.NewFile(3, "address")
	_, err := fmt.Fprintln(announce, address)
	return cmp.Or(err, announce.Close())
}

// handleSignals sits out a terminal's interrupt, since the client decides what that means.
func (e *Embedded) handleSignals(signals <-chan os.Signal) {
	for s := range signals {
		if s == syscall.SIGTERM || s == syscall.SIGHUP {
			e.master.Step(sched.Stop{Outcome: sched.Killed, Reason: "its master got the signal: " + s.String()})
		}
	}
}

func (e *Embedded) watchClient() {
	if n, _ := os.Stdin.Read(make([]byte, 1)); n > 0 {
		e.master.Step(sched.Stop{Outcome: sched.Killed, Reason: "killed by its client"})
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
	close(e.clientGone)
	e.master.Step(sched.Stop{Outcome: sched.Killed, Reason: "its client has gone"})
}

// AwaitClient returns when the client has taken the final report, or has died. Without a ResourceManager,
// only the master can tell the client how the job ended.
func (e *Embedded) AwaitClient() { <-e.clientGone }

// grant plays the ResourceManager of one node.
func (e *Embedded) grant(ctx context.Context) {
	for granted := 0; ; {
		if p, wanted := e.firstAsk(); wanted {
			granted++
			id := fmt.Sprint("worker_", granted)
			e.master.Step(sched.Granted{Worker: id, Host: embeddedHost, Priority: p, Size: *e.size.Load()})
			continue
		}
		select {
		case <-e.woken:
		case <-ctx.Done():
			return
		}
	}
}

func (e *Embedded) firstAsk() (sched.Priority, bool) {
	if e.children.count() >= e.Workers {
		return 0, false
	}
	changes, _ := e.master.Asks(new(sched.SentAsks))
	if len(changes.Asks) == 0 {
		return 0, false
	}
	return changes.Asks[0].Priority, true
}

// Resize implements Driver.
func (e *Embedded) Resize(m Memory) {
	e.size.Store(&sched.Size{MemoryMB: m.TaskMB, Vcores: m.TaskVcores})
}

// Place implements Driver. Nothing serves map output, since every reducer can read it from disk.
func (e *Embedded) Place(sched.Launch) server.Place {
	return server.Place{Host: embeddedHost, MemoryMB: e.size.Load().MemoryMB}
}

// Launch implements Driver.
func (e *Embedded) Launch(l sched.Launch) { e.children.launch(l.Worker) }

// Release implements Driver.
func (e *Embedded) Release(worker string) { e.children.release(worker) }

// Wake implements Driver.
func (e *Embedded) Wake(bool) { wake(e.woken) }

// Confirm implements Driver. An embedded job has only one master.
func (e *Embedded) Confirm(context.Context) error { return nil }

// Finish implements Driver.
func (e *Embedded) Finish(context.Context, sched.Outcome, string, string) error {
	e.children.running.Wait()
	return nil
}
