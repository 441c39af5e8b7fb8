package main

import (
	"strings"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/flow"
)

// query13 counts the customers who have made each number of ordinary orders.
func query13(j *bobbin.Job, tables string) flow.Rows[string] {
	type customer struct {
		Key int64 `parquet:"c_custkey"`
	}
	type order struct {
		Customer int64  `parquet:"o_custkey"`
		Comment  string `parquet:"o_comment"`
	}
	type count = flow.Pair[int64, int64]

	orders := flow.Read(j, table[order](tables, "orders")).Where(func(o order) bool {
		_, rest, _ := strings.Cut(o.Comment, "special")
		return !strings.Contains(rest, "requests")
	})
	made := flow.LeftJoin(
		flow.By(flow.Read(j, table[customer](tables, "customer")), func(c customer) int64 { return c.Key }),
		flow.ByKey(flow.Count(flow.By(orders, func(o order) int64 { return o.Customer }))),
		func(_ customer, orders *count) int64 {
			if orders == nil {
				return 0
			}
			return orders.Value
		})
	sorted := flow.Count(flow.ByRow(made)).Sort(
		flow.Desc(func(c count) int64 { return c.Value }), flow.Desc(func(c count) int64 { return c.Key }))
	return flow.Map(sorted, func(c count) string { return line(c.Key, c.Value) })
}
