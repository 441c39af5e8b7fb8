// A program in a module of its own, with an input and an output that use only the public API.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/bobbin-mr/bobbin"
)

// squares yields the squares of the numbers below it, two to a split.
type squares int64

func (n squares) Splits(context.Context, *bobbin.Env) (splits []bobbin.Split, err error) {
	for start := int64(0); start < int64(n); start += 2 {
		splits = append(splits, bobbin.Split{Path: "squares", Start: start, Length: min(2, int64(n)-start)})
	}
	return splits, nil
}

func (squares) Read(_ context.Context, e *bobbin.Env, s bobbin.Split, yield func(int64, int64) bool) error {
	for i := s.Start; i < s.Start+s.Length; i++ {
		if e.At(s.Path, i); !yield(-i, i*i) {
			break
		}
	}
	return nil
}

// equations writes "key = value" lines into a directory.
type equations string

func (dir equations) Check(ctx context.Context, e *bobbin.Env) error {
	return e.ClaimOutput(ctx, string(dir))
}

func (dir equations) Open(t *bobbin.Task) (bobbin.Writer[int64, int64], error) {
	file, err := t.Create(string(dir), t.PartName("equations"))
	return equationWriter{bufio.NewWriter(file), file}, err
}

type equationWriter struct {
	buffer *bufio.Writer
	file   io.Closer
}

func (w equationWriter) Write(key, value int64) error {
	_, err := fmt.Fprintln(w.buffer, key, "=", value)
	return err
}

func (w equationWriter) Close() error { return errors.Join(w.buffer.Flush(), w.file.Close()) }

var job = bobbin.Define("squares", func(j *bobbin.Job, out string) error {
	s := bobbin.NewShuffle(j, bobbin.Long, bobbin.Long)
	bobbin.Map(s, squares(5), nil)
	bobbin.Reduce(s, equations(out), nil)
	return nil
})

func main() {
	bobbin.Main(func(ctx context.Context, c *bobbin.Client, args []string) error {
		_, err := job.Run(ctx, c, args[0])
		return err
	})
}
