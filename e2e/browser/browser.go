// Package browser drives a headless Chromium for tests, by the DevTools protocol over a pair of pipes.
package browser

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
)

const patience = time.Minute

// A Tab is the one page of a browser that ends with its test.
type Tab struct {
	t        *testing.T
	commands *os.File
	replies  *os.File
	reader   *bufio.Reader
	session  string
	calls    int
}

// Open starts a browser, and shows an address in it.
func Open(t *testing.T, address string) *Tab {
	t.Helper()
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--remote-debugging-pipe",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	in, commands, err := os.Pipe()
	cluster.Must(t, err)
	replies, out, err := os.Pipe()
	cluster.Must(t, err)
	cmd := exec.Command("chromium", args...)
	cmd.Env, cmd.ExtraFiles = append(os.Environ(), "TMPDIR=/tmp"), []*os.File{in, out} // The path of its socket must be short.
	cluster.Must(t, cmd.Start())
	_, _ = in.Close(), out.Close()
	t.Cleanup(func() { _, _, _ = commands.Close(), cmd.Wait(), replies.Close() }) // It exits when its commands end.

	tab := &Tab{t: t, commands: commands, replies: replies, reader: bufio.NewReader(replies)}
	var made struct{ TargetID, SessionID string }
	cluster.Must(t, tab.Call("Target.createTarget", map[string]any{"url": "about:blank"}, &made))
	cluster.Must(t, tab.Call("Target.attachToTarget", map[string]any{"targetId": made.TargetID, "flatten": true}, &made))
	tab.session = made.SessionID
	tab.Resize(1100, 700)
	tab.Go(address)
	return tab
}

// Call calls one of the protocol's methods, and decodes its result.
func (tab *Tab) Call(method string, params map[string]any, result any) error {
	tab.calls++
	message := map[string]any{"id": tab.calls, "method": method, "params": params}
	if tab.session != "" {
		message["sessionId"] = tab.session
	}
	data, err := json.Marshal(message)
	cluster.Must(tab.t, err)
	_, err = tab.commands.Write(append(data, 0))
	cluster.Must(tab.t, err)
	cluster.Must(tab.t, tab.replies.SetReadDeadline(time.Now().Add(patience)))
	for {
		data, err := tab.reader.ReadBytes(0)
		cluster.Must(tab.t, err)
		var reply struct {
			ID            int
			Result, Error json.RawMessage
		}
		cluster.Must(tab.t, json.Unmarshal(data[:len(data)-1], &reply))
		if reply.ID == tab.calls && reply.Error != nil {
			return fmt.Errorf("%s: %s", method, reply.Error)
		} else if reply.ID == tab.calls {
			return json.Unmarshal(reply.Result, result)
		}
	}
}

// Resize sets the size of the window, in CSS pixels.
func (tab *Tab) Resize(width, height int) {
	size := map[string]any{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}
	cluster.Must(tab.t, tab.Call("Emulation.setDeviceMetricsOverride", size, new(any)))
}

// Go shows another address.
func (tab *Tab) Go(address string) {
	tab.t.Helper()
	tab.Eval("window.left = true")
	cluster.Must(tab.t, tab.Call("Page.navigate", map[string]any{"url": address}, new(any)))
	tab.awaitLoad()
}

// Follow clicks the first link that a selector finds.
func (tab *Tab) Follow(selector string) {
	tab.t.Helper()
	tab.Await(fmt.Sprintf("document.querySelector(%q)", selector))
	tab.Eval(fmt.Sprintf("window.left = true; document.querySelector(%q).click()", selector))
	tab.awaitLoad()
}

func (tab *Tab) awaitLoad() {
	tab.t.Helper()
	tab.Await("!window.left && document.readyState == 'complete'")
}

// Eval runs a script, and returns its value as text.
func (tab *Tab) Eval(script string) string {
	tab.t.Helper()
	value, err := tab.try(script)
	cluster.Must(tab.t, err)
	return value
}

func (tab *Tab) try(script string) (string, error) {
	var reply struct {
		Result           struct{ Value any }
		ExceptionDetails json.RawMessage
	}
	err := tab.Call("Runtime.evaluate", map[string]any{"expression": script, "returnByValue": true}, &reply)
	if reply.ExceptionDetails != nil {
		err = fmt.Errorf("%s: %s", script, reply.ExceptionDetails)
	}
	return fmt.Sprint(reply.Result.Value), err
}

// Text returns the text that can be seen in the first element that a selector finds.
func (tab *Tab) Text(selector string) string {
	tab.t.Helper()
	return tab.Eval(fmt.Sprintf("document.querySelector(%q).innerText", selector))
}

// Await returns once an expression is true.
func (tab *Tab) Await(condition string) {
	tab.t.Helper()
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		value, err := tab.try("Boolean(" + condition + ")")
		if value == "true" {
			return
		} else if time.Since(began) > patience {
			tab.t.Fatalf("%s is never true (%v); the page says:\n%.6000s", condition, err, tab.Text("body"))
		}
	}
}

// AwaitText returns once the first element that a selector finds shows a text.
func (tab *Tab) AwaitText(selector, text string) {
	tab.t.Helper()
	tab.Await(fmt.Sprintf("document.querySelector(%q).innerText.includes(%q)", selector, text))
}
