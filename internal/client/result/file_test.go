package result

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTwoRunsThatNameOneFile(t *testing.T) {
	// Each step is a run's letter and what it does. Run a has begun before run b.
	for steps, want := range map[string]string{
		"a:start b:begin a:killed":                          "RUNNING",
		"a:start b:begin b:start a:succeed":                 "RUNNING b",
		"a:start b:begin b:start b:succeed a:killed":        "SUCCEEDED b",
		"a:start b:begin b:start b:fail a:start a:succeed":  "FAILED b",
		"b:begin b:start b:succeed a:yield a:killed":        "SUCCEEDED b",
		"b:begin a:start b:yield b:killed a:succeed":        "SUCCEEDED a",
		"b:begin b:yield b:killed a:start a:succeed":        "SUCCEEDED a",
		"b:begin a:start b:refuse a:killed b:fail":          "FAILED b",
		"a:start a:remove a:succeed":                        "SUCCEEDED a",
		"a:start b:begin b:start a:start b:start b:succeed": "SUCCEEDED b b",
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, "result")
		runs := map[string]*File{"a": {path: path}, "b": {path: path}}
		for step := range strings.FieldsSeq("a:begin " + steps) {
			name, action, _ := strings.Cut(step, ":")
			if err := act(runs[name], name, action); err != nil {
				t.Fatal(err)
			}
		}
		var c contents
		data, err := os.ReadFile(path)
		left, listErr := os.ReadDir(dir)
		if err := errors.Join(err, listErr, json.Unmarshal(data, &c)); err != nil {
			t.Fatal(err)
		}
		got := c.State
		for _, job := range c.Jobs {
			got += " " + job.Name
		}
		if got != want || len(left) != 1 {
			t.Errorf("%s: got %q in %v, want %q", steps, got, left, want)
		}
	}
}

func act(f *File, name, action string) error {
	switch action {
	case "begin":
		return f.begin()
	case "start":
		return f.Add(func() Job {
			if f.ended {
				return Job{Summary: Summary{Name: name, State: Succeeded}}
			}
			return Job{Summary: Summary{Name: name, State: Running}}
		})
	case "yield":
		return f.Add(func() Job { return NotSubmitted(name, ErrKilled) })
	case "refuse":
		return f.Add(func() Job { return NotSubmitted(name, os.ErrPermission) })
	case "killed":
		return f.end(7, ErrKilled)
	case "fail":
		return f.end(1, context.DeadlineExceeded)
	case "remove":
		return os.Remove(f.path)
	}
	return f.end(0, nil)
}
