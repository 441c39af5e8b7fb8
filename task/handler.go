package task

import (
	"fmt"
	"net"
	"os"

	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
	"github.com/bobbin-mr/bobbin/task/internal/shuffle"
)

// serveShuffle starts the built-in handler and returns its port.
func (w *worker) serveShuffle() (int, error) {
	listener, err := w.process.listen()
	if err != nil {
		return 0, err
	}
	handler := &shuffle.Handler{
		Job: w.job.Job.Session(), Secret: w.secrets[umbilical.ShuffleSecret], Dirs: w.dirs, TLS: w.tuning.BuiltinTLS,
	}
	go func() {
		// The master counts on this port for as long as the worker lives.
		fmt.Fprintln(os.Stderr, "bobbin worker: the shuffle handler stopped:", handler.Serve(listener))
		os.Exit(1)
	}()
	return listener.Addr().(*net.TCPAddr).Port, nil
}
