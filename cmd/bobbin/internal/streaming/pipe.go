package streaming

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/cmd/bobbin/internal/streaming/child"
	"github.com/bobbin-mr/bobbin/internal/job/record"
)

// drainTimeout is how long a failed command's pipes are read, which a process that left its group may hold open.
const drainTimeout = 10 * time.Second

// A pipe is a step that runs a command.
type pipe struct {
	*framing
	settings        settings // In a task, these include the attempt's own.
	role            role
	command         string
	words           []string
	in, out         protocol
	reporterPrefix  string
	exitIsFailure   bool
	debugScript     string
	debugOutputSize int // This counts lines.
}

func (s settings) isCommand(r role) bool { return s.String(r.classSetting(), "") == r.pipeClass }

func (s settings) pipe(r role) *pipe {
	p := &pipe{
		framing: s.framing(r), settings: s, role: r,
		in: s.protocol("stream." + r.side + ".input"), out: s.protocol("stream." + r.side + ".output"),
		reporterPrefix:  s.verbatim("stream.stderr.reporter.prefix", "reporter:"),
		exitIsFailure:   s.Bool("stream.non.zero.exit.is.failure", true),
		debugScript:     s.String("mapreduce."+r.side+".debug.script", ""),
		debugOutputSize: s.Int("mapreduce.task.debugout.lines", -1),
	}
	var err error
	if p.command, err = url.QueryUnescape(s.String(r.commandSetting(), "")); err != nil {
		s.Reject(r.commandSetting(), "is not URL-encoded")
	}
	if p.words = child.Split(p.command); len(p.words) == 0 {
		s.Reject(r.commandSetting(), "is no command; give -"+r.name+" one")
	}
	if s.Bool(shellSetting, false) {
		p.words = []string{child.Shell, "-c", `PATH=$PWD:$PATH; ` + p.command}
	}
	if isLast := r == reducer || r == mapper && s.Int(reducersSetting, 1) == 0; isLast && s.writesLinesWith(p.outSeparator) {
		p.countJoined = func(lines int) { s.running.attempt.Counters.Add(r.outputRecords, int64(lines)) }
	}
	return p
}

// run feeds the command on another goroutine, because only this one may emit.
func (p *pipe) run(t *bobbin.Task, in records, emit func(key, value datum)) (err error) {
	f := startFeeder(in, &block{framing: *p.framing}, p.in.append)
	defer func() { err = cmp.Or(f.stop(), err) }()
	log := newErrorLog(reporterOf(t), p.reporterPrefix, os.Stderr)
	switch hasInput := <-f.hasInput; {
	case hasInput || p.role == mapper:
	case p.role == combiner:
		return nil
	default: // Hadoop runs a reducer with no input, and heeds only its exit status.
		emit, log.muted, p.countJoined = func(_, _ datum) {}, true, nil
	}
	env := p.settings.environment()
	process, err := child.Start(p.words, env, os.Getenv("PATH"))
	if err != nil {
		return fmt.Errorf("cannot start the %s `%s`: %w", p.role.name, p.command, err)
	}
	defer process.Close()
	defer context.AfterFunc(t.Context(), process.Close)()
	f.stdin <- process.Stdin
	if err := p.readUntilExit(process, log, emit); err != nil {
		if cause := context.Cause(t.Context()); cause != nil {
			return cause
		}
		err = fmt.Errorf("the %s `%s`: %w%s", p.role.name, p.command, err, log.lastLines())
		return fmt.Errorf("%w%s", err, p.debug(t, env, log, err))
	}
	return nil
}

// readUntilExit returns once the command has ended and both its outputs have been read.
func (p *pipe) readUntilExit(process *child.Process, log *errorLog, emit func(key, value datum)) error {
	var (
		background sync.WaitGroup
		exitErr    error
	)
	end := func() {
		process.Kill()
		deadline := time.Now().Add(drainTimeout)
		// These fail only if the pipes are closed.
		_, _ = process.Stdout.SetReadDeadline(deadline), process.Stderr.SetReadDeadline(deadline)
	}
	defer background.Wait()
	defer end() // This is deferred because emit may panic.
	background.Go(func() { log.follow(process.Stderr) })
	background.Go(func() {
		if err := process.Wait(); err != nil && p.exitIsFailure {
			exitErr = err
			end()
		}
	})
	readErr := p.out.read(p.framing, process.Stdout, emit)
	// Output that is cut short is explained by a crash, if there was one.
	malformed := readErr != nil && !errors.Is(readErr, io.ErrUnexpectedEOF) && !errors.Is(readErr, os.ErrDeadlineExceeded)
	if malformed {
		end()
	}
	background.Wait()
	if readErr != nil && (malformed || exitErr == nil) {
		return fmt.Errorf("reading its output: %w", readErr)
	}
	return exitErr
}

// A feeder writes records to a command's standard input. It stops without complaint if the command stops reading.
type feeder struct {
	hasInput chan bool
	stdin    chan io.WriteCloser // It takes the pipe once hasInput has been read.
	done     chan error
}

func startFeeder(in records, b *block, appendRecord func(b *block, key, value datum)) *feeder {
	f := &feeder{make(chan bool, 1), make(chan io.WriteCloser, 1), make(chan error, 1)}
	go func() { f.done <- f.feed(in, b, appendRecord) }()
	return f
}

func (f *feeder) feed(in records, b *block, appendRecord func(b *block, key, value datum)) (err error) {
	var (
		stdin io.WriteCloser
		began bool
	)
	begin := func(hasInput bool) {
		f.hasInput <- hasInput
		began, stdin = true, <-f.stdin
	}
	defer func() {
		if !began {
			begin(false)
		}
		if stdin != nil {
			_, _ = stdin.Write(b.data)
			_ = stdin.Close()
		}
	}()
	defer record.Recover(&err)
	in(func(key, value datum) bool {
		if !began {
			if begin(true); stdin == nil {
				return false
			}
		}
		if appendRecord(b, key, value); len(b.data) < blockSize {
			return true
		}
		_, err := stdin.Write(b.data)
		b.data = b.data[:0]
		return err == nil
	})
	return nil
}

// stop waits for the feeder, whose pipe must have been closed.
func (f *feeder) stop() error {
	close(f.stdin)
	return <-f.done
}
