package sched

import (
	"container/heap"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
)

var (
	seedFlag  = flag.Uint64("seed", 0, "replay this one simulation and print its events and effects")
	seedsFlag = flag.Uint64("seeds", 2000, "how many simulations to run")
)

// TestSimulation runs the scheduler against a model of YARN and of workers, with faults at random.
func TestSimulation(t *testing.T) {
	if *seedFlag != 0 {
		w := randomWorld(*seedFlag)
		w.trace = func(line string) { fmt.Println(line) }
		if err := w.run(); err != nil {
			t.Fatal(err)
		}
		return
	}
	struck := map[string]int{}
	for seed := uint64(1); seed <= *seedsFlag; seed++ {
		w := randomWorld(seed)
		if err := w.run(); err != nil {
			t.Fatalf("%v\nreplay: go test ./am/internal/sched -run 'TestSimulation$' -seed %d", err, seed)
		}
		for name, n := range w.seen {
			struck[name] += n
		}
	}
	for _, name := range []string{"error", "crash", "hang", "straggler", "preemption", "node death", "pause", "corruption",
		"launch failure", "RM restart", "master restart", "fetch failure", "backup", "inside", "blacklisting",
		"failed job", "given up", "withdrawn result", "broadcast join", "divided partition", "dropped journal record",
		"next job", "reused worker", "restart between jobs"} {
		if struck[name] == 0 {
			t.Errorf("no simulation had a %s", name)
		}
	}
	t.Log(struck)
}

func TestSimulationReplays(t *testing.T) {
	for seed := uint64(1); seed <= 30; seed++ {
		var traces [2][]string
		for i := range traces {
			w := randomWorld(seed)
			w.trace = func(line string) { traces[i] = append(traces[i], line) }
			if err := w.run(); err != nil {
				t.Fatal(err)
			}
		}
		if fmt.Sprint(traces[0]) != fmt.Sprint(traces[1]) {
			t.Fatalf("seed %d ran in two ways", seed)
		}
	}
}

// world is one simulated job on one simulated cluster.
type world struct {
	rand   *rand.Rand
	now    time.Duration
	agenda agenda
	trace  func(string)
	err    error

	between  bool // The session has no job now.
	later    int  // The session has so many more jobs to run.
	config   Config
	taskTime time.Duration
	crowded  bool // The workers say so, but are no slower for it.
	onCommit bool // The tasks have steps for which they need the right to commit.
	faults   faults
	seen     map[string]int

	*master
	masters int
	journal []Result
	cluster
	observed
}

// master is what is lost when the ApplicationMaster dies.
type master struct {
	sched       *Scheduler
	sent        SentAsks
	releases    []string
	news        []Publish
	plans       map[int]*graph.Plan
	connections int
	contact     time.Duration
	finish      *Finish
}

// newWorld makes an idle cluster of nodes that each hold perNode workers, and a job with one replica of each split.
func newWorld(seed uint64, nodeCount, perNode, maps, reducers int) *world {
	w := &world{rand: rand.New(rand.NewPCG(seed, 0)), taskTime: 2 * time.Second, seen: map[string]int{}, observed: newObserved()}
	policy := Policy{Size: Size{1024, 1}, MaxAttempts: 4}
	w.config = Config{
		Job: ids.Job{Cluster: 1, Seq: 1}, Graph: graph.Simple(maps, reducers), Map: policy, Reduce: policy, Racks: map[string]string{},
		SlowStart: 0.05, RampUp: 0.5, Timeout: time.Minute, LaunchTimeout: 2 * time.Minute, CommitWindow: 10 * time.Second,
		NodeFailures: 3, BlacklistPercent: 33, CostlyContainers: true,
	}
	w.cluster = newCluster(nodeCount, perNode*1024)
	for _, h := range w.hosts {
		w.config.Racks[h.name] = h.rack
	}
	for range maps {
		w.config.Inputs = append(w.config.Inputs, Input{[]string{pick(w, w.hosts).name}, 128 << 20})
	}
	return w
}

func randomWorld(seed uint64) *world {
	r := rand.New(rand.NewPCG(seed, 1))
	w := newWorld(seed, 1+r.IntN(7), 2+r.IntN(3), r.IntN(40), r.IntN(6))
	c := &w.config
	c.BuiltinShuffle, c.Inside, c.Small, c.CostlyContainers = w.chance(0.5), w.chance(0.6), w.chance(0.3), w.chance(0.8)
	c.CoresPerNode = len(c.Inputs) % 3 * 2
	c.SlowStart = pick(w, []float64{0, 0.05, 0.5, 1})
	w.taskTime = pick(w, []time.Duration{20 * time.Millisecond, 2 * time.Second, 15 * time.Second})
	for _, p := range []*Policy{&c.Map, &c.Reduce} {
		p.Size.MemoryMB = pick(w, []int{1024, 1024, 2048})
		p.RunningLimit = pick(w, []int{0, 0, 0, 1, 3})
		p.FailurePercent = pick(w, []int{0, 50})
		p.Speculate = w.chance(0.6)
	}
	for i := range c.Inputs {
		c.Inputs[i].Bytes = pick(w, []int64{0, 1000, 128 << 20})
		c.Inputs[i].Hosts = pick(w, [][]string{c.Inputs[i].Hosts, {"elsewhere"}, {pick(w, w.hosts).name, pick(w, w.hosts).name}})
	}
	switch r.IntN(6) {
	case 0:
		w.queueMB = max(c.Map.Size.MemoryMB, c.Reduce.Size.MemoryMB)
	case 1:
		w.queueMB, c.Inside = 0, true
	}
	w.falseHeadroom, w.crowded = w.chance(0.3), r.IntN(3) == 0
	w.onCommit = w.chance(0.5)
	if seed%2 == 0 {
		w.makeGraph(r)
	}
	if seed%3 == 0 {
		c.Session, w.later = true, 1+r.IntN(3)
	}
	w.planFaults()
	return w
}

func (w *world) run() error {
	w.startMaster()
	w.runJob()
	for ; w.err == nil && w.later > 0; w.later-- {
		w.pause()
		w.nextJob()
		w.runJob()
	}
	if w.config.Session {
		w.step(Close{})
	}
	w.check(len(w.held) == 0, "containers were leaked: %v", w.held)
	return w.err
}

func (w *world) runJob() {
	for began := w.now; w.err == nil && w.finish == nil; w.advance() {
		w.check(w.now-began < 3*time.Hour, "the job does not end")
	}
	if w.err == nil {
		w.checkEnd()
	}
}

func (w *world) advance() {
	next := heap.Pop(&w.agenda).(appointment)
	w.now = next.at
	next.do()
}

func (w *world) startMaster() {
	w.config.FirstAttempt = 1000 * w.masters
	w.masters++
	first := w.config
	if first.Session { // A session's master starts with a job that has no tasks.
		first.Graph, first.Inputs = graph.Simple(0, 0), nil
	}
	w.master = &master{sched: New(first), contact: never}
	w.held = map[string]bool{}
	w.every(100*time.Millisecond, w.heartbeat)
	w.every(250*time.Millisecond, func() { w.step(Tick{}) })
	if !first.Session {
		w.startJob(nil)
		return
	}
	w.plans = map[int]*graph.Plan{}
	if w.step(Start{}); !w.between {
		w.startJob(new(w.config))
	}
}

func (w *world) startJob(next *Config) {
	w.news, w.plans, w.finish = nil, map[int]*graph.Plan{}, nil
	latest := map[ids.Task]bool{}
	var recovered []Result
	for i := len(w.journal) - 1; i >= 0; i-- {
		if r := w.journal[i]; !latest[r.Attempt.Task] {
			latest[r.Attempt.Task], recovered = true, append(recovered, r)
		}
	}
	w.restart()
	w.step(Start{Next: next, Recovered: recovered})
	w.seen["dropped journal record"] += len(recovered) - len(w.saved)
}

func (w *world) step(e Event) {
	if w.finish != nil && !w.config.Session {
		return
	}
	effects := w.sched.Step(w.now, e)
	if _, beat := e.(Heartbeat); w.trace != nil && (len(effects) > 0 || !beat && e != Event(Tick{})) {
		w.trace(fmt.Sprintf("%v %T%v", w.now, e, brief(e)))
	}
	for _, effect := range effects {
		if w.trace != nil {
			w.trace("\t\t" + describe(effect))
		}
		w.checkEffect(effect)
		w.carryOut(effect)
	}
}

// brief leaves the counters out of an event.
func brief(e Event) any {
	switch e := e.(type) {
	case Ended:
		return []any{e.Worker, e.Attempt, e.Outcome}
	case Start:
		return []any{len(e.Recovered)}
	}
	return e
}

// deliver gives an event to the scheduler now, and sometimes again much later.
func (w *world) deliver(e Event) {
	w.step(e)
	if w.chance(w.faults.repeats) {
		w.inMaster(w.upTo(20*time.Second), func() { w.step(e) })
	}
}

func (w *world) carryOut(effect Effect) {
	switch e := effect.(type) {
	case Launch:
		w.launch(e)
	case Release:
		w.releases = append(w.releases, e.Worker)
		w.tell(e.Worker, (*process).exit)
	case Assign:
		w.tell(e.Worker, func(p *process) { p.begin(e) })
	case Cancel:
		w.tell(e.Worker, func(p *process) { p.cancel(e.Attempt) })
	case GrantCommit:
		w.tell(e.Worker, func(p *process) { p.commit(e.Attempt) })
	case Clean:
		delete(w.written, e.Attempt)
	case SaveResult:
		w.journal = append(w.journal, e.Result)
	case PlanStage:
		w.plans[e.Stage] = e.Plan
	case Publish:
		w.news = append(w.news, e)
	case Finish:
		w.finish = &e
	}
}

func (w *world) chance(p float64) bool { return w.rand.Float64() < p }

func (w *world) upTo(d time.Duration) time.Duration { return time.Duration(w.rand.Int64N(int64(d))) }

func pick[T any](w *world, from []T) T { return from[w.rand.IntN(len(from))] }

func (w *world) after(d time.Duration, do func()) {
	w.agenda.made++
	heap.Push(&w.agenda, appointment{w.now + d, w.agenda.made, do})
}

// inMaster is after for what dies with the present master.
func (w *world) inMaster(d time.Duration, do func()) {
	m := w.master
	w.after(d, func() {
		if w.master == m {
			do()
		}
	})
}

func (w *world) every(d time.Duration, do func()) {
	w.inMaster(d, func() {
		do()
		w.every(d, do)
	})
}

type appointment struct {
	at    time.Duration
	order int
	do    func()
}

type agenda struct {
	items []appointment
	made  int
}

func (a *agenda) Len() int      { return len(a.items) }
func (a *agenda) Swap(i, j int) { a.items[i], a.items[j] = a.items[j], a.items[i] }
func (a *agenda) Push(x any)    { a.items = append(a.items, x.(appointment)) }

func (a *agenda) Less(i, j int) bool {
	x, y := a.items[i], a.items[j]
	return x.at < y.at || x.at == y.at && x.order < y.order
}

func (a *agenda) Pop() any {
	last := a.items[len(a.items)-1]
	a.items = a.items[:len(a.items)-1]
	return last
}
