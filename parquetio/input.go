// Package parquetio reads and writes Parquet files as Go structs.
//
// A field stands for the column that its `parquet` tag names, or else for the one of its own name. The tag's
// options, such as decimal(2:12) and date, are spelt as in github.com/parquet-go/parquet-go. The page
// docs/parquet.md lists which columns fit which fields.
package parquetio

import (
	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/filter"
	"github.com/bobbin-mr/bobbin/internal/blockfile"
	"github.com/bobbin-mr/bobbin/internal/format/parquet"
)

const tagKey = "parquet"

// Input reads a T from each row. Only T's columns are read. One that a file lacks fails the job, unless its field
// is a pointer or a directory in the file's path, such as day=monday, gives its value. A row with a value that its
// field cannot hold exactly is a bad record. Files are divided between row groups. The paths are as for [bobbin.Lines].
func Input[T any](paths ...string) bobbin.Input[struct{}, T] {
	return InputWhere[T](filter.Filter{}, paths...)
}

// InputWhere is [Input] for only the rows that a filter keeps. It does not read the row groups whose statistics
// show that they have none.
func InputWhere[T any](where filter.Filter, paths ...string) bobbin.Input[struct{}, T] {
	return blockfile.Columns[T]{TagKey: tagKey, Open: parquet.OpenColumns, Keep: where, Paths: paths}
}
