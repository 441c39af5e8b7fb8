// Package filter describes which rows of a table a job wants, so that an input can pass over the partitions,
// row groups and stripes that hold none of them.
//
//	recent := filter.And(filter.AtLeast("day", monday), filter.In("shop", "Leeds", "York"))
//	in := parquetio.InputWhere[sale](recent, "/sales")
//
// The mapper gets exactly the rows that match, however the files are laid out. A filter names a column as the
// struct's tag does, and the struct must have a field for it. The value is compared with that field, so for an
// int64 with the option decimal(2:12) it is in hundredths. Fields may be numbers, strings, booleans, times, big.Rats
// or pointers to those. As in SQL, a nil pointer matches no comparison. As in Spark and DuckDB, NaN is greater than
// every number.
package filter

import "github.com/bobbin-mr/bobbin/internal/format/column"

// A Filter is a condition on rows. The zero Filter keeps all.
type Filter = column.Filter

// Equal keeps the rows whose column equals the value.
func Equal(name string, value any) Filter { return column.Compare(name, column.Same, value) }

// NotEqual keeps the rows whose column has another value.
func NotEqual(name string, value any) Filter {
	return column.Compare(name, column.Below|column.Above|column.IsNaN, value)
}

// Less keeps the rows whose column is less than the value.
func Less(name string, value any) Filter { return column.Compare(name, column.Below, value) }

// AtMost keeps the rows whose column is less than or equal to the value.
func AtMost(name string, value any) Filter {
	return column.Compare(name, column.Below|column.Same, value)
}

// Greater keeps the rows whose column is greater than the value.
func Greater(name string, value any) Filter {
	return column.Compare(name, column.Above|column.IsNaN, value)
}

// AtLeast keeps the rows whose column is greater than or equal to the value.
func AtLeast(name string, value any) Filter {
	return column.Compare(name, column.Same|column.Above|column.IsNaN, value)
}

// In keeps the rows whose column equals one of the values.
func In[V any](name string, values ...V) Filter {
	parts := make([]Filter, len(values))
	for i, value := range values {
		parts[i] = Equal(name, value)
	}
	return Or(parts...)
}

// IsNull keeps the rows whose column is NULL or missing. The field must be a pointer.
func IsNull(name string) Filter { return column.Compare(name, column.IsNull, nil) }

// NotNull keeps the rows whose column has a value. The field must be a pointer.
func NotNull(name string) Filter {
	return column.Compare(name, column.Below|column.Same|column.Above|column.IsNaN, nil)
}

// And keeps the rows that all the filters keep.
func And(filters ...Filter) Filter { return column.Combine(false, filters) }

// Or keeps the rows that any of the filters keeps.
func Or(filters ...Filter) Filter { return column.Combine(true, filters) }
