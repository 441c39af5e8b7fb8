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
	return Rows[T]{n.then(s, n.rowType, n.size.keeping(shrinkage), func(t *task, rows producer, next func(row)) {
		rows(func(in row) {
			if t.begin(d, in); keep(*(*T)(in)) {
				next(in)
			}
		})
	})}
}

// Map gives what f makes of each row.
func Map[T, U any](r Rows[T], f func(T) U) Rows[U] {
	s, n := newStep("Map"), r.node()
	return Rows[U]{mapped(s, n, f)}
}

func mapped[T, U any](s *step, n *node, f func(T) U) *node {
	d := s.onRow(n.rowType)
	return n.then(s, reflect.TypeFor[U](), n.size, func(t *task, rows producer, next func(row)) {
		var out U
		rows(func(in row) {
			t.begin(d, in)
			out = f(*(*T)(in))
			next(row(&out))
		})
	})
}

// TryMap is [Map] for a function that can fail, such as a parser. Before the first shuffle, a row for which it fails is a
// bad record, which bobbin.skip.max.records can let the job pass over. Otherwise the job fails.
func TryMap[T, U any](r Rows[T], f func(T) (U, error)) Rows[U] {
	s, n := newStep("TryMap"), r.node()
	d, uses := s.onRow(n.rowType), 0
	return Rows[U]{n.derive(reflect.TypeFor[U](), n.size, func(to sink) {
		uses++
		isFirst := uses == 1 // The stages of any later use meet the same bad records, which must count once.
		n.feed(to.after(s, func(t *task, rows producer, next func(row)) {
			var (
				out U
				err error
			)
			rows(func(in row) {
				t.begin(d, in)
				if out, err = f(*(*T)(in)); err == nil {
					next(row(&out))
				} else if isFirst || !t.maySkip() {
					if err := t.Skip(err); err != nil {
						t.Abort(err)
					}
				}
			})
		}))
	})}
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
	return Rows[U]{n.then(s, reflect.TypeFor[U](), n.size, func(t *task, rows producer, next func(row)) {
		emit := emitter[U](t, next)
		yield := func(value U) bool { emit(value); return true }
		rows(func(in row) {
			t.begin(d, in)
			if values := f(*(*T)(in)); values != nil {
				values(yield)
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
	return Rows[U]{n.then(s, reflect.TypeFor[U](), n.size, func(t *task, rows producer, next func(row)) {
		started := false
		all := func(yield func(T) bool) {
			if started {
				t.Abort(errRangedTwice)
			}
			started = true
			var last *T // The function broke out of its loop here, perhaps to return an error.
			t.unfinished++
			rows(func(in row) {
				if t.begin(d, in); last == nil && !yield(*(*T)(in)) {
					last, t.stopped = new(*(*T)(in)), true
				}
			})
			t.unfinished--
			t.begin(d, row(last))
		}
		t.begin(d, nil)
		if err := f(t.Task, all, emitter[U](t, next)); err != nil {
			t.Abort(err)
		}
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
