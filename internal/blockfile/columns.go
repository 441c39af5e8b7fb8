package blockfile

import (
	"cmp"
	"context"
	"io"
	"reflect"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/internal/format/column"
)

// Columns is the input of a format that stores columns. T is a struct, or `any` for all the columns.
type Columns[T any] struct {
	TagKey string
	Open   func(source io.ReadSeeker, limit int64) (*column.File, error)
	// Rename, if it is set, may change the names of a file's columns before they are matched with the fields.
	Rename func(rows *column.Type, fields []column.Field, path string) error
	Keep   column.Filter
	Paths  []string

	partitions []column.Partition // They are those of the split that is being read.
}

// Matcher lets package table prune by the filter.
func (in Columns[T]) Matcher() (*column.Matcher, error) {
	return column.NewMatcher(in.Keep, reflect.TypeFor[T](), in.TagKey)
}

func (in Columns[T]) fields() ([]column.Field, error) {
	if t := reflect.TypeFor[T](); t != reflect.TypeFor[any]() {
		return column.Fields(t, in.TagKey)
	}
	return nil, nil
}

func (in Columns[T]) open(source io.ReadSeeker, limit int64, path string) (*column.File, error) {
	file, err := in.Open(source, limit)
	if err != nil || in.Rename == nil {
		return file, err
	}
	fields, err := in.fields()
	return file, cmp.Or(err, in.Rename(file.Rows, fields, path))
}

// Splits implements [bobbin.Input].
func (in Columns[T]) Splits(ctx context.Context, e *bobbin.Env) ([]bobbin.Split, error) {
	fields, fieldsErr := in.fields()
	_, filterErr := in.Matcher()
	limit, limitErr := e.RecordLimit()
	if err := cmp.Or(fieldsErr, filterErr, limitErr); err != nil {
		return nil, err
	}
	splits, err := e.SplitFiles(ctx, in.Paths...)
	if err != nil {
		return nil, err
	}
	WarnOfAbsentColumns(ctx, e, splits, fields, func(source io.ReadSeeker) (*column.Type, error) {
		file, err := in.open(source, int64(limit), "")
		if err != nil {
			return nil, err
		}
		return file.Rows, nil
	})
	return splits, nil
}

// Read implements [bobbin.Input].
func (in Columns[T]) Read(ctx context.Context, e *bobbin.Env, s bobbin.Split, yield func(struct{}, T) bool) error {
	return in.ReadBatches(ctx, e, s, column.OneByOne(yield))
}

// ReadBatches implements [bobbin.BatchInput].
func (in Columns[T]) ReadBatches(ctx context.Context, e *bobbin.Env, s bobbin.Split, yield func([]T) bool) error {
	in.partitions = column.PartitionsOf(ctx, s.Path)
	return Read(ctx, e, s, func(source io.ReadSeeker, s bobbin.Split, limit int64, at func(int64), _ func(struct{}, T) bool) error {
		return in.Decode(source, s, limit, at, e.Skip, yield)
	}, nil)
}

// Decode is like a [Decoder], but yields batches, and gives the cause of each bad record to skip.
func (in Columns[T]) Decode(source io.ReadSeeker, s bobbin.Split, limit int64, at func(offset int64), skip func(error) error,
	yield func([]T) bool,
) error {
	file, err := in.open(source, limit, s.Path)
	if err != nil || len(file.Parts) == 0 && len(file.Rows.Fields) == 0 { // Hive and Spark write such empty files.
		return err
	}
	reader, err := column.NewReader[T](in.TagKey, in.Keep, file.Rows, in.partitions)
	if err != nil {
		return err
	}
	scan, err := file.Scan(reader.Wants, reader.BatchRows())
	if err != nil {
		return err
	}
	var parts []int
	for i, part := range file.Parts {
		if part.In(s.Start, s.Length) && reader.MayMatch(func(t *column.Type) column.Stats { return file.Stats(i, t) }) {
			parts = append(parts, i)
		}
	}
	if file.Prefetch != nil {
		file.Prefetch(parts)
	}
	for _, i := range parts {
		at(file.Parts[i].Start)
		for rows, err := range scan(i) {
			if err != nil {
				return err
			}
			if more, err := reader.YieldBatches(rows, skip, yield); err != nil || !more {
				return err
			}
		}
	}
	return nil
}
