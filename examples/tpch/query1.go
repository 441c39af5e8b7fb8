package main

import (
	"time"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/flow"
)

// query1 sums up what has been shipped, by status.
func query1(j *bobbin.Job, tables string) flow.Rows[string] {
	type item struct {
		Quantity int64     `parquet:"l_quantity,decimal(2:15)"`
		Price    int64     `parquet:"l_extendedprice,decimal(2:15)"`
		Discount int64     `parquet:"l_discount,decimal(2:15)"`
		Tax      int64     `parquet:"l_tax,decimal(2:15)"`
		Flag     string    `parquet:"l_returnflag"`
		Status   string    `parquet:"l_linestatus"`
		Shipped  time.Time `parquet:"l_shipdate"`
	}
	type group struct{ Flag, Status string }
	type sums struct {
		Quantity, Price, Discounted, Discount, Count int64
		Charged                                      wide
	}
	type result = flow.Pair[group, sums]

	last := date(1998, 9, 2)
	items := flow.Read(j, table[item](tables, "lineitem")).Where(func(i item) bool { return !i.Shipped.After(last) })
	results := flow.Aggregate(flow.By(items, func(i item) group { return group{i.Flag, i.Status} }),
		func(s *sums, i item) {
			discounted := i.Price * (100 - i.Discount)
			s.Quantity += i.Quantity
			s.Price += i.Price
			s.Discounted += discounted
			s.Discount += i.Discount
			s.Count++
			s.Charged = s.Charged.plus(wide{Low: uint64(discounted * (100 + i.Tax))})
		},
		func(a, b sums) sums {
			return sums{a.Quantity + b.Quantity, a.Price + b.Price, a.Discounted + b.Discounted, a.Discount + b.Discount,
				a.Count + b.Count, a.Charged.plus(b.Charged)}
		})
	return flow.Map(results.Sort(flow.Asc(func(r result) group { return r.Key })), func(r result) string {
		s := r.Value
		return line(r.Key.Flag, r.Key.Status, decimal(s.Quantity, 2), decimal(s.Price, 2), decimal(s.Discounted, 4),
			s.Charged.decimal(6), mean(s.Quantity, s.Count), mean(s.Price, s.Count), mean(s.Discount, s.Count), s.Count)
	})
}
