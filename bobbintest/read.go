package bobbintest

import (
	"context"
	"reflect"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin"
)

// A Record is a key and its value.
type Record[K, V any] struct {
	Key   K
	Value V
}

// Records returns all that an input holds, in order. It is how a test reads a job's typed output:
//
//	got := bobbintest.Records(t, bobbin.SequenceFiles(bobbin.String, bobbin.Long, out))
//
// The records are copies, so they hold no borrowed bytes, unless those are in unexported fields.
func Records[K, V any](t testing.TB, in bobbin.Input[K, V]) (records []Record[K, V]) {
	t.Helper()
	err := bobbin.Read(context.Background(), Client(t), in, func(key K, value V) bool {
		record := Record[K, V]{Key: key, Value: value}
		detach(reflect.ValueOf(&record).Elem())
		records = append(records, record)
		return true
	})
	if err != nil {
		t.Fatal(err)
	}
	return records
}

// Rows is [Records] without the keys, for inputs of structs such as those of Parquet and CSV.
func Rows[K, T any](t testing.TB, in bobbin.Input[K, T]) (rows []T) {
	t.Helper()
	for _, record := range Records(t, in) {
		rows = append(rows, record.Value)
	}
	return rows
}

// detach replaces what a value refers to by copies. Unlike the libraries for deep copies, it keeps unexported fields.
func detach(v reflect.Value) {
	if !v.CanSet() || v.IsZero() {
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(strings.Clone(v.String()))
	case reflect.Pointer:
		v.Set(detached(v.Elem()).Addr())
	case reflect.Interface:
		v.Set(detached(v.Elem()))
	case reflect.Struct:
		for _, field := range v.Fields() {
			detach(field)
		}
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			detach(v.Index(i))
		}
	case reflect.Map:
		own := reflect.MakeMap(v.Type())
		for key, element := range v.Seq2() {
			own.SetMapIndex(detached(key), detached(element))
		}
		v.Set(own)
	}
}

func detached(v reflect.Value) reflect.Value {
	own := reflect.New(v.Type()).Elem()
	own.Set(v)
	detach(own)
	return own
}
