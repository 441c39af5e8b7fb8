//go:build e2e

package flow

import (
	"fmt"
	"iter"
	"maps"

	"github.com/bobbin-mr/bobbin/flow"
)

type record struct {
	K *int64
	S string
	V int64
}

type rows = flow.Rows[record]

// A step is one operation, written twice. In the SQL, a and b are its inputs and N is its number.
type step struct {
	sql   string
	apply func(a, b rows, n int64) rows
}

func key(r record) *int64   { return r.K }
func text(r record) string  { return r.S }
func amount(r record) int64 { return r.V }

func byK(r rows) flow.Keyed[*int64, record] { return flow.By(r, key) }

var order = []flow.Order[record]{flow.Desc(amount), flow.Asc(text), flow.Desc(key)}

const orderSQL = "order by V desc, S, K desc nulls last"

// few keeps some rows of each key, so that a join of two skewed sides stays small.
func few(r rows) flow.Keyed[*int64, record] { return byK(byK(r).Top(2, order...)) }

func fewSQL(name string) string {
	return fmt.Sprintf("(from %s qualify row_number() over (partition by K %s) <= 2) %[1]s", name, orderSQL)
}

func joined(a, b *record) record {
	switch {
	case a == nil:
		return record{b.K, "right", b.V}
	case b == nil:
		return record{a.K, "left", a.V}
	}
	return record{a.K, b.S, (a.V + 3*b.V) % 1000}
}

func joinSQL(a, kind, b string) string {
	return fmt.Sprintf(`select coalesce(a.K, b.K), case when a.V is null then 'right' when b.V is null then 'left' else b.S end,
		coalesce((a.V + 3*b.V) %% 1000, a.V, b.V) from %s %s join %s on a.K = b.K`, a, kind, b)
}

func inner(a, b record) record        { return joined(&a, &b) }
func left(a record, b *record) record { return joined(&a, b) }

var steps = map[string]step{
	"where": {"from a where V % 4 != N", func(a, _ rows, n int64) rows {
		return a.Where(func(r record) bool { return r.V%4 != n })
	}},
	"nothing": {"from a where V < N", func(a, _ rows, n int64) rows { return a.Where(func(r record) bool { return r.V < n }) }},
	"map": {"select case when V % 7 != N then V % (N * 40) - 20 end, S, V from a", func(a, _ rows, n int64) rows {
		return flow.Map(a, func(r record) record {
			if r.K = nil; r.V%7 != n {
				r.K = new(r.V%(n*40) - 20)
			}
			return r
		})
	}},
	"flat map": {"select K, S, V + i from a, range(2) r(i) where i < V % 3", func(a, _ rows, _ int64) rows {
		return flow.FlatMap(a, func(r record) iter.Seq[record] {
			return func(yield func(record) bool) {
				for i := int64(0); i < r.V%3 && yield(record{r.K, r.S, r.V + i}); i++ {
				}
			}
		})
	}},
	"union":    {"from a union all from b", func(a, b rows, _ int64) rows { return flow.Union(a, b) }},
	"distinct": {"select distinct * from a", func(a, _ rows, _ int64) rows { return a.Distinct() }},
	"sum": {"select K, S, sum(V) % 1000 from a group by all", func(a, _ rows, _ int64) rows {
		sums := flow.Sum(flow.By(a, func(r record) record { return record{K: r.K, S: r.S} }), amount)
		return flow.Map(sums, func(p flow.Pair[record, int64]) record { return record{p.Key.K, p.Key.S, p.Value % 1000} })
	}},
	"mean": {"select K, '', floor(sum(V / 4) / count(*))::bigint from a group by all", func(a, _ rows, _ int64) rows {
		sums := flow.Fold(byK(a), func(r record) [2]float64 { return [2]float64{float64(r.V) / 4, 1} },
			func(a, b [2]float64) [2]float64 { return [2]float64{a[0] + b[0], a[1] + b[1]} })
		return flow.Map(sums, func(p flow.Pair[*int64, [2]float64]) record {
			return record{K: p.Key, V: int64(p.Value[0] / p.Value[1])}
		})
	}},
	"set": {"select K, '', count(distinct S) from a group by all", func(a, _ rows, _ int64) rows {
		type set = map[string]bool
		sets := flow.Fold(byK(a), func(r record) set { return set{r.S: true} }, func(a, b set) set { maps.Copy(a, b); return a })
		return flow.Map(sets, func(p flow.Pair[*int64, set]) record { return record{K: p.Key, V: int64(len(p.Value))} })
	}},
	"count": {"select null::bigint, '', count(*) from a", func(a, _ rows, _ int64) rows {
		return flow.Map(a.Count(), func(n int64) record { return record{V: n} })
	}},
	"groups": {"select K, max(S), count(*) from a group by all", func(a, _ rows, _ int64) rows {
		return flow.Groups(byK(a), func(k *int64, group iter.Seq[record], emit func(record)) {
			out := record{K: k}
			for r := range group {
				out.S, out.V = max(out.S, r.S), out.V+1
			}
			emit(out)
		})
	}},
	"sorted groups": {"select K, S, row_number() over (partition by K " + orderSQL + ") from a", func(a, _ rows, _ int64) rows {
		return flow.Groups(byK(a).Sorted(order[0], order[1]), func(k *int64, group iter.Seq[record], emit func(record)) {
			var n int64
			for r := range group {
				n++
				emit(record{k, r.S, n})
			}
		})
	}},
	"top": {"from a " + orderSQL + " limit N * 70", func(a, _ rows, n int64) rows { return a.Top(int(n*70), order...) }},
	"top by key": {"from a qualify row_number() over (partition by S " + orderSQL + ") <= N", func(a, _ rows, n int64) rows {
		return flow.By(a, text).Top(int(n), order...)
	}},
	"sort": {"from a", func(a, _ rows, _ int64) rows { return a.Sort(flow.Asc(key)) }},
	"join, left hot": {joinSQL("a", "", fewSQL("b")), func(a, b rows, _ int64) rows {
		return flow.Join(byK(a), few(b), inner)
	}},
	"join, right hot": {joinSQL(fewSQL("a"), "", "b"), func(a, b rows, _ int64) rows {
		return flow.Join(few(a), byK(b), inner)
	}},
	"left, left hot": {joinSQL("a", "left", fewSQL("b")), func(a, b rows, _ int64) rows {
		return flow.LeftJoin(byK(a), few(b), left)
	}},
	"left, right hot": {joinSQL(fewSQL("a"), "left", "b"), func(a, b rows, _ int64) rows {
		return flow.LeftJoin(few(a), byK(b), left)
	}},
	"full, left hot": {joinSQL("a", "full", fewSQL("b")), func(a, b rows, _ int64) rows {
		return flow.FullJoin(byK(a), few(b), joined)
	}},
	"full, right hot": {joinSQL(fewSQL("a"), "full", "b"), func(a, b rows, _ int64) rows {
		return flow.FullJoin(few(a), byK(b), joined)
	}},
	"semi": {"from a semi join b using (K)", func(a, b rows, _ int64) rows { return flow.SemiJoin(byK(a), byK(b)) }},
	"anti on two columns": {"from a anti join b using (K, S)", func(a, b rows, _ int64) rows {
		both := func(r record) record { return record{K: r.K, S: r.S} }
		return flow.AntiJoin(flow.By(a, both), flow.By(b, both))
	}},
	"lookup": {"select K, S, (select count(*) from b where b.S = a.S) from a", func(a, b rows, _ int64) rows {
		counts := flow.Lookup(flow.ByKey(flow.Count(flow.By(b, text))))
		return flow.Map(a.Using(counts), func(r record) record {
			found, _ := counts.Get(r.S)
			return record{r.K, r.S, found.Value}
		})
	}},
}
