package parquetio

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

const (
	day         = int64(24 * time.Hour)
	julianEpoch = 2440588 // the Julian day of 1970-01-01
)

// unit is a timestamp's unit in nanoseconds, and 0 for any other type.
func unit(t parquet.Type) int64 {
	stamp, ok := logical[*format.TimestampType](t)
	if !ok {
		return 0
	}
	switch stamp.Unit.Value.(type) {
	case *format.MilliSeconds:
		return 1e6
	case *format.MicroSeconds:
		return 1e3
	}
	return 1
}

// tick is unit for any column that can be read as a time. An INT96, as Hive and Spark write, is a Julian day
// and the nanoseconds into it.
func tick(column parquet.Type) int64 {
	if _, isDate := logical[*format.DateType](column); isDate || column.Kind() == parquet.Int96 {
		return day
	}
	return unit(column)
}

// A timeColumn is one that is read into a timestamp of the given unit.
type timeColumn struct {
	path       []string
	tick, unit int64
	int96      bool
}

// prepare makes an INT96 the plain count that the library takes it for. It refuses times, such as the last day
// of 9999, that would wrap around: the library counts in nanoseconds.
func (c timeColumn) prepare(v parquet.Value) (parquet.Value, error) {
	var ticks, nanos int64
	switch {
	case v.IsNull(): // the library would panic at a NULL INT96, and the value's levels say that it is NULL
	case c.int96:
		ticks, nanos = int64(v.Int96()[2])-julianEpoch, v.Int96().Int64()
	case v.Kind() == parquet.Int32:
		ticks = int64(v.Int32())
	default:
		ticks = v.Int64()
	}
	if ticks < math.MinInt64/c.tick || ticks >= math.MaxInt64/c.tick {
		return v, fmt.Errorf("the column %s holds times outside the years 1678 to 2261; read it as the plain number that it is stored as", strings.Join(c.path, "."))
	}
	if !c.int96 {
		return v, nil
	}
	count := deprecated.Int64ToInt96((ticks*day + nanos) / c.unit)
	return parquet.Int96Value(count).Level(v.RepetitionLevel(), v.DefinitionLevel(), v.Column()), nil
}

// timeConversion prepares the times in rows for the library's own conversion.
type timeConversion struct {
	parquet.Conversion
	columns map[int]timeColumn // by their index in the file
}

func (c timeConversion) Convert(rows []parquet.Row) (n int, err error) {
	for _, row := range rows {
		for i, v := range row {
			if column, isTime := c.columns[v.Column()]; isTime {
				if row[i], err = column.prepare(v); err != nil {
					return 0, err
				}
			}
		}
	}
	return c.Conversion.Convert(rows)
}

// conversion checks that a file's rows fit a struct's schema, and says how to make them.
func conversion(want, have *parquet.Schema) (parquet.Conversion, error) {
	times := map[int]timeColumn{}
	err := matchColumns(want, have, nil, func(field parquet.Type, path []string) {
		if column, _ := have.Lookup(path...); unit(field) != 0 {
			stored := column.Node.Type()
			times[column.ColumnIndex] = timeColumn{path, tick(stored), unit(field), stored.Kind() == parquet.Int96}
		}
	})
	if err != nil {
		return nil, err
	}
	plain, err := parquet.Convert(want, have)
	if len(times) == 0 {
		return plain, err
	}
	return timeConversion{plain, times}, err
}
