package am

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"

	"github.com/bobbin-mr/bobbin/am/internal/clientrpc"
	"github.com/bobbin-mr/bobbin/am/internal/driver"
	"github.com/bobbin-mr/bobbin/am/internal/jobstatus"
	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/hadoop/yarnsite"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/staging"
	"github.com/bobbin-mr/bobbin/ipc"
	"github.com/bobbin-mr/bobbin/yarnrpc"
)

// site is all that differs between a cluster and one machine.
type site struct {
	driver      driver.Driver
	listener    net.Listener
	schedule    func(*job) sched.Config
	container   jobstatus.Worker  // The master runs here. It is empty in an embedded run.
	tokens      *clientrpc.Tokens // This checks Hadoop's clients. It is nil without Kerberos.
	appAttempt  int
	restarts    bool   // Another master may follow this one.
	refusal     error  // The job cannot run here, and fails with this error.
	keepFiles   bool   // the staging directory outlives the job
	awaitClient func() // if set, keeps the master alive for its client's sake once the job has ended
}

func onThisMachine(j *job) (*site, error) {
	d := &driver.Embedded{Workers: j.settings.EmbeddedWorkers}
	d.Resize(j.memory())
	listener, err := listen(driver.Loopback, nil)
	schedule := func(j *job) sched.Config { return j.schedule(1) }
	return &site{driver: d, listener: listener, schedule: schedule, appAttempt: 1, awaitClient: d.AwaitClient}, err
}

func onYARN(j *job) (*site, error) {
	container, err := yarnrpc.ParseContainerID(os.Getenv("CONTAINER_ID"))
	if err != nil {
		return nil, fmt.Errorf("CONTAINER_ID: %w", err)
	}
	// Left alone, the collector lets the heap grow to twice what is live, which for a large job is past the container.
	debug.SetMemoryLimit(int64(j.settings.MasterMemoryMB) << 20 * 3 / 4)
	d := &driver.YARN{
		Job: j.Job, Host: os.Getenv("NM_HOST"), Settings: j.settings, Worker: j.workerLaunch(),
	}
	if j.Reducers() == 0 && !j.Session {
		d.Settings.Resources.Reduce = nil
	}
	d.Resize(j.memory())
	if d.RM, d.Nodes, err = yarnsite.Master(j.conf, j.user); err != nil {
		return nil, err
	}
	s := &site{driver: d, appAttempt: int(container.Attempt.Seq), restarts: true, keepFiles: j.settings.KeepStaging}
	if len(j.Graph.Exchanges) > 0 || j.Session {
		d.Shuffle, s.refusal = driver.ChooseShuffle(j.settings.Shuffle)
	}
	if j.Refusal != "" {
		s.refusal = errors.New(j.Refusal)
	}
	s.schedule, s.container = func(j *job) sched.Config { return j.scheduleOnYARN(d, s.appAttempt) }, ownContainer(j)
	if j.user.Secure() {
		if s.tokens, err = clientrpc.NewTokens(j.conf, d.ClientKey, j.user.Options(login.Service{}).Protection); err != nil {
			return nil, err
		}
	}
	s.listener, err = listen("", j.settings.Ports)
	return s, err
}

func (j *job) scheduleOnYARN(d *driver.YARN, appAttempt int) sched.Config {
	c, settings := j.schedule(appAttempt), j.settings
	c.RampUp, c.CommitWindow, c.NodeFailures, c.BlacklistPercent = settings.RampUp, settings.CommitWindow,
		settings.NodeFailures, settings.BlacklistPercent
	c.BuiltinShuffle, c.CostlyContainers, c.Inside = d.Shuffle.Builtin(), true, d.Memory().Inside() > 0
	c.CoresPerNode = runtime.NumCPU() // The other nodes are probably like this one.
	labels := settings.Labels
	c.SeparateLabels = (j.Reducers() > 0 || c.Session) && labels.Map != labels.Reduce
	c.Inside = c.Inside && !c.SeparateLabels && labels.Map == labels.Master
	// The worker inside may be what ended the last attempt, and cannot use the NodeManager's service.
	c.Small = j.small() && appAttempt == 1 && settings.Shuffle != plan.ShuffleService
	c.SeparateLabels = c.SeparateLabels || !maps.Equal(settings.Runtimes.Map, settings.Runtimes.Reduce)
	c.SeparateLabels = c.SeparateLabels || (j.Reducers() > 0 || c.Session) && !c.BuiltinShuffle && settings.Resources.Differ()
	c.Inside = c.Inside && !settings.Runtimes.Chosen() && !d.NeedsResources()
	return c
}

// workerLaunch is what every worker's container starts from.
func (j *job) workerLaunch() yarnrpc.Launch {
	credentials := j.user.Credentials()
	staging.DropConf(credentials)
	maps.DeleteFunc(credentials.Tokens, func(_ string, t ipc.Token) bool { return slices.Contains(masterOnlyTokens, t.Kind) })
	return staging.Launch(j.conf, append([]staging.Resource{j.Binary}, j.Cache...), credentials)
}

var masterOnlyTokens = []string{
	yarnrpc.MasterTokenKind, "RM_DELEGATION_TOKEN", "MR_DELEGATION_TOKEN", "TIMELINE_DELEGATION_TOKEN",
}

func listen(host string, ports []int) (net.Listener, error) {
	if len(ports) == 0 {
		return net.Listen("tcp", net.JoinHostPort(host, "0"))
	}
	for _, port := range ports {
		if l, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port))); err == nil {
			return l, nil
		}
	}
	return nil, errors.New("no port of yarn.app.mapreduce.am.job.client.port-range is free")
}
