// Package runs writes, combines and merges one attempt's sorted runs. Maps and reducers share it.
package runs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ifile"
	"github.com/bobbin-mr/bobbin/internal/job/record"
	"github.com/bobbin-mr/bobbin/internal/job/tuning"
	"github.com/bobbin-mr/bobbin/task/internal/localdir"
	"github.com/bobbin-mr/bobbin/task/internal/slab"
)

// Options is what both ends of the shuffle need to know.
type Options struct {
	Attempt  ids.Attempt
	Shuffle  record.Shuffle
	Tuning   tuning.Settings
	Key      []byte // This is the job's AES key, which is used only if Tuning.Encrypt is set.
	Dirs     localdir.Dirs
	Counters *counters.Set
	// Memory, if set, is the buffer to work in, for an attempt that has divided one slab between two uses.
	Memory []byte
	// ExpectedKeys is how many keys a map's table has room for before it first grows.
	ExpectedKeys int
	// Advance, if set, is called from any goroutine when data has moved: proof that the attempt lives.
	Advance func()
	// Disk, if set, stands between the attempt and each file it writes, so that tests can make it fail.
	Disk func(*os.File) io.WriteCloser
}

// Buffer borrows the memory to sort or to fetch in.
func (o *Options) Buffer(size int) (*slab.Slab, error) {
	if o.Memory != nil {
		return &slab.Slab{Bytes: o.Memory[:size:size]}, nil
	}
	return slab.Get(size)
}

// A Run is sorted records: a file with a segment for each partition, or one segment in memory.
type Run struct {
	Path     string // For a run in memory, this is only a name for messages.
	Extents  []ifile.Extent
	Memory   []byte // A run in memory is this one decoded segment.
	Borrowed bool   // The file belongs to another attempt.
}

// Size returns the run's size once decoded.
func (r Run) Size() int64 {
	size := int64(len(r.Memory))
	for _, e := range r.Extents {
		size += e.Raw
	}
	return size
}

// Size returns the size of all the runs.
func Size(runs []Run) (size int64) {
	for _, r := range runs {
		size += r.Size()
	}
	return size
}

// A Store holds the runs of one attempt. It is safe for concurrent use.
type Store struct {
	Options
	Format ifile.Format

	ctx             context.Context // It ends all reads and writes.
	files           atomic.Int64
	moved, expected atomic.Int64
}

// NewStore returns a Store that works until ctx ends.
func NewStore(ctx context.Context, o Options) (*Store, error) {
	if n := o.Shuffle.Partitions; n < 1 || n > ifile.MaxPartitions {
		return nil, fmt.Errorf("mapreduce.job.reduces is %d; a shuffle takes 1 to %d", n, ifile.MaxPartitions)
	}
	s := &Store{Options: o, Format: ifile.Format{Codec: o.Tuning.Codec}, ctx: ctx}
	if o.Tuning.Encrypt {
		if len(o.Key) == 0 {
			return nil, errors.New("mapreduce.job.encrypted-intermediate-data is set, but the job has no key for it")
		}
		s.Format.Key = o.Key
	}
	return s, nil
}

// Expect starts a phase of work that will move about so many bytes.
func (s *Store) Expect(bytes int64) {
	s.moved.Store(0)
	s.expected.Store(max(bytes, 1))
}

// Moved notes progress.
func (s *Store) Moved(bytes int) {
	s.moved.Add(int64(bytes))
	if s.Advance != nil {
		s.Advance()
	}
}

// Fraction says how much of the phase is done. It is 0 before the first call of Expect.
func (s *Store) Fraction() float64 {
	expected := s.expected.Load()
	if expected == 0 {
		return 0
	}
	return min(1, float64(s.moved.Load())/float64(expected))
}

// A WriteError is a failure of this attempt's own disk, for which no other task is to blame.
type WriteError struct{ Err error }

func (e *WriteError) Error() string { return "write to a local directory: " + e.Err.Error() }
func (e *WriteError) Unwrap() error { return e.Err }

// WriteFile makes a file of about size bytes from what fill writes, and returns its path. An empty name
// asks for a scratch file. After an error or a panic there is no file.
func (s *Store) WriteFile(name string, size int64, fill func(io.Writer) error) (path string, err error) {
	turn := int(s.files.Add(1))
	if name == "" {
		name = fmt.Sprintf("spill%d.out", turn)
	}
	f, err := s.Dirs.Create(s.Attempt, name, turn, size)
	if err != nil {
		return "", &WriteError{err}
	}
	var file io.WriteCloser = f
	if s.Disk != nil {
		file = s.Disk(f)
	}
	defer func() {
		if path == "" {
			_, _ = f.Close(), os.Remove(f.Name()) // The first error is the one to report.
		}
	}()
	if err := fill(fileWriter{s, file}); err != nil {
		return "", err
	}
	if err := file.Close(); err != nil {
		return "", &WriteError{err}
	}
	return f.Name(), nil
}

// Write is WriteFile for a run. It calls fill for each of n segments in turn.
func (s *Store) Write(name string, size int64, n int, fill func(segment int, w *ifile.Writer) error) (Run, error) {
	extents := make([]ifile.Extent, n)
	path, err := s.WriteFile(name, size, func(file io.Writer) (err error) {
		w := ifile.NewWriter(file, s.Format)
		for i := range extents {
			if err := fill(i, w); err != nil {
				return err
			}
			if extents[i], err = w.EndSegment(); err != nil {
				return err
			}
		}
		s.Counters.Add(counters.SpilledRecords, w.Records())
		return w.Flush()
	})
	return Run{Path: path, Extents: extents}, err
}

// Discard frees the disk that runs take. What it cannot delete goes with the application's directories.
func Discard(runs ...Run) {
	for _, r := range runs {
		if r.Memory == nil && !r.Borrowed {
			_ = os.Remove(r.Path)
		}
	}
}

// Section reads a stored segment from a local file.
func (s *Store) Section(f *os.File, e ifile.Extent) io.Reader {
	return fileReader{s, io.NewSectionReader(f, e.Offset, e.Stored)}
}

type fileWriter struct {
	store *Store
	file  io.Writer
}

func (w fileWriter) Write(p []byte) (int, error) {
	if err := context.Cause(w.store.ctx); err != nil {
		return 0, err
	}
	n, err := w.file.Write(p)
	w.store.Counters.Add(counters.FileBytesWritten, int64(n))
	if err == nil && n < len(p) {
		err = io.ErrShortWrite
	}
	if err != nil {
		return n, &WriteError{err}
	}
	return n, nil
}

type fileReader struct {
	store *Store
	file  io.Reader
}

func (r fileReader) Read(p []byte) (int, error) {
	if err := context.Cause(r.store.ctx); err != nil {
		return 0, err
	}
	n, err := r.file.Read(p)
	r.store.Counters.Add(counters.FileBytesRead, int64(n))
	return n, err
}
