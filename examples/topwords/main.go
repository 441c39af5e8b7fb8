// Topwords finds the ten most common words of a text: topwords [generic options] IN OUT
package main

import (
	"context"
	"errors"
	"strings"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/flow"
)

type paths struct{ In, Out string }

var topWords = bobbin.Define("topwords", func(j *bobbin.Job, p paths) error {
	words := flow.FlatMap(flow.Lines(j, p.In), strings.FieldsSeq)
	counts := flow.Count(flow.ByRow(words))
	counts.Top(10, flow.Desc(func(c flow.Pair[string, int64]) int64 { return c.Value })).WriteText(p.Out)
	return nil
})

func main() {
	bobbin.Main(func(ctx context.Context, c *bobbin.Client, args []string) error {
		if len(args) != 2 {
			return errors.New("usage: topwords [-D name=value]... IN OUT")
		}
		return topWords.RunOrDetach(ctx, c, paths{args[0], args[1]})
	})
}
