package server

import (
	"crypto/tls"
	"fmt"
	"net"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
	"github.com/bobbin-mr/bobbin/internal/job/jobtls"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
)

type fixture struct {
	*testing.T
	*Server
	address string
	events  chan sched.Event
}

func configOf(t *testing.T, secret string) *tls.Config {
	config, err := jobtls.Config([]byte(secret))
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func newFixture(t *testing.T, maps int) *fixture {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	f := &fixture{T: t, address: l.Addr().String(), events: make(chan sched.Event, 100)}
	f.Server = New(configOf(t, "ours"), umbilical.Welcome{Graph: graph.Simple(maps, 1), Params: []byte("private")},
		func(e sched.Event) { f.events <- e })
	f.Expect("w", Place{Host: "here", ServicePort: func() int { return 13562 }})
	go f.Serve(l)
	return f
}

// greet returns the first answer to a message.
func (f *fixture) greet(config *tls.Config, m umbilical.Message) (*umbilical.Conn, umbilical.Message, error) {
	conn, err := umbilical.Dial(f.Context(), f.address, config)
	if err != nil {
		return nil, m, err
	}
	f.Cleanup(func() { _ = conn.Close() })
	if err := conn.Send(m); err != nil {
		return nil, m, err
	}
	m, err = conn.Receive()
	return conn, m, err
}

func hello(id string) umbilical.Message {
	return umbilical.Message{Hello: &umbilical.Hello{Worker: id}}
}

func (f *fixture) join() *umbilical.Conn {
	f.Helper()
	conn, m, err := f.greet(configOf(f.T, "ours"), hello("w"))
	if err != nil || m.Welcome == nil || m.Welcome.Host != "here" {
		f.Fatalf("joining: %+v, %v", m, err)
	}
	return conn
}

func (f *fixture) next() sched.Event {
	f.Helper()
	select {
	case e := <-f.events:
		return e
	case <-time.After(time.Minute):
		f.Fatal("no event")
		return nil
	}
}

func TestOnlyThisJobsProcessesAreServed(t *testing.T) {
	f := newFixture(t, 0)
	// These accept any master, so that it is the master that must refuse.
	otherJob := configOf(t, "another job's")
	otherJob.VerifyConnection = nil
	stolen := otherJob.Clone()
	stolen.Certificates = []tls.Certificate{
		{Certificate: configOf(t, "ours").Certificates[0].Certificate, PrivateKey: otherJob.Certificates[0].PrivateKey},
	}
	for name, config := range map[string]*tls.Config{
		"another job's secret": otherJob, "our certificate with a wrong key": stolen, "no secret": {InsecureSkipVerify: true},
	} {
		for _, m := range []umbilical.Message{hello("w"), {Watch: &umbilical.Watch{}}} {
			if _, answer, err := f.greet(config, m); err == nil {
				t.Errorf("%s got %+v", name, answer)
			}
		}
	}
	if _, answer, err := f.greet(configOf(t, "ours"), hello("unknown")); err == nil {
		t.Errorf("a worker that was never launched got %+v", answer)
	}
	if len(f.events) > 0 {
		t.Errorf("a stranger caused %+v", f.next())
	}
	f.join()
}

func TestDismissedWorkerIsDroppedAndRefused(t *testing.T) {
	f := newFixture(t, 0)
	conn := f.join()
	f.Dismiss("w")
	if m, err := conn.Receive(); err == nil {
		t.Errorf("got %+v", m)
	}
	if _, m, err := f.greet(configOf(t, "ours"), hello("w")); err == nil {
		t.Errorf("got %+v", m)
	}
}

func TestLastWordsComeBeforeTheNextConnection(t *testing.T) {
	f := newFixture(t, 0)
	before, after := f.join(), f.join()
	_ = after.Send(umbilical.Message{Ready: &umbilical.Ready{}})
	time.Sleep(50 * time.Millisecond)
	_ = before.Send(umbilical.Message{Ended: &umbilical.Ended{Outcome: umbilical.Failed}})
	_ = before.Close()
	got := fmt.Sprintf("%T %v %v", f.next(), f.next(), f.next())
	if want := "sched.Ended {w 1} {w 2 here {13562 false}}"; !reflect.DeepEqual(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestReducerHearsTheLatestOfEachMapInBoundedPages(t *testing.T) {
	const maps = 3000
	f := newFixture(t, maps)
	attempt := func(kind ids.Kind, index, number int) ids.Attempt {
		return ids.Attempt{Task: ids.Task{Kind: kind, Index: index}, Number: number}
	}
	f.Publish(sched.Publish{Attempt: attempt(ids.Map, 0, 0), Host: "dead"})
	f.Publish(sched.Publish{Attempt: attempt(ids.Map, 0, 0), State: sched.Lost})
	publish := func(from, to int) {
		for i := from; i < to; i++ {
			f.Publish(sched.Publish{
				Attempt: attempt(ids.Map, i, 1), Host: fmt.Sprint("h", i/7), Server: sched.ShuffleServer{Port: 7, Builtin: true},
				Empty: []byte{0, byte(i%2) << 1},
			})
		}
	}
	publish(0, 2500)
	conn := f.join()
	reads := []graph.Read{{First: 9, Count: 1, Writers: []graph.Span{{Kind: ids.Map, Count: f.welcome.Graph.Stages[0].Tasks}}}}
	f.Send("w", umbilical.Message{Assign: &umbilical.Assign{Attempt: attempt(ids.Reduce, 9, 0), Reads: reads}})
	go publish(2500, maps)
	if m, err := conn.Receive(); err != nil || m.Assign == nil {
		t.Fatalf("first: %+v, %v", m, err)
	}
	for heard := 0; heard < maps; {
		m, err := conn.Receive()
		if err != nil || len(m.MapOutputs.News) > pageBytes/6 || m.MapOutputs.Reducer != attempt(ids.Reduce, 9, 0) {
			t.Fatalf("after %d: %v", heard, err)
		}
		for _, got := range m.MapOutputs.News {
			want := umbilical.MapOutput{Attempt: attempt(ids.Map, heard, 1), Host: fmt.Sprint("h", heard/7), Port: 7, Builtin: true}
			if heard%2 == 1 {
				want = umbilical.MapOutput{Attempt: want.Attempt, State: umbilical.Empty}
			}
			if heard++; !reflect.DeepEqual(got, want) {
				t.Fatalf("got %+v, want %+v", got, want)
			}
		}
	}
}

func TestEachJobOfASessionHasItsOwnHosts(t *testing.T) {
	f := newFixture(t, 1)
	conn := f.join()
	reads := []graph.Read{{Count: 1, Writers: []graph.Span{{Kind: ids.Map, Count: 1}}}}
	for _, host := range []string{"first", "second"} {
		job := f.Next(f.welcome, nil)
		job.Publish(sched.Publish{Attempt: ids.Attempt{Task: ids.Task{Kind: ids.Map}}, Host: host})
		job.Send("w", umbilical.Message{Assign: &umbilical.Assign{Reads: reads}})
		m, err := conn.Receive()
		for err == nil && m.MapOutputs == nil {
			m, err = conn.Receive()
		}
		if err != nil {
			t.Fatal(err)
		}
		if got := m.MapOutputs.News[0].Host; got != host {
			t.Errorf("got %s, want %s", got, host)
		}
	}
}

func TestClientHearsEachMessageOnceAndMayKill(t *testing.T) {
	f := newFixture(t, 0)
	f.Notice("before")
	conn, m, err := f.greet(configOf(t, "ours"), umbilical.Message{Watch: &umbilical.Watch{}})
	if err != nil || !f.Watched() {
		t.Fatal(err)
	}
	_ = conn.Send(umbilical.Message{Kill: true})
	if stop, _ := f.next().(sched.Stop); stop.Outcome != sched.Killed {
		t.Errorf("got %+v", stop)
	}
	f.Notice("after")
	go f.Finish(umbilical.Report{Outcome: umbilical.Killed})
	notices := m.Report.Notices
	for m.Report.Outcome != umbilical.Killed {
		if m, err = conn.Receive(); err != nil {
			t.Fatal(err)
		}
		notices = append(notices, m.Report.Notices...)
	}
	if !slices.Equal(notices, []string{"before", "after"}) {
		t.Errorf("got %q", notices)
	}
}
