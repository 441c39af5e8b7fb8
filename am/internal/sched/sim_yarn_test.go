package sched

import (
	"fmt"
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
)

// cluster models YARN's capacity scheduler as an ApplicationMaster sees it.
type cluster struct {
	hosts         []*host
	queueMB       int
	usedMB        int
	falseHeadroom bool // The ResourceManager reports room that it never grants.
	downTil       time.Duration

	table      map[row]Ask
	missed     map[Priority]int
	blacklist  map[string]bool
	containers map[string]*container
	order      []*container
	outbox     []Event // These go in the next heartbeat's reply.
}

type row struct {
	priority Priority
	location string
}

type host struct {
	name, rack string
	freeMB     int
	dead       bool
	pausedTil  time.Duration
}

type container struct {
	id      string
	host    *host
	mb      int
	ended   bool
	process *process
	lastJob ids.Job
}

func newCluster(nodeCount, nodeMB int) cluster {
	c := cluster{queueMB: nodeCount * nodeMB, missed: map[Priority]int{}, containers: map[string]*container{}}
	c.forgetAsks()
	for i := range nodeCount {
		c.hosts = append(c.hosts, &host{name: fmt.Sprint("node", i), rack: fmt.Sprint("/rack", i/3), freeMB: nodeMB})
	}
	return c
}

func (c *cluster) forgetAsks() { c.table, c.blacklist = map[row]Ask{}, map[string]bool{} }

func (w *world) heartbeat() {
	if w.now < w.downTil {
		return
	}
	changes := w.sent.Update(w.sched)
	for _, a := range changes.Asks {
		w.table[row{a.Priority, a.Location}] = a
	}
	for _, name := range changes.Blacklist {
		w.blacklist[name] = true
		w.seen["blacklisting"]++
	}
	for _, name := range changes.Unblacklist {
		delete(w.blacklist, name)
	}
	for _, id := range w.releases {
		w.endContainer(w.containers[id], true, "released")
	}
	reply := w.outbox
	w.releases, w.outbox = nil, nil
	if len(reply) == 0 {
		w.checkAsks()
	}
	w.contact = w.now
	w.step(Heartbeat{w.now, !w.falseHeadroom && w.queueMB-w.usedMB < 1024, len(w.hosts)})
	for _, e := range reply {
		if g, ok := e.(Granted); ok {
			w.sent.Granted(g.Priority)
		}
		w.note(e)
		w.deliver(e)
	}
	for _, i := range w.rand.Perm(len(w.hosts)) {
		w.offer(w.hosts[i])
	}
}

// offer places at most one container on a node. An ask that does not fit holds up those behind it.
func (w *world) offer(h *host) {
	if h.dead || w.now < h.pausedTil || w.blacklist[h.name] {
		return
	}
	for _, p := range priorities {
		all := w.table[row{p, Anywhere}]
		if all.Count == 0 {
			continue
		}
		matched := w.match(h, all)
		if matched == nil {
			continue
		}
		if mb := all.Size.MemoryMB; mb <= h.freeMB && w.usedMB+mb <= w.queueMB {
			for _, location := range matched {
				a := w.table[row{p, location}]
				a.Count--
				w.table[row{p, location}] = a
			}
			w.grant(h, all)
		}
		return
	}
}

// match returns the rows that a container on h would satisfy, after waiting a little for locality.
func (w *world) match(h *host, all Ask) []string {
	p := all.Priority
	onRack := w.table[row{p, h.rack}].Count > 0
	if onRack && w.table[row{p, h.name}].Count > 0 {
		if all.Size.MemoryMB <= h.freeMB {
			w.missed[p] = 0
		}
		return []string{h.name, h.rack, Anywhere}
	}
	w.missed[p]++
	switch {
	case all.Strict || w.missed[p] <= len(w.hosts):
		return nil
	case onRack:
		return []string{h.rack, Anywhere}
	}
	return []string{Anywhere}
}

func (w *world) grant(h *host, a Ask) {
	c := w.addContainer(fmt.Sprint("c", len(w.order)), h, a.Size.MemoryMB)
	w.outbox = append(w.outbox, Granted{c.id, h.name, a.Priority, a.Size})
}

func (w *world) addContainer(id string, h *host, mb int) *container {
	c := &container{id: id, host: h, mb: mb}
	h.freeMB -= mb
	w.usedMB += mb
	w.containers[id], w.order = c, append(w.order, c)
	return c
}

func (w *world) endContainer(c *container, blameless bool, reason string) {
	if c == nil || c.ended {
		return
	}
	c.ended = true
	c.host.freeMB += c.mb
	w.usedMB -= c.mb
	// A paused node hears of it only when it wakes.
	if c.process != nil && w.now >= c.host.pausedTil {
		c.process.die()
	}
	w.outbox = append(w.outbox, Exited{c.id, blameless, reason})
}
