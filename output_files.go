package bobbin

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/bobbin-mr/bobbin/internal/format"
	"github.com/bobbin-mr/bobbin/internal/hadoop/compress"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// A FileFormat says how records are laid out in a file, for [NewFileOutput].
type FileFormat[K, V any] struct {
	// Extension, such as ".csv", ends each file's name. It may be empty.
	Extension string
	// Compressible says that the whole file goes through the job's codec, and takes its extension too,
	// when mapreduce.output.fileoutputformat.compress is true.
	Compressible bool
	// Check, if set, runs in the client and refuses a job that could not be written.
	Check func(e *Env) error
	// NewWriter starts a file. w is buffered, and is closed after the Writer has been.
	NewWriter func(t *Task, w io.Writer) (Writer[K, V], error)

	// Tag and Without let package table partition a format of structs. Tag is the key of the struct tags that name
	// the columns, such as "csv". Without returns the format whose files leave out the named columns.
	Tag     string
	Without func(columns []string) FileFormat[K, V]
}

// A FileOutput is an [Output] in which each task writes a file of its own, such as part-r-00000,
// to a directory. The directory must not exist before the job, unless the output is told to [FileOutput.Overwrite] it.
type FileOutput[K, V any] struct {
	dir    string
	format FileFormat[K, V]
	subdir string // It is empty or ends with a slash.
	base   string
	nameOf func(K, V) string
	lazy   bool
	mode   commit.Mode
}

// NewFileOutput makes an output of files in a format of your own.
func NewFileOutput[K, V any](dir string, format FileFormat[K, V]) FileOutput[K, V] {
	return FileOutput[K, V]{dir: dir, format: format, base: "part"}
}

// Lazy returns an output in which a task with no records leaves no file.
func (o FileOutput[K, V]) Lazy() FileOutput[K, V] {
	o.lazy = true
	return o
}

// Overwrite returns an output that replaces all that its directory holds, at the moment when the job commits.
// A job that fails or is killed leaves the old data whole. A job that reads from the directory is refused.
func (o FileOutput[K, V]) Overwrite() FileOutput[K, V] {
	o.mode = commit.Overwrite
	return o
}

// ReplacePartitions is [FileOutput.Overwrite] for only those subdirectories that the job writes files in,
// such as dt=2026-03-01 when [FileOutput.NamedBy] gives "dt=2026-03-01/part". The others stay as they are,
// and the job may read them.
func (o FileOutput[K, V]) ReplacePartitions() FileOutput[K, V] {
	o.mode = commit.ReplacePartitions
	return o
}

// Named returns an output whose files have another name than "part", so that several can share a directory.
// The name may hold slashes: "bad/rows" gives bad/rows-r-00000.
func (o FileOutput[K, V]) Named(name string) FileOutput[K, V] {
	o.base, o.nameOf = name, nil
	return o
}

// NamedBy is [FileOutput.Named] with a name for each record, such as "2024/06/part".
//
// A task keeps up to bobbin.output.max.open.files open, and then closes the one that it used least recently.
// A record for a closed file fails the job. So any number of names will do if records come sorted by them.
func (o FileOutput[K, V]) NamedBy(name func(key K, value V) string) FileOutput[K, V] {
	o.nameOf = name
	return o
}

// Format returns the format of the output's files.
func (o FileOutput[K, V]) Format() FileFormat[K, V] { return o.format }

// InSubdir returns an output whose files are in a subdirectory of o's, and have the given format. It is for an output
// of your own that divides records among directories, as that of package table does.
func (o FileOutput[K, V]) InSubdir(subdir string, format FileFormat[K, V]) FileOutput[K, V] {
	o.subdir, o.format = o.subdir+subdir+"/", format
	return o
}

// ListExisting returns the names that a subdirectory holds from before the job. Those of directories end with a slash.
// It returns none unless the output is told to [FileOutput.ReplacePartitions], since no other keeps old files.
func (o FileOutput[K, V]) ListExisting(t *Task, subdir string) (names []string, err error) {
	if o.mode != commit.ReplacePartitions {
		return nil, nil
	}
	dir, err := t.attempt.FS.Qualify(o.dir)
	if err != nil {
		return nil, err
	}
	entries, err := t.attempt.FS.List(t.Context(), fs.Join(dir, o.subdir+subdir))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	for _, e := range entries {
		name := fs.Base(e.Path)
		if e.IsDir {
			name += "/"
		}
		names = append(names, name)
	}
	return names, err
}

// Check implements [Output].
func (o FileOutput[K, V]) Check(ctx context.Context, e *Env) error {
	if o.format.NewWriter == nil {
		return errors.New("a FileOutput needs a FileFormat with a NewWriter")
	}
	_, codecErr := o.codec(e)
	_, limitErr := openFileLimit(e)
	err := cmp.Or(codecErr, limitErr)
	if err == nil && o.format.Check != nil {
		err = o.format.Check(e)
	}
	if err != nil {
		return err
	}
	return e.plan.ClaimOutput(ctx, o.dir, o.mode)
}

func (o FileOutput[K, V]) codec(e *Env) (*compress.Codec, error) {
	if !o.format.Compressible {
		return nil, nil
	}
	return format.OutputCodec(e.plan.Conf)
}

// Open implements [Output].
func (o FileOutput[K, V]) Open(t *Task) (Writer[K, V], error) {
	if o.nameOf != nil {
		return newRouter(t, o.nameOf, o.create)
	}
	if o.lazy {
		return newRouter(t, func(K, V) string { return o.base }, o.create)
	}
	return o.create(t, o.base)
}

func (o FileOutput[K, V]) create(t *Task, base string) (Writer[K, V], error) {
	codec, err := o.codec(t.env)
	if err != nil {
		return nil, plan.NoRetry(err)
	}
	name := t.PartName(o.subdir+base) + o.format.Extension
	if codec != nil {
		name += codec.Extension
	}
	file, err := t.Create(o.dir, name)
	if err != nil {
		return nil, err
	}
	buffer := bufio.NewWriterSize(file, outputBufferSize)
	steps := []func() error{buffer.Flush, file.Close}
	if codec != nil {
		packer := codec.NewWriter(buffer)
		buffer = bufio.NewWriterSize(packer, outputBufferSize)
		steps = append([]func() error{buffer.Flush, packer.Close}, steps...)
	}
	w, err := o.format.NewWriter(t, buffer)
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	return &fileWriter[K, V]{w, steps}, nil
}

const outputBufferSize = 128 << 10

// fileWriter closes what lies under a format's writer too.
type fileWriter[K, V any] struct {
	Writer[K, V]
	steps []func() error
}

func (w *fileWriter[K, V]) Close() error {
	err := w.Writer.Close()
	for _, step := range w.steps {
		if err == nil {
			err = step()
		}
	}
	return err
}
