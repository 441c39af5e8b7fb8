//go:build e2e

package wire

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/internal/hadoop/yarnsite"
	"github.com/bobbin-mr/bobbin/ipc"
	"github.com/bobbin-mr/bobbin/yarnrpc"
)

var small = yarnrpc.Resource{MemoryMB: 1024, VCores: 1}

func newClient(t *testing.T) *yarnrpc.Client {
	client, err := yarnsite.Client(site(t))
	cluster.Must(t, err)
	t.Cleanup(client.Close)
	return client
}

func submit(t *testing.T, client *yarnrpc.Client, a yarnrpc.Application) (yarnrpc.ApplicationID, error) {
	id, _, err := client.NewApplication(deadline(t))
	cluster.Must(t, err)
	t.Cleanup(func() { _ = client.Kill(context.Background(), id, "the test has ended") })
	a.ID, a.Name, a.MaxAttempts = id, t.Name(), 1
	return id, client.Submit(deadline(t), a)
}

func TestClusterDescription(t *testing.T) {
	client, ctx := newClient(t), deadline(t)
	nodes, err := client.Nodes(ctx)
	if err != nil || len(nodes) != len(cluster.Workers) {
		t.Fatalf("nodes: %v, %v", nodes, err)
	}
	for _, n := range nodes {
		if !n.Usable() || n.Rack != cluster.Current().Rack(cluster.ShortName(n.ID.Host)) || n.Capacity.MemoryMB != 8192 {
			t.Errorf("node %+v", n)
		}
	}
	root, err := client.Queue(ctx, "root")
	if err != nil || !slices.ContainsFunc(root.Children, func(q yarnrpc.Queue) bool {
		return q.Name == "small" && q.Running && q.Capacity == 0.125
	}) {
		t.Errorf("queues: %+v, %v", root, err)
	}
	if _, err := client.Queue(ctx, "absent"); !errors.Is(err, yarnrpc.ErrUnknownQueue) {
		t.Errorf("an absent queue: %v", err)
	}
	if _, err := client.Report(ctx, yarnrpc.ApplicationID{Cluster: 1, Seq: 1}); !errors.Is(err, yarnrpc.ErrUnknownApplication) {
		t.Errorf("an absent application: %v", err)
	}
}

func TestRefusedSubmissions(t *testing.T) {
	client := newClient(t)
	for want, a := range map[string]yarnrpc.Application{
		"unknown queue: absent": {Queue: "absent", MasterResource: small},
		"maximum allowed":       {MasterResource: yarnrpc.Resource{MemoryMB: 1 << 20, VCores: 1}},
	} {
		if _, err := submit(t, client, a); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "\tat ") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

// A session is an application whose master only hands over its token, so that the test can play its part.
type session struct {
	*testing.T
	ctx    context.Context
	id     yarnrpc.ApplicationID
	client *yarnrpc.Client
	master *yarnrpc.Master
	nodes  *yarnrpc.Nodes
	dir    string
}

func newSession(t *testing.T) *session {
	s := &session{T: t, ctx: deadline(t), client: newClient(t), dir: cluster.SharedDir(t)}
	var err error
	s.id, err = submit(t, s.client, yarnrpc.Application{
		Type: "TEST", Tags: []string{"a", "b"}, MasterResource: small,
		Master: yarnrpc.Launch{Command: []string{s.publish("cat $HADOOP_TOKEN_FILE_LOCATION", "tokens"), "; sleep 300"}},
	})
	cluster.Must(t, err)
	credentials, err := ipc.ParseCredentials(s.await("tokens"))
	cluster.Must(t, err)
	c, u := site(t)
	s.master, s.nodes, err = yarnsite.Master(c, u.WithCredentials(credentials))
	cluster.Must(t, err)
	t.Cleanup(s.master.Close)
	return s
}

// publish returns a shell command that makes another's output appear, whole, under name.
func (s *session) publish(command, name string) string {
	path := filepath.Join(s.dir, name)
	return "(" + command + ") >" + path + ".tmp && mv " + path + ".tmp " + path
}

func (s *session) await(name string) (data []byte) {
	cluster.Await(s.T, name, func() bool {
		data, _ = os.ReadFile(filepath.Join(s.dir, name))
		return data != nil
	})
	return data
}

// heartbeat sends r, and then empty requests until done is content.
func (s *session) heartbeat(what string, r yarnrpc.Request, done func(yarnrpc.Allocation) bool) {
	cluster.Await(s.T, what, func() bool {
		r.Progress = 0.5
		a, err := s.master.Allocate(s.ctx, r)
		cluster.Must(s.T, err)
		r = yarnrpc.Request{}
		return done(a)
	})
}

// obtain gets containers on one host.
func (s *session) obtain(host string, count int) (granted []yarnrpc.Container) {
	ask := func(location string, strict bool) yarnrpc.Ask {
		return yarnrpc.Ask{Priority: 20, RequestID: 7, Location: location, Resource: small, Count: count, Strict: strict}
	}
	asks := []yarnrpc.Ask{ask(cluster.FullName(host), false), ask(cluster.Current().Rack(host), true), ask(yarnrpc.Anywhere, true)}
	s.heartbeat("containers", yarnrpc.Request{Asks: asks}, func(a yarnrpc.Allocation) bool {
		granted = append(granted, a.Granted...)
		return len(granted) >= count
	})
	for _, c := range granted {
		if c.Node.Host != cluster.FullName(host) || c.Priority != 20 || c.RequestID != 7 ||
			c.Resource.MemoryMB != small.MemoryMB || c.Resource.VCores != small.VCores || c.ID.Attempt.App != s.id {
			s.Fatalf("granted %+v", c)
		}
	}
	return granted
}

func (s *session) runToTheEnd(c yarnrpc.Container) {
	path := filepath.Join(s.dir, "a file")
	cluster.Must(s.T, os.WriteFile(path, []byte("contents\n"), 0o644))
	info, err := os.Stat(path)
	cluster.Must(s.T, err)
	launch := yarnrpc.Launch{
		Command: []string{s.publish("cat linked; echo $GREETING $CONTAINER_ID", "output"), "; exit 3"},
		Env:     map[string]string{"GREETING": "hello"},
		Files: map[string]yarnrpc.LocalResource{
			"linked": {URL: url.URL{Scheme: "file", Path: path}, Size: info.Size(), ModTime: info.ModTime()},
		},
	}
	services, err := s.nodes.Start(s.ctx, c, launch)
	if hasShuffle := len(services["mapreduce_shuffle"]) == 4; err != nil || hasShuffle != cluster.Current().HasShuffle() {
		s.Fatalf("start: %v, %v", services, err)
	}
	if got, want := string(s.await("output")), "contents\nhello "+c.ID.String()+"\n"; got != want {
		s.Errorf("the container printed %q, want %q", got, want)
	}
}

func (s *session) startTwiceAndStop(c yarnrpc.Container) {
	for range 2 {
		_, err := s.nodes.Start(s.ctx, c, yarnrpc.Launch{Command: []string{s.publish("echo", "sleeping"), "; sleep 300"}})
		cluster.Must(s.T, err)
	}
	s.await("sleeping")
	cluster.Must(s.T, s.nodes.Stop(s.ctx, c))
}

func TestApplicationFromSubmissionToSuccess(t *testing.T) {
	s := newSession(t)
	if _, err := s.master.Allocate(s.ctx, yarnrpc.Request{}); !errors.Is(err, yarnrpc.ErrNotRegistered) {
		t.Errorf("a heartbeat before registering: %v", err)
	}
	registration, err := s.master.Register(s.ctx, yarnrpc.Endpoint{Host: "client", Port: 1234})
	if err != nil || registration.Max.MemoryMB != 8192 || !strings.HasSuffix(registration.Queue, "default") {
		t.Fatalf("register: %+v, %v", registration, err)
	}

	granted := s.obtain("n2", 3)
	s.runToTheEnd(granted[0])
	s.startTwiceAndStop(granted[1])
	_, err = s.nodes.Start(s.ctx, granted[2], yarnrpc.Launch{
		Command: []string{"true"}, ServiceData: map[string][]byte{"absent": {1}},
	})
	if !ipc.IsRemote(err, "InvalidAuxServiceException") {
		t.Errorf("a failure inside a successful reply: %v", err)
	}
	cluster.Must(t, s.nodes.Stop(s.ctx, granted[2]))
	exits := map[yarnrpc.ContainerID]int{}
	s.heartbeat("exits", yarnrpc.Request{Release: []yarnrpc.ContainerID{granted[2].ID}}, func(a yarnrpc.Allocation) bool {
		for _, status := range a.Completed {
			exits[status.ID] = status.ExitStatus
		}
		return len(exits) == 3
	})
	for i, want := range []int{3, yarnrpc.ExitKilledByMaster, yarnrpc.ExitAborted} {
		if got := exits[granted[i].ID]; got != want {
			t.Errorf("container %d ended with %d, want %d", i, got, want)
		}
	}

	running, err := s.client.Applications(s.ctx, yarnrpc.StateRunning)
	if err != nil || !slices.ContainsFunc(running, func(r yarnrpc.Report) bool {
		return r.ID == s.id && r.Port == 1234 && r.Progress == 0.5
	}) {
		t.Errorf("running applications: %+v, %v", running, err)
	}
	cluster.Must(t, s.master.Finish(s.ctx, yarnrpc.Succeeded, "all done", ""))
	_, u := site(t)
	name, err := u.Name()
	cluster.Must(t, err)
	r, err := s.client.Report(s.ctx, s.id)
	if err != nil || r.State != yarnrpc.StateFinished || r.FinalStatus != yarnrpc.Succeeded || r.Diagnostics != "all done" ||
		r.User != name || len(r.Tags) != 2 {
		t.Errorf("report: %+v, %v", r, err)
	}
}

func TestKilledApplicationLosesItsSession(t *testing.T) {
	s := newSession(t)
	_, err := s.master.Register(s.ctx, yarnrpc.Endpoint{})
	cluster.Must(t, err)
	cluster.Must(t, s.client.Kill(s.ctx, s.id, "enough"))
	if r, err := s.client.Report(s.ctx, s.id); err != nil || r.State != yarnrpc.StateKilled ||
		!strings.Contains(r.Diagnostics, "enough") {
		t.Errorf("report: %+v, %v", r, err)
	}
	if _, err := s.master.Allocate(s.ctx, yarnrpc.Request{}); !errors.Is(err, yarnrpc.ErrAttemptGone) {
		t.Errorf("a heartbeat after the kill: %v", err)
	}
}
