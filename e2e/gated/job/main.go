// Command job is the job that package gated steers: job [generic options] GATES IN OUT
//
// It reads lines of a key and a number, and writes each key with the count and the sum of its numbers.
// So a record that is lost or read twice changes the output.
//
// With -D gated.stages=true, a third stage stands between the maps and the reducers. With -D gated.session=true,
// the job writes to a session's temporary directory, and a second job copies that to OUT. The output is the same.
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
	Stages  bool // The definition sets this.
}

var job = bobbin.Define("gated", func(j *bobbin.Job, p params) error {
	s := bobbin.NewShuffle(j, bobbin.Text, bobbin.Long)
	first := s
	if _, p.Stages = j.Setting("gated.stages"); p.Stages {
		first = bobbin.NewShuffle(j, bobbin.Text, bobbin.Long)
		// Each task of the last stage must need the output of all those before it.
		first.Partition = func(key []byte, n int) int { return int(key[len(key)-2]) % n }
		bobbin.Reduce(first, s, p.passOn)
	}
	bobbin.Map(first, bobbin.Lines(p.In), p.parse)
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

func (p params) passOn(t *bobbin.Task, groups bobbin.Groups[[]byte, int64], emit func([]byte, int64)) error {
	first := true
	for key, numbers := range groups {
		for number := range numbers.All() {
			emit(key, number)
		}
		if first {
			if err := p.Gates.Pass(t, gate.Middle); err != nil {
				return err
			}
			first = false
		}
	}
	return nil
}

func (p params) total(t *bobbin.Task, groups bobbin.Groups[[]byte, int64], emit func(key, value []byte)) error {
	if !p.Stages { // A task that has taken such a step cannot run again with other input.
		t.OnCommit(func() error { return p.Gates.Pass(t, gate.Commit) })
	}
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
		p := params{Gates: gate.Dir(args[0]), In: args[1], Out: args[2]}
		if _, asked := c.Setting("gated.session"); asked {
			return runSession(ctx, c, p)
		}
		_, err := job.Run(ctx, c, p)
		return err
	})
}
