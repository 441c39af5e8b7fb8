// Package orcio reads ORC files as Go structs.
//
// A field stands for the column that its `orc` tag names, or else the one of its own name. Tags and types are those
// of package parquetio. A column that may hold NULL needs a pointer, unless it is text, a list or a map.
package orcio

import (
	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/filter"
	"github.com/bobbin-mr/bobbin/internal/blockfile"
	"github.com/bobbin-mr/bobbin/internal/format/orc"
)

// Input reads a T from each row. Only T's columns are read. One that a file lacks fails the job, unless its field
// is a pointer. Files are divided between stripes. The paths are as for [bobbin.Lines].
func Input[T any](paths ...string) bobbin.Input[struct{}, T] {
	return InputWhere[T](filter.Filter{}, paths...)
}

// InputWhere is [Input] with only the rows that a filter keeps. It does not read a stripe whose statistics rule
// all its rows out.
func InputWhere[T any](where filter.Filter, paths ...string) bobbin.Input[struct{}, T] {
	return blockfile.Columns[T]{TagKey: "orc", Open: orc.Open, Rename: nameByPosition, Keep: where, Paths: paths}
}
