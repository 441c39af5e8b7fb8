package submit

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/internal/client/console"
	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
	"github.com/bobbin-mr/bobbin/internal/job/jobtls"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
	"github.com/bobbin-mr/bobbin/yarnrpc"
)

// scriptedHost reports what is sent to it, and ends the job when forced to.
type scriptedHost chan sighting

func (h scriptedHost) observe(ctx context.Context, report func(sighting)) {
	for {
		select {
		case s := <-h:
			report(s)
		case <-ctx.Done():
			return
		}
	}
}

func (h scriptedHost) forceKill(context.Context) error {
	h <- sighting{final: &umbilical.Report{Outcome: umbilical.Killed}}
	return nil
}

func (scriptedHost) release(context.Context, *umbilical.Report, bool) {}

func followScript(t *testing.T, kill bool, script ...sighting) (final umbilical.Report, shown string, err error) {
	t.Helper()
	h := make(scriptedHost, len(script)+1)
	for _, s := range script {
		h <- s
	}
	config, err := jobtls.Config([]byte(strings.Repeat("s", 32)))
	if err != nil {
		t.Fatal(err)
	}
	job, killed := newJob(ids.Job{})
	if kill {
		job.Kill()
	}
	var log strings.Builder
	f := follower{job: job, host: h, tls: config, display: newDisplay(console.New(&log), job.ID, new(graph.Simple(1, 1)), false)}
	final, fromMaster, err := f.follow(killed)
	if fromMaster {
		t.Error("no master ran, yet the report is said to be its own")
	}
	return final, log.String(), err
}

func TestAMasterBehindAFirewallIsFollowedThroughYARN(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	var sent counters.Values
	sent.AddUser(counters.Name{Group: "mine", Name: "seen"}, 7)
	encoded, err := json.Marshal(sent)
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().(*net.TCPAddr)
	final, shown, err := followScript(t, false,
		sightingOf(yarnrpc.Report{State: yarnrpc.StateRunning, Host: address.IP.String(), Port: address.Port, Progress: 0.75}),
		sightingOf(yarnrpc.Report{
			State: yarnrpc.StateFinished, FinalStatus: yarnrpc.Succeeded, Diagnostics: "fine" + umbilical.CountersMark + string(encoded),
		}))
	if err != nil || final.Outcome != umbilical.Succeeded || final.Diagnostics != "fine" ||
		final.Counters.Find("mine", "seen") != 7 {
		t.Errorf("%+v, %v", final, err)
	}
	if !strings.Contains(shown, " map 100% reduce 50%") {
		t.Errorf("YARN's progress is missing from:\n%s", shown)
	}
}

func TestAJobWithNoMasterYetIsKilledByForce(t *testing.T) {
	if final, _, err := followScript(t, true); err != nil || final.Outcome != umbilical.Killed {
		t.Errorf("%+v, %v", final, err)
	}
}

func TestALostHostIsNotTakenForAnOutcome(t *testing.T) {
	gone := errors.New("gone")
	if _, _, err := followScript(t, false, sighting{err: gone}); !errors.Is(err, gone) {
		t.Error(err)
	}
}
