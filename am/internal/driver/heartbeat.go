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

// heartbeater is the state of the heartbeat loop.
type heartbeater struct {
	*YARN
	sent     sched.SentAsks
	nodes    int
	refusals int
}

// sendHeartbeats talks to the ResourceManager until ctx ends. It goes on through the job's commit, however long that takes.
func (y *YARN) sendHeartbeats(ctx context.Context) {
	h := &heartbeater{YARN: y}
	for last := time.Now(); ; last = time.Now() {
		request, ok := h.await(ctx, last)
		if !ok {
			return
		}
		sent, sentAt := y.master.Now(), time.Now()
		allocation, err := y.RM.Allocate(ctx, request)
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			h.handleReply(allocation, sent, sentAt)
		default:
			if err := h.recover(ctx, err); err != nil && ctx.Err() == nil {
				y.master.Abandon(err)
				return
			}
		}
	}
}

// await returns the next request when it is due, or at once if the job has something new to say.
func (h *heartbeater) await(ctx context.Context, last time.Time) (yarnrpc.Request, bool) {
	for ctx.Err() == nil {
		wait := time.Until(last.Add(h.pause(last)))
		// Changes to asks that are already out can wait for the next heartbeat; a first ask cannot.
		if waiting := h.sent.Waiting(); wait <= 0 || !waiting || h.releasing() {
			request := h.request()
			if !waiting && h.sent.Waiting() {
				h.expectNews()
			}
			if wait <= 0 || len(request.Asks)+len(request.Release)+len(request.Blacklist)+len(request.Unblacklist) > 0 {
				return request, true
			}
		}
		time.Sleep(min(wait, h.leastPause()))
		select {
		case <-ctx.Done():
		case <-h.woken:
		case <-time.After(wait - h.leastPause()):
		}
	}
	return yarnrpc.Request{}, false
}

func (h *heartbeater) leastPause() time.Duration {
	return leastPause + pausePerNode*time.Duration(h.nodes)
}

func (h *heartbeater) pause(last time.Time) time.Duration {
	longest := min(h.Settings.Heartbeat, h.Settings.CommitWindow/3)
	h.mu.Lock()
	defer h.mu.Unlock()
	pause := max(h.leastPause(), last.Sub(h.expectedAt)/backOff)
	h.hurry = h.hurry && pause < longest
	if h.hurry || h.sent.Waiting() {
		return min(pause, longest)
	}
	return longest
}

func (y *YARN) expectNews() {
	y.mu.Lock()
	defer y.mu.Unlock()
	y.expectedAt = time.Now()
}

func (y *YARN) releasing() bool {
	y.mu.Lock()
	defer y.mu.Unlock()
	return len(y.releases) > 0
}

func (h *heartbeater) request() yarnrpc.Request {
	changes, progress := h.master.Asks(&h.sent)
	r := yarnrpc.Request{Progress: float32(progress), Blacklist: changes.Blacklist, Unblacklist: changes.Unblacklist}
	for _, a := range changes.Asks {
		size := yarnrpc.Resource{MemoryMB: int64(a.Size.MemoryMB), VCores: a.Size.Vcores, Others: h.resources(a.Priority)}
		r.Asks = append(r.Asks, yarnrpc.Ask{
			Priority: int(a.Priority), Location: a.Location, Resource: size, Count: a.Count, Strict: a.Strict, NodeLabel: h.label(a),
		})
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	r.Release, h.releases = h.releases, nil
	return r
}

// label goes only on a priority's total, as YARN demands.
func (h *heartbeater) label(a sched.Ask) string {
	switch {
	case a.Location != sched.Anywhere:
		return ""
	case a.Priority == sched.ReducePriority:
		return h.Settings.Labels.Reduce
	}
	return h.Settings.Labels.Map
}

func (h *heartbeater) handleReply(a yarnrpc.Allocation, sent time.Duration, sentAt time.Time) {
	h.nodes, h.refusals = a.ClusterNodes, 0
	h.mu.Lock()
	h.contact = sentAt
	close(h.answered)
	h.answered = make(chan struct{})
	h.mu.Unlock()
	h.master.Step(sched.Heartbeat{Sent: sent, Full: h.full(a.Headroom), Nodes: a.ClusterNodes})
	for _, n := range a.UpdatedNodes {
		h.master.Step(sched.NodeChanged{Host: n.ID.Host, Usable: n.Usable()})
	}
	for _, c := range a.Granted {
		h.granted(c)
	}
	for _, status := range a.Completed {
		h.completed(status)
	}
	for _, id := range a.Preempt {
		h.master.Step(sched.Preempt{Worker: id.String()})
	}
}

func (h *heartbeater) full(headroom yarnrpc.Resource) bool {
	s := &h.Memory().Settings
	return headroom.MemoryMB < int64(max(s.MapMemoryMB, s.ReduceMemoryMB)) ||
		h.registration.CountsVCores && headroom.VCores < max(s.MapVcores, s.ReduceVcores)
}

func (h *heartbeater) granted(c yarnrpc.Container) {
	id, priority := c.ID.String(), sched.Priority(c.Priority)
	h.sent.Granted(priority)
	h.mu.Lock()
	if h.containers[id] == nil {
		h.containers[id] = &container{Container: c}
	}
	h.expectedAt = time.Now()
	h.mu.Unlock()
	// A scheduler that does not count cores grants one, whatever was asked.
	size := sched.Size{MemoryMB: int(c.Resource.MemoryMB), Vcores: c.Resource.VCores}
	if !h.registration.CountsVCores {
		s := &h.Memory().Settings
		size.Vcores = max(s.MapVcores, s.ReduceVcores)
	}
	h.master.Step(sched.Granted{Worker: id, Host: c.Node.Host, Priority: priority, Size: size})
}

func (h *heartbeater) completed(status yarnrpc.ContainerStatus) {
	id := status.ID.String()
	h.mu.Lock()
	c := h.containers[id]
	delete(h.containers, id)
	h.mu.Unlock()
	exited := sched.Exited{Worker: id}
	if c != nil {
		exited.Reason, exited.Blameless = explain(status, c.Resource.MemoryMB)
	}
	h.master.Step(exited)
}

// recover deals with a failed heartbeat, and returns an error if this master cannot go on.
func (h *heartbeater) recover(ctx context.Context, err error) error {
	slog.Warn("heartbeat failed", "error", err)
	var unreachable *ipc.UnreachableError
	h.refusals++
	switch {
	case errors.Is(err, yarnrpc.ErrAttemptGone), errors.As(err, &unreachable), h.refusals > maxRefusals:
		return fmt.Errorf("heartbeat: %w", err)
	case errors.Is(err, yarnrpc.ErrNotRegistered):
		if _, err := h.RM.Register(ctx, h.endpoint); err != nil {
			return fmt.Errorf("registering again: %w", err)
		}
	case errors.Is(err, yarnrpc.ErrBadAsk):
		h.master.Step(sched.Stop{Outcome: sched.Failed, Reason: "the queue does not allow the containers that " +
			"mapreduce.{map,reduce}.memory.mb, .cpu.vcores, .resource.* and .node-label-expression ask for: " + err.Error()})
	default: // The client keeps the request, and sends it again with the next.
		time.Sleep(h.Settings.Heartbeat)
		return nil
	}
	h.sent = sched.SentAsks{}
	h.repeatReleases()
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
