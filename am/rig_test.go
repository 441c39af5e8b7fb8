package am

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/driver"
	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/am/internal/server"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
	"github.com/bobbin-mr/bobbin/internal/job/jobtls"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/split"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.NewTextHandler(io.Discard, nil)))
	if os.Getenv(envFleet) != "" {
		runFleet()
		return
	}
	os.Exit(m.Run())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func testTLS() *tls.Config { return must(jobtls.Config([]byte("secret"))) }

func localFiles() *fs.FS { return fs.New(conf.New(), must(login.Current(conf.New()))) }

func nodeName(i int) string { return fmt.Sprintf("node%04d.cluster.example", i) }

// rig is a job in a temporary directory, whose masters run in this process on a simulated cluster.
type rig struct {
	*job
	nodes  int
	out    string
	launch func(address, worker string)
	// hook is called before each attempt, and before each call that a master makes to its driver on its
	// way to the end. An error fails the attempt, or stops the master dead.
	hook func(step string) error

	mu      sync.Mutex
	ran     []ids.Attempt
	outcome sched.Outcome
	report  string
}

func newRig(tb testing.TB, nodes, maps, reducers int) *rig {
	dir := tb.TempDir()
	j := &job{conf: conf.New(), settings: must(plan.ReadSettings(conf.New())), tls: testTLS(), fs: localFiles()}
	j.splitSizes = make([]int, maps)
	r := &rig{job: j, nodes: nodes, out: filepath.Join(dir, "out"), hook: func(string) error { return nil }}
	j.Job, j.Graph, j.Racks = ids.Job{Cluster: 1700000000000, Seq: 1}, graph.Simple(maps, reducers), map[string]string{}
	j.Dir = "file:" + filepath.Join(dir, "staging")
	j.Output = commit.Output{Dirs: []commit.Dir{{Path: "file:" + r.out}}, MarkSuccess: true}
	j.conf.Set("mapreduce.job.user.name", "user")
	j.conf.Set("mapreduce.jobhistory.intermediate-done-dir", filepath.Join(dir, "history"))
	if err := j.fs.MkdirAll(tb.Context(), j.Dir, 0); err != nil {
		tb.Fatal(err)
	}
	for i := range nodes {
		j.Racks[nodeName(i)] = fmt.Sprint("/rack", i/40)
	}
	for i := range maps {
		hosts := []string{nodeName(i % nodes), nodeName((7*i + 1) % nodes), nodeName((13*i + 2) % nodes)}
		j.splits = append(j.splits, split.Split{Path: fmt.Sprint("hdfs://cluster/input/part-", i), Length: 128 << 20, Hosts: hosts})
	}
	r.launch = func(address, worker string) { go actWorker(address, worker, r.attempt) }
	return r
}

func (r *rig) attempt(id ids.Attempt) error {
	r.mu.Lock()
	r.ran = append(r.ran, id)
	r.mu.Unlock()
	return r.hook(id.String())
}

func (r *rig) runMaster(ctx context.Context, appAttempt int) error {
	s := &site{driver: &simulated{rig: r}, listener: must(listen(driver.Loopback, nil)), appAttempt: appAttempt, restarts: true}
	s.container.Container = "container_0"
	s.schedule = func(j *job) sched.Config {
		c := j.schedule(appAttempt)
		c.RampUp, c.CostlyContainers = 0.5, true
		return c
	}
	return run(ctx, r.job, s)
}

// simulated is a cluster on which each node holds one worker.
type simulated struct {
	*rig
	address  string
	confirms int
	hosts    sync.Map // by worker
	taken    sync.Map // by host
}

func (s *simulated) Start(ctx context.Context, m driver.Master, port int) error {
	s.address = driver.Loopback + ":" + strconv.Itoa(port)
	go func() {
		var sent sched.SentAsks
		wanted := map[sched.Priority]int{}
		for granted := 0; ctx.Err() == nil; time.Sleep(5*time.Millisecond + 50*time.Microsecond*time.Duration(s.nodes)) {
			changes, _ := m.Asks(&sent)
			for _, a := range changes.Asks {
				if a.Location == sched.Anywhere {
					wanted[a.Priority] = a.Count
				}
			}
			for host := range s.Racks {
				for p, count := range wanted {
					if _, taken := s.taken.Load(host); !taken && count > 0 {
						granted, wanted[p] = granted+1, count-1
						worker := fmt.Sprint("container_", granted)
						s.taken.Store(host, true)
						s.hosts.Store(worker, host)
						sent.Granted(p)
						m.Step(sched.Granted{Worker: worker, Host: host, Priority: p, Size: s.workerSize()})
					}
				}
			}
		}
	}()
	return nil
}

func (s *simulated) Place(l sched.Launch) server.Place {
	host, _ := s.hosts.Load(l.Worker)
	return server.Place{Host: host.(string), ServicePort: func() int { return 13562 }}
}

func (s *simulated) Launch(l sched.Launch) { s.launch(s.address, l.Worker) }
func (s *simulated) Resize(driver.Memory)  {}
func (s *simulated) Wake(bool)             {}

func (s *simulated) Release(worker string) {
	host, _ := s.hosts.Load(worker)
	s.taken.Delete(host)
}

func (s *simulated) Confirm(context.Context) error {
	s.confirms++
	return s.hook(fmt.Sprint("confirm ", s.confirms))
}

func (s *simulated) Finish(_ context.Context, outcome sched.Outcome, diagnostics, _ string) error {
	if err := s.hook("unregister"); err != nil {
		return err
	}
	s.outcome, s.report = outcome, diagnostics
	return nil
}

// actWorker speaks a worker's side of the umbilical. Its maps count one record, and its reducers write
// how many maps they have heard of.
func actWorker(address, id string, work func(ids.Attempt) error) {
	conn, err := umbilical.Dial(context.Background(), address, testTLS())
	if err != nil {
		return
	}
	defer func() { _ = conn.Close() }()
	_ = conn.Send(umbilical.Message{Hello: &umbilical.Hello{Worker: id}})
	m, err := conn.Receive()
	if err != nil {
		return
	}
	a := &actor{conn: conn, job: m.Welcome, work: work}
	for _ = conn.Send(umbilical.Message{Ready: &umbilical.Ready{}}); err == nil; {
		if m, err = conn.Receive(); m.Assign != nil {
			a.run(m.Assign.Attempt)
		}
	}
}

type actor struct {
	conn *umbilical.Conn
	job  *umbilical.Welcome
	work func(ids.Attempt) error
}

var errCancelled = errors.New("cancelled")

func (a *actor) run(id ids.Attempt) {
	_ = a.conn.Send(umbilical.Message{Progress: &umbilical.Progress{Attempt: id, Fraction: 0.1}})
	ended := umbilical.Ended{Attempt: id, Outcome: umbilical.Succeeded}
	err := a.work(id)
	if id.Task.Kind == ids.Map {
		ended.Counters.Builtin[counters.MapInputRecords] = 1
	} else if err == nil {
		ended.Files, err = a.reduce(id)
	}
	if errors.Is(err, errCancelled) {
		ended.Outcome = umbilical.Killed
	} else if err != nil {
		ended.Outcome, ended.Error = umbilical.Failed, err.Error()
	}
	_ = a.conn.Send(umbilical.Message{Ended: &ended})
}

func (a *actor) reduce(id ids.Attempt) ([]commit.File, error) {
	heard := 0
	for asked := false; ; {
		if heard >= a.job.Graph.Stages[0].Tasks && !asked {
			asked = a.conn.Send(umbilical.Message{AskCommit: &id}) == nil
		}
		switch m, err := a.conn.Receive(); {
		case err != nil || m.Cancel != nil && *m.Cancel == id:
			return nil, errCancelled
		case m.MapOutputs != nil && m.MapOutputs.Reducer == id:
			heard += len(m.MapOutputs.News)
		case m.GrantCommit != nil:
			ctx, files := context.Background(), localFiles()
			part := fs.Join(commit.AttemptDir(a.job.OutputDirs[0], id), fmt.Sprint("part-", id.Task.Index))
			err := files.WriteFile(ctx, part, []byte(strconv.Itoa(heard)), fs.CreateOptions{})
			receipt, listErr := commit.Collect(ctx, files, a.job.OutputDirs, id, []string{part}, new(commit.Uploads))
			return receipt.Files, errors.Join(err, listErr)
		}
	}
}

// checkOutput wants exactly what an undisturbed job leaves.
func (r *rig) checkOutput(tb testing.TB) {
	tb.Helper()
	entries, err := os.ReadDir(r.out)
	if r.outcome != sched.Succeeded || len(entries) != r.Reducers()+1 || entries[0].Name() != "_SUCCESS" {
		tb.Fatalf("the job %v with %d files (%v): %s", r.outcome, len(entries), err, r.report)
	}
	for i := range r.Reducers() {
		if data, err := os.ReadFile(filepath.Join(r.out, fmt.Sprint("part-", i))); string(data) != strconv.Itoa(len(r.splits)) {
			tb.Fatalf("part %d has %q, %v", i, data, err)
		}
	}
	if got := r.counters(tb).Builtin[counters.MapInputRecords]; got != int64(len(r.splits)) {
		tb.Errorf("%d records were counted, of %d", got, len(r.splits))
	}
	if _, err := r.fs.Stat(tb.Context(), r.Dir); !errors.Is(err, os.ErrNotExist) {
		tb.Errorf("the staging directory is left: %v", err)
	}
}

func (r *rig) counters(tb testing.TB) (v counters.Values) {
	tb.Helper()
	_, encoded, _ := strings.Cut(r.report, umbilical.CountersMark)
	if err := v.UnmarshalJSON([]byte(encoded)); err != nil {
		tb.Fatal(err)
	}
	return v
}
