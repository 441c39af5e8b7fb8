package sched

import (
	"slices"
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
)

// process models a worker.
type process struct {
	*world
	owner      *master
	container  *container
	server     ShuffleServer
	dead       bool
	connection int
	up, down   time.Duration // The last messages each way arrive then, and none may overtake them.
	job        *work
}

// work is an attempt as its worker sees it.
type work struct {
	id       ids.Attempt
	left     time.Duration
	total    time.Duration
	fault    string
	asked    bool
	cursor   int
	to       int
	reads    []graph.Read
	have     map[ids.Task]bool
	todo     []Publish
	patience int
}

const servicePort = 13562

func (w *world) launch(e Launch) {
	if e.Inside {
		w.seen["inside"]++
		w.addContainer(e.Worker, w.hosts[0], 0)
	}
	c := w.containers[e.Worker]
	if c.ended || c.host.dead {
		return
	}
	p := &process{world: w, owner: w.master, container: c, server: ShuffleServer{Port: servicePort}}
	if e.Inside || w.config.BuiltinShuffle {
		p.server = ShuffleServer{20000 + len(w.order) + 1000*slices.Index(w.order, c), true}
	}
	c.process = p
	if w.injects("launch failure") {
		p.later(w.upTo(time.Second), func() { w.endContainer(c, false, "loader error") })
		return
	}
	p.later(300*time.Millisecond+w.upTo(300*time.Millisecond), p.connect)
}

// later does something in the process, if it is still alive, and not while its node is paused.
func (p *process) later(d time.Duration, do func()) {
	p.after(d, func() {
		if wait := p.container.host.pausedTil - p.now; wait > 0 {
			p.later(wait, do)
		} else if !p.dead {
			do()
		}
	})
}

func (p *process) send(e Event) {
	if p.master == p.owner {
		p.up = max(p.up, p.now+p.upTo(20*time.Millisecond))
		p.inMaster(p.up-p.now, func() { p.deliver(e) })
	}
}

func (w *world) tell(worker string, do func(*process)) {
	if c := w.containers[worker]; c != nil && c.process != nil {
		p := c.process
		connection := p.connection
		p.down = max(p.down, w.now+w.upTo(20*time.Millisecond), c.host.pausedTil) + 1
		p.later(p.down-w.now, func() {
			if p.connection == connection {
				do(p)
			}
		})
	}
}

func (p *process) connect() {
	p.owner.connections++
	p.connection = p.owner.connections
	p.send(Ready{p.container.id, p.connection, p.container.host.name, p.server})
}

func (p *process) die() {
	if !p.dead {
		p.dead = true
		p.send(Disconnected{p.container.id, p.connection})
	}
}

func (p *process) exit() { p.endContainer(p.container, false, "exit status 0") }

func (p *process) reset() {
	if p.job != nil {
		p.stopped[p.job.id] = true
	}
	p.job = nil
	p.send(Disconnected{p.container.id, p.connection})
	p.connection = -1
	p.later(10*time.Millisecond, p.connect)
}

func (p *process) begin(e Assign) {
	id := e.Attempt
	if id.Task.Job != p.config.Job {
		return // The worker was released at its job's end, and has not heard yet.
	}
	p.check(p.job == nil, "%s was given to %s, which is busy", id, p.container.id)
	j := &work{id: id, total: p.taskTime/2 + p.upTo(p.taskTime), have: map[ids.Task]bool{}, to: e.Plan.To}
	j.reads = readsOf(&p.config.Graph.Stages[e.Stage], e.Plan, id.Task)
	for _, fault := range []string{"error", "crash", "hang", "straggler"} {
		if j.fault == "" && p.injects(fault) {
			j.fault = fault
		}
	}
	if p.faults.alwaysFails == id.Task {
		j.fault = "error"
	}
	if j.fault == "straggler" {
		j.total += 40 * time.Second
	}
	j.left, p.job = j.total, j
	p.advance(j)
}

func (p *process) advance(j *work) {
	if p.job != j {
		return
	}
	fetched := p.fetch(j)
	shuffled := fetched && j.id.Task.Kind == ids.Reduce
	pause := time.Second
	switch {
	case !fetched || j.asked:
	case j.left > 0:
		pause = min(pause, j.left)
		j.left -= pause
	case j.fault == "hang":
		return
	default:
		p.finishWork(j)
	}
	p.send(Progress{Attempt: j.id, Fraction: 1 - float64(j.left)/float64(j.total), Shuffled: shuffled, Crowded: p.crowded})
	p.later(pause, func() { p.advance(j) })
}

func (p *process) finishWork(j *work) {
	switch {
	case j.fault == "error":
		p.end(Failed, true)
	case j.fault == "crash":
		p.endContainer(p.container, false, "exit status 2")
	case j.to != graph.None:
		p.files[j.id] = p.container.host
		if p.injects("corruption") {
			delete(p.files, j.id)
		}
		p.end(Succeeded, false)
	case p.onCommit:
		j.asked, p.written[j.id] = true, true
		p.send(AskCommit{j.id})
	default:
		p.written[j.id] = true
		p.end(Succeeded, false)
	}
}

func (p *process) commit(id ids.Attempt) {
	switch {
	case p.job == nil || p.job.id != id:
	case p.injects("error"):
		p.end(Failed, true)
	case p.injects("crash"):
		p.endContainer(p.container, false, "exit status 2")
	default:
		p.end(Succeeded, false)
	}
}

func (p *process) cancel(id ids.Attempt) {
	switch {
	case p.job == nil || p.job.id != id:
	case p.job.fault == "hang":
		p.reset()
	default:
		p.end(Killed, false)
	}
}

func (p *process) end(outcome Outcome, reset bool) {
	e := Ended{Worker: p.container.id, Attempt: p.job.id, Outcome: outcome, Resetting: reset}
	if p.stopped[e.Attempt] = true; outcome == Succeeded && p.written[e.Attempt] {
		e.Files = []commit.File{{Name: "part"}}
	} else {
		delete(p.written, e.Attempt)
	}
	if p.job.to != graph.None && e.Attempt.Task.Job == p.config.Job {
		e.Sizes = p.sizes(p.job.to)
	}
	p.send(e)
	p.job = nil
	if reset {
		p.reset()
	}
}

// fetch reads the news and what it can of the maps' output, and reports whether it has it all.
func (p *process) fetch(j *work) bool {
	if j.id.Task.Job != p.config.Job {
		return false // The worker was released at its job's end, and has not heard yet.
	}
	for _, n := range p.owner.news[j.cursor:] {
		j.todo = slices.DeleteFunc(j.todo, func(old Publish) bool { return old.Attempt.Task == n.Attempt.Task })
		if n.State != Lost && !j.have[n.Attempt.Task] && among(j.reads, n) {
			j.todo = append(j.todo, n)
		}
	}
	j.cursor = len(p.owner.news)
	j.todo = slices.DeleteFunc(j.todo, func(n Publish) bool {
		got := n.State == GivenUp || p.reachable(n) && p.files[n.Attempt] != nil
		if got {
			j.have[n.Attempt.Task] = true
			p.reads[j.id] = append(p.reads[j.id], n)
		}
		return got
	})
	if j.patience++; len(j.todo) == 0 {
		j.patience = 0
	} else if j.patience > 12 {
		p.seen["fetch failure"]++
		for _, n := range j.todo {
			p.send(FetchFailed{j.id, []ids.Attempt{n.Attempt}, !p.reachable(n), "no luck"})
		}
		j.todo = nil
	}
	return len(j.have) == writerCount(j.reads)
}

func (w *world) reachable(n Publish) bool {
	h := w.hosts[slices.IndexFunc(w.hosts, func(h *host) bool { return h.name == n.Host })]
	return !h.dead && w.now >= h.pausedTil && (!n.Server.Builtin || slices.ContainsFunc(w.order, func(c *container) bool {
		return c.host == h && c.process != nil && !c.process.dead && c.process.server == n.Server
	}))
}
