package main

import (
	"time"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/flow"
)

// query18 finds the hundred dearest of the very large orders.
func query18(j *bobbin.Job, tables string) flow.Rows[string] {
	type customer struct {
		Key  int64  `parquet:"c_custkey"`
		Name string `parquet:"c_name"`
	}
	type order struct {
		Key      int64     `parquet:"o_orderkey"`
		Customer int64     `parquet:"o_custkey"`
		Date     time.Time `parquet:"o_orderdate"`
		Price    int64     `parquet:"o_totalprice,decimal(2:15)"`
	}
	type item struct {
		Order    int64 `parquet:"l_orderkey"`
		Quantity int64 `parquet:"l_quantity,decimal(2:15)"`
	}
	type volume = flow.Pair[int64, int64]
	type result struct {
		order
		Name     string
		Quantity int64
	}

	items := flow.By(flow.Read(j, table[item](tables, "lineitem")), func(i item) int64 { return i.Order })
	large := flow.Sum(items, func(i item) int64 { return i.Quantity }).Where(func(v volume) bool { return v.Value > 30000 })
	orders := flow.Join(
		flow.By(flow.Read(j, table[order](tables, "orders")), func(o order) int64 { return o.Key }),
		flow.ByKey(large),
		func(o order, v volume) result { return result{order: o, Quantity: v.Value} })
	results := flow.Join(
		flow.By(orders, func(r result) int64 { return r.Customer }),
		flow.By(flow.Read(j, table[customer](tables, "customer")), func(c customer) int64 { return c.Key }),
		func(r result, c customer) result { return result{r.order, c.Name, r.Quantity} })
	best := results.Top(100,
		flow.Desc(func(r result) int64 { return r.Price }), flow.Asc(func(r result) time.Time { return r.Date }))
	return flow.Map(best, func(r result) string {
		return line(r.Name, r.Customer, r.Key, r.Date, decimal(r.Price, 2), decimal(r.Quantity, 2))
	})
}
