// Package csvio reads and writes CSV files as Go structs.
//
// A field stands for the column that its `csv` tag names, or else its own name. Tags and types are those of
// github.com/jszwec/csvutil: an empty cell is a nil pointer, or the zero value of a field tagged omitempty.
package csvio

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/jszwec/csvutil"
)

// Options describe a file's dialect. The zero value is a header line, then values between commas.
type Options struct {
	// Separator stands between values. The default is a comma.
	Separator rune
	// NoHeader says that there is no header line: the columns are the struct's fields, in order.
	NoHeader bool
	// Multiline gives each input file one map task, however large it is. Without it, a line break inside quotes
	// fails the job if the file is divided, since a task that starts in mid-file cannot tell it from a row's end.
	Multiline bool

	_ struct{} // so that fields can be added
}

func (o Options) separator() rune { return cmp.Or(o.Separator, ',') }

// columnsOf checks T and the options, and names T's columns.
func columnsOf[T any](o Options) ([]string, error) {
	if r := o.separator(); !utf8.ValidRune(r) || strings.ContainsRune("\"\r\n\uFFFD", r) {
		return nil, fmt.Errorf("csvio.Options.Separator cannot be %q", r)
	}
	var record T
	columns, err := csvutil.Header(record, "")
	if err != nil || len(columns) == 0 || reflect.TypeFor[T]().Kind() != reflect.Struct {
		return nil, fmt.Errorf("csvio needs a struct with exported fields, not %T", record)
	}
	return columns, nil
}
