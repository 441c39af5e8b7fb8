package task

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
)

const (
	progressInterval = 500 * time.Millisecond
	// stopGrace is how long a cancelled attempt gets to return before the worker resets itself.
	stopGrace = 2 * time.Second
	// cleanupGrace is how long its clean-up gets. Together they are shorter than the master waits for a worker.
	cleanupGrace = 10 * time.Second
	// maxError bounds the text that the master keeps for each failure.
	maxError = 16 << 10
)

// A supervisor carries messages between the master and one attempt, which runs on a goroutine of its own.
type supervisor struct {
	*worker
	attempt  *attempt
	messages <-chan umbilical.Message // It is nil once the master has gone.
	ticks    <-chan time.Time
	unwanted bool // The master has cancelled the attempt, or has gone.
}

// supervise runs an attempt until it ends or is given up on.
func (w *worker) supervise(assign *umbilical.Assign, messages <-chan umbilical.Message) (umbilical.Ended, error) {
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	s := &supervisor{worker: w, attempt: w.newAttempt(assign), messages: messages, ticks: ticker.C}
	results, cleaned := make(chan umbilical.Ended, 1), make(chan error, 1)
	go s.attempt.runSupervised(assign.SplitBytes, results, cleaned)
	ended, returned := s.awaitResult(results)
	if !returned {
		ended = s.attempt.abandon()
	} else if err := s.awaitCleanup(cleaned); err != nil {
		s.attempt.Warn("cleaning up: " + err.Error())
		ended.Resetting = true
	}
	if ended.Counters = s.attempt.Counters.Values(); s.messages == nil {
		return ended, errDismissed
	}
	return ended, nil
}

// awaitResult returns false if the attempt has been cancelled and does not stop.
func (s *supervisor) awaitResult(results <-chan umbilical.Ended) (ended umbilical.Ended, returned bool) {
	a := s.attempt
	cancelled, overdue := a.Ctx.Done(), (<-chan time.Time)(nil)
	for {
		select {
		case ended := <-results:
			return ended, true
		case m, open := <-s.messages:
			s.receive(m, open)
		case <-s.ticks:
			if a.TakeAdvanced() || a.waiting() {
				s.sendProgress()
			}
			a.Tick()
		case <-cancelled:
			cancelled, overdue = nil, time.After(stopGrace)
		case <-overdue:
			// Reporting an end while a commit may still land would let a second attempt commit too.
			if len(results) == 0 && (a.claimEnd() || s.messages == nil) {
				return ended, false
			}
		}
	}
}

// awaitCleanup times the clean-up itself, because the master's timeout would replace the attempt's outcome.
func (s *supervisor) awaitCleanup(cleaned <-chan error) error {
	timeout := s.conf.Reader().Duration("mapreduce.task.timeout", 10*time.Minute, time.Millisecond)
	var overdue <-chan time.Time
	for advanced := time.Now(); timeout <= 0 || time.Since(advanced) < timeout; {
		if s.unwanted && overdue == nil {
			overdue = time.After(cleanupGrace)
		}
		select {
		case err := <-cleaned:
			return err
		case m, open := <-s.messages:
			s.receive(m, open)
		case <-s.ticks:
			if s.sendProgress(); s.attempt.TakeAdvanced() {
				advanced = time.Now()
			}
		case <-overdue:
			return fmt.Errorf("given up, since the attempt was cancelled. It was here:\n\n%s", attemptStack())
		}
	}
	return fmt.Errorf("no progress for %v (mapreduce.task.timeout). It was here:\n\n%s", timeout, attemptStack())
}

func (s *supervisor) receive(m umbilical.Message, open bool) {
	if !open {
		s.messages, m.Cancel = nil, &s.attempt.ID
	}
	s.unwanted = s.unwanted || m.Cancel != nil && *m.Cancel == s.attempt.ID
	s.attempt.receive(m)
}

func (s *supervisor) sendProgress() {
	progress := s.attempt.progress()
	progress.Crowded = s.machine.crowded()
	s.send(umbilical.Message{Progress: progress})
}

var errGoexit = errors.New("the task called runtime.Goexit")

// runSupervised sends the attempt's result before it cleans up, so that the clean-up cannot change or hide it.
func (a *attempt) runSupervised(splitBytes int, results chan<- umbilical.Ended, cleaned chan<- error) {
	usage, stopProfiles := startUsage(a.FS), a.startProfiles()
	err, cleanupErr := errGoexit, errGoexit
	defer func() { cleaned <- cleanupErr }()
	defer func() {
		usage.addTo(&a.Counters, a.ID.Task.Kind, splitBytes)
		ended := a.outcome(err)
		ended.Findings = umbilical.Findings{
			HotKey: a.HotKey, HotRecords: a.HotRecords, ChildMemory: childMemory(), Profiles: stopProfiles(),
		}
		results <- ended
		if cleanupErr = a.End(); err != nil {
			a.discard()
		}
	}()
	err = a.run()
}

// abandon reports an attempt that has been cancelled and has not returned.
func (a *attempt) abandon() umbilical.Ended {
	ended := a.outcome(fmt.Errorf("%w, and did not stop. It was here:\n\n%s", context.Cause(a.Ctx), attemptStack()))
	ended.Resetting = true
	a.discard()
	return ended
}

// attemptStack picks the running attempt's stack from among all goroutines'.
func attemptStack() string {
	all := make([]byte, 1<<20)
	for stack := range strings.SplitSeq(string(all[:runtime.Stack(all, true)]), "\n\n") {
		if strings.Contains(stack, "task.(*attempt).runSupervised") {
			return stack
		}
	}
	return ""
}

// outcome words an attempt's result for the master.
func (a *attempt) outcome(err error) umbilical.Ended {
	if err == nil {
		return umbilical.Ended{Attempt: a.ID, Outcome: umbilical.Succeeded, Files: a.receipt.Files, Empty: a.empty, Sizes: a.sizes}
	}
	// A failed attempt may have left anything behind in the process, but one that stopped when told to has not.
	ended := umbilical.Ended{Attempt: a.ID, Outcome: umbilical.Failed, Resetting: true, Error: err.Error()}
	if errors.Is(err, errCancelled) {
		ended.Outcome, ended.Resetting = umbilical.Killed, false
	}
	if len(ended.Error) > maxError {
		ended.Error = ended.Error[:maxError/2] + "\n[...]\n" + ended.Error[len(ended.Error)-maxError/2:]
	}
	_, ended.NoRetry = errors.AsType[plan.NoRetryError](err)
	return ended
}

// discard removes the files of an attempt that has not succeeded.
func (a *attempt) discard() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	err := errors.Join(a.Uploads.Abort(ctx), commit.Discard(ctx, a.FS, a.OutputDirs, a.ID), a.runner.dirs.Remove(a.ID))
	if err != nil {
		a.Warn("removing the attempt's files: " + err.Error())
	}
}
