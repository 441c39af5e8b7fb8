package submit

import (
	"cmp"
	"context"
	"crypto/tls"
	"time"

	"github.com/bobbin-mr/bobbin/internal/client/result"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
)

// A host is whatever runs the job's master: YARN, or this process.
type host interface {
	// observe reports on the master until the job has ended or ctx is cancelled.
	observe(ctx context.Context, report func(sighting))
	// forceKill ends the job without the master's help.
	forceKill(ctx context.Context) error
	// release tidies up after the job. Unless tidy, the master may have left its files behind,
	// and the final report is corrected if that master had committed the job.
	release(ctx context.Context, final *umbilical.Report, tidy bool)
}

// A sighting is what the host knows of the master.
type sighting struct {
	address  string            // while a master is running
	progress float64           // of the whole job
	page     string            // the job's, by way of the host
	waiting  string            // why no master is running yet
	final    *umbilical.Report // once the job has ended
	err      error             // the host cannot be asked any more
}

const (
	dialTimeout = 3 * time.Second
	// masterGrace is how long a master gets to obey a kill, or to send the final report of a job that has ended.
	masterGrace = 10 * time.Second
)

// follower merges what the host and the master say of a job. The master's word is quicker and fuller,
// but the host's is enough, for a master that is dead or behind a firewall.
type follower struct {
	job     *Job
	host    host
	tls     *tls.Config
	display *display
	watch   umbilical.Watch
	sighted func(sighting) // If set, this is told where the master is.
	reached func()         // If set, this is called for each of the master's reports.

	stop chan struct{} // This is closed once the job is to be killed, which each master must then be told.
	link *link         // nil unless there is, or is about to be, a connection to the master
}

// link is one connection to a master.
type link struct {
	address string
	reports chan umbilical.Report // closed when the connection ends
	heard   bool
	kill    <-chan struct{}
	drop    context.CancelFunc
}

// follow returns the job's final report, and whether the master sent it. An error means that the outcome is unknown.
func (f *follower) follow(killed <-chan struct{}) (final umbilical.Report, fromMaster bool, err error) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	f.stop = make(chan struct{})
	sightings, killFailed := make(chan sighting), make(chan error, 1)
	go f.host.observe(ctx, func(s sighting) { deliver(ctx, sightings, s) })
	redraw := time.NewTicker(time.Second)
	defer redraw.Stop()

	var (
		ended             *umbilical.Report
		giveUp, forceKill <-chan time.Time
	)
	for ended == nil || f.link != nil {
		var reports chan umbilical.Report
		if f.link != nil {
			reports = f.link.reports
		}
		select {
		case r, open := <-reports:
			if !open {
				f.link = nil
				continue
			}
			if f.link.heard = true; f.reached != nil {
				f.reached()
			}
			f.show(r)
			if r.Outcome != umbilical.Running {
				return r, true, nil
			}
		case s := <-sightings:
			if s.err != nil {
				return final, false, s.err
			}
			if ended = s.final; ended != nil {
				giveUp = time.After(masterGrace)
			} else {
				f.track(ctx, s)
			}
		case <-killed:
			killed, forceKill = nil, time.After(f.askToStop())
		case <-forceKill:
			go func() {
				if err := f.host.forceKill(ctx); err != nil {
					killFailed <- err
				}
			}()
		case err := <-killFailed:
			return final, false, err
		case <-giveUp:
			f.link = nil
		case <-redraw.C:
			f.display.redraw()
		}
	}
	return *ended, false, nil
}

func (f *follower) show(r umbilical.Report) {
	f.display.update(r)
	if r.Outcome == umbilical.Running { // the outcome is published once everything is tidy
		f.job.update(func(d *result.Job) { noteReport(d, r) })
	}
}

// track keeps the link pointed at the current master.
func (f *follower) track(ctx context.Context, s sighting) {
	f.display.page(s.page)
	f.job.update(func(d *result.Job) { d.Page = cmp.Or(d.Page, s.page) })
	if f.sighted != nil {
		f.sighted(s)
	}
	if f.link != nil && s.address != "" && s.address != f.link.address {
		f.link.drop()
		f.link = nil
	}
	if s.address == "" {
		f.display.waiting(s.waiting)
		return
	}
	if f.link == nil {
		f.link = f.connect(ctx, s.address)
	}
	if !f.link.heard && s.progress > 0 {
		f.show(umbilical.Report{MapProgress: min(2*s.progress, 1), ReduceProgress: max(2*s.progress-1, 0)})
	}
}

// askToStop passes a kill to the master, and returns how long to wait before using force.
func (f *follower) askToStop() time.Duration {
	close(f.stop)
	if f.link == nil && f.watch.Job == nil { // Force would end the whole of a session.
		return 0
	}
	return masterGrace
}

func (f *follower) connect(ctx context.Context, address string) *link {
	ctx, drop := context.WithCancel(ctx)
	l := &link{address: address, reports: make(chan umbilical.Report), kill: f.stop, drop: drop}
	go func() {
		defer close(l.reports)
		defer drop()
		l.relay(ctx, f.tls, &f.watch)
	}()
	return l
}

// relay drops its errors: the host will say what became of the master.
func (l *link) relay(ctx context.Context, config *tls.Config, watch *umbilical.Watch) {
	dialing, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, err := umbilical.Dial(dialing, l.address, config)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	if conn.Send(umbilical.Message{Watch: watch}) != nil {
		return
	}
	go func() {
		select {
		case <-l.kill:
			_ = conn.Send(umbilical.Message{Kill: true})
		case <-ctx.Done():
		}
	}()
	for {
		m, err := conn.Receive()
		if err != nil {
			return
		}
		if m.Report != nil {
			deliver(ctx, l.reports, *m.Report)
		}
	}
}

func deliver[T any](ctx context.Context, to chan<- T, v T) {
	select {
	case to <- v:
	case <-ctx.Done():
	}
}
