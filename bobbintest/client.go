package bobbintest

import (
	"context"
	"os"
	"sync"
	"testing"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/internal/client/submit"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
)

// Client returns a client for testing code that runs jobs itself, opens a session or collects rows. It runs each job as
// [Run] does, with the same options, and a job has ended by the time that it is started. A session's temporary
// directories last as long as the test.
func Client(t testing.TB, options ...string) *bobbin.Client {
	t.Helper()
	s := &standIn{t: t, options: parseOptions(t, options)}
	o, _, err := bobbin.ParseOptions(options)
	if err != nil {
		t.Fatal(err)
	}
	o.ConfDir = tempDir(t)
	c, err := bobbin.NewClient(submit.WithStandIn(context.Background(), s), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

type standIn struct {
	t       testing.TB
	options *conf.Generic
	turn    sync.Mutex // A job may change the working directory, so jobs take turns.
}

func (s *standIn) TempDir() string { return OutputDir(s.t) }

func (s *standIn) Prepare(ctx context.Context, definition string, params []byte) (func() (counters.Values, error), error) {
	s.turn.Lock()
	before, _ := os.Getwd()
	endTurn := func() {
		defer s.turn.Unlock()
		if now, _ := os.Getwd(); now != before { // The program's relative paths start from there.
			s.t.Chdir(before)
		}
	}
	r, err := newRunner(ctx, s.t, definition, params, s.options)
	if err != nil {
		endTurn()
		return nil, err
	}
	return func() (counters.Values, error) {
		defer endTurn()
		defer r.env.FS.Close()
		return r.runEveryWay()
	}, nil
}
