package sched

import (
	"maps"
	"slices"
	"time"
)

// defaultRack is where YARN puts a node that no topology names.
const defaultRack = "/default-rack"

type nodes struct {
	all      []*node
	byHost   map[string]*node
	racks    map[string]*rack
	reported int // the ResourceManager's count

	banned  []*node
	amnesty bool // the job has starved, so no ban counts any more
	orphans set[*node]
}

type rack struct {
	name  string
	queue queue
}

type node struct {
	host string
	rack *rack
	lost bool

	queue    queue // maps whose input is here
	pending  int   // how many
	workers  set[*worker]
	starting int
	failures int
	banned   bool

	outputs    []*output // may include some that have been dropped
	server     *Server   // nil while nothing serves them
	pinned     *worker   // the server, if it is built in
	orphanedAt time.Duration
}

func (ns *nodes) init(racks map[string]string) {
	ns.byHost, ns.racks = map[string]*node{}, map[string]*rack{}
	for _, host := range slices.Sorted(maps.Keys(racks)) {
		ns.add(host, racks[host])
	}
}

func (ns *nodes) add(host, rackName string) *node {
	if ns.racks[rackName] == nil {
		ns.racks[rackName] = &rack{name: rackName}
	}
	n := &node{host: host, rack: ns.racks[rackName]}
	ns.all, ns.byHost[host] = append(ns.all, n), n
	return n
}

// get adds a node that has joined since the job was submitted.
func (ns *nodes) get(host string) *node {
	if n := ns.byHost[host]; n != nil {
		return n
	}
	return ns.add(host, defaultRack)
}

// known leaves out hosts that store data but run no containers.
func (ns *nodes) known(hosts []string) []*node {
	var found []*node
	for _, host := range hosts {
		if n := ns.byHost[host]; n != nil && !slices.Contains(found, n) {
			found = append(found, n)
		}
	}
	return found
}

func (ns *nodes) count() int {
	if ns.reported > 0 {
		return ns.reported
	}
	return len(ns.all)
}

func (n *node) locality(t *task) Locality {
	best := OtherLocal
	for _, home := range t.homes {
		if home == n {
			return DataLocal
		}
		if home.rack == n.rack {
			best = RackLocal
		}
	}
	return best
}

func (e NodeChanged) apply(s *Scheduler) {
	n := s.nodes.get(e.Host)
	n.lost = !e.Usable
	if e.Usable {
		return
	}
	reason := "node " + n.host + " has left the cluster"
	s.loseOutputs(n, reason)
	for _, w := range n.workers.snapshot() {
		s.dismiss(w, reason)
	}
}

// blame counts a failure against the place where a worker runs.
func (s *Scheduler) blame(w *worker) {
	if w.inside {
		s.benchInside()
		return
	}
	w.node.failures++
	if w.node.failures >= s.config.NodeFailures {
		s.ban(w.node)
	}
}

func (s *Scheduler) ban(n *node) {
	if n.banned || s.config.NodeFailures == 0 {
		return
	}
	n.banned = true
	s.nodes.banned = append(s.nodes.banned, n)
	if s.bansHold() {
		s.notice("avoiding node %s, where too much has failed", n.host)
	}
}

func (s *Scheduler) bansHold() bool {
	banned, all := len(s.nodes.banned), s.nodes.count()
	return !s.nodes.amnesty && banned < all && banned*100/all <= s.config.BanPercent
}

func (s *Scheduler) usable(n *node) bool { return !n.lost && (!n.banned || !s.bansHold()) }

// Banned lists the hosts on which the job wants no containers.
func (s *Scheduler) Banned() []string {
	var hosts []string
	if s.bansHold() {
		for _, n := range s.nodes.banned {
			hosts = append(hosts, n.host)
		}
	}
	return hosts
}
