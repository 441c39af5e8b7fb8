// Package parquetio reads Parquet files as Go structs.
//
// A field stands for the column that its `parquet` tag names, or else the one of exactly its own name.
// Tags and types are those of github.com/parquet-go/parquet-go.
package parquetio

import (
	"context"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/internal/blockfile"
)

// Input reads a T from each row. Only T's columns are read. One that a file lacks fails the job, unless it is
// optional. Files are divided between row groups. The paths are as for [bobbin.Lines].
func Input[T any](paths ...string) bobbin.Input[struct{}, T] { return input[T]{paths} }

const batchRows = 64

type input[T any] struct{ paths []string }

func (in input[T]) Splits(ctx context.Context, e *bobbin.Env) ([]bobbin.Split, error) {
	if _, err := schemaOf[T](); err != nil {
		return nil, err
	}
	return e.SplitFiles(ctx, in.paths...)
}

func (in input[T]) Read(ctx context.Context, e *bobbin.Env, s bobbin.Split, yield func(struct{}, T) bool) error {
	return blockfile.Read(ctx, e, s, readSplit[T], yield)
}

func readSplit[T any](file io.ReadSeeker, s bobbin.Split, limit int64, at func(offset int64), yield func(struct{}, T) bool) error {
	schema, err := schemaOf[T]()
	if err != nil {
		return err
	}
	src := &source{file: file, limit: limit}
	var f *parquet.File
	var convert parquet.Conversion
	err = guarded(func() (err error) {
		if f, err = src.open(); err != nil {
			return err
		}
		convert, err = conversion(schema, f.Schema())
		return err
	})
	if err != nil {
		return err
	}
	for i, group := range f.RowGroups() {
		meta := f.Metadata().RowGroups[i]
		start, middle := src.expect(meta)
		// As in Java, a row group belongs to the split that holds its middle.
		if meta.NumRows == 0 || middle < s.Start || middle >= s.Start+s.Length {
			continue
		}
		at(start)
		if more, err := readGroup(group, convert, yield); err != nil || !more {
			return err
		}
	}
	return nil
}

func readGroup[T any](group parquet.RowGroup, convert parquet.Conversion, yield func(struct{}, T) bool) (more bool, err error) {
	var rows parquet.Rows
	if err := guarded(func() error { rows = parquet.ConvertRowGroup(group, convert).Rows(); return nil }); err != nil {
		return false, err
	}
	defer rows.Close()
	unconverted := parquet.EqualNodes(group.Schema(), convert.Schema()) // the library sees no need, but times must be checked
	raw, batch, total := make([]parquet.Row, batchRows), make([]T, 0, batchRows), int64(0)
	next := func() error {
		n, err := rows.ReadRows(raw)
		if err != nil && err != io.EOF {
			return err
		}
		if unconverted {
			if _, err := convert.Convert(raw[:n]); err != nil {
				return err
			}
		}
		batch = batch[:n]
		clear(batch) // the library would reuse slices and pointers that the mapper may have kept
		for i := range batch {
			if err := convert.Schema().Reconstruct(&batch[i], raw[i]); err != nil {
				return err
			}
		}
		return nil
	}
	for {
		if err := guarded(next); err != nil {
			return false, err
		}
		if total += int64(len(batch)); len(batch) == 0 {
			break
		}
		for _, record := range batch {
			if !yield(struct{}{}, record) {
				return false, nil
			}
		}
	}
	if total != group.NumRows() {
		return false, fmt.Errorf("the row group is corrupt: it holds %d rows, not %d", total, group.NumRows())
	}
	return true, nil
}

// guarded turns into errors the panics with which the library meets some types and some corrupt files.
func guarded(step func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("cannot be read as Parquet: %v", cause)
		}
	}()
	return step()
}
