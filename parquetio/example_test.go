package parquetio_test

import (
	"context"
	"iter"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/parquetio"
)

type receipt struct {
	Shop  string `parquet:"shop"`
	Cents int64  `parquet:"cents"`
}

var takings = bobbin.Define("takings", func(j *bobbin.Job, day string) error {
	s := bobbin.NewShuffle(j, bobbin.String, bobbin.Long)
	s.Fold = bobbin.Add
	bobbin.Map(s, parquetio.Input[receipt]("/receipts/"+day), byShop)
	bobbin.Reduce(s, bobbin.TextOutput("/takings/"+day, bobbin.String, bobbin.Long), bobbin.Sum)
	return nil
})

func byShop(_ *bobbin.Task, receipts iter.Seq2[struct{}, receipt], emit func(string, int64)) error {
	for _, r := range receipts {
		emit(r.Shop, r.Cents)
	}
	return nil
}

// This program totals each shop's receipts, and reads only those two columns.
func Example() {
	bobbin.Main(func(ctx context.Context, c *bobbin.Client, _ []string) error {
		_, err := takings.Run(ctx, c, "2024-12-31")
		return err
	})
}
