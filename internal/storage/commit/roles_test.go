package commit

import (
	"context"
	"fmt"
	"slices"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

const (
	out         = "/out"
	mastersEach = 2
)

// A protocol is a way to commit. The simulation runs ours, and Hadoop's to show that it can find faults.
type protocol interface {
	Setup(ctx context.Context) error
	Commit(ctx context.Context, receipts []Receipt) error
	Abort(ctx context.Context) (bool, error)
	Cleanup(ctx context.Context, committed bool) error
	// task writes one file and returns its receipt.
	task(ctx context.Context, id ids.Attempt, name, text string) (Receipt, error)
}

type ours struct{ *Committer }

func newOurs(p *process, rank int) protocol {
	return ours{newCommitter(p, p.job.id, p.job.staging(), Output{Dirs: []Dir{p.job.dir}, MarkSuccess: true}, rank, inTurn)}
}

func (o ours) task(ctx context.Context, id ids.Attempt, name, text string) (Receipt, error) {
	uploads := &Uploads{serial: true}
	if err := writeFor(o.files, uploads, id, 0, out, name, text); err != nil {
		return Receipt{}, err
	}
	return Collect(ctx, o.files, []string{out}, id, []string{fs.Join(AttemptDir(out, id), name)}, uploads)
}

// A simulatedJob has one task for each of its files, and each file holds the job's name.
type simulatedJob struct {
	name   string
	id     ids.Job
	dir    Dir
	files  []string
	doomed bool // One of its tasks fails for good.

	master   int       // This is the rank of the master that YARN takes for alive.
	journal  []Receipt // A restarted master keeps these.
	verdict  string    // This is empty, "commit" or "abort".
	outcome  string    // This is empty, "succeeded" or "failed".
	unclear  bool      // Its end could not be completed, and its report said so.
	wholeAt  int       // This is the first step after which the output held exactly its records.
	replaced bool      // Another job had the claim while this one had not yet ended.
}

func (j *simulatedJob) staging() string { return "/staging/" + j.name }

// client follows package submit, and also restarts masters as YARN does.
func (j *simulatedJob) client(p *process) {
	w, ctx := p.world, context.Background()
	_, err := p.Stat(ctx, out)
	if j.dir.Existed = err == nil; j.dir.Existed && j.dir.Mode == Create {
		j.outcome = "failed"
		return
	}
	for j.master = 1; j.master <= mastersEach; j.master++ {
		rank := j.master
		m := w.start(j, fmt.Sprint("master ", rank), func(p *process) { j.runMaster(p, rank) })
		// YARN cannot tell a master that is paused from one that has died.
		impatient := w.random.IntN(2) == 0
		if p.await(func() bool { return m.ended || impatient && m.wakeAt > w.step }); j.outcome != "" {
			return
		}
	}
	j.end(p, w.protocol(p, Client), false, func() bool { return true })
}

// runMaster follows package am. It stops where the real master would hear from YARN that it has been replaced.
func (j *simulatedJob) runMaster(p *process, rank int) {
	ctx, committer := context.Background(), p.world.protocol(p, rank)
	current := func() bool {
		defer p.await(nil)
		return j.master == rank
	}
	if j.verdict == "" {
		verdict := "abort"
		if committer.Setup(ctx) == nil && j.runTasks(p, committer, rank) {
			verdict = "commit"
		}
		if !current() || j.verdict != "" {
			return
		}
		j.verdict = verdict
	}
	if !current() {
		return
	}
	committed := j.verdict == "commit" && committer.Commit(ctx, slices.Clone(j.journal)) == nil
	if !committed {
		if !current() {
			return
		}
		j.verdict = "abort"
	}
	j.end(p, committer, committed, func() bool { return j.master == rank })
}

func (j *simulatedJob) end(p *process, committer protocol, committed bool, current func() bool) {
	ctx := context.Background()
	var err error
	if !committed {
		committed, err = committer.Abort(ctx)
	}
	_ = committer.Cleanup(ctx, committed)
	if !current() {
		return
	}
	if j.outcome, j.unclear = "failed", err != nil; committed {
		j.outcome = "succeeded"
	}
	p.world.log(func() string { return fmt.Sprint(j.name, " has ", j.outcome, ": ", err) })
	_ = p.RemoveAll(ctx, j.staging())
}

// runTasks gives each task three attempts. One that is paused is left running beside the next.
func (j *simulatedJob) runTasks(p *process, committer protocol, rank int) bool {
	ctx := context.Background()
	for number := 0; len(j.journal) < len(j.files); number++ {
		if number == 3*len(j.files) || j.master != rank || j.doomed && len(j.journal) > 0 {
			return false
		}
		index := len(j.journal)
		if c, ok := committer.(ours); ok && number > 0 {
			_ = c.Heartbeat(ctx)
		}
		id := ids.Attempt{Task: ids.Task{Job: j.id, Kind: ids.Reduce, Index: index}, Number: 1000*rank + number}
		var receipt *Receipt
		task := p.world.start(j, id.String(), func(p *process) {
			if r, err := p.world.protocol(p, rank).task(ctx, id, j.files[index], j.name); err == nil {
				receipt = &r
			}
		})
		p.await(func() bool { return task.ended || task.wakeAt > p.world.step })
		if receipt != nil && j.master == rank {
			j.journal = append(j.journal, *receipt)
		}
	}
	return true
}

// hadoops is algorithm 1 of Hadoop's FileOutputCommitter, in which all jobs share _temporary/1.
// An abort in the middle of a commit removes the directory, since nothing says which files are the job's.
type hadoops struct {
	*process
	rank int
}

const shared = out + "/_temporary/1"

func newHadoops(p *process, rank int) protocol { return hadoops{p, rank} }

func (h hadoops) Setup(ctx context.Context) error {
	if _, err := h.Stat(ctx, out); err == nil && h.rank == 1 {
		return existsError{dir: out}
	}
	return h.MkdirAll(ctx, shared+"/_temporary", 0)
}

func (h hadoops) task(ctx context.Context, id ids.Attempt, name, text string) (Receipt, error) {
	dir := shared + "/_temporary/" + id.String()
	if err := h.WriteFile(ctx, fs.Join(dir, name), []byte(text), fs.CreateOptions{}); err != nil {
		return Receipt{}, err
	}
	return Receipt{}, h.Rename(ctx, dir, shared+"/"+id.Task.String())
}

func (h hadoops) Commit(ctx context.Context, _ []Receipt) error {
	t := tree{FileSystem: h}
	tasks, err := t.List(ctx, shared)
	if err != nil {
		return err
	}
	for _, task := range tasks {
		if files, _ := t.List(ctx, task.Path); fs.Base(task.Path) != temporary {
			if err := t.merge(ctx, files, out, func(_, to string) error { return foreign(to) }); err != nil {
				return err
			}
		}
	}
	if err := h.RemoveAll(ctx, out+"/_temporary"); err != nil {
		return err
	}
	return h.WriteFile(ctx, out+"/"+success, nil, fs.CreateOptions{})
}

func (h hadoops) Abort(ctx context.Context) (bool, error) {
	if len(h.job.journal) == len(h.job.files) {
		return false, h.RemoveAll(ctx, out)
	}
	return false, h.RemoveAll(ctx, out+"/_temporary")
}

func (hadoops) Cleanup(context.Context, bool) error { return nil }
