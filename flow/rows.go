package flow

import (
	"errors"
	"iter"
	"reflect"

	"github.com/bobbin-mr/bobbin"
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
	d, uses := s.onRow(n.rowType), 0
	return Rows[U]{n.derive(reflect.TypeFor[U](), n.size, func(to sink) {
		uses++
		isFirst := uses == 1 // The stages of any later use meet the same bad records, which must count once.
		n.feed(to.after(s, func(t *task, rows producer, next func(batch)) {
			out := t.gather(reflect.TypeFor[U](), next)
			t.eachBatch(d, rows, out, func(in batch) {
				for i := range in {
					t.i = i
					var err error
					if *(*U)(out.room()), err = f(*(*T)(in[i].row)); err == nil {
						out.add(in[i].offset)
					} else if isFirst || !t.maySkip() {
						t.skip(err)
					}
				}
			})
		}))
	})}
}

func (t *task) skip(cause error) {
	t.locate()
	if err := t.Skip(cause); err != nil {
		t.Abort(err)
	}
}

// maySkip is false unless the job asks to skip records. So by default a function that fails only now and then loses no row.
func (t *task) maySkip() bool {
	limit, _ := t.Env().Setting("bobbin.skip.max.records")
	return t.IsMap() && limit != "" && limit != "0"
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

var errRangedTwice = errors.New("the function can range over its rows only once; use iter.Pull to read them in parts")

// Each calls f once in each task, with that task's share of the rows, as Spark's mapPartitions does.
// It is the place for counters, and for whatever is costly to set up. f may range over the rows once.
func Each[T, U any](r Rows[T], f func(t *bobbin.Task, rows iter.Seq[T], emit func(U)) error) Rows[U] {
	s, n := newStep("Each"), r.node()
	d := s.onRow(n.rowType)
	return Rows[U]{n.then(s, reflect.TypeFor[U](), n.size, func(t *task, rows producer, next func(batch)) {
		out, started := t.gather(reflect.TypeFor[U](), next), false
		all := func(yield func(T) bool) {
			if started {
				t.Abort(errRangedTwice)
			}
			started = true
			var last batch // The function broke out of its loop here, perhaps to return an error.
			path := t.path
			t.unfinished++
			t.eachBatch(d, rows, out, func(in batch) {
				for i := 0; i < len(in) && last == nil; i++ {
					t.i = i
					if t.locate(); !yield(*(*T)(in[i].row)) {
						last, path, t.stopped = batch{{row: row(new(*(*T)(in[i].row))), offset: in[i].offset}}, t.path, true
					}
				}
			})
			t.unfinished--
			if t.begin(d, last); last != nil {
				t.path = path
			}
		}
		t.begin(d, nil)
		if err := f(t.Task, all, emitter[U](out)); err != nil {
			t.Abort(err)
		}
		out.flush()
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
