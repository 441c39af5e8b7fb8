package main

import (
	"time"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/flow"
)

// query3 finds the ten most valuable orders that have not been shipped.
func query3(j *bobbin.Job, tables string) flow.Rows[string] {
	type customer struct {
		Key     int64  `parquet:"c_custkey"`
		Segment string `parquet:"c_mktsegment"`
	}
	type order struct {
		Key      int64     `parquet:"o_orderkey"`
		Customer int64     `parquet:"o_custkey"`
		Date     time.Time `parquet:"o_orderdate"`
		Priority int32     `parquet:"o_shippriority"`
	}
	type item struct {
		Order    int64     `parquet:"l_orderkey"`
		Price    int64     `parquet:"l_extendedprice,decimal(2:15)"`
		Discount int64     `parquet:"l_discount,decimal(2:15)"`
		Shipped  time.Time `parquet:"l_shipdate"`
	}
	type sale = flow.Pair[order, int64]

	day := date(1995, 3, 15)
	builders := flow.Read(j, table[customer](tables, "customer")).Where(func(c customer) bool { return c.Segment == "BUILDING" })
	orders := flow.Read(j, table[order](tables, "orders")).Where(func(o order) bool { return o.Date.Before(day) })
	items := flow.Read(j, table[item](tables, "lineitem")).Where(func(i item) bool { return i.Shipped.After(day) })
	open := flow.SemiJoin(
		flow.By(orders, func(o order) int64 { return o.Customer }),
		flow.By(builders, func(c customer) int64 { return c.Key }))
	sales := flow.Join(
		flow.By(items, func(i item) int64 { return i.Order }),
		flow.By(open, func(o order) int64 { return o.Key }),
		func(i item, o order) sale { return sale{Key: o, Value: i.Price * (100 - i.Discount)} })
	revenue := func(s sale) int64 { return s.Value }
	best := flow.Sum(flow.ByKey(sales), revenue).Top(10, flow.Desc(revenue), flow.Asc(func(s sale) time.Time { return s.Key.Date }))
	return flow.Map(best, func(s sale) string { return line(s.Key.Key, decimal(s.Value, 4), s.Key.Date, s.Key.Priority) })
}
