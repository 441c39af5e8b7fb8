package main

import (
	"context"
	"io"
	"path/filepath"
	"sync"

	"github.com/bobbin-mr/bobbin/e2e/tpch"
)

func tpchTables(root string) (in input, err error) {
	in.path, err = storeOnce(root, "tpch-"+*scale, func(path string) error {
		return tpch.Generate(context.Background(), plainPath(path), *scale)
	})
	if err == nil && root == localRoot() {
		cacheTables.Do(func() { // Otherwise the first engine alone would wait for the disk.
			tables := concatenated(in.path)
			_, err = io.Copy(io.Discard, tables)
		})
	}
	return in, err
}

var cacheTables sync.Once

// checkAnswer wants the rows that DuckDB gives for a query on the input. They are kept beside the tables.
func checkAnswer(query string) func(input, engine) func(io.Reader) error {
	return func(input, engine) func(io.Reader) error {
		ctx := context.Background()
		var want []byte
		path, err := store(localRoot(), "tpch-"+*scale+"/_answers/tpch-"+query, func(path string) error {
			rows, err := tpch.Answer(ctx, filepath.Join(*dataDir, "tpch-"+*scale), tpch.SQL(query))
			if err != nil {
				return err
			}
			return createWith(path, []byte(rows))
		})
		if err == nil {
			want, err = files.ReadFile(ctx, path)
		}
		return func(output io.Reader) error {
			if err != nil {
				return err
			}
			got, err := io.ReadAll(output)
			if err != nil {
				return err
			}
			return tpch.Compare(string(got), string(want))
		}
	}
}
