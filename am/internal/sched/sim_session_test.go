package sched

import (
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
)

// pause lets a session be idle, while the faults that were planned for its last job go on.
func (w *world) pause() {
	w.between = true
	length := pick(w, []time.Duration{0, 50 * time.Millisecond, 5 * time.Second, 3 * time.Minute})
	for end := w.now + length; w.err == nil && w.now < end; {
		w.advance()
	}
	w.check(len(w.sched.Asks()) == 0, "an idle session asks for containers")
	for id := range w.held {
		w.check(length <= w.config.LaunchTimeout || w.containers[id].mb == 0, "an idle session still holds %s", id)
	}
	w.between = false
}

// nextJob gives the session a job of another shape, and sometimes of other sizes.
func (w *world) nextJob() {
	w.seen["next job"]++
	c := &w.config
	c.Job, c.Graph, c.Inputs = ids.Job{Cluster: c.Job.Cluster + 1, Seq: 1}, graph.Simple(w.rand.IntN(20), w.rand.IntN(4)), nil
	for range c.Graph.Tasks(ids.Map) {
		c.Inputs = append(c.Inputs, Input{Hosts: []string{pick(w, w.hosts).name}, Bytes: 128 << 20})
	}
	if w.chance(0.5) {
		w.makeGraph(w.rand)
	}
	if w.chance(0.2) {
		c.Map.Size, c.Reduce.Size = c.Reduce.Size, c.Map.Size
	}
	c.Small, c.Inside = w.chance(0.3), c.Inside && (w.queueMB == 0 || w.chance(0.8))
	w.journal = nil
	w.planFaults()
	w.startJob(new(*c))
}
