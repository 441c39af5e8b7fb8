//go:build e2e

package troubleshooting

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bobbin-mr/bobbin/e2e/browser"
	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/hadoop/yarnsite"
	"github.com/bobbin-mr/bobbin/yarnrpc"
)

var onThisMachine = []string{"mapreduce.framework.name=local", "fs.defaultFS=file:///", "bobbin.embedded.workers=2"}

// localJob is newJob on this machine's files.
func localJob(t *testing.T, files ...string) *job {
	j := &job{paths: paths{t.TempDir(), filepath.Join(t.TempDir(), "out"), filepath.Join(t.TempDir(), "open")}, t: t}
	for i, text := range files {
		cluster.Must(t, os.WriteFile(fmt.Sprintf("%s/%02d", j.In, i), []byte(text), 0o644))
	}
	return j
}

// startEmbedded returns the address of a command's page. The command is ended with the test.
func startEmbedded(t *testing.T, cmd *exec.Cmd) (address string) {
	stderr, err := cmd.StderrPipe()
	cluster.Must(t, err)
	cluster.Must(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait() })
	defer time.AfterFunc(time.Minute, func() { _ = stderr.Close() }).Stop()
	for lines := bufio.NewScanner(stderr); address == "" && lines.Scan(); {
		_, address, _ = strings.Cut(lines.Text(), "The url to track the job: ")
	}
	if address == "" {
		t.Fatal("the client has not named its page")
	}
	go func() { _, _ = io.Copy(io.Discard, stderr) }()
	return address
}

func TestAnEmbeddedPageSaysHowItsJobEnded(t *testing.T) {
	tab := browser.Open(t, "about:blank")
	for _, c := range []struct{ state, view, why string }{
		{"succeeded", "", "Reduce output records\t2"},
		{"failed", "?view=attempts", "the gate is broken"},
		{"killed", "", "killed by its client"},
	} {
		j, saved := localJob(t, "a", "fail once"), t.TempDir()
		cmd := j.command(append(onThisMachine, "mapreduce.reduce.maxattempts=1", "bobbin.page.dir="+saved)...)
		tab.Go(startEmbedded(t, cmd) + c.view)
		tab.Await(`document.querySelector('[href$="_r_000000_0"]')`)
		switch c.state {
		case "succeeded":
			j.open()
		case "failed":
			tab.Eval("document.querySelector('#pause').click()")
			cluster.Must(t, os.Mkdir(j.Gate, 0o755))
		case "killed":
			cluster.Must(t, cmd.Process.Signal(os.Interrupt))
		}
		_ = cmd.Wait()
		tab.AwaitText("#ended", "The job has ended: "+c.state)
		contains(t, tab.Text("body"), c.why)
		if n := tab.Eval(`document.querySelectorAll('main [href]').length`); n != "0" {
			t.Errorf("%s links lead to a master that has gone", n)
		}

		files, _ := filepath.Glob(saved + "/job_*.html")
		if len(files) != 1 {
			t.Fatalf("the saved pages are %q", files)
		}
		tab.Go("file://" + files[0])
		tab.Eval("document.querySelectorAll('details').forEach(d => d.open = true)")
		contains(t, tab.Text("h1"), c.state)
		contains(t, tab.Text("body"), c.why, "2 of 2 done", "stderr of fail once", "r_000000_0")
	}
}

func TestAPageOnYARNSaysHowItsJobEnded(t *testing.T) {
	tab := browser.Open(t, "about:blank")
	for _, state := range []string{"succeeded", "killed"} {
		j := newJob(t, "a").detach()
		tab.Go(reachable(t, j.awaitMaps().Page+"?user.name="+j.owner))
		tab.AwaitText("h1", "running")
		if state == "succeeded" {
			j.open()
		} else { // The master gets no chance to tell.
			id, err := ids.ParseJob(j.id)
			cluster.Must(t, err)
			rm, err := yarnsite.Client(site(t))
			cluster.Must(t, err)
			cluster.Must(t, rm.Kill(t.Context(), yarnrpc.ApplicationID(id), "by a test"))
			rm.Close()
		}
		tab.AwaitText("h1", state)
		contains(t, tab.Text("body"), "The job has ended", "Map input records", "See what Hadoop keeps")
	}
}

func TestAnEmbeddedSessionsPageGoesFromJobToJob(t *testing.T) {
	j := localJob(t, "a")
	cmd := j.command(onThisMachine...)
	cmd.Env = append(cmd.Env, asProgram+"=of rounds")
	tab := browser.Open(t, startEmbedded(t, cmd))
	tab.AwaitText("#stage-2", "1 running")
	cluster.Must(t, os.WriteFile(j.Gate+"1", nil, 0o644))
	tab.AwaitText("#session", "1 ended")
	tab.AwaitText("#stage-2", "1 running")
	cluster.Must(t, os.Mkdir(j.Gate+"2", 0o755))
	_ = cmd.Wait()
	tab.AwaitText("#ended", "The session has ended. Its last job: failed")
	contains(t, tab.Text("#session"), "2 ended", "the gate is broken", "succeeded")
}

func TestAnEmbeddedAttemptShowsItsLogAndItsCountersWhileItRuns(t *testing.T) {
	j := localJob(t, "done", "one\ntwo\nhold\nnever")
	tab := browser.Open(t, startEmbedded(t, j.command(onThisMachine...)))
	tab.AwaitText("#stage-1", "1 of 2 done")
	tab.AwaitText("#stage-1", "in 4 records")
	const look = `(s => s.fillOpacity + s.stroke)(getComputedStyle(document.querySelector('#timeline [href$="%s"] rect')))`
	if first := tab.Eval(fmt.Sprintf(look, "m_000000_0")); first == tab.Eval(fmt.Sprintf(look, "m_000001_0")) {
		t.Errorf("the running and the finished map both look like %s", first)
	}
	tab.Follow(`#stage-1 [href$="RUNNING"]`)
	tab.Follow(`#attempts [href$="#log"]`)
	tab.AwaitText("#counters", "Map input records\t3\nMap output records\t3")
	if log := tab.Text("#log"); !strings.Contains(log, "stderr of one\nstderr of two\nstderr of hold\n") ||
		!strings.Contains(log, "stdout of onestdout of two") || strings.Contains(log, "done") || strings.Contains(log, "===") {
		t.Errorf("the log is:\n%s", log)
	}
}

func TestUpdatesLeaveAnEmbeddedPagesViewerAlone(t *testing.T) {
	j := localJob(t, strings.Repeat("line\n", 60))
	cmd := j.command(append(onThisMachine, "mapreduce.input.fileinputformat.split.maxsize=5")...)
	tab := browser.Open(t, startEmbedded(t, cmd)+"?view=attempts&order=slowest")
	const took = "document.querySelector('#r_000000_0 .took').innerText"
	awaitUpdate := func() { tab.Await(fmt.Sprintf("%s != %q", took, tab.Eval(took))) }
	tab.AwaitText("#r_000000_0", "at the gate")
	tab.Await("document.querySelectorAll('#attempts .succeeded').length == 60")
	awaitUpdate()

	// The selected line holds the job's time, which changes with each update.
	tab.Eval(`document.querySelector('#m_000030_0 a').focus(); getSelection().selectAllChildren(document.querySelector('#job'));
		scrollTo(0, 600)`)
	const place = "[document.activeElement.innerText, String(getSelection()), scrollY].join('|')"
	before := tab.Eval(place)
	contains(t, before, "m_000030_0|job_", "|600")
	awaitUpdate()
	awaitUpdate()
	if after := tab.Eval(place); after != before {
		t.Errorf("the focus, the selection and the scroll position were %q, and are %q", before, after)
	}

	tab.Eval("document.querySelector('#pause').click()")
	tab.Follow(`[href*="state=RUNNING"]`)
	paused := tab.Eval(took)
	if time.Sleep(2500 * time.Millisecond); tab.Eval(took) != paused || tab.Text("#pause") != "Resume updates" {
		t.Error("the next view has forgotten the pause")
	}
	tab.Eval("document.querySelector('#pause').click()")
	awaitUpdate()
}

func TestAnEmbeddedStreamingErrorCanBeReadOnAPhone(t *testing.T) {
	const cause = "ValueError: invalid literal for int() with base 10: 'x'"
	j, script := localJob(t, "x"), filepath.Join(t.TempDir(), "mapper.py")
	cluster.Must(t, os.WriteFile(script, []byte(`import os, time
if not os.environ["mapreduce_task_attempt_id"].endswith("_0"):
    input()
    time.sleep(600)
(lambda: (lambda: (lambda: int(input()))())())()
`), 0o644))
	args := []string{"streaming"}
	for _, setting := range onThisMachine {
		args = append(args, "-D", setting)
	}
	args = append(args, "-D", "bobbin.replay.dir=none", "-input", j.In, "-output", j.Out, "-mapper", "python3 "+script)
	tab := browser.Open(t, startEmbedded(t, tool(t, args...)))
	tab.Resize(360, 700)
	// This lists whatever is off the screen, or hidden by a box that scrolls.
	const outside = `[...document.querySelectorAll('body :not(svg *)')].filter(e => e.getBoundingClientRect().right > innerWidth ||
		e.matches('section, pre') && (e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight)).map(e => e.outerHTML).join()`
	for _, view := range []struct{ link, shows string }{
		{`nav [href="?"]`, "#failures"}, {`nav [href$="FAILED"]`, "#attempts"}, {"#attempts td a", "#attempt"},
	} {
		tab.Follow(view.link)
		tab.AwaitText(view.shows, cause)
		if lost := tab.Eval(outside); lost != "" {
			t.Errorf("%s does not fit:\n%.2000s", view.shows, lost)
		}
	}
	tab.Follow(`nav [href="?"]`)
	tab.AwaitText("#counters", "Map input records\t1")
}

func TestAnEmbeddedPageShowsTheGraph(t *testing.T) {
	var customers, orders strings.Builder
	for i := range 2000 {
		fmt.Fprintln(&customers, i)
		fmt.Fprintln(&orders, i%2*i)
	}
	j := localJob(t, customers.String(), "1\n3\n", orders.String(), orders.String(), orders.String(), orders.String())
	cmd := j.command(append(onThisMachine, "bobbin.join.broadcast.bytes=1k", "bobbin.reducer.bytes=8k")...)
	cmd.Env = append(cmd.Env, asProgram+"=of stages")
	tab := browser.Open(t, startEmbedded(t, cmd))
	tab.AwaitText("#stage-6", "1 running")
	contains(t, tab.Text("#stage-1"), "read customers", "100%", "in 2,000 records · 8.7 KiB")
	contains(t, tab.Text("#stage-3"), "read orders", "4 of 4 done",
		"join with stage 1: a shuffle to stage 4, since that side has about")
	contains(t, tab.Text("#stage-4"), "hot key: 1 partition of about", "join with stage 2: broadcast", "skew")
	contains(t, tab.Text("#stage-5"), "skipped")
	if lines := tab.Eval("document.querySelectorAll('#stage-4 .lanes path').length"); lines != "3" {
		t.Errorf("%s lines lead to the stage that merges one join and looks up the other", lines)
	}
	tab.Follow("#stage-3 .name a")
	if rows := tab.Eval("document.querySelectorAll('#attempts tr[id]').length"); rows != "4" {
		t.Errorf("the stage lists %s attempts", rows)
	}
}
