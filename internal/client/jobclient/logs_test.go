package jobclient

import (
	"io"
	"strings"
	"testing"
)

const framed = "Container: container_1_0001_01_000001 on n1:8041\nLogAggregationType: AGGREGATED\n====\nLogType:stderr\n" +
	"LogLastModifiedTime:Thu Jan 01 00:00:00 +0000 1970\nLogLength:12\nLogContents:\nLogLength:1\n\nEnd of LogType:stderr\n"

func unframed(reply string) (string, error) {
	log, err := unframe(strings.NewReader(reply))
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(log)
	return string(text), err
}

func TestUnframe(t *testing.T) {
	for reply, want := range map[string]string{framed: "LogLength:1\n", "a bare log\n": "a bare log\n", "": ""} {
		if got, err := unframed(reply); got != want || err != nil {
			t.Errorf("%q gave %q, %v", reply, got, err)
		}
	}
	if got, err := unframed("Can not find logs for container:container_1_0001_01_000001"); err == nil {
		t.Errorf("a missing log gave %q", got)
	}
}

func FuzzUnframe(f *testing.F) {
	f.Add(framed)
	f.Fuzz(func(t *testing.T, reply string) {
		if got, _ := unframed(reply); !strings.Contains(reply, got) {
			t.Errorf("%q is not part of the reply", got)
		}
	})
}
