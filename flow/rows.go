package flow

import (
	"errors"
	"iter"
	"reflect"
)

// Rows describes any number of values of type T, which may be spread over the cluster.
type Rows[T any] struct{ rows *node }

// A Pair is a key with its value.
type Pair[K, V any] struct {
	Key   K
	Value V
}

func (r Rows[T]) node() *node {
	if r.rows == nil {
		panic(errUnset)
	}
	return r.rows
}

// Where keeps the rows for which keep returns true.
func (r Rows[T]) Where(keep func(T) bool) Rows[T] {
	s, n := newStep("Where"), r.node()
	d := s.onRow(n.rowType)
	return Rows[T]{n.then(s, n.rowType, n.size.keeping(shrinkage), func(t *task, rows producer, next func(batch)) {
		var kept [mostRows]item
		rows(func(in batch) {
			t.begin(d, in)
			count := 0
			for i := range in {
				t.i, kept[count] = i, in[i]
				count += oneIf(keep(*(*T)(in[i].row)))
			}
			if count > 0 {
				next(kept[:count])
			}
		})
	})}
}

// oneIf is compiled without a branch, which the rows of a filter would make hard to predict.
func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// eachBatch calls f with each batch, and then passes on what f has given to out.
func (t *task) eachBatch(d *doing, rows producer, out *gatherer, f func(in batch)) {
	rows(func(in batch) {
		t.begin(d, in)
		f(in)
		out.flush()
	})
}

// Map gives what f makes of each row.
func Map[T, U any](r Rows[T], f func(T) U) Rows[U] {
	s, n := newStep("Map"), r.node()
	d, rowType := s.onRow(n.rowType), reflect.TypeFor[U]()
	return Rows[U]{n.then(s, rowType, n.size, func(t *task, rows producer, next func(batch)) {
		out := t.gather(rowType, next)
		t.eachBatch(d, rows, out, func(in batch) {
			for i := range in {
				t.i = i
				*(*U)(out.room()) = f(*(*T)(in[i].row))
				out.add(in[i].offset)
			}
		})
	})}
}

// TryMap is [Map] for a function that can fail, such as a parser. Before the first shuffle, a row for which it fails is a
// bad record, which bobbin.skip.max.records can let the job pass over. Otherwise the job fails.
func TryMap[T, U any](r Rows[T], f func(T) (U, error)) Rows[U] {
	s, n := newStep("TryMap"), r.node()
	d, uses := s.onRow(n.rowType), new(uses)
	return Rows[U]{n.derive(reflect.TypeFor[U](), n.size, func(to sink) {
		use := uses.add()
		n.feed(to.after(s, func(t *task, rows producer, next func(batch)) {
			out, engine := t.gather(reflect.TypeFor[U](), next), use(t)
			t.eachBatch(d, rows, out, func(in batch) {
				for i := range in {
					t.i = i
					var err error
					if *(*U)(out.room()), err = f(*(*T)(in[i].row)); err == nil {
						out.add(in[i].offset)
					} else if t.locate(); engine.Skip(err) != nil {
						t.Abort(err) // Skip has failed the attempt, with its own words.
					}
				}
			})
		}))
	})}
}

// FlatMap gives all the values that f makes of each row. For a slice, f can return [slices.Values] of it.
func FlatMap[T, U any](r Rows[T], f func(T) iter.Seq[U]) Rows[U] {
	s, n := newStep("FlatMap"), r.node()
	d := s.onRow(n.rowType)
	return Rows[U]{n.then(s, reflect.TypeFor[U](), n.size, func(t *task, rows producer, next func(batch)) {
		out := t.gather(reflect.TypeFor[U](), next)
		emit := emitter[U](out)
		yield := func(value U) bool { emit(value); return true }
		t.eachBatch(d, rows, out, func(in batch) {
			for i := range in {
				t.i = i
				if values := f(*(*T)(in[i].row)); values != nil {
					values(yield)
				}
			}
		})
	})}
}

// Union gives the rows of all its arguments, duplicates too.
func Union[T any](first Rows[T], others ...Rows[T]) Rows[T] {
	s, all := newStep("Union"), []*node{first.node()}
	united := all[0].derive(all[0].rowType, all[0].size, func(to sink) {
		for _, n := range all {
			n.feed(to)
		}
	})
	for _, other := range others {
		n := other.node()
		united.adopt(s, n)
		all, united.size = append(all, n), united.size.plus(n.size)
	}
	return Rows[T]{united}
}

// adopt notes that n's rows are made from other's too.
func (n *node) adopt(s *step, other *node) {
	if n.tables = union(n.tables, other.tables); other.job != n.job {
		s.refuse(n.job, errors.New("the rows are of another job; make them all inside the function given to Define"))
	}
}
