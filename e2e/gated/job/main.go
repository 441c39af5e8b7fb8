// Command job is the job that package gated steers: job [generic options] GATES IN OUT
//
// It reads lines of a key and a number, and writes each key with the count and the sum of its numbers.
// So a record that is lost or read twice changes the output.
package main

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"strconv"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/e2e/gated/gate"
)

type params struct {
	Gates   gate.Dir
	In, Out string
}

var job = bobbin.Define("gated", func(j *bobbin.Job, p params) error {
	s := bobbin.NewShuffle(j, bobbin.Text, bobbin.Long)
	bobbin.Map(s, bobbin.Lines(p.In), p.parse)
	bobbin.Reduce(s, bobbin.TextOutput(p.Out, bobbin.Text, bobbin.Text), p.total)
	return nil
})

func (p params) parse(t *bobbin.Task, lines iter.Seq2[int64, []byte], emit func([]byte, int64)) error {
	first := true
	for _, line := range lines {
		key, digits, _ := bytes.Cut(line, []byte(" "))
		number, err := strconv.ParseInt(string(digits), 10, 64)
		if err != nil {
			return err
		}
		emit(key, number)
		if first {
			if err := p.Gates.Pass(t, gate.Map); err != nil {
				return err
			}
			first = false
		}
	}
	return nil
}

func (p params) total(t *bobbin.Task, groups bobbin.Groups[[]byte, int64], emit func(key, value []byte)) error {
	t.OnCommit(func() error { return p.Gates.Pass(t, gate.Commit) })
	written := 0
	for key, numbers := range groups {
		var count, sum int64
		for number := range numbers.All() {
			count, sum = count+1, sum+number
		}
		emit(key, fmt.Appendf(nil, "%d %064d", count, sum))
		if written++; written == gate.KeysBeforeReduce {
			if err := p.Gates.Pass(t, gate.Reduce); err != nil {
				return err
			}
		}
	}
	return nil
}

func main() {
	bobbin.Main(func(ctx context.Context, c *bobbin.Client, args []string) error {
		_, err := job.Run(ctx, c, params{gate.Dir(args[0]), args[1], args[2]})
		return err
	})
}
