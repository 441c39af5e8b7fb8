package main

import (
	"time"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/flow"
)

// query6 finds what one year's small discounts have cost.
func query6(j *bobbin.Job, tables string) flow.Rows[string] {
	type item struct {
		Quantity int64     `parquet:"l_quantity,decimal(2:15)"`
		Price    int64     `parquet:"l_extendedprice,decimal(2:15)"`
		Discount int64     `parquet:"l_discount,decimal(2:15)"`
		Shipped  time.Time `parquet:"l_shipdate"`
	}

	from, to := date(1994, 1, 1), date(1995, 1, 1)
	items := flow.Read(j, table[item](tables, "lineitem")).Where(func(i item) bool {
		return !i.Shipped.Before(from) && i.Shipped.Before(to) && i.Discount >= 5 && i.Discount <= 7 && i.Quantity < 2400
	})
	cost := flow.Total(items, func(i item) int64 { return i.Price * i.Discount }, bobbin.Add)
	return flow.Map(cost, func(n int64) string { return line(decimal(n, 4)) })
}
