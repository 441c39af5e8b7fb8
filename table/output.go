package table

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/internal/format"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
)

// Output writes a table that is partitioned by the named columns, the outermost first. The files leave those columns out.
// Give it files.ReplacePartitions() to add to a table that exists, and to replace the partitions that the job writes.
//
// Records may come in any order, and each task writes one file in each partition that it has records for.
// It keeps bobbin.output.max.open.files of them open. Records for the others wait on the task's local disk.
func Output[T any](files bobbin.FileOutput[struct{}, T], columns ...string) bobbin.Output[struct{}, T] {
	return output[T]{files: files, names: slices.Clone(columns)}
}

type output[T any] struct {
	files bobbin.FileOutput[struct{}, T]
	names []string
}

// layout returns the partition columns, and the format of files without them.
func (o output[T]) layout() (columns []partitionColumn, rest bobbin.FileFormat[struct{}, T], err error) {
	whole := o.files.Format()
	if whole.Without == nil {
		return nil, rest, errors.New("table.Output needs a format of structs, whose FileFormat has Tag and Without")
	}
	if columns, err = partitionColumns(reflect.TypeFor[T](), whole.Tag, o.names); err != nil {
		return nil, rest, err
	}
	var names []string
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return columns, whole.Without(names), nil
}

func (o output[T]) Check(ctx context.Context, e *bobbin.Env) error {
	_, rest, err := o.layout()
	if err != nil {
		return err
	}
	return o.files.InSubdir(".", rest).Check(ctx, e)
}

func (o output[T]) Open(t *bobbin.Task) (bobbin.Writer[struct{}, T], error) {
	columns, rest, err := o.layout()
	if err != nil {
		return nil, err
	}
	w := &writer[T]{task: t, columns: columns, limit: format.DefaultOpenFiles, byKey: map[string]*partition[T]{}}
	if setting, _ := t.Env().Setting(format.OpenFilesSetting); strings.TrimSpace(setting) != "" {
		limit, err := strconv.ParseInt(strings.TrimSpace(setting), 0, 32)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", format.OpenFilesSetting, err)
		}
		w.limit = int(limit)
	}
	w.open = func(dir string) (bobbin.Writer[struct{}, T], error) { return o.files.InSubdir(dir, rest).Open(t) }
	w.existing.list = func(dir string) ([]string, error) { return o.files.ListExisting(t, dir) }
	w.existing.byParent = map[string]map[string][]string{}
	w.copier = newCopier(rest.Tag)
	w.waiting.memory = waitingMemory
	t.Cleanup(w.waiting.close)
	return w, nil
}

const (
	waitingMemory = 16 << 20
	// maxPartitions is far more than a NameNode should be given by one task.
	maxPartitions = 100_000
)

type writer[T any] struct {
	task    *bobbin.Task
	columns []partitionColumn
	limit   int
	open    func(dir string) (bobbin.Writer[struct{}, T], error)

	byKey      map[string]*partition[T]
	partitions []*partition[T] // They are in the order of their first records, so the open ones come first.
	existing   existing
	waiting    spill
	copier     *copier

	record       T
	key, encoded []byte
}

type partition[T any] struct {
	dir  string
	file bobbin.Writer[struct{}, T] // It is nil if the records wait in the queue.
	queue
}

func (w *writer[T]) Write(_ struct{}, record T) (err error) {
	w.record, w.key = record, w.key[:0]
	v := reflect.ValueOf(&w.record).Elem()
	for i := range w.columns {
		if w.key, err = w.columns[i].appendValue(w.key, v); err != nil {
			return plan.NoRetry(err)
		}
		w.key = binary.BigEndian.AppendUint32(w.key, uint32(len(w.key))) // This keeps "a", "bc" apart from "ab", "c".
	}
	p := w.byKey[string(w.key)]
	if p == nil {
		if p, err = w.newPartition(v); err != nil {
			return err
		}
	}
	if p.file != nil {
		return p.file.Write(struct{}{}, record)
	}
	if w.encoded, err = w.copier.encode(w.encoded[:0], v, 0); err != nil {
		return plan.NoRetry(err)
	}
	return w.waiting.add(&p.queue, w.encoded)
}

func (w *writer[T]) newPartition(record reflect.Value) (p *partition[T], err error) {
	if len(w.partitions) == maxPartitions {
		return nil, plan.NoRetry(fmt.Errorf("one task has records for more than %d partitions, such as %s; "+
			"partition by columns with fewer values", maxPartitions, w.partitions[0].dir))
	}
	p = new(partition[T])
	for _, c := range w.columns {
		value, _ := c.appendValue(nil, record) // The same call has just worked.
		dir, err := w.existing.dir(p.dir, &c, string(value))
		if err != nil {
			return nil, err
		}
		p.dir = path.Join(p.dir, dir)
	}
	if len(w.partitions) < w.limit {
		p.file, err = w.open(p.dir)
	}
	w.byKey[string(w.key)], w.partitions = p, append(w.partitions, p)
	return p, err
}

func (w *writer[T]) Close() (err error) {
	for _, p := range w.partitions {
		if p.file == nil {
			if p.file, err = w.open(p.dir); err == nil {
				err = w.waiting.drain(&p.queue, func(records []byte) error { return w.replay(records, p.file) })
			}
		}
		if err == nil {
			err = p.file.Close()
		}
		if p.file = nil; err != nil {
			return err
		}
	}
	return nil
}

func (w *writer[T]) replay(records []byte, file bobbin.Writer[struct{}, T]) error {
	for v := reflect.ValueOf(&w.record).Elem(); len(records) > 0; {
		v.SetZero()
		records = w.copier.decode(records, v)
		if err := file.Write(struct{}{}, w.record); err != nil {
			return err
		}
	}
	w.task.Progress()
	return context.Cause(w.task.Context())
}
