package driver

import (
	"context"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/am/internal/server"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
	"github.com/bobbin-mr/bobbin/ipc"
	"github.com/bobbin-mr/bobbin/yarnrpc"
)

// maxLaunches bounds the calls to NodeManagers that are under way at once.
const maxLaunches = 256

// YARN runs a job in a cluster's containers.
type YARN struct {
	RM       *yarnrpc.Master
	Nodes    *yarnrpc.Nodes
	Job      ids.Job
	Host     string // The master runs on this host.
	Settings plan.Settings
	Shuffle  Shuffle
	Worker   yarnrpc.Launch // This holds the files, credentials and ACLs of every worker.

	TrackingURL string // This is the address of the job's page.

	memory         atomic.Pointer[Memory]
	master         Master
	endpoint       yarnrpc.Endpoint
	registration   yarnrpc.Registration
	inside         *children
	launches       chan struct{}
	woken          chan struct{}
	stopHeartbeats context.CancelFunc

	mu         sync.Mutex
	containers map[string]*container // These were granted, and are not known to have ended.
	releases   []yarnrpc.ContainerID // These go in the next heartbeat.
	expectedAt time.Time             // Heartbeats are quick just after this time, when news became likely.
	hurry      bool
	clientKey  []byte
	contact    time.Time     // The last heartbeat that was answered was sent at this time.
	answered   chan struct{} // Each answer closes and replaces this channel.
}

type container struct {
	yarnrpc.Container
	released    bool
	servicePort int
}

// Start implements Driver.
func (y *YARN) Start(ctx context.Context, m Master, port int) error {
	tokens, err := writeTokens(y.Worker.Credentials)
	if err != nil {
		return err
	}
	y.master, y.endpoint = m, yarnrpc.Endpoint{Host: y.Host, Port: port, TrackingURL: y.TrackingURL}
	y.inside = newChildren(m, net.JoinHostPort(Loopback, strconv.Itoa(port)), umbilical.EnvTokenFile+"="+tokens)
	y.containers, y.launches = map[string]*container{}, make(chan struct{}, maxLaunches)
	y.woken, y.answered = make(chan struct{}, 1), make(chan struct{})
	sent := m.Now()
	if y.registration, err = y.RM.Register(ctx, y.endpoint); err != nil {
		return fmt.Errorf("registering with the ResourceManager: %w", err)
	}
	y.keepKey(y.registration)
	y.checkResources()
	y.contact = time.Now().Add(sent - m.Now())
	m.Step(sched.Heartbeat{Sent: sent})
	ctx, y.stopHeartbeats = context.WithCancel(ctx)
	go y.sendHeartbeats(ctx)
	return nil
}

func (y *YARN) keepKey(r yarnrpc.Registration) {
	y.mu.Lock()
	defer y.mu.Unlock()
	y.clientKey = r.ClientKey
}

// ClientKey is the key to the tokens of the master's clients, under Kerberos and once it has registered.
func (y *YARN) ClientKey() []byte {
	y.mu.Lock()
	defer y.mu.Unlock()
	return y.clientKey
}

// writeTokens makes the token file of the worker inside this container, which must not have the master's own.
func writeTokens(c ipc.Credentials) (string, error) {
	path, err := filepath.Abs(".worker_tokens")
	if err != nil {
		return "", err
	}
	return path, os.WriteFile(path, c.Bytes(), 0o600)
}

// Resize implements Driver. It is also called before Start.
func (y *YARN) Resize(m Memory) {
	if first := y.Memory(); first != nil {
		m.MappedMB = first.MappedMB // The master has grown since then, and a new worker has not.
	} else {
		m.MappedMB = MappedMB()
	}
	y.memory.Store(&m)
}

// Memory describes the needs of the current job.
func (y *YARN) Memory() *Memory { return y.memory.Load() }

// Place implements Driver. The NodeManager's service has the job's secret only where a container has been
// started with it, so the worker inside serves its own output.
func (y *YARN) Place(l sched.Launch) server.Place {
	if l.Inside {
		return server.Place{Host: y.Host, MemoryMB: y.Memory().Inside(), ServeShuffle: y.Shuffle.Needed}
	}
	y.mu.Lock()
	defer y.mu.Unlock()
	c := y.containers[l.Worker]
	c.servicePort = y.Shuffle.ServicePort
	return server.Place{
		Host: c.Node.Host, MemoryMB: y.Memory().Worker(int(c.Resource.MemoryMB)), ServeShuffle: y.Shuffle.Builtin(),
		Container: c.ID.String(), NodePort: c.Node.Port, NodeWeb: c.HTTPAddress,
		ServicePort: func() int {
			y.mu.Lock()
			defer y.mu.Unlock()
			return c.servicePort
		},
	}
}

// Launch implements Driver.
func (y *YARN) Launch(l sched.Launch) {
	if l.Inside {
		y.inside.launch(l.Worker)
		return
	}
	y.mu.Lock()
	defer y.mu.Unlock()
	go y.start(y.containers[l.Worker])
}

func (y *YARN) start(c *container) {
	y.launches <- struct{}{}
	services, err := y.Nodes.Start(context.Background(), c.Container, y.launchContext(c))
	<-y.launches
	if err != nil {
		y.Release(c.ID.String())
		y.master.Step(sched.Exited{Worker: c.ID.String(), Reason: explainLaunch(c.Node.Host, err)})
		return
	}
	y.mu.Lock()
	defer y.mu.Unlock()
	if port := servicePort(services[shuffleService]); port != 0 {
		c.servicePort = port
	}
}

func (y *YARN) launchContext(c *container) yarnrpc.Launch {
	l := y.Worker
	l.Env = map[string]string{
		umbilical.EnvRole:   umbilical.RoleWorker,
		umbilical.EnvMaster: net.JoinHostPort(y.endpoint.Host, strconv.Itoa(y.endpoint.Port)),
		umbilical.EnvWorker: c.ID.String(),
	}
	if sched.Priority(c.Priority) == sched.ReducePriority {
		maps.Copy(l.Env, y.Settings.Runtimes.Reduce)
	} else {
		maps.Copy(l.Env, y.Settings.Runtimes.Map)
	}
	if y.Shuffle.ServicePort != 0 {
		l.ServiceData = serviceData(y.Job, l.Credentials.Secrets[umbilical.ShuffleSecret])
	}
	return l
}

// Release implements Driver.
func (y *YARN) Release(worker string) {
	if y.inside.release(worker) {
		return
	}
	y.mu.Lock()
	defer y.mu.Unlock()
	if c := y.containers[worker]; c != nil && !c.released {
		c.released, y.releases = true, append(y.releases, c.ID)
		wake(y.woken)
	}
}

// Wake implements Driver.
func (y *YARN) Wake(hurry bool) {
	if hurry {
		y.mu.Lock()
		y.hurry, y.expectedAt = true, time.Now()
		y.mu.Unlock()
	}
	wake(y.woken)
}

// Confirm implements Driver. YARN replaces a master only after a silence far longer than the commit window.
func (y *YARN) Confirm(ctx context.Context) error {
	for {
		y.mu.Lock()
		recent, answered := time.Since(y.contact) < y.Settings.CommitWindow, y.answered
		y.mu.Unlock()
		if recent || ctx.Err() != nil {
			return context.Cause(ctx)
		}
		select {
		case <-answered:
		case <-ctx.Done():
		}
	}
}

var finalStatuses = map[sched.Outcome]yarnrpc.FinalStatus{
	sched.Succeeded: yarnrpc.Succeeded, sched.Failed: yarnrpc.Failed, sched.Killed: yarnrpc.Killed,
}

// Finish implements Driver.
func (y *YARN) Finish(ctx context.Context, outcome sched.Outcome, diagnostics, historyURL string) error {
	y.stopHeartbeats()
	if err := y.RM.Finish(ctx, finalStatuses[outcome], diagnostics, historyURL); err != nil {
		return fmt.Errorf("unregistering from the ResourceManager: %w", err)
	}
	return nil
}
