package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/bobbintest"
	"github.com/bobbin-mr/bobbin/flow"
	"github.com/bobbin-mr/bobbin/jsonio"
	"github.com/bobbin-mr/bobbin/parquetio"
	"github.com/bobbin-mr/bobbin/table"
)

var makeUsers = bobbin.Define("users", func(j *bobbin.Job, paths [2]string) error {
	flow.Read(j, jsonio.Input[user](paths[0])).Write(parquetio.Output[user](paths[1]))
	return nil
})

var list = bobbin.Define("list", func(j *bobbin.Job, paths [2]string) error {
	flow.Read(j, table.Input(parquetio.Input[visit](paths[0]))).WriteText(paths[1])
	return nil
})

func TestADayCanBeRunAgain(t *testing.T) {
	p := params{Events: t.TempDir(), Users: bobbintest.OutputDir(t), Visits: bobbintest.OutputDir(t)}
	bobbintest.Run(t, makeUsers, [2]string{bobbintest.File(t, `{"id": 1, "country": "NZ"}`), p.Users})
	add := func(file, id string, user int, at string) {
		var zipped bytes.Buffer
		w := gzip.NewWriter(&zipped)
		fmt.Fprintf(w, `{"id": %q, "user": %d, "time": %q, "page": "/%[1]s"}`, id, user, at)
		w.Close()
		file = filepath.Join(p.Events, file+".json.gz")
		if os.MkdirAll(filepath.Dir(file), 0o700) != nil || os.WriteFile(file, zipped.Bytes(), 0o600) != nil {
			t.Fatal("cannot write " + file)
		}
	}
	run := func(day string) {
		p.Day = day
		bobbintest.Run(t, nightly, p)
	}
	add("dt=2026-03-01/hour=07/1", "a", 1, "2026-03-01T07:50:00Z")
	add("dt=2026-03-01/hour=08/1", "a", 1, "2026-03-01T07:50:00Z")
	add("dt=2026-03-01/hour=08/2", "b", 1, "2026-03-01T08:20:00Z")
	add("dt=2026-03-02/hour=00/1", "c", 2, "2026-03-02T00:00:00Z")
	run("2026-03-01")
	run("2026-03-02")
	add("dt=2026-03-01/hour=08/late", "d", 1, "2026-03-01T08:50:01Z")
	run("2026-03-01")

	out := bobbintest.OutputDir(t)
	bobbintest.Run(t, list, [2]string{p.Visits, out})
	want := []string{
		"1\tNZ\t2026-03-01T07:50:00Z\t2026-03-01T08:20:00Z\t/a\t2\t2026-03-01",
		"1\tNZ\t2026-03-01T08:50:01Z\t2026-03-01T08:50:01Z\t/d\t1\t2026-03-01",
		"2\t\t2026-03-02T00:00:00Z\t2026-03-02T00:00:00Z\t/c\t1\t2026-03-02",
	}
	if got := slices.Sorted(slices.Values(bobbintest.Lines(t, out))); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
