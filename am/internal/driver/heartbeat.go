package driver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/ipc"
	"github.com/bobbin-mr/bobbin/yarnrpc"
)

const (
	// The least pause between heartbeats grows with the cluster, as their cost does.
	leastPause   = 5 * time.Millisecond
	pausePerNode = 50 * time.Microsecond
	// While news is awaited, the pause is this fraction of the wait so far.
	backOff = 16
	// maxRefusals is how many heartbeats in a row may be refused before the master gives up.
	maxRefusals = 5
)

// pulse is the state of the heartbeat loop.
type pulse struct {
	*YARN
	ledger   sched.Ledger
	nodes    int
	refusals int
}

// beat talks to the ResourceManager until ctx ends. It goes on through the job's commit, however long that takes.
func (y *YARN) beat(ctx context.Context) {
	p := &pulse{YARN: y}
	for last := time.Now(); ; last = time.Now() {
		request, ok := p.await(ctx, last)
		if !ok {
			return
		}
		sent, sentAt := y.master.Now(), time.Now()
		allocation, err := y.RM.Allocate(ctx, request)
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			p.absorb(allocation, sent, sentAt)
		default:
			if err := p.recover(ctx, err); err != nil && ctx.Err() == nil {
				y.master.Abandon(err)
				return
			}
		}
	}
}

// await returns the next request when it is due, or at once if the job has something new to say.
func (p *pulse) await(ctx context.Context, last time.Time) (yarnrpc.Request, bool) {
	for ctx.Err() == nil {
		wait := time.Until(last.Add(p.pause(last)))
		// Changes to asks that are already out can wait for the next heartbeat; a first ask cannot.
		if waiting := p.ledger.Waiting(); wait <= 0 || !waiting || p.releasing() {
			request := p.request()
			if !waiting && p.ledger.Waiting() {
				p.enliven()
			}
			if wait <= 0 || len(request.Asks)+len(request.Release)+len(request.Blacklist)+len(request.Unblacklist) > 0 {
				return request, true
			}
		}
		time.Sleep(min(wait, p.leastPause()))
		select {
		case <-ctx.Done():
		case <-p.poked:
		case <-time.After(wait - p.leastPause()):
		}
	}
	return yarnrpc.Request{}, false
}

func (p *pulse) leastPause() time.Duration { return leastPause + pausePerNode*time.Duration(p.nodes) }

func (p *pulse) pause(last time.Time) time.Duration {
	longest := min(p.Settings.Heartbeat, p.Settings.CommitWindow/3)
	p.mu.Lock()
	defer p.mu.Unlock()
	pause := max(p.leastPause(), last.Sub(p.livelyAt)/backOff)
	p.hurry = p.hurry && pause < longest
	if p.hurry || p.ledger.Waiting() {
		return min(pause, longest)
	}
	return longest
}

func (y *YARN) enliven() {
	y.mu.Lock()
	defer y.mu.Unlock()
	y.livelyAt = time.Now()
}

func (y *YARN) releasing() bool {
	y.mu.Lock()
	defer y.mu.Unlock()
	return len(y.releases) > 0
}

func (p *pulse) request() yarnrpc.Request {
	changes, progress := p.master.Demand(&p.ledger)
	r := yarnrpc.Request{Progress: float32(progress), Blacklist: changes.Ban, Unblacklist: changes.Unban}
	for _, a := range changes.Asks {
		size := yarnrpc.Resource{MemoryMB: int64(a.Size.MemoryMB), VCores: a.Size.Vcores}
		r.Asks = append(r.Asks, yarnrpc.Ask{Priority: int(a.Priority), Location: a.Location, Resource: size, Count: a.Count, Strict: a.Strict, NodeLabel: p.label(a)})
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	r.Release, p.releases = p.releases, nil
	return r
}

// label goes only on a priority's total, as YARN demands.
func (p *pulse) label(a sched.Ask) string {
	switch {
	case a.Location != sched.Anywhere:
		return ""
	case a.Priority == sched.ReducePriority:
		return p.Settings.Labels.Reduce
	}
	return p.Settings.Labels.Map
}

func (p *pulse) absorb(a yarnrpc.Allocation, sent time.Duration, sentAt time.Time) {
	p.nodes, p.refusals = a.ClusterNodes, 0
	p.mu.Lock()
	p.contact = sentAt
	close(p.answered)
	p.answered = make(chan struct{})
	p.mu.Unlock()
	p.master.Step(sched.Heartbeat{Sent: sent, Full: p.full(a.Headroom), Nodes: a.ClusterNodes})
	for _, n := range a.UpdatedNodes {
		p.master.Step(sched.NodeChanged{Host: n.ID.Host, Usable: n.Usable()})
	}
	for _, c := range a.Granted {
		p.granted(c)
	}
	for _, status := range a.Completed {
		p.completed(status)
	}
	for _, id := range a.Preempt {
		p.master.Step(sched.Preempt{Worker: id.String()})
	}
}

func (p *pulse) full(headroom yarnrpc.Resource) bool {
	s := p.Settings
	return headroom.MemoryMB < int64(max(s.MapMemoryMB, s.ReduceMemoryMB)) ||
		p.registration.CountsVCores && headroom.VCores < max(s.MapVcores, s.ReduceVcores)
}

func (p *pulse) granted(c yarnrpc.Container) {
	id, priority := c.ID.String(), sched.Priority(c.Priority)
	p.ledger.Granted(priority)
	p.mu.Lock()
	if p.containers[id] == nil {
		p.containers[id] = &container{Container: c}
	}
	p.livelyAt = time.Now()
	p.mu.Unlock()
	// A scheduler that does not count cores grants one, whatever was asked.
	size := sched.Size{MemoryMB: int(c.Resource.MemoryMB), Vcores: c.Resource.VCores}
	if !p.registration.CountsVCores {
		size.Vcores = max(p.Settings.MapVcores, p.Settings.ReduceVcores)
	}
	p.master.Step(sched.Granted{Worker: id, Host: c.Node.Host, Priority: priority, Size: size})
}

func (p *pulse) completed(status yarnrpc.ContainerStatus) {
	id := status.ID.String()
	p.mu.Lock()
	c := p.containers[id]
	delete(p.containers, id)
	p.mu.Unlock()
	exited := sched.Exited{Worker: id}
	if c != nil {
		exited.Reason, exited.Blameless = explain(status, c.Resource.MemoryMB)
	}
	p.master.Step(exited)
}

// recover deals with a failed heartbeat, and returns an error if this master cannot go on.
func (p *pulse) recover(ctx context.Context, err error) error {
	slog.Warn("heartbeat failed", "error", err)
	var unreachable *ipc.UnreachableError
	p.refusals++
	switch {
	case errors.Is(err, yarnrpc.ErrAttemptGone), errors.As(err, &unreachable), p.refusals > maxRefusals:
		return fmt.Errorf("heartbeat: %w", err)
	case errors.Is(err, yarnrpc.ErrNotRegistered):
		if _, err := p.RM.Register(ctx, p.endpoint); err != nil {
			return fmt.Errorf("registering again: %w", err)
		}
	case errors.Is(err, yarnrpc.ErrBadAsk):
		p.master.Step(sched.Stop{Outcome: sched.Failed, Reason: "the queue does not allow the containers that " +
			"mapreduce.{map,reduce}.memory.mb, .cpu.vcores and .node-label-expression ask for: " + err.Error()})
	default: // the client keeps the request, and sends it again with the next
		time.Sleep(p.Settings.Heartbeat)
		return nil
	}
	p.ledger = sched.Ledger{}
	p.repeatReleases()
	return nil
}

func (y *YARN) repeatReleases() {
	y.mu.Lock()
	defer y.mu.Unlock()
	y.releases = nil
	for _, c := range y.containers {
		if c.released {
			y.releases = append(y.releases, c.ID)
		}
	}
}
