package main

import (
	"strings"
	"time"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/flow"
)

// query9 finds the profit on green parts, by the supplier's nation and the year.
func query9(j *bobbin.Job, tables string) flow.Rows[string] {
	type part struct {
		Key  int64  `parquet:"p_partkey"`
		Name string `parquet:"p_name"`
	}
	type nation struct {
		Key  int64  `parquet:"n_nationkey"`
		Name string `parquet:"n_name"`
	}
	type supplier struct {
		Key    int64 `parquet:"s_suppkey"`
		Nation int64 `parquet:"s_nationkey"`
	}
	type offer struct {
		Part     int64 `parquet:"ps_partkey"`
		Supplier int64 `parquet:"ps_suppkey"`
		Cost     int64 `parquet:"ps_supplycost,decimal(2:15)"`
	}
	type order struct {
		Key  int64     `parquet:"o_orderkey"`
		Date time.Time `parquet:"o_orderdate"`
	}
	type item struct {
		Order    int64 `parquet:"l_orderkey"`
		Part     int64 `parquet:"l_partkey"`
		Supplier int64 `parquet:"l_suppkey"`
		Quantity int64 `parquet:"l_quantity,decimal(2:15)"`
		Price    int64 `parquet:"l_extendedprice,decimal(2:15)"`
		Discount int64 `parquet:"l_discount,decimal(2:15)"`
	}
	type source struct{ Part, Supplier int64 }
	type supply struct {
		source
		Cost, Nation int64
	}
	type sale struct{ Order, Nation, Profit int64 }
	type group struct{ Nation, Year int64 }
	type profit = flow.Pair[group, int64]
	type result struct {
		Nation       string
		Year, Profit int64
	}

	green := flow.Read(j, table[part](tables, "part")).Where(func(p part) bool { return strings.Contains(p.Name, "green") })
	offers := flow.SemiJoin(
		flow.By(flow.Read(j, table[offer](tables, "partsupp")), func(o offer) int64 { return o.Part }),
		flow.By(green, func(p part) int64 { return p.Key }))
	supplies := flow.Join(
		flow.By(offers, func(o offer) int64 { return o.Supplier }),
		flow.By(flow.Read(j, table[supplier](tables, "supplier")), func(s supplier) int64 { return s.Key }),
		func(o offer, s supplier) supply { return supply{source{o.Part, o.Supplier}, o.Cost, s.Nation} })
	sales := flow.Join(
		flow.By(flow.Read(j, table[item](tables, "lineitem")), func(i item) source { return source{i.Part, i.Supplier} }),
		flow.By(supplies, func(s supply) source { return s.source }),
		func(i item, s supply) sale {
			return sale{i.Order, s.Nation, i.Price*(100-i.Discount) - s.Cost*i.Quantity}
		})
	dated := flow.Join(
		flow.By(sales, func(s sale) int64 { return s.Order }),
		flow.By(flow.Read(j, table[order](tables, "orders")), func(o order) int64 { return o.Key }),
		func(s sale, o order) profit {
			return profit{Key: group{s.Nation, int64(o.Date.Year())}, Value: s.Profit}
		})
	results := flow.Join(
		flow.By(flow.Sum(flow.ByKey(dated), func(p profit) int64 { return p.Value }), func(p profit) int64 { return p.Key.Nation }),
		flow.By(flow.Read(j, table[nation](tables, "nation")), func(n nation) int64 { return n.Key }),
		func(p profit, n nation) result { return result{n.Name, p.Key.Year, p.Value} })
	sorted := results.Sort(flow.Asc(func(r result) string { return r.Nation }), flow.Desc(func(r result) int64 { return r.Year }))
	return flow.Map(sorted, func(r result) string { return line(r.Nation, r.Year, decimal(r.Profit, 4)) })
}
