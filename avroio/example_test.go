package avroio_test

import (
	"context"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/avroio"
)

type contact struct {
	ID    int64   `avro:"id"`
	Email *string `avro:"email"` // nil if null, or if an older file lacks it
}

var contacts = bobbin.Define("contacts", func(j *bobbin.Job, day string) error {
	j.Set("mapreduce.output.fileoutputformat.compress", "true")
	j.Set("avro.output.codec", "snappy")
	bobbin.MapOnly(j, avroio.Input[contact]("/users/"+day), avroio.Output[contact]("/contacts/"+day), nil)
	return nil
})

// This program copies two fields of each record to compressed files.
func Example() {
	bobbin.Main(func(ctx context.Context, c *bobbin.Client, _ []string) error {
		_, err := contacts.Run(ctx, c, "2024-12-31")
		return err
	})
}
