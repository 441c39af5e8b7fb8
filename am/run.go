package am

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"

	"github.com/bobbin-mr/bobbin/am/internal/clientrpc"
	"github.com/bobbin-mr/bobbin/am/internal/journal"
	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
	"github.com/bobbin-mr/bobbin/internal/job/verdict"
)

// run takes a job from wherever the last master left it to its end. The steps of the end are ordered so
// that a crash after any of them leaves the next master enough to finish the same way: announce the verdict,
// commit or abort, publish the history, unregister, and only then remove the staging directory.
func run(ctx context.Context, j *job, s *site) error {
	m, err := newPool(ctx, j, s)
	if err != nil {
		return err
	}
	defer m.drafting.Wait()
	defer m.abandon(nil)
	defer func() { _ = s.listener.Close() }()
	clients := m.serveHadoopClients(s)
	r := m.newRunner(clients)
	if j.Session {
		r.session = newSession(m)
		m.server.Session = r.session
	}
	go m.server.Serve(s.listener)
	pageServer, err := m.servePage()
	if err != nil {
		return err
	}
	defer func() { _ = pageServer.Close() }()
	if err := s.driver.Start(m.alive, m.pool, s.listener.Addr().(*net.TCPAddr).Port); err != nil {
		return err
	}
	return r.run()
}

func (r *runner) run() error {
	v, err := r.reachVerdict()
	var publishHistory func() string
	if err == nil {
		publishHistory = r.startHistory(v)
		err = r.endOutput(v)
	}
	if cause := context.Cause(r.alive); cause != nil {
		return cause
	} else if err != nil {
		return err
	}
	if r.within != nil {
		r.within.report(r, v, publishHistory)
		return nil
	}
	return r.report(v, publishHistory())
}

// runner is the steps of a job's life.
type runner struct {
	*master
	staging  journal.Dir
	verdicts verdict.Dir
	clients  *clientrpc.Service // This is nil for a job of a session.
	session  *session           // This is nil unless the job stands for a session.
	within   *session           // This is nil unless the job is one of a session.
}

func (m *master) newRunner(clients *clientrpc.Service) *runner {
	j := m.job
	return &runner{
		master: m, clients: clients, staging: journal.Dir{FS: j.fs, Path: j.Dir}, verdicts: verdict.Dir{FS: j.fs, Path: j.Dir},
	}
}

// reachVerdict returns the verdict once it is announced.
func (r *runner) reachVerdict() (*verdict.Verdict, error) {
	if r.resumed {
		if v, err := r.verdicts.Read(r.ctx); v != nil || err != nil {
			slog.Info("an earlier master has left the job's end to be finished")
			go r.keepClaims()
			return v, err
		}
	}
	finish, err := r.runTasks()
	if err != nil {
		return nil, err
	}
	v := &verdict.Verdict{
		Master: r.site.appAttempt, Outcome: finish.Outcome, Diagnostics: finish.Reason, Counters: r.counters.values,
	}
	if v.Outcome == sched.Succeeded {
		v.Receipts = r.receipts.sorted()
	}
	return v, r.announce(v)
}

func (r *runner) runTasks() (sched.Finish, error) {
	if r.session != nil {
		return r.session.run()
	}
	recovered, err := r.prepare()
	if err != nil {
		return sched.Finish{Outcome: sched.Failed, Reason: err.Error()}, nil
	}
	if r.site.restarts && r.job.settings.Recover {
		ctx, stop := context.WithCancel(r.ctx)
		defer stop()
		r.journal = r.staging.NewWriter(r.site.appAttempt)
		go r.journal.Run(ctx)
	}
	return r.work(recovered)
}

// prepare sets the output up, with whatever earlier masters have finished.
func (r *runner) prepare() ([]journal.Record, error) {
	if r.site.refusal != nil {
		return nil, r.site.refusal
	}
	if err := r.recordOutput(); err != nil {
		return nil, err
	}
	if err := r.committer.Setup(r.ctx); err != nil {
		return nil, fmt.Errorf("setting up the output: %w", err)
	}
	go r.keepClaims()
	if !r.resumed || !r.job.settings.Recover {
		return nil, nil
	}
	results, err := r.staging.Results(r.ctx)
	if err != nil {
		return nil, fmt.Errorf("recovering the work of the last ApplicationMaster (yarn.app.mapreduce.am.job.recovery.enable): %w", err)
	}
	r.notice(fmt.Sprintf("the ApplicationMaster has restarted, and keeps %d finished tasks", len(results)))
	return results, nil
}

// announce turns a success that cannot be recorded into a failure. A failure that cannot be recorded stands.
func (r *runner) announce(v *verdict.Verdict) error {
	if err := r.driver.Confirm(r.ctx); err != nil {
		return err
	}
	if r.job.Temporary && !r.resumed && (r.journal == nil || !r.journal.Stop()) {
		return nil // A later master would find nothing of the job, and run it afresh.
	}
	err := r.verdicts.Announce(r.ctx, *v)
	switch {
	case err == nil || errors.Is(err, verdict.ErrRival):
		return err
	case v.Outcome == sched.Succeeded:
		v.Outcome, v.Diagnostics = sched.Failed, "starting the job's commit: "+err.Error()
		v.Receipts = nil
		return r.announce(v)
	}
	slog.Warn("recording the job's failure", "error", err)
	return r.driver.Confirm(r.ctx)
}

func (r *runner) report(v *verdict.Verdict, historyURL string) error {
	slog.Info("the job has ended", "outcome", v.Outcome, "diagnostics", v.Diagnostics)
	r.status.EndJob(v.Outcome, v.Diagnostics, &v.Counters)
	r.reportStages()
	finalPage := r.endPage()
	diagnostics, advice := v.Diagnostics, r.diagnose()
	for _, line := range advice {
		slog.Info(line)
	}
	// Whoever gives a job tags means to find it again, perhaps on a cluster without a history server.
	wanted := !r.server.Watched() || r.job.conf.Reader().Asked("mapreduce.job.tags")
	if encoded, err := json.Marshal(v.Counters); err == nil && wanted && !r.job.FromJava {
		diagnostics = umbilical.WithAdvice(diagnostics, advice) + umbilical.CountersMark + string(encoded)
	}
	if r.job.FromJava { // A client that never reached this master would need a history server.
		r.clients.AwaitCall(firstCallLimit)
	}
	if err := r.driver.Finish(r.ctx, v.Outcome, diagnostics, historyURL); err != nil {
		return err
	}
	r.clients.Reported()
	defer r.clients.AwaitDisconnect(lingerLimit)
	if !r.site.keepFiles {
		if err := r.job.fs.RemoveAll(r.ctx, r.job.Dir); err != nil {
			r.notice("removing the staging directory: " + err.Error())
		}
	}
	defer r.tellClient(v, advice, finalPage)()
	if r.site.awaitClient != nil {
		r.site.awaitClient()
	}
	return nil
}

// tellClient returns a function that waits for the last try of the job-end notification.
func (r *runner) tellClient(v *verdict.Verdict, advice []string, page []byte) (wait func()) {
	if v.Outcome == sched.Succeeded {
		r.server.Progress(1, float64(min(r.job.Reducers(), 1)))
	}
	wait = r.notify()
	r.server.Finish(umbilical.Report{
		Outcome: v.Outcome, Diagnostics: v.Diagnostics, Counters: v.Counters, Advice: advice, FinalPage: page,
	})
	return wait
}
