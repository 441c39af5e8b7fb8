// Tpch runs a query of the TPC-H benchmark, and prints its rows: tpch [generic options] QUERY TABLES
//
// QUERY is 1, 3, 6, 9, 13 or 18. TABLES has a directory of Parquet files for each table, as this writes them:
//
//	tpchgen-cli parquet -s 1 --parts 4 --output-dir TABLES
package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/flow"
	"github.com/bobbin-mr/bobbin/parquetio"
)

var queries = map[string]*flow.Query[string, string]{
	"1":  flow.NewQuery("tpch-1", query1),
	"3":  flow.NewQuery("tpch-3", query3),
	"6":  flow.NewQuery("tpch-6", query6),
	"9":  flow.NewQuery("tpch-9", query9),
	"13": flow.NewQuery("tpch-13", query13),
	"18": flow.NewQuery("tpch-18", query18),
}

func main() {
	bobbin.Main(func(ctx context.Context, c *bobbin.Client, args []string) error {
		if len(args) != 2 || queries[args[0]] == nil {
			return errors.New("usage: tpch [-D name=value]... 1|3|6|9|13|18 TABLES")
		}
		rows, err := queries[args[0]].Collect(ctx, c, args[1])
		if err == nil {
			_, err = fmt.Print(strings.Join(rows, ""))
		}
		return err
	})
}

func table[T any](tables, name string) bobbin.Input[struct{}, T] {
	return parquetio.Input[T](tables + "/" + name)
}

func date(year int, month time.Month, day int) time.Time {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}
