package sched

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
)

// TestScripts runs the scenarios in testdata, whose README lists the commands.
// After a change of behaviour, run it with -rewrite and review the difference.
func TestScripts(t *testing.T) {
	datadriven.Walk(t, "testdata/scripts", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, new(script).run)
	})
}

// A script gives a scheduler events in an exact order, and prints their effects.
type script struct {
	t       *testing.T
	command *datadriven.TestData
	printed strings.Builder

	sched       *Scheduler
	now         time.Duration
	sent        SentAsks
	hosts       map[string]string
	workers     map[ids.Attempt]string
	connections int
}

func (s *script) run(t *testing.T, command *datadriven.TestData) string {
	s.t, s.command = t, command
	s.printed.Reset()
	switch command.Cmd {
	case "job":
		s.start()
	case "grant":
		s.grant(s.word())
	case "ready":
		s.ready(s.word())
	case "worker":
		worker := s.word()
		s.grant(worker)
		s.ready(worker)
	case "wait":
		s.wait()
	case "asks":
		s.printAsks()
	default:
		s.step(s.event())
	}
	if len(command.CmdArgs) > 0 {
		command.Fatalf(t, "%s does not take %v", command.Cmd, command.CmdArgs)
	}
	return s.printed.String()
}

func (s *script) event() Event {
	switch s.command.Cmd {
	case "heartbeat":
		return Heartbeat{Sent: s.now - option[time.Duration](s, "age", 0), Full: s.flag("full")}
	case "exit":
		return Exited{Worker: s.word(), Blameless: s.flag("blameless"), Reason: "it exited"}
	case "disconnect":
		return Disconnected{Worker: s.word(), Connection: s.connections}
	case "preempt":
		return Preempt{Worker: s.word()}
	case "lose-node":
		return NodeChanged{Host: s.word()}
	case "progress":
		return Progress{Attempt: s.attempt(), Fraction: option(s, "fraction", 0.0)}
	case "ask-commit":
		return AskCommit{Attempt: s.attempt()}
	case "end":
		e := Ended{Attempt: s.attempt(), Outcome: s.outcome(), NoRetry: s.flag("no-retry"), Reason: "its error"}
		if e.Worker = s.workers[e.Attempt]; s.flag("files") {
			e.Files = []commit.File{{Name: "part"}}
		}
		return e
	case "fetch-failed":
		return FetchFailed{
			Reducer: s.attempt(), Maps: []ids.Attempt{s.attempt()}, Unreachable: s.flag("unreachable"), Reason: "no data",
		}
	case "stop-attempt":
		return StopAttempt{Attempt: s.attempt(), Outcome: s.outcome(), Reason: "by hand"}
	case "kill-job":
		return Stop{Outcome: Killed, Reason: "by hand"}
	}
	s.command.Fatalf(s.t, "unknown command %s", s.command.Cmd)
	return nil
}

var (
	scriptJob  = ids.Job{Cluster: 1, Seq: 1}
	scriptSize = Size{MemoryMB: 1024, Vcores: 1}
)

func (s *script) start() {
	policy := Policy{
		Size: scriptSize, MaxAttempts: option(s, "max-attempts", 4), FailurePercent: option(s, "failure-percent", 0),
		Speculate: s.flag("speculate"),
	}
	c := Config{
		Job: scriptJob, Inputs: make([]Input, option(s, "maps", 1)), Map: policy, Reduce: policy,
		Racks:     map[string]string{"n1": "/r1", "n2": "/r1", "n3": "/r2"},
		SlowStart: option(s, "slow-start", 0.05), RampUp: 0.5, NodeFailures: option(s, "node-failures", 3), BlacklistPercent: 33,
		Timeout: option[time.Duration](s, "timeout", 0), CommitWindow: option[time.Duration](s, "commit-window", 0),
		BuiltinShuffle: s.flag("builtin-shuffle"), Inside: s.flag("inside"), Small: s.flag("small"),
		SeparateLabels: s.flag("separate-labels"), CostlyContainers: s.flag("costly-containers"),
		CoresPerNode: option(s, "cores", 0),
	}
	c.Graph = graph.Simple(len(c.Inputs), option(s, "reducers", 0))
	if last := option(s, "then-reducers", 0); last > 0 {
		g := &c.Graph
		g.Stages[1].To, g.Exchanges = 1, append(g.Exchanges, graph.Exchange{Partitions: last})
		g.Stages = append(g.Stages, graph.Stage{
			Name: "the last stage", From: []int{1}, To: graph.None, First: g.Stages[1].Tasks, Tasks: last,
		})
	}
	hosts, sizes := option(s, "hosts", []string{"elsewhere"}), option(s, "mb", []int{128})
	for i := range c.Inputs {
		c.Inputs[i] = Input{Hosts: []string{hosts[i%len(hosts)]}, Bytes: int64(sizes[i%len(sizes)]) << 20}
	}
	var start Start
	for _, name := range option[[]string](s, "recovered", nil) {
		version := graph.NewPlanner(&c.Graph).Plan(0).Version
		start.Recovered = append(start.Recovered, Result{Attempt: s.parseAttempt(name), Version: version, Host: "n1"})
		c.FirstAttempt = 1000
	}
	*s = script{t: s.t, command: s.command, sched: New(c), hosts: map[string]string{}, workers: map[ids.Attempt]string{}}
	s.step(start)
}

var priorityNames = map[Priority]string{
	ServePriority: "serve", RetryPriority: "retry", ReducePriority: "reduce", MapPriority: "map",
}

func (s *script) grant(worker string) {
	e := Granted{Worker: worker, Host: s.word(), Size: scriptSize}
	purpose := option(s, "for", "map")
	for priority, name := range priorityNames {
		if name == purpose {
			e.Priority = priority
		}
	}
	s.hosts[e.Worker] = e.Host
	s.sent.Granted(e.Priority)
	s.step(e)
}

func (s *script) ready(worker string) {
	s.connections++
	server := ShuffleServer{Port: s.connections, Builtin: s.sched.config.BuiltinShuffle}
	s.step(Ready{Worker: worker, Connection: s.connections, Host: cmp.Or(s.hosts[worker], "n1"), Server: server})
}

// wait ticks as the master does, and heads the effects of each tick with their time.
func (s *script) wait() {
	d, err := time.ParseDuration(s.word())
	if err != nil {
		s.command.Fatalf(s.t, "%v", err)
	}
	for end := s.now + d; s.now < end; {
		s.now += 100 * time.Millisecond
		for _, effect := range s.sched.Step(s.now, Tick{}) {
			s.print(fmt.Sprintf("at %v: ", s.now), effect)
		}
	}
}

func (s *script) step(e Event) {
	for _, effect := range s.sched.Step(s.now, e) {
		s.print("", effect)
	}
}

func (s *script) print(heading string, effect Effect) {
	if e, ok := effect.(Assign); ok {
		s.workers[e.Attempt] = e.Worker
	}
	if text := describe(effect); text != "" {
		fmt.Fprintln(&s.printed, heading+text)
	}
}

// printAsks prints what the next heartbeat would carry.
func (s *script) printAsks() {
	changes := s.sent.Update(s.sched)
	for _, a := range changes.Asks {
		fmt.Fprintf(&s.printed, "ask for %s: %d on %s%s\n", priorityNames[a.Priority], a.Count, a.Location, when(a.Strict, ", strict"))
	}
	for _, host := range changes.Blacklist {
		fmt.Fprintln(&s.printed, "blacklist", host)
	}
	for _, host := range changes.Unblacklist {
		fmt.Fprintln(&s.printed, "take", host, "off the blacklist")
	}
}

// The next methods each take arguments from the command, so that any left over can be refused.

func (s *script) word() string {
	if len(s.command.CmdArgs) == 0 {
		s.command.Fatalf(s.t, "%s needs more arguments", s.command.Cmd)
	}
	word := s.command.CmdArgs[0].Key
	s.command.CmdArgs = s.command.CmdArgs[1:]
	return word
}

func (s *script) flag(name string) bool {
	given := s.command.HasArg(name)
	s.command.CmdArgs = slices.DeleteFunc(s.command.CmdArgs, func(a datadriven.CmdArg) bool { return a.Key == name })
	return given
}

func option[T any](s *script, name string, value T) T {
	s.command.MaybeScanArgs(s.t, name, &value)
	s.flag(name)
	return value
}

func (s *script) outcome() Outcome {
	outcome, ok := map[string]Outcome{"succeeded": Succeeded, "failed": Failed, "killed": Killed}[s.word()]
	if !ok {
		s.command.Fatalf(s.t, "unknown outcome")
	}
	return outcome
}

func (s *script) attempt() ids.Attempt { return s.parseAttempt(s.word()) }

func (s *script) parseAttempt(name string) ids.Attempt {
	a := ids.Attempt{Task: ids.Task{Job: scriptJob}}
	if _, err := fmt.Sscanf(name, "%c%d_%d", &a.Task.Kind, &a.Task.Index, &a.Number); err != nil {
		s.command.Fatalf(s.t, "%q is no attempt: %v", name, err)
	}
	return a
}

var longID = regexp.MustCompile(`(?:attempt|task)_1_0001_([mr])_0*(\d+)`)

// describe prints an effect with short ids: m3_0 is the first attempt of the fourth map.
func describe(effect Effect) string {
	var text string
	switch e := effect.(type) {
	case Launch:
		text = "launch " + e.Worker
	case Release:
		text = "release " + e.Worker
	case Assign:
		locality := [...]string{RackLocal: ", rack-local", DataLocal: ", data-local"}[e.Locality]
		text = fmt.Sprintf("assign %s to %s%s%s", e.Attempt, e.Worker, locality, when(e.Rerun, ", only for its map output"))
	case Cancel:
		text = fmt.Sprintf("cancel %s on %s", e.Attempt, e.Worker)
	case GrantCommit:
		text = fmt.Sprintf("let %s commit", e.Attempt)
	case Clean:
		text = fmt.Sprintf("remove the files of %s", e.Attempt)
	case RecordEnd:
		text = fmt.Sprintf("%s %s%s", e.Attempt, e.Outcome, when(e.Reason != "", ": "+e.Reason))
	case SaveResult:
		text = fmt.Sprintf("save %s%s%s", e.Result.Attempt, when(e.Again, " again"), when(e.Result.GivenUp, " as given up"))
	case Publish:
		state := [...]string{Available: fmt.Sprintf("at %s:%d", e.Host, e.Server.Port), GivenUp: "as given up", Lost: "as lost"}
		text = fmt.Sprintf("publish %s %s", e.Attempt, state[e.State])
	case Withdraw:
		text = "withdraw the result of " + e.Task.String()
	case Notice:
		text = "notice: " + e.Text
	case Finish:
		text = fmt.Sprintf("job %s%s", e.Outcome, when(e.Reason != "", ": "+e.Reason))
	}
	return longID.ReplaceAllString(text, "$1$2")
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
