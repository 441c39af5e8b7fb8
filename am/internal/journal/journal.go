// Package journal is what a master leaves in the staging directory for its successor: the results of
// finished tasks.
//
// Results go in segments, named by master and sequence so that they sort in the order written. A segment
// is written whole and closed, because HDFS does not show the length of a file whose writer has died. It is
// the line "bobbin journal 2" and then one line of JSON for each result. A segment may be cut at any
// byte, which loses its last results and costs only their rerun.
package journal

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

const (
	header        = "bobbin journal 2"
	segmentPrefix = "journal-"
	filePerm      = 0o600
	usualLine     = 512

	// Results are gathered for a second, and later in the job for this fraction of its age, so that
	// a crash loses little and a long job leaves few files.
	leastPause  = time.Second
	pauseFactor = 100
)

// Dir is a job's staging directory.
type Dir struct {
	FS   *fs.FS
	Path string
}

// Writer records results in the background.
type Writer struct {
	dir    Dir
	master int

	mu            sync.Mutex
	pending       []Record
	used, stopped bool
}

// NewWriter starts the journal of the given master.
func (d Dir) NewWriter(master int) *Writer { return &Writer{dir: d, master: master} }

// Add does not wait.
func (w *Writer) Add(r Record) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pending = append(w.pending, r)
}

// Stop lets no more segments begin, and reports whether any has.
func (w *Writer) Stop() (used bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = true
	return w.used
}

// Run writes segments until ctx ends. Results that cannot be written go in the next segment.
func (w *Writer) Run(ctx context.Context) {
	began := time.Now()
	for sequence := 0; ; sequence++ {
		select {
		case <-ctx.Done():
			return
		case <-time.After(max(leastPause, time.Since(began)/pauseFactor)):
		}
		if err := w.flush(context.WithoutCancel(ctx), sequence); err != nil {
			slog.Warn("writing the journal", "error", err)
		}
	}
}

func (w *Writer) flush(ctx context.Context, sequence int) error {
	w.mu.Lock()
	batch := w.pending
	skip := len(batch) == 0 || w.stopped
	w.used = w.used || !skip
	w.mu.Unlock()
	if skip {
		return nil
	}
	data, err := encode(batch)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%s%06d-%06d", segmentPrefix, w.master, sequence)
	if err := w.dir.FS.WriteFile(ctx, fs.Join(w.dir.Path, name), data, fs.CreateOptions{Perm: filePerm}); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pending = slices.Delete(w.pending, 0, len(batch))
	return nil
}

func encode(results []Record) ([]byte, error) {
	data := bytes.NewBufferString(header + "\n")
	data.Grow(len(results) * usualLine)
	encoder := json.NewEncoder(data)
	for i := range results {
		if err := encoder.Encode(&results[i]); err != nil {
			return nil, err
		}
	}
	return data.Bytes(), nil
}

// decode returns the results up to the first that is cut or damaged.
func decode(data []byte) []Record {
	data, known := bytes.CutPrefix(data, []byte(header+"\n"))
	var results []Record
	for line := range bytes.Lines(data) {
		var r Record
		if !known || line[len(line)-1] != '\n' || json.Unmarshal(line, &r) != nil {
			break
		}
		results = append(results, r)
	}
	return results
}

// Results returns the last recorded result of each task. It passes over segments that cannot be read.
func (d Dir) Results(ctx context.Context) ([]Record, error) {
	entries, err := d.FS.List(ctx, d.Path)
	if err != nil && !errors.Is(err, os.ErrNotExist) { // A session's job has no directory until it writes there.
		return nil, err
	}
	var results []Record
	places := map[ids.Task]int{}
	for _, entry := range entries {
		if !strings.HasPrefix(fs.Base(entry.Path), segmentPrefix) {
			continue
		}
		data, err := d.FS.ReadFile(ctx, entry.Path)
		if err != nil {
			slog.Warn("reading the journal", "error", err)
		}
		for _, r := range decode(data) {
			if at, again := places[r.Attempt.Task]; again {
				results[at] = r
			} else {
				places[r.Attempt.Task], results = len(results), append(results, r)
			}
		}
	}
	return results, nil
}
