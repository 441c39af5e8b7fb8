package jsonio_test

import (
	"context"
	"iter"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/jsonio"
)

type request struct {
	Path   string `json:"path"`
	Status int    `json:"status"`
}

var failures = bobbin.Define("failures", func(j *bobbin.Job, day string) error {
	bobbin.MapOnly(j, jsonio.Input[request]("/requests/"+day), jsonio.Output[request]("/failures/"+day), keepFailures)
	return nil
})

func keepFailures(_ *bobbin.Task, requests iter.Seq2[struct{}, request], emit func(struct{}, request)) error {
	for none, r := range requests {
		if r.Status >= 500 {
			emit(none, r)
		}
	}
	return nil
}

// This program picks out a day's failed requests.
func Example() {
	bobbin.Main(func(ctx context.Context, c *bobbin.Client, _ []string) error {
		_, err := failures.Run(ctx, c, "2024-12-31")
		return err
	})
}
