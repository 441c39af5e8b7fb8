//go:build e2e

// Package orc_test checks orcio against files that pyarrow and Spark write, with random schemas and values.
package orc_test

import (
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bobbin-mr/bobbin/e2e/pytools"
	"github.com/bobbin-mr/bobbin/filter"
	"github.com/bobbin-mr/bobbin/internal/format/column"
	"github.com/bobbin-mr/bobbin/internal/testkit/inputtest"
	"github.com/bobbin-mr/bobbin/orcio"
)

var (
	seed   = flag.Uint64("seed", 1, "the seed of the schemas and values")
	rounds = flag.Int("rounds", 7, "how many files each of pyarrow and Spark writes")
)

func TestMain(m *testing.M) { pytools.Main(m) }

func TestFilesOfOtherWriters(t *testing.T) {
	dir := t.TempDir()
	pytools.Run(t, "testdata/write.py", dir, fmt.Sprint(*seed), fmt.Sprint(*rounds))
	files, err := filepath.Glob(dir + "/*.orc")
	if err != nil || len(files) != 2**rounds+1 {
		t.Fatalf("the script wrote %q: %v", files, err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			checkValues(t, file)
			if !strings.HasSuffix(file, "union.orc") {
				checkFilters(t, file)
			}
		})
	}
	// Spark's input is at hand too, and has the same rows as its output.
	sources, _ := filepath.Glob(dir + "/*.parquet")
	t.Run("commands", func(t *testing.T) { checkCommands(t, append(files, sources...)) })
}

func expectedRows(t *testing.T, file string) (want []map[string]any) {
	t.Helper()
	text, err := os.ReadFile(strings.TrimSuffix(file, filepath.Ext(file)) + ".json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(text, &want); err != nil {
		t.Fatal(err)
	}
	return want
}

func checkValues(t *testing.T, file string) {
	t.Helper()
	want := expectedRows(t, file)
	got, err := inputtest.Read(t, orcio.Input[any](file))
	if err != nil || len(got) != len(want) {
		t.Fatalf("got %d rows, want %d: %v", len(got), len(want), err)
	}
	for i := range got {
		row := plain(got[i]).(map[string]any)
		for name, value := range want[i] {
			if !reflect.DeepEqual(row[name], value) {
				t.Fatalf("in row %d, the column %s is\n%v, want\n%v", i, name, row[name], value)
			}
		}
	}
}

// plain gives a value in the form in which the script describes it.
func plain(value any) any {
	object := map[string]any{}
	switch v := value.(type) {
	case map[string]any:
		for name, field := range v {
			object[name] = plain(field)
		}
		return object
	case []column.Entry:
		for _, entry := range v {
			object[fmt.Sprint(entry.Key)] = plain(entry.Value)
		}
		return object
	case []any:
		list := []any{}
		for _, element := range v {
			list = append(list, plain(element))
		}
		return list
	case float64:
		if math.IsNaN(v) {
			return "NaN"
		}
		return fmt.Sprintf("%016x", math.Float64bits(v))
	case int64, time.Duration:
		return fmt.Sprintf("%d", v)
	case []byte:
		return base64.StdEncoding.EncodeToString(v)
	case time.Time:
		return v.Format("2006-01-02 15:04:05.000000000")
	}
	return value
}

// leaves are the columns that every file has.
type leaves struct {
	Boolean         *bool
	Tinyint         *int8
	Smallint        *int16
	Int             *int32
	Bigint          *int64
	Float           *float32
	Double          *float64
	String          *string
	Decimal         *big.Rat
	Date, Timestamp *time.Time
}

// checkFilters asks for values that the file holds. A stripe that is wrongly passed over loses rows that have them.
func checkFilters(t *testing.T, file string) {
	t.Helper()
	all, err := inputtest.Read(t, orcio.Input[leaves](file))
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(*seed, 0))
	for field := range reflect.TypeFor[leaves]().Fields() {
		valueOf := func(row leaves) any {
			value := reflect.ValueOf(row).FieldByIndex(field.Index)
			if value.IsNil() {
				return nil
			} else if field.Name == "Decimal" {
				return value.Interface()
			}
			return value.Elem().Interface()
		}
		for range 4 {
			value := valueOf(all[random.IntN(len(all))])
			keep, matches := filter.Equal(field.Name, value), func(v any) bool { return reflect.DeepEqual(v, value) }
			if value == nil {
				keep = filter.IsNull(field.Name)
			} else if !matches(value) { // Only NaN differs from itself.
				keep, matches = filter.Greater(field.Name, math.Inf(1)), func(v any) bool { return !reflect.DeepEqual(v, v) }
			}
			want := slices.DeleteFunc(slices.Clone(all), func(row leaves) bool { return !matches(valueOf(row)) })
			if got, err := inputtest.Read(t, orcio.InputWhere[leaves](keep, file)); err != nil || len(got) != len(want) {
				t.Errorf("got %d rows whose %s is %v, want %d: %v", len(got), field.Name, value, len(want), err)
			}
		}
	}
}
