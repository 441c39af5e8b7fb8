package commit

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

var (
	seeds    = flag.Int("seeds", 3000, "how many runs to simulate")
	onlySeed = flag.Int("seed", -1, "simulate only this run, and print its calls")
)

// These are the kinds of fault that the simulation looks for.
const (
	wrongSuccess = "a job succeeded without exactly its own records"
	wrongMark    = "_SUCCESS stood beside partial or mixed data"
	theft        = "a job removed a file that it had no right to"
	wrongEnd     = "the output was not that of the last job to succeed"
	stuck        = "the output could not be written again"
	leak         = "an upload stayed open"
)

// A world is a few jobs on one output, with an operator who interferes.
type world struct {
	random    *rand.Rand
	files     *memory
	protocol  func(p *process, rank int) protocol
	processes []*process
	jobs      []*simulatedJob
	step      int
	trace     func(...any)
	faults    map[string]string

	before   view // This is what the output held at first.
	tampered bool // The operator has removed or added a part of the output, so no state can be expected at the end.
	wipedAt  int  // The operator last removed the whole output at this step.
}

// A view is what a reader finds: for each file, the name of whoever wrote it.
type view map[string]string

func (w *world) view() view {
	v := view{}
	var visit func(n *node, name string)
	visit = func(n *node, name string) {
		if n.children == nil {
			v[name] = n.data
		}
		for base, child := range n.children {
			if base[0] != '_' {
				visit(child, path.Join(name, base))
			}
		}
	}
	if n := w.files.find(out); n != nil {
		visit(n, "")
	}
	return v
}

// after returns the view once a job has committed over v.
func (j *simulatedJob) after(v view) view {
	next := maps.Clone(v)
	maps.DeleteFunc(next, func(name, _ string) bool {
		return j.dir.Mode != ReplacePartitions || slices.ContainsFunc(j.files, func(own string) bool {
			return path.Dir(own) == path.Dir(name)
		})
	})
	for _, name := range j.files {
		next[name] = j.name
	}
	return next
}

func (w *world) log(line func() string) {
	if w.trace != nil {
		w.trace(w.step, line())
	}
}

func (w *world) found(kind string, details ...any) {
	if w.faults[kind] == "" {
		w.faults[kind] = fmt.Sprintln(append([]any{"at step", w.step}, details...)...)
	}
}

func (w *world) addJob(mode Mode) *simulatedJob {
	n := len(w.jobs)
	j := &simulatedJob{name: string(rune('A' + n)), id: ids.Job{Cluster: 1, Seq: int32(n + 1)}, dir: Dir{Path: out, Mode: mode}}
	choices := []string{"d=1/h=1/part-0", "d=1/h=1/part-1", "d=1/h=2/part-0", "d=2/h=1/part-0", "part-0", "part-1"}
	if mode == ReplacePartitions {
		choices = choices[:4]
	}
	for _, i := range w.random.Perm(len(choices))[:2+w.random.IntN(2)] {
		j.files = append(j.files, choices[i])
	}
	w.jobs = append(w.jobs, j)
	return j
}

func simulate(seed int, files *memory, newProtocol func(*process, int) protocol, modes int, trace func(...any)) *world {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	w := &world{random: random, files: files, protocol: newProtocol, trace: trace, faults: map[string]string{}}
	if modes > 1 && random.IntN(2) == 0 {
		for _, name := range []string{"d=1/h=1/part-0", "d=1/h=1/part-9", "d=3/h=1/part-0", success} {
			_ = w.files.WriteFile(context.Background(), out+"/"+name, []byte("old"), fs.CreateOptions{})
		}
	}
	w.before = w.view()
	for range 2 + random.IntN(2) {
		j := w.addJob(Mode(random.IntN(modes)))
		j.doomed = random.IntN(5) == 0
		w.start(j, "client", j.client).wakeAt = random.IntN(100)
	}
	w.run([]int{30, 80, 300}[random.IntN(3)])
	if modes > 1 {
		// A job that fails after it has claimed the output must leave it mended, and the one after that must succeed.
		mender := w.addJob(Overwrite)
		mender.doomed = true
		w.start(mender, "client", mender.client)
		w.run(0)
	}
	w.checkEnd()
	if modes > 1 && !w.tampered {
		last := w.addJob(Overwrite)
		w.start(last, "client", last.client)
		if w.run(0); last.outcome != "succeeded" || !maps.Equal(w.view(), last.after(view{})) {
			w.found(stuck, w.view())
		}
		if len(w.files.uploads) > 0 {
			w.found(leak, w.files.uploads)
		}
	}
	return w
}

// run gives the processes turns until all have ended. About one step in calm has a mishap, or none if calm is 0.
func (w *world) run(calm int) {
	var p *process
	for ; ; w.step++ {
		w.processes = slices.DeleteFunc(w.processes, func(p *process) bool { return p.ended })
		if len(w.processes) == 0 {
			return
		}
		ready := slices.DeleteFunc(slices.Clone(w.processes), func(p *process) bool {
			return p.wakeAt > w.step || p.waitsFor != nil && !p.waitsFor()
		})
		if len(ready) == 0 {
			continue
		}
		if !slices.Contains(ready, p) || w.random.IntN(4) == 0 {
			p = ready[w.random.IntN(len(ready))]
		}
		if calm > 0 && w.random.IntN(calm) == 0 {
			w.mishap(p)
			continue
		}
		before := w.view()
		p.resume()
		w.checkStep(p.job, before)
	}
}

func (w *world) mishap(p *process) {
	ctx, what := context.Background(), ""
	switch n := w.random.IntN(20); {
	case n < 5:
		what = p.name + " crashes"
		p.crash()
	case n < 13:
		what, p.wakeAt = p.name+" is paused", w.step+w.random.IntN(400)
	case n < 15:
		what, p.failNext = p.name+" will have a call fail", true
	case n < 18:
		// Deleting objects leaves the uploads open, so it cannot stop a commit that has begun.
		w.tampered = w.tampered || slices.ContainsFunc(w.jobs, w.isCommitting)
		what, w.wipedAt, w.before = "the operator removes the output", w.step, view{}
		_ = w.files.RemoveAll(ctx, out)
	case n < 19:
		entries, _ := tree{FileSystem: w.files}.walk(ctx, out+"/_temporary", nil)
		victim := out + "/_temporary"
		if i := w.random.IntN(2*len(entries) + 1); i < len(entries) {
			victim += "/" + string(entries[i].Name)
		}
		what, w.tampered = "the operator removes "+victim, true
		_ = w.files.RemoveAll(ctx, victim)
	default:
		what, w.tampered = "a stranger adds a file", true
		name := []string{"/part-0", "/d=1/h=1/part-0", "/d=2/h=1/other"}[w.random.IntN(3)]
		_ = w.files.WriteFile(ctx, out+name, []byte("stranger"), fs.CreateOptions{})
	}
	w.log(func() string { return what })
}

func (w *world) isCommitting(j *simulatedJob) bool {
	claim := w.files.find(out + "/" + claimObject)
	return w.files.objects != "" && claim != nil && strings.Contains(claim.data, j.id.String()+"/plan-")
}

func (w *world) checkStep(actor *simulatedJob, before view) {
	now := w.view()
	for name, writer := range before {
		if now[name] != writer && writer != actor.name && actor.dir.Mode == Create {
			w.found(theft, actor.name, "removed", name, "of", writer)
		}
	}
	owner, _ := tree{FileSystem: w.files}.owner(context.Background(), out)
	for _, j := range w.jobs {
		if j.wholeAt <= w.wipedAt && maps.Equal(now, j.after(now)) {
			j.wholeAt = w.step
		}
		if j.outcome == "succeeded" && j.wholeAt == 0 {
			w.found(wrongSuccess, j.name, now)
		}
		j.replaced = j.replaced || j.outcome == "" && j.wholeAt > 0 && owner.job != "" && owner.job != j.id.String()
	}
	if w.files.find(out+"/"+success) != nil && !w.tampered &&
		!w.explains(now, func(*simulatedJob) (must, may bool) { return false, true }) {
		w.found(wrongMark, now)
	}
}

// explains reports whether v is what comes of committing, in their order, the jobs that must and some that may have.
func (w *world) explains(v view, committed func(*simulatedJob) (must, may bool)) bool {
	states := []view{w.before}
	for _, j := range slices.SortedFunc(slices.Values(w.jobs), func(a, b *simulatedJob) int { return a.wholeAt - b.wholeAt }) {
		if must, may := committed(j); j.wholeAt > w.wipedAt && (must || may) {
			var next []view
			for _, state := range states {
				next = append(next, j.after(state))
			}
			if !must {
				next = append(next, states...)
			}
			states = next
		}
	}
	return slices.ContainsFunc(states, func(state view) bool { return maps.Equal(state, v) })
}

func (w *world) checkEnd() {
	// A job that loses its claim between its last rename and its record of that can report a failure, with its data whole.
	reported := func(j *simulatedJob) (must, may bool) {
		return j.outcome == "succeeded", j.outcome == "" || j.unclear || j.replaced
	}
	if !w.tampered && !w.explains(w.view(), reported) {
		w.found(wrongEnd, w.view())
	}
}

func TestJobsOnOneOutput(t *testing.T) {
	t.Run("files", func(t *testing.T) { jobsOnOneOutput(t, newMemory) })
	t.Run("objects", func(t *testing.T) { jobsOnOneOutput(t, func() *memory { return newObjects(out) }) })
}

func jobsOnOneOutput(t *testing.T, fresh func() *memory) {
	if *onlySeed >= 0 {
		if w := simulate(*onlySeed, fresh(), newOurs, 3, t.Log); len(w.faults) > 0 {
			t.Fatal(w.faults)
		}
		return
	}
	outcomes := map[string]int{}
	for seed := range *seeds {
		w := simulate(seed, fresh(), newOurs, 3, nil)
		if len(w.faults) > 0 {
			t.Fatalf("with -seed %d: %v", seed, w.faults)
		}
		for _, j := range w.jobs[:2] {
			outcomes[j.outcome]++
		}
	}
	if t.Log(outcomes); outcomes["succeeded"] < *seeds/4 || outcomes["failed"] < *seeds/4 {
		t.Errorf("the runs are too one-sided to show much: %v", outcomes)
	}
}

// In this run a master is paused in a final commit, and wakes while another job is finishing that.
func TestJobSaysThatAnotherWillFinishItsCommit(t *testing.T) {
	said := false
	w := simulate(5276, newObjects(out), newOurs, 3, func(line ...any) {
		said = said || strings.Contains(fmt.Sprint(line...), errHandedOn.Error())
	})
	if !said || len(w.faults) > 0 {
		t.Errorf("it said so: %v; the faults are %v", said, w.faults)
	}
}

func TestSimulationFindsTheFaultsOfASharedTemporaryDirectory(t *testing.T) {
	runs := map[string]int{}
	for seed := range 1000 {
		for kind := range simulate(seed, newMemory(), newHadoops, 1, nil).faults {
			runs[kind]++
		}
	}
	for _, kind := range []string{wrongSuccess, wrongMark, theft, wrongEnd} {
		if t.Logf("%d runs: %s", runs[kind], kind); runs[kind] == 0 {
			t.Errorf("no run showed that %s", strings.ToLower(kind))
		}
	}
}
