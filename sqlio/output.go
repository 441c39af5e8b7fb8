package sqlio

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"reflect"
	"strings"

	"github.com/bobbin-mr/bobbin"
)

// A batch stays within what every common database takes in one statement.
const (
	batchParameters = 999
	batchBytes      = 1 << 20
)

// Output inserts each value as a row of a table that exists.
//
// Each attempt writes in one transaction, which commits when the attempt does, so one that fails or is killed leaves
// no rows. A task's rows are written twice only if its worker is lost between the database's commit and its own
// report; a unique key makes the job fail instead. If the job fails, the rows of finished tasks stay.
//
// Speculation is turned off, and so is restarting the ApplicationMaster, which would run finished tasks again.
func Output[T any](db Database, table string) bobbin.Output[struct{}, T] { return output[T]{db, table} }

type output[T any] struct {
	db    Database
	table string
}

func (o output[T]) connect(ctx context.Context) (*sql.DB, columns, error) {
	c, err := columnsOf[T]()
	if err := cmp.Or(err, checkName("the table", o.table)); err != nil {
		return nil, c, err
	}
	db, err := o.db.connect(ctx)
	return db, c, err
}

func (o output[T]) Check(ctx context.Context, e *bobbin.Env) error {
	db, columns, err := o.connect(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	e.Set("mapreduce.map.speculative", "false")
	e.Set("mapreduce.reduce.speculative", "false")
	e.Set("mapreduce.am.max-attempts", "1")
	return o.named(probe(ctx, db, "SELECT "+columns.list()+" FROM "+o.table))
}

func (o output[T]) named(err error) error {
	if err != nil {
		return fmt.Errorf("output %s: %w", o.table, err)
	}
	return nil
}

func (o output[T]) Open(t *bobbin.Task) (bobbin.Writer[struct{}, T], error) {
	db, columns, err := o.connect(t.Context())
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { _ = db.Close() })
	tx, err := db.BeginTx(t.Context(), nil)
	if err != nil {
		return nil, o.named(err)
	}
	t.Cleanup(func() { _ = tx.Rollback() }) // it fails only if the transaction has ended anyway
	t.OnCommit(func() error { return o.named(tx.Commit()) })
	return &writer[T]{output: o, ctx: t.Context(), tx: tx, columns: columns, batchRows: o.db.batchRows(columns)}, nil
}

func (d Database) batchRows(c columns) int {
	if d.style() == ":1" {
		return 1 // before release 23, Oracle has no INSERT of several rows
	}
	return max(1, batchParameters/len(c.names))
}

func (d Database) insert(table string, c columns, rows int) string {
	tuples, parameters := make([]string, rows), make([]string, len(c.names))
	for row := range tuples {
		for i := range parameters {
			parameters[i] = d.parameter(row*len(parameters) + i + 1)
		}
		tuples[row] = "(" + strings.Join(parameters, ", ") + ")"
	}
	return "INSERT INTO " + table + " (" + c.list() + ") VALUES " + strings.Join(tuples, ", ")
}

type writer[T any] struct {
	output[T]
	ctx       context.Context
	tx        *sql.Tx
	columns   columns
	batchRows int

	values      []any // of the rows that have not been sent
	rows, bytes int

	statement     string // the last one, which the next batch can usually use
	statementRows int
}

func (w *writer[T]) Write(_ struct{}, record T) error {
	fields, borrowed := reflect.ValueOf(&record).Elem(), false
	for _, index := range w.columns.fields {
		field := fields.FieldByIndex(index).Interface()
		value, err := driver.DefaultParameterConverter.ConvertValue(field)
		if err != nil {
			// The driver may know the type, as with an array, but it cannot be copied here to wait for a batch.
			value, borrowed = field, true
		}
		switch v := value.(type) {
		case []byte:
			value, w.bytes = bytes.Clone(v), w.bytes+len(v)
		case string:
			w.bytes += len(v)
		}
		w.values = append(w.values, value)
	}
	if w.rows++; borrowed || w.rows == w.batchRows || w.bytes >= batchBytes {
		return w.flush()
	}
	return nil
}

func (w *writer[T]) flush() error {
	if w.rows == 0 {
		return nil
	}
	if w.rows != w.statementRows {
		w.statement, w.statementRows = w.db.insert(w.table, w.columns, w.rows), w.rows
	}
	_, err := w.tx.ExecContext(w.ctx, w.statement, w.values...)
	w.values, w.rows, w.bytes = w.values[:0], 0, 0
	return w.named(err)
}

func (w *writer[T]) Close() error { return w.flush() }
