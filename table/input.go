// Package table reads and writes partitioned tables, as Hive and Spark lay them out, in any format of structs.
//
// In such a table, the values of some columns are in the names of directories and not in the files:
//
//	/sales/day=2026-03-01/country=NZ/part-r-00000.parquet
//
// [Input] wraps a format's input, and [Output] a format's output.
package table

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/internal/format"
	"github.com/bobbin-mr/bobbin/internal/format/column"
)

// Input reads the table at each of an input's paths. It goes down into the directories named column=value, and
// gives their values to the struct's fields for those columns. If the input has a filter, as from
// parquetio.InputWhere, a partition that the filter rules out is not even listed.
//
// Any other input of files, such as [bobbin.Lines], gets all the table's files.
func Input[K, V any](files bobbin.Input[K, V]) bobbin.Input[K, V] {
	if batches, ok := files.(bobbin.BatchInput[V]); ok && !isMap[V]() {
		return batchInput[K, V]{input[K, V]{files}, batches}
	}
	return input[K, V]{files}
}

type input[K, V any] struct{ files bobbin.Input[K, V] }

// filtered is an input of structs.
type filtered interface {
	Matcher() (*column.Matcher, error)
}

// Splits puts one byte before each split's Data: how many directories lie between the root and the file.
func (in input[K, V]) Splits(ctx context.Context, e *bobbin.Env) (splits []bobbin.Split, err error) {
	var where *column.Matcher
	if structs, ok := in.files.(filtered); ok {
		if where, err = structs.Matcher(); err != nil {
			return nil, err
		}
	}
	listing := &format.Table{Keep: func(below string) bool { return where.MayKeepPartition(column.Partitions(below)) }}
	if splits, err = in.files.Splits(format.WithTable(ctx, listing), e); err != nil {
		return nil, err
	}
	layouts := layouts{}
	for i, s := range splits {
		depth, listed := listing.Depths[s.Path]
		if parts, _ := format.Unpack(s.Data); !listed || len(parts) > 0 {
			return nil, errors.New("table.Input needs an input of files; if it is packed, write bobbin.Packed(table.Input(...))")
		}
		if err := layouts.check(s.Path, depth); err != nil {
			return nil, err
		}
		splits[i].Data = append([]byte{byte(depth)}, s.Data...)
	}
	return splits, nil
}

// layouts has the first file below each root.
type layouts map[string]layout

type layout struct {
	file    string
	columns []string
}

// check refuses a file whose directories name other columns than the first one's do. It is most often left over from
// another layout, and its rows would count twice.
func (l layouts) check(file string, depth int) error {
	below := format.Below(file, depth)
	root := strings.TrimSuffix(file[:strings.LastIndexByte(file, '/')+1], below)
	columns := column.PartitionNames(column.Partitions(below))
	first, known := l[root]
	if !known {
		l[root] = layout{file: file, columns: columns}
	} else if !slices.EqualFunc(first.columns, columns, strings.EqualFold) {
		return fmt.Errorf("the table's file %s is partitioned by %q, but %s by %q; move one of them out of the table",
			first.file, first.columns, file, columns)
	}
	return nil
}

func (in input[K, V]) Read(ctx context.Context, e *bobbin.Env, s bobbin.Split, yield func(K, V) bool) error {
	if len(s.Data) == 0 {
		return errForeignSplit
	}
	depth := int(s.Data[0])
	if s.Data = s.Data[1:]; isMap[V]() {
		yield = addingToMaps(column.Partitions(format.Below(s.Path, depth)), yield)
	}
	return in.files.Read(column.InTable(ctx, depth), e, s, yield)
}

var errForeignSplit = errors.New("the split was not made by table.Input")

// batchInput is the table of a [bobbin.BatchInput], and is one too.
type batchInput[K, V any] struct {
	input[K, V]
	batches bobbin.BatchInput[V]
}

func (in batchInput[K, V]) ReadBatches(ctx context.Context, e *bobbin.Env, s bobbin.Split, yield func([]V) bool) error {
	if len(s.Data) == 0 {
		return errForeignSplit
	}
	ctx, s.Data = column.InTable(ctx, int(s.Data[0])), s.Data[1:]
	return in.batches.ReadBatches(ctx, e, s, yield)
}

func isMap[V any]() bool {
	t := reflect.TypeFor[V]()
	return t.ConvertibleTo(mapType) || t == reflect.TypeFor[any]()
}

var mapType = reflect.TypeFor[map[string]any]()

// addingToMaps gives the partitions' values, as strings, to records that have no struct to say what their types are.
func addingToMaps[K, V any](partitions []column.Partition, yield func(K, V) bool) func(K, V) bool {
	return func(key K, value V) bool {
		if v := reflect.ValueOf(value); v.Kind() == reflect.Map && v.CanConvert(mapType) && !v.IsNil() {
			record := v.Convert(mapType).Interface().(map[string]any)
			for _, p := range partitions {
				if record[p.Name] = p.Value; p.Value == column.DefaultPartition {
					record[p.Name] = nil
				}
			}
		}
		return yield(key, value)
	}
}
