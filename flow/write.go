package flow

import (
	"github.com/bobbin-mr/bobbin"
)

// Write writes the rows to an output, such as a parquetio.Output. A job may write any number of outputs, and they all
// appear when it has succeeded.
func (r Rows[T]) Write(out bobbin.Output[struct{}, T]) { writeValues(newStep("Write"), r.node(), out) }

// WriteText writes a line for each row to a new directory, with tabs between the fields.
func (r Rows[T]) WriteText(dir string) {
	writeValues(newStep("WriteText"), r.node(), bobbin.TextOutput(dir, bobbin.Null, bobbin.Struct[T]()))
}

// WritePairs is [Rows.Write] for an output of keys and values. That may be a shuffle or a broadcast of the job API.
func WritePairs[K, V any](r Rows[Pair[K, V]], out bobbin.Output[K, V]) {
	write(newStep("WritePairs"), r.node(), out, func(in row) (K, V) { return (*Pair[K, V])(in).Key, (*Pair[K, V])(in).Value })
}

func writeValues[T any](s *step, n *node, out bobbin.Output[struct{}, T]) {
	write(s, n, out, func(in row) (struct{}, T) { return struct{}{}, *(*T)(in) })
}

func write[K, V any](s *step, n *node, out bobbin.Output[K, V], record func(row) (K, V)) {
	var current row // Every stage emits bytes, so the row goes round them.
	d := s.onRow(n.rowType)
	n.end(s, bobbin.Adapt(out, func(_, _ []byte) (K, V) { return record(current) }), func(t *task, rows producer) {
		t.eachRow(d, rows, func(in row) {
			current = in
			t.emit(nil, nil)
		})
	})
}
