package task

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/hadoop/tasklog"
	"github.com/bobbin-mr/bobbin/internal/job/jobtls"
	"github.com/bobbin-mr/bobbin/internal/job/tuning"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
	"github.com/bobbin-mr/bobbin/ipc"
	"github.com/bobbin-mr/bobbin/task/internal/localdir"
)

const dialTimeout = time.Minute

// A worker runs attempts on a cluster and in an embedded job.
type worker struct {
	runner
	process *process
	master  *umbilical.Conn
	machine idleMeter
}

func newWorker(p *process, dirs localdir.Dirs) *worker {
	w := &worker{process: p}
	w.caller, w.dirs = w, dirs
	return w
}

// errDismissed ends a worker whose master has closed the connection, or died.
var errDismissed = errors.New("the ApplicationMaster has closed the connection")

func work(p *process) error {
	w := newWorker(p, strings.Split(os.Getenv(umbilical.EnvLocalDirs), ","))
	err := w.join()
	if err == nil {
		err = w.serve()
	}
	if errors.Is(err, errDismissed) {
		return nil
	}
	return err
}

// join connects to the master and gets ready for its job.
func (w *worker) join() error {
	if err := w.connect(); err != nil {
		return err
	}
	w.send(umbilical.Message{Hello: &umbilical.Hello{Worker: w.process.id}})
	m, err := w.master.Receive()
	if w.job = m.Welcome; err != nil || w.job == nil {
		return errDismissed
	}
	if err := w.configure(); err != nil {
		return err
	}
	w.machine.crowded() // The first call starts the meter.
	var ready umbilical.Ready
	if w.job.ServeShuffle {
		if ready.ShufflePort, err = w.serveShuffle(); err != nil {
			return fmt.Errorf("starting the shuffle handler: %w", err)
		}
	}
	w.send(umbilical.Message{Ready: &ready})
	return nil
}

// nextJob drops all that the worker has kept for an earlier job of its session.
func (w *worker) nextJob(job *umbilical.Welcome) error {
	forgetPeakMemory() // Otherwise a light job would be told to raise its memory for a heavy one before it.
	w.fs.Close()
	go w.dirs.RemoveEarlier(job.Job)
	w.job, w.loaded = job, nil
	return w.configure()
}

func (w *worker) configure() (err error) {
	if w.conf, err = conf.Parse(bytes.NewReader(w.job.Conf)); err != nil {
		return err
	}
	if w.tuning, err = tuning.Read(w.conf, w.job.MemoryMB); err != nil {
		return err
	}
	user, err := login.Current(w.conf)
	if err != nil {
		return err
	}
	w.fs = fs.New(w.conf, user.WithSecrets(w.job.StoreKeys))
	return nil
}

func (w *worker) connect() error {
	file, err := os.ReadFile(os.Getenv(umbilical.EnvTokenFile))
	if err != nil {
		return err
	}
	credentials, err := ipc.ParseCredentials(file)
	if err != nil {
		return err
	}
	w.secrets = credentials.Secrets
	config, err := jobtls.Config(w.secrets[umbilical.JobSecret])
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), dialTimeout)
	defer cancel()
	if w.master, err = umbilical.Dial(ctx, w.process.master, config); err != nil {
		return fmt.Errorf("reaching the ApplicationMaster: %w", err)
	}
	return nil
}

// send drops its error, since the loop in serve sees a broken connection too.
func (w *worker) send(m umbilical.Message) { _ = w.master.Send(m) }

// serve runs attempts until the worker is dismissed or resets.
func (w *worker) serve() error {
	messages := make(chan umbilical.Message)
	go func() {
		defer close(messages)
		for {
			m, err := w.master.Receive()
			if err != nil {
				return
			}
			messages <- m
		}
	}()
	for m := range messages {
		if m.Welcome != nil {
			if err := w.nextJob(m.Welcome); err != nil {
				return err
			}
		}
		if m.Assign == nil {
			continue // The message is about an attempt that has ended.
		}
		logMarker(tasklog.Begins(m.Assign.Attempt))
		logInfo("attempt started", "attempt", m.Assign.Attempt, "input", m.Assign.Split.Path, "offset", m.Assign.Split.Start)
		ended, err := w.supervise(m.Assign, messages)
		if err != nil {
			return err
		}
		logInfo("attempt ended", "attempt", ended.Attempt, "succeeded", ended.Outcome == umbilical.Succeeded, "error",
			ended.Error)
		logMarker(tasklog.Ends(ended.Attempt))
		ended.Resetting = ended.Resetting || w.leaked()
		w.send(umbilical.Message{Ended: &ended})
		if ended.Resetting {
			return w.process.reset()
		}
	}
	return errDismissed
}
