package commit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func says(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q", err, text)
	}
}

func job(n int32) ids.Job { return ids.Job{Cluster: 1, Seq: n} }

func committer(files FileSystem, n int32, rank int, output Output) *Committer {
	return newCommitter(files, job(n), fmt.Sprint("/staging/", n), output, rank, inTurn)
}

func inTurn(d *directory) { d.parallel, d.sleep = 1, func(time.Duration) {} }

func outputs(mode Mode, paths ...string) Output {
	output := Output{MarkSuccess: true}
	for _, p := range paths {
		output.Dirs = append(output.Dirs, Dir{Path: p, Mode: mode})
	}
	return output
}

// write has one task of job n write a file into each output directory.
func write(t *testing.T, files FileSystem, n int32, task int, output Output, name string) Receipt {
	t.Helper()
	id := ids.Attempt{Task: ids.Task{Job: job(n), Kind: ids.Map, Index: task}}
	uploads := &Uploads{serial: true}
	for i, dir := range output.Paths() {
		must(t, writeFor(files, uploads, id, i, dir, name, fmt.Sprint(n)))
	}
	receipt, err := Collect(t.Context(), files, output.Paths(), id, nil, uploads)
	must(t, err)
	return receipt
}

// writeFor writes a file as Task.Create does.
func writeFor(files FileSystem, uploads *Uploads, id ids.Attempt, index int, dir, name, text string) error {
	ctx, b := context.Background(), files.Bucket(dir)
	if b == nil {
		return files.WriteFile(ctx, fs.Join(AttemptDir(dir, id), name), []byte(text), fs.CreateOptions{})
	}
	w, err := uploads.Create(ctx, b, id.Task.Job, index, name)
	if err != nil {
		return err
	}
	_, err = w.Write([]byte(text))
	return errors.Join(err, w.Close())
}

func run(t *testing.T, files FileSystem, n int32, output Output, name string) error {
	t.Helper()
	c := committer(files, n, 1, output)
	must(t, c.Setup(t.Context()))
	err := c.Commit(t.Context(), []Receipt{write(t, files, n, 0, output, name)})
	if err != nil {
		_, abortErr := c.Abort(t.Context())
		must(t, abortErr)
	}
	must(t, c.Cleanup(t.Context(), err == nil))
	return err
}

// contents lists all the files below /data, hidden ones too.
func contents(m *memory) string {
	entries, _ := tree{FileSystem: m}.walk(context.Background(), "/data", nil)
	var files []string
	for _, e := range entries {
		if !e.IsDir {
			files = append(files, string(e.Name)+"="+m.find("/data/"+string(e.Name)).data)
		}
	}
	return strings.Join(files, " ")
}

func holds(t *testing.T, m *memory, want string) {
	t.Helper()
	if got := contents(m); got != want {
		t.Fatalf("got  %s\nwant %s", got, want)
	}
	if len(m.uploads) > 0 {
		t.Fatalf("%d uploads are still open", len(m.uploads))
	}
}

// inBoth runs a test on a file system and on an object store.
func inBoth(t *testing.T, test func(t *testing.T, fresh func() *memory)) {
	t.Run("files", func(t *testing.T) { test(t, newMemory) })
	t.Run("objects", func(t *testing.T) { test(t, func() *memory { return newObjects("/data") }) })
}

func TestLoserIsToldWhoHasTheOutput(t *testing.T) { inBoth(t, loserIsTold) }

func loserIsTold(t *testing.T, fresh func() *memory) {
	m, ctx := fresh(), t.Context()
	first := committer(m, 1, 1, outputs(Create, "/data/a"))
	must(t, first.Setup(ctx))
	err := committer(m, 2, 1, outputs(Create, "/data/a")).Setup(ctx)
	if says(t, err, "belongs to "+job(1).String()); !errors.Is(err, os.ErrExist) {
		t.Error("the error is not os.ErrExist")
	}
	second := newCommitter(m, job(2), "/staging/2", outputs(Overwrite, "/data/a"), 1, func(d *directory) {
		d.sleep = func(time.Duration) { must(t, first.Heartbeat(ctx)) }
	})
	says(t, second.Setup(ctx), job(1).String()+", which is still running")

	must(t, committer(m, 3, 1, outputs(Overwrite, "/data/a")).Setup(ctx))
	err = first.Heartbeat(ctx)
	if says(t, err, "now belongs to "+job(3).String()); !errors.Is(err, ErrLost) {
		t.Error("the error is not ErrLost")
	}
}

func TestTwoTasksCannotWriteOneName(t *testing.T) { inBoth(t, twoTasksWriteOneName) }

func twoTasksWriteOneName(t *testing.T, fresh func() *memory) {
	m, output := fresh(), outputs(Create, "/data/a")
	c := committer(m, 1, 1, output)
	must(t, c.Setup(t.Context()))
	receipts := []Receipt{write(t, m, 1, 0, output, "x"), write(t, m, 1, 1, output, "x")}
	says(t, c.Commit(t.Context(), receipts), "more than one task wrote /data/a/x")
}

func TestOnlyWrittenPartitionsAreReplaced(t *testing.T) { inBoth(t, onlyWrittenPartitions) }

func onlyWrittenPartitions(t *testing.T, fresh func() *memory) {
	m, table := fresh(), outputs(ReplacePartitions, "/data/t")
	must(t, run(t, m, 1, table, "d=1/h=1/a"))
	must(t, run(t, m, 2, table, "d=1/h=2/b"))
	must(t, run(t, m, 3, table, "d=1/h=1/c"))
	const want = "t/_SUCCESS= t/d=1/h=1/c=3 t/d=1/h=2/b=2"
	holds(t, m, want)
	says(t, run(t, m, 4, table, "loose"), "outside any partition")
	table.Dirs[0].Inputs = []Name{"d=1/h=2"}
	says(t, run(t, m, 5, table, "d=1/h=2/e"), "holds its own input")
	holds(t, m, want)
}

// The table's job dies after each of its calls in turn. Then a job overwrites one partition's own directory.
func TestOldPartitionIsNotPutBackBesideANewerOne(t *testing.T) {
	refusals := 0
	for calls, ended := 0, false; !ended; calls++ {
		m, ctx, table := newMemory(), t.Context(), outputs(ReplacePartitions, "/data/t")
		must(t, run(t, m, 1, table, "d=1/old"))
		must(t, committer(m, 2, 1, table).Setup(ctx))
		receipts := []Receipt{write(t, m, 2, 0, table, "d=1/dead")}
		p := (&world{files: m}).start(&simulatedJob{}, "master", func(p *process) {
			must(t, committer(p, 2, 1, table).Commit(ctx, receipts))
		})
		for range calls {
			p.resume()
		}
		ended = p.ended
		p.crash()

		must(t, run(t, m, 3, outputs(Overwrite, "/data/t/d=1"), "new"))
		if err := committer(m, 4, 1, table).Setup(ctx); err != nil {
			says(t, err, "cannot be put back, because someone has made /data/t/d=1;")
			refusals++
			must(t, m.Rename(ctx, "/data/t/d=1", "/newer"))
			must(t, committer(m, 5, 1, table).Setup(ctx))
			holds(t, m, "t/_SUCCESS= t/d=1/old=1")
		} else if got := contents(m); !strings.HasSuffix(got, "= t/d=1/new=3") {
			t.Fatalf("after %d calls, the table holds %s", calls, got)
		}
	}
	if refusals == 0 {
		t.Error("the job never died with the partition moved aside")
	}
}

// database commits once, and stops doing so after an abort.
type database struct {
	committed, aborted bool
	fault              error
}

func (*database) Setup(context.Context) error   { return nil }
func (*database) Cleanup(context.Context) error { return nil }

func (d *database) Commit(context.Context, []ids.Attempt) error {
	if d.fault != nil {
		return d.fault
	}
	d.committed = d.committed || !d.aborted
	return nil
}

func (d *database) Abort(context.Context) (bool, error) {
	d.aborted = true
	return d.committed, nil
}

func TestFailedDatabaseCommitPutsTheOldFilesBack(t *testing.T) { inBoth(t, failedDatabaseCommit) }

func failedDatabaseCommit(t *testing.T, fresh func() *memory) {
	m, output := fresh(), outputs(Overwrite, "/data/a")
	must(t, run(t, m, 1, output, "old"))
	output.Externals = []External{&database{fault: errors.New("duplicate key")}}
	says(t, run(t, m, 2, output, "new"), "duplicate key")
	holds(t, m, "a/_SUCCESS= a/old=1")
}

// The master crashes after each of its calls in turn, and then the next master or the client ends the job.
func TestSeveralOutputsCommitTogether(t *testing.T) { inBoth(t, severalOutputs) }

func severalOutputs(t *testing.T, fresh func() *memory) {
	for _, withDatabase := range []bool{false, true} {
		outcomes := map[bool]int{}
		for calls, ended := 0, false; !ended; calls++ {
			for _, byClient := range []bool{false, true} {
				m, ctx, db, output := fresh(), t.Context(), &database{}, outputs(Overwrite, "/data/b", "/data/a")
				must(t, run(t, m, 1, output, "old"))
				if withDatabase {
					output.Externals = []External{db}
				}
				must(t, committer(m, 2, 1, output).Setup(ctx))
				receipts := []Receipt{write(t, m, 2, 0, output, "new")}
				p := (&world{files: m}).start(&simulatedJob{}, "master", func(p *process) {
					must(t, committer(p, 2, 1, output).Commit(ctx, receipts))
				})
				for range calls {
					p.resume()
				}
				ended = p.ended
				p.crash()

				next, committed := committer(m, 2, 2, output), true
				var err error
				if byClient {
					committed, err = next.Abort(ctx)
					outcomes[committed]++
				} else {
					err = next.Commit(ctx, receipts)
				}
				must(t, errors.Join(err, next.Cleanup(ctx, committed)))
				holds(t, m, map[bool]string{
					true: "a/_SUCCESS= a/new=2 b/_SUCCESS= b/new=2", false: "a/_SUCCESS= a/old=1 b/_SUCCESS= b/old=1",
				}[committed])
				if withDatabase && db.committed != committed {
					t.Fatalf("after %d calls, the files and the database disagree", calls)
				}
			}
		}
		if len(outcomes) != 2 {
			t.Errorf("the client always ended the job one way: %v", outcomes)
		}
	}
}

func FuzzPlan(f *testing.F) {
	f.Add([]byte(`{"Version":1,"Entries":[{"Name":"caf%E9%2Fa","Size":3,"ID":"7"}]}`), "caf\xe9/100%")
	f.Fuzz(func(t *testing.T, data []byte, name string) {
		_, _ = parsePlan(data)
		d := &claim{&directory{tree: tree{FileSystem: newMemory()}, planned: []entry{{Name: Name(name)}}}, "/copy"}
		must(t, d.writePlan(t.Context(), "/plan"))
		if entries, err := d.readPlan(t.Context(), "/copy"); err != nil || entries[0].Name != Name(name) {
			t.Errorf("%q came back as %v, %v", name, entries, err)
		}
	})
}

func TestOnlyUploadsInTheJobsOwnPartitionsAreAborted(t *testing.T) {
	m, table := newObjects("/data"), outputs(ReplacePartitions, "/data/t")
	for _, name := range []string{"d=1/stale", "d=2/arriving"} {
		must(t, m.Bucket("/data/t").Upload(t.Context(), name, "", nil).Close())
	}
	must(t, run(t, m, 1, table, "d=1/a"))
	if open, _ := m.Bucket("/data/t").Uploads(t.Context()); len(open) != 1 || open["2"] != "d=2/arriving" {
		t.Errorf("the open uploads are %v", open)
	}
}

// An upload is aborted after each of the commit's calls in turn.
func TestLostUploadNeverPassesForSuccess(t *testing.T) {
	seen := map[string]bool{}
	for calls, ended := 0, false; !ended; calls++ {
		m, ctx, table := newObjects("/data"), t.Context(), outputs(ReplacePartitions, "/data/t")
		must(t, run(t, m, 1, table, "d=1/old"))
		must(t, committer(m, 2, 1, table).Setup(ctx))
		receipts := []Receipt{write(t, m, 2, 0, table, "d=1/a"), write(t, m, 2, 1, table, "d=1/b")}
		var failure error
		p := (&world{files: m}).start(&simulatedJob{}, "master", func(p *process) {
			c := committer(p, 2, 1, table)
			if failure = c.Commit(ctx, receipts); failure != nil {
				if committed, _ := c.Abort(ctx); committed {
					t.Error("the job succeeded without a file")
				}
			}
			must(t, c.Cleanup(ctx, failure == nil))
		})
		for range calls {
			p.resume()
		}
		ended = p.ended
		delete(m.uploads, receipts[1].Files[0].Upload.ID)
		for !p.ended {
			p.resume()
		}
		switch {
		case failure == nil:
			seen["whole"] = true
			holds(t, m, "t/_SUCCESS= t/d=1/a=2 t/d=1/b=2")
		case m.find("/data/t/_SUCCESS") != nil:
			seen["kept"] = true
			says(t, failure, "the upload of /data/t/d=1/b was aborted")
			holds(t, m, "t/_SUCCESS= t/d=1/old=1")
		default:
			seen["damaged"] = true
			says(t, committer(m, 3, 1, table).Setup(ctx), "has left /data/t half changed, because the upload of /data/t/d=1/b")
			must(t, run(t, m, 4, outputs(Overwrite, "/data/t"), "d=1/c"))
			holds(t, m, "t/_SUCCESS= t/d=1/c=4")
		}
	}
	if len(seen) != 3 {
		t.Errorf("the commit only ever ended as %v", seen)
	}
}

// A master is paused after each of its calls in turn. Meanwhile a scheduler deletes the output and runs the job again.
func TestPausedCommitChangesNothingAfterARerun(t *testing.T) {
	for calls, ended := 0, false; !ended; calls++ {
		m, ctx, output := newObjects("/data"), t.Context(), outputs(Create, "/data/a")
		must(t, committer(m, 1, 1, output).Setup(ctx))
		receipts := []Receipt{write(t, m, 1, 0, output, "x"), write(t, m, 1, 1, output, "y")}
		p := (&world{files: m}).start(&simulatedJob{}, "master", func(p *process) {
			c := committer(p, 1, 1, output)
			committed := c.Commit(ctx, receipts) == nil
			if !committed {
				committed, _ = c.Abort(ctx)
			}
			_ = c.Cleanup(ctx, committed)
		})
		for range calls {
			p.resume()
		}
		ended = p.ended
		must(t, m.RemoveAll(ctx, "/data/a"))
		must(t, run(t, m, 2, output, "x"))
		for !p.ended {
			p.resume()
		}
		holds(t, m, "a/_SUCCESS= a/x=2")
	}
}
