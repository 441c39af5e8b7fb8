package flow

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/flow/internal/rowcodec"
)

// A Query is a kind of job that gives rows to the program that runs it.
type Query[P, T any] struct{ job *bobbin.Def[request[P]] }

type request[P any] struct {
	Params    P
	Dir       string
	PublicKey []byte
}

// NewQuery is [bobbin.Define] for a job whose rows the program collects. Call it at package level.
// The job may write outputs too.
func NewQuery[P, T any](name string, build func(*bobbin.Job, P) Rows[T]) *Query[P, T] {
	s := newStep("Collect")
	return &Query[P, T]{bobbin.Define(name, func(j *bobbin.Job, r request[P]) error {
		save[T](s, build(j, r.Params).node(), r.Dir, sealingFor(r.PublicKey))
		return nil
	})}
}

// Explain is [bobbin.Def.Explain] for a query.
func (q *Query[P, T]) Explain(ctx context.Context, c *bobbin.Client, params P) (string, error) {
	return q.job.Explain(ctx, c, request[P]{Params: params, Dir: "collected"})
}

// mostCollected stops a program from filling its machine's memory by mistake, as spark.driver.maxResultSize does.
const mostCollected = 1 << 30

// Collect runs the job and returns its rows, in order if they have one. They may take 1 GiB at most.
// They pass, encrypted, through the temporary directory of a session: c's if it is one, or else one for this job alone.
func (q *Query[P, T]) Collect(ctx context.Context, c *bobbin.Client, params P) (rows []T, err error) {
	s, err := c.Session(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	dir := s.TempDir()
	key, err := kem.GenerateKey()
	if err != nil {
		return nil, err
	}
	if _, err := q.job.Run(ctx, s, request[P]{Params: params, Dir: dir, PublicKey: key.PublicKey().Bytes()}); err != nil {
		return nil, err
	}
	codec, err := rowcodec.New(reflect.TypeFor[T](), rowcodec.Row)
	if err != nil {
		return nil, err
	}
	var (
		rowSize = int(reflect.TypeFor[T]().Size())
		files   = opener{key: key}
		stopped error
	)
	err = bobbin.Read(ctx, s, savedInput(dir), func(stamp int32, sealed []byte) bool {
		encoded, isRow, err := files.open(stamp, sealed)
		if stopped = err; isRow {
			rows = append(rows, *new(T))
			codec.Decode(encoded, row(&rows[len(rows)-1]))
		}
		if len(rows)*rowSize+codec.Allocated > mostCollected {
			stopped = fmt.Errorf("the rows of %s take more than 1 GiB; write them to an output instead", q.job.Name())
		}
		return stopped == nil
	})
	if err := errors.Join(err, stopped, s.RemoveAll(ctx, dir)); err != nil {
		return nil, err
	}
	return rows, nil
}
