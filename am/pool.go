package am

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/driver"
	"github.com/bobbin-mr/bobbin/am/internal/jobstatus"
	"github.com/bobbin-mr/bobbin/am/internal/page"
	"github.com/bobbin-mr/bobbin/am/internal/sched"
)

// pool is what lasts as long as the application: the scheduler and its workers. It has one job, or a session's jobs in turn.
type pool struct {
	driver  driver.Driver
	site    *site
	alive   context.Context
	abandon context.CancelCauseFunc
	began   time.Time
	stops   chan sched.Stop // This holds the first request to end the application.
	pages   page.Server

	mu      sync.Mutex // This also guards the state of each job's master.
	sched   *sched.Scheduler
	current *master // The scheduler's effects go to this job.
	workers map[string]jobstatus.Worker
}

// newPool returns the master of the application's own job.
func newPool(ctx context.Context, j *job, s *site) (*master, error) {
	p := &pool{
		driver: s.driver, site: s, began: time.Now(), stops: make(chan sched.Stop, 1),
		sched: sched.New(s.schedule(j)), workers: map[string]jobstatus.Worker{},
	}
	p.alive, p.abandon = context.WithCancelCause(ctx)
	m, err := p.newMaster(j, s.appAttempt > 1)
	p.current = m
	return m, err
}

// Now implements driver.Master.
func (p *pool) Now() time.Duration { return time.Since(p.began) }

// Abandon implements driver.Master.
func (p *pool) Abandon(cause error) { p.abandon(cause) }

// Asks implements driver.Master.
func (p *pool) Asks(l *sched.SentAsks) (sched.Changes, float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps, reduces := p.sched.Progress()
	if p.current.job.Reducers() == 0 {
		reduces = maps
	}
	return l.Update(p.sched), (maps + reduces) / 2
}

// Step implements driver.Master. A kill that comes this way is meant for the whole application.
func (p *pool) Step(e sched.Event) {
	if stop, ok := e.(sched.Stop); ok && stop.Outcome == sched.Killed {
		p.stop(stop)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if exited, ok := e.(sched.Exited); ok {
		delete(p.workers, exited.Worker)
	}
	p.current.deliver(e)
}

func (p *pool) stop(how sched.Stop) {
	select {
	case p.stops <- how:
	default:
	}
}

func (p *pool) currentJob() *master {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.current
}

func (m *master) launch(e sched.Launch) {
	place := m.driver.Place(e)
	slog.Info("launching", "worker", e.Worker, "host", place.Host, "memoryMB", place.MemoryMB)
	m.noteLaunch(e, place)
	m.server.Expect(e.Worker, place)
	m.driver.Launch(e)
}

func (m *master) release(worker string) {
	slog.Info("releasing", "worker", worker)
	delete(m.workers, worker)
	m.server.Dismiss(worker)
	m.driver.Release(worker)
}

// takeOver makes a session's next job the current one, and returns what the scheduler needs to start it.
func (m *master) takeOver() *sched.Config {
	m.current = m
	for _, w := range m.workers {
		m.status.NoteWorker(w)
	}
	m.driver.Resize(m.job.memory())
	return new(m.site.schedule(m.job))
}
