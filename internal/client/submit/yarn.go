package submit

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/hadoop/yarnsite"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
	"github.com/bobbin-mr/bobbin/yarnrpc"
)

// onYARN is a master that runs as a YARN application.
type onYARN struct {
	*submission
	rm      *yarnrpc.Client
	id      yarnrpc.ApplicationID
	started atomic.Bool // a master has been seen running
}

func (s *submission) launchOnYARN(ctx context.Context) (host, error) {
	rm, err := yarnsite.Client(s.conf, s.user)
	if err != nil {
		return nil, err
	}
	y := &onYARN{submission: s, rm: rm}
	if err := y.submit(ctx); err != nil {
		tidying, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
		defer cancel()
		y.release(tidying, &umbilical.Report{}, false)
		return nil, err
	}
	return y, nil
}

func (y *onYARN) submit(ctx context.Context) error {
	app, err := y.application()
	if err != nil {
		return err
	}
	env, err := plan.MasterEnv(y.conf)
	if err != nil {
		return err
	}
	binary, warning, err := clusterBinary()
	if err != nil {
		return err
	}
	replication, err := y.reserve(ctx)
	if err != nil {
		return err
	}
	if err := y.authorise(ctx); err != nil {
		return err
	}
	if app.Master, err = y.writeStagingDir(ctx, binary, replication); err != nil {
		return fmt.Errorf("staging the job: %w", err)
	}
	env[umbilical.EnvRole] = umbilical.RoleMaster
	app.ID, app.Master.Env = y.id, env
	app.MasterResource.Others = plan.Amounts(y.largest, y.settings.Resources.Master)
	if err := y.submitAlone(ctx, func() error { return y.rm.Submit(ctx, app) }); err != nil {
		return y.refused(ctx, app.Queue, err)
	}
	if warning != "" {
		y.console.Warn(warning)
	}
	y.console.Detail("mapreduce.JobSubmitter", "number of splits:%d", len(y.splits))
	y.console.Info("impl.YarnClientImpl", "Submitted application %s", y.id)
	return nil
}

// reserve gets the job's id and the cluster's shape, and returns how many replicas the staged files should have.
func (y *onYARN) reserve(ctx context.Context) (replication int, err error) {
	if y.manifest.Session {
		y.id = yarnrpc.ApplicationID(y.manifest.Job)
	} else if y.id, y.largest, err = y.rm.NewApplication(ctx); err != nil {
		return 0, err
	}
	if err := y.checkSizes(y.largest); err != nil {
		return 0, err
	}
	nodes, err := y.rm.Nodes(ctx)
	if err != nil {
		return 0, err
	}
	y.manifest.Job, y.manifest.Racks = ids.Job(y.id), map[string]string{}
	for _, node := range nodes {
		y.manifest.Racks[node.ID.Host] = node.Rack
	}
	r := y.conf.Reader()
	return r.IntIn("mapreduce.client.submit.file.replication", min(max(len(nodes)/10, 3), 10), 1, 512), r.Err()
}

// authorise finds the staging directory, and gathers the tokens that the job's containers will need.
func (y *onYARN) authorise(ctx context.Context) error {
	if y.manifest.Dir == "" { // A session has had its directory since it was opened.
		if err := y.findStagingDir(ctx); err != nil {
			return err
		}
	}
	renewer, err := yarnsite.Renewer(y.conf, y.user)
	if err != nil {
		return err
	}
	return y.addTokens(ctx, renewer, append(y.sitePaths(), fs.Dir(y.manifest.Dir))...)
}

func (s *submission) findStagingDir(ctx context.Context) error {
	user, err := s.user.Name()
	if err != nil {
		return err
	}
	root, err := s.stagingRoot(ctx, user)
	if err != nil {
		return err
	}
	s.conf.Set("mapreduce.job.user.name", user)
	s.manifest.Dir = fs.Join(root, s.manifest.Job.String())
	return nil
}

// sitePaths are the places, other than the job's data, that its containers and their nodes may write to.
// Those that the site has put on a file system that bobbin lacks are left out, since a job can do without them.
func (s *submission) sitePaths() (paths []string) {
	r := s.conf.Reader()
	add := func(asked bool, list ...string) {
		for _, path := range list {
			if _, err := s.fs.Resolve(path); asked || !errors.Is(err, fs.ErrUnknownScheme) {
				paths = append(paths, path)
			}
		}
	}
	const history, logs = "mapreduce.jobhistory.intermediate-done-dir", "yarn.nodemanager.remote-app-log-dir"
	add(false, r.String("mapreduce.job.working.dir", "."))
	add(r.Asked(history), r.String(history, "."))
	if r.Bool("yarn.log-aggregation-enable", false) {
		add(r.Asked(logs), r.String(logs, "/tmp/logs"))
	}
	add(r.Asked("mapreduce.job.hdfs-servers"), r.List("mapreduce.job.hdfs-servers")...)
	return paths
}

// refused explains a failed submission. The ResourceManager may have taken it all the same, so it is withdrawn.
func (y *onYARN) refused(ctx context.Context, queue string, cause error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), masterGrace)
	defer cancel()
	_ = y.forceKill(ctx) // fails if there is nothing to withdraw
	if _, err := y.rm.Queue(ctx, queue); errors.Is(err, yarnrpc.ErrUnknownQueue) {
		return fmt.Errorf("the cluster has no queue %q; change mapreduce.job.queuename (%w)", queue, cause)
	}
	if strings.Contains(cause.Error(), "Failed to renew token") { // YARN gives only text.
		return fmt.Errorf("%w; if the ResourceManager's site files do not describe that service, send it the settings with %s",
			cause, tokenConfSetting)
	}
	return cause
}

// observe polls, since YARN pushes nothing: often while the master is about to appear, and seldom after that.
func (y *onYARN) observe(ctx context.Context, report func(sighting)) {
	began := time.Now()
	for {
		r, err := y.rm.Report(ctx, y.id)
		if err != nil {
			report(sighting{err: err})
			return
		}
		s := sightingOf(r)
		y.started.CompareAndSwap(false, s.address != "")
		if report(s); s.final != nil {
			return
		}
		pause := time.Second
		if s.address == "" {
			pause = min(5*time.Millisecond+time.Since(began)/50, pause)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func sightingOf(r yarnrpc.Report) sighting {
	if !r.State.Done() {
		if r.State != yarnrpc.StateRunning || r.Host == "" || r.Port <= 0 {
			return sighting{waiting: strings.TrimSpace(r.Diagnostics), page: r.TrackingURL}
		}
		return sighting{address: net.JoinHostPort(r.Host, strconv.Itoa(r.Port)), progress: float64(r.Progress), page: r.TrackingURL}
	}
	final, _ := umbilical.Unpack(r.Diagnostics)
	final.Outcome = umbilical.Failed
	switch r.FinalStatus {
	case yarnrpc.Succeeded:
		final.Outcome, final.MapProgress, final.ReduceProgress = umbilical.Succeeded, 1, 1
	case yarnrpc.Killed:
		final.Outcome = umbilical.Killed
	default:
		final.Diagnostics = explainMasterExit(final.Diagnostics)
	}
	return sighting{final: &final}
}

func (y *onYARN) forceKill(ctx context.Context) error { return y.rm.Kill(ctx, y.id, "by its client") }

func (y *onYARN) release(ctx context.Context, final *umbilical.Report, tidy bool) {
	y.rm.Close()
	if tidy || y.manifest.Dir == "" {
		return
	}
	y.endOutput(ctx, final) // A master may have come and gone between two polls.
	if y.settings.KeepStaging && y.started.Load() {
		return
	}
	if err := y.fs.RemoveAll(ctx, y.manifest.Dir); err != nil {
		y.console.Warn("removing the job's staging directory: " + err.Error())
	}
}
