// For each table that peers.py has generated a struct for, this prints the rows of each file as JSON,
// and copies the files.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"reflect"
	"time"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/filter"
	"github.com/bobbin-mr/bobbin/parquetio"
)

var tables []func(context.Context, *bobbin.Client) error

func table[T any](dir string) {
	job := bobbin.Define(filepath.Base(dir), func(j *bobbin.Job, _ struct{}) error {
		bobbin.MapOnly(j, parquetio.Input[T](dir+"/in"), parquetio.Output[T](dir+"/out"), nil)
		return nil
	})
	tables = append(tables, func(ctx context.Context, c *bobbin.Client) error {
		files, _ := filepath.Glob(dir + "/in/*")
		for _, file := range files {
			var rows []T
			err := bobbin.Read(ctx, c, parquetio.Input[T](file), func(_ struct{}, row T) bool { rows = append(rows, row); return true })
			if err != nil {
				return err
			}
			if err := checkFilters(ctx, c, file, rows); err != nil {
				return err
			}
			if err := json.NewEncoder(os.Stdout).Encode([]any{file, plain(reflect.ValueOf(rows))}); err != nil {
				return err
			}
		}
		_, err := job.Run(ctx, c, struct{}{})
		return err
	})
}

// checkFilters makes sure that no writer's statistics hide a row: each of some rows must be found by each of its values.
func checkFilters[T any](ctx context.Context, c *bobbin.Client, file string, rows []T) error {
	for i := 0; i < len(rows); i += 37 {
		var all []filter.Filter
		for field, value := range reflect.ValueOf(rows[i]).Fields() {
			switch held := reflect.Indirect(value); {
			case value.Kind() != reflect.Pointer:
			case value.IsNil():
				all = append(all, filter.IsNull(field.Name))
			case held.Type() == reflect.TypeFor[big.Rat]():
				all = append(all, filter.Equal(field.Name, value.Interface()))
			case held.CanFloat() && math.IsNaN(held.Float()):
				all = append(all, filter.Greater(field.Name, math.Inf(1)))
			case held.Kind() != reflect.Struct || held.Type() == reflect.TypeFor[time.Time]():
				all = append(all, filter.Equal(field.Name, held.Interface()))
			}
		}
		found := false
		in := parquetio.InputWhere[T](filter.And(all...), file)
		err := bobbin.Read(ctx, c, in, func(struct{}, T) bool { found = true; return false })
		if err != nil || !found {
			return fmt.Errorf("%s: a filter does not find row %d (%v)", file, i, err)
		}
	}
	return nil
}

// plain spells a value as plain() in peers.py does.
func plain(v reflect.Value) any {
	if k := v.Kind(); (k == reflect.Pointer || k == reflect.Slice || k == reflect.Map) && v.IsNil() {
		return nil
	}
	switch x := v.Interface().(type) {
	case time.Time:
		return x.Format("2006-01-02T15:04:05.000000")
	case *big.Rat:
		return x.String()
	case []byte:
		return fmt.Sprintf("%x", x)
	}
	parts := []any{}
	switch v.Kind() {
	case reflect.Pointer:
		return plain(v.Elem())
	case reflect.Float32, reflect.Float64:
		if math.IsNaN(v.Float()) {
			return "NaN"
		}
		return math.Float64bits(v.Float())
	case reflect.Slice:
		for _, element := range v.Seq2() {
			parts = append(parts, plain(element))
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			parts = append(parts, plain(field))
		}
	case reflect.Map:
		entries := map[string]any{}
		for key, value := range v.Seq2() {
			entries[fmt.Sprint(key)] = plain(value)
		}
		return entries
	default:
		return v.Interface()
	}
	return parts
}

func main() {
	bobbin.Main(func(ctx context.Context, c *bobbin.Client, _ []string) error {
		for _, run := range tables {
			if err := run(ctx, c); err != nil {
				return err
			}
		}
		return nil
	})
}
