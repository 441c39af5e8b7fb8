package am

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/jobstatus"
	"github.com/bobbin-mr/bobbin/am/internal/journal"
	"github.com/bobbin-mr/bobbin/am/internal/page"
	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/am/internal/server"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
)

const tickInterval = 100 * time.Millisecond

// master sees one job through. It feeds the scheduler its events, one at a time, and carries out its effects.
type master struct {
	*pool
	job       *job
	server    *server.Server
	journal   *journal.Writer // This is nil if no other master can follow.
	committer committer
	resumed   bool // An earlier master may have worked on the job.
	ctx       context.Context
	done      context.CancelFunc
	end       chan sched.Finish
	cleaning  sync.WaitGroup
	drafting  sync.WaitGroup // This waits for the draft of the job's history.

	status *jobstatus.Store
	page   *page.Page

	// The pool's lock guards the rest.
	counters  jobCounters
	receipts  receipts
	recovered map[ids.Task]commit.Receipt // These are from the journal, and count only if the scheduler keeps them.
	failure   error
	started   bool
	stagesDue time.Duration // Clients are next told of the stages then.
	early     []sched.Event // These came before Start, which the scheduler must get first.
}

func (p *pool) newMaster(j *job, resumed bool) (m *master, err error) {
	m = &master{pool: p, job: j, resumed: resumed, receipts: receipts{}, end: make(chan sched.Finish, 1)}
	if m.committer, err = j.newCommitter(p.site.appAttempt, resumed); err != nil {
		return nil, err
	}
	m.ctx, m.done = context.WithCancel(p.alive)
	m.counters, m.status = newJobCounters(j), newStatus(j, p.site)
	if j.InSession {
		m.server = p.currentJob().server.Next(j.welcome(), m.Step)
	} else {
		m.server = server.New(j.tls, j.welcome(), p.Step)
	}
	m.page = m.newPage()
	return m, nil
}

// Step applies an event that is meant for this job alone.
func (m *master) Step(e sched.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.deliver(e)
}

func (m *master) deliver(e sched.Event) {
	if !m.started {
		m.early = append(m.early, e)
	} else if m.current == m {
		m.step(e)
	}
}

func (m *master) step(e sched.Event) {
	if m.alive.Err() != nil {
		return
	}
	m.status.NoteEvent(e)
	for _, effect := range m.sched.Step(m.Now(), e) {
		m.status.NoteEffect(effect)
		m.carryOut(effect)
	}
	switch e.(type) {
	case sched.Progress, sched.Heartbeat:
	case sched.Disconnected:
		m.driver.Wake(true)
	default:
		m.driver.Wake(false)
	}
}

// work runs the job's tasks, and returns how that went. After an error the master must just exit.
func (m *master) work(recovered []journal.Record) (sched.Finish, error) {
	m.start(recovered)
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			m.tick()
		case finish := <-m.end:
			m.cleaning.Wait()
			m.tick()
			return m.review(finish), nil
		case <-m.ctx.Done():
			return sched.Finish{}, context.Cause(m.ctx)
		}
	}
}

// review fails a job whose tasks have succeeded, for what only the master knows.
func (m *master) review(finish sched.Finish) sched.Finish {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := cmp.Or(m.failure, plan.CheckSkipped(m.job.conf, &m.counters.values)); err != nil && finish.Outcome == sched.Succeeded {
		return sched.Finish{Outcome: sched.Failed, Reason: err.Error()}
	}
	return finish
}

func (m *master) start(records []journal.Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	recovered := make([]sched.Result, len(records))
	m.recovered = make(map[ids.Task]commit.Receipt, len(records))
	for i := range records {
		recovered[i], m.recovered[records[i].Attempt.Task] = records[i].Result(), records[i].Receipt
	}
	start := sched.Start{Recovered: recovered}
	if m.started = true; m.job.InSession {
		start.Next = m.takeOver()
	}
	m.step(start)
	for _, e := range m.early {
		m.step(e)
	}
	m.early, m.recovered = nil, nil
}

func (m *master) tick() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.step(sched.Tick{})
	maps, reduces := m.sched.Progress()
	if m.job.Reducers() == 0 {
		reduces = 0 // Hadoop prints it so.
	}
	m.status.SetProgress(maps, reduces)
	m.status.SetCounters(&m.counters.values)
	if m.Now() >= m.stagesDue {
		m.stagesDue = m.Now() + stagesInterval
		m.reportStages()
	}
	m.server.Progress(maps, reduces)
}

func (m *master) carryOut(effect sched.Effect) {
	switch e := effect.(type) {
	case sched.Launch:
		m.launch(e)
	case sched.Release:
		m.release(e.Worker)
	case sched.Assign:
		m.assign(e)
	case sched.Cancel:
		m.server.Send(e.Worker, umbilical.Message{Cancel: &e.Attempt})
	case sched.GrantCommit:
		m.server.Send(e.Worker, umbilical.Message{GrantCommit: &e.Attempt})
	case sched.Clean:
		m.cleaning.Go(func() { m.clean(e) })
	case sched.RecordEnd:
		m.recordEnd(e)
	case sched.SaveResult:
		m.saveResult(e)
	case sched.KeepResult:
		m.keepResult(&e.Result)
	case sched.Withdraw:
		delete(m.receipts, e.Task)
		m.counters.withdraw(e.Task)
	case sched.Publish:
		m.server.Publish(e)
	case sched.Notice:
		m.notice(e.Text)
	case sched.Finish:
		m.end <- e
	}
}

func (m *master) notice(text string) {
	slog.Warn(text)
	m.server.Notice(text)
}

func (m *master) assign(e sched.Assign) {
	slog.Info("assigned", "attempt", e.Attempt.String(), "worker", e.Worker)
	m.counters.assigned(e)
	order := &umbilical.Assign{
		Attempt: e.Attempt, Rerun: e.Rerun, Stage: e.Stage, To: e.Plan.To, Broadcasts: e.Plan.Broadcasts,
		Reads: e.Plan.Reads(e.Attempt.Task.Index - m.job.Graph.Stages[e.Stage].First),
	}
	if task := e.Attempt.Task; task.Kind == ids.Map {
		order.Split, order.SplitBytes = m.job.splits[task.Index], m.job.splitSizes[task.Index]
	}
	m.server.Send(e.Worker, umbilical.Message{Assign: order})
}

func (m *master) recordEnd(e sched.RecordEnd) {
	m.counters.closed(e)
	if e.Outcome == sched.Succeeded {
		slog.Info("succeeded", "attempt", e.Attempt.String(), "host", e.Host, "elapsed", e.Elapsed)
		return
	}
	slog.Warn(e.Outcome.String(), "attempt", e.Attempt, "host", e.Host, "reason", e.Reason)
	if e.Outcome == sched.Failed {
		m.server.Failure(umbilical.Failure{Attempt: e.Attempt, Host: e.Host, Error: e.Reason})
	}
}

func (m *master) saveResult(e sched.SaveResult) {
	task := e.Result.Attempt.Task
	if !e.Again && !e.Result.GivenUp {
		m.receipts[task] = commit.Receipt{Attempt: e.Result.Attempt, Files: e.Result.Files}
	}
	if m.journal != nil {
		e.Result.Placement = m.status.Placement(e.Result.Attempt)
		m.journal.Add(journal.NewRecord(e.Result, m.receipts[task]))
	}
	if e.Again {
		return
	}
	m.counters.add(&e.Result)
	if err := m.counters.check(); err != nil {
		m.fail(err)
	}
}

func (m *master) keepResult(r *sched.Result) {
	if task := r.Attempt.Task; !r.GivenUp {
		m.receipts[task] = m.recovered[task]
	}
	m.counters.recovered(r)
	m.status.NoteRecovered(r)
}

// clean only frees space early, since the job commits nothing that a receipt does not list.
func (m *master) clean(e sched.Clean) {
	if err := commit.Discard(m.ctx, m.job.fs, m.job.Output.Paths(), e.Attempt); err != nil {
		slog.Warn("removing an attempt's files", "attempt", e.Attempt, "error", err)
	}
}

// fail overrules the scheduler, which may have declared success already.
func (m *master) fail(err error) {
	if m.failure == nil {
		m.failure = err
		go m.Step(sched.Stop{Outcome: sched.Failed, Reason: err.Error()})
	}
}
