package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
)

// An input is a path, and what the checks need to know of it.
type input struct {
	path string

	// Text is some copies of some pieces, and no word spans two pieces.
	pieces [][]byte
	copies int

	records digest // This stands for the output, where the input is not such text.
}

func replicationSetting(replicas int) string { return fmt.Sprint("dfs.replication=", replicas) }

func dictionary() ([]byte, error) {
	file, err := os.Open("/usr/share/dictd/gcide.dict.dz")
	if err != nil {
		return nil, fmt.Errorf("install Debian's dict-gcide: %w", err)
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(text)
}

// textFile is whole copies of the dictionary, or its start if the size is less than one.
func textFile(root string, size int) (in input, err error) {
	text, err := dictionary()
	if err != nil {
		return in, err
	}
	in.copies = max(1, size/len(text))
	text = text[:min(size, len(text))]
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	in.pieces = [][]byte{text}
	in.path, err = store(root, fmt.Sprint("text-", size), func(path string) error {
		return create(path, func(w io.Writer) (err error) {
			for i := 0; i < in.copies && err == nil; i++ {
				_, err = w.Write(text)
			}
			return err
		})
	})
	return in, err
}

func oneLine(root string) (input, error) { return textFile(root, 1000) }

func largeText(root string) (input, error) { return textFile(root, *megabytes*1e6) }

func mediumText(root string) (input, error) { return textFile(root, *megabytes*1e6/8) }

func smallFiles(root string) (in input, err error) {
	const count, size = 200, 10_000
	text, err := dictionary()
	if err != nil {
		return in, err
	}
	in.copies, in.pieces = 1, slices.Collect(slices.Chunk(text[:count*size], size))
	in.path, err = store(root, "small-files", func(path string) (err error) {
		for i, piece := range in.pieces {
			err = errors.Join(err, createWith(fmt.Sprint(path, "/", i), piece))
		}
		return err
	})
	return in, err
}

// teraRecords keeps teragen's own checksum with the records, which saves a pass over them.
func teraRecords(root string) (in input, err error) {
	in.records.records = int64(*megabytes) * 1e6 / recordSize
	rows := fmt.Sprint(in.records.records)
	in.path, err = store(root, "teragen-"+rows, func(path string) error {
		teragen, err := cluster.BuildBinary("examples/teragen")
		if err != nil {
			return err
		}
		said, err := exec.Command(teragen, "-jt", "local", "-D", replicationSetting(*replication), rows, path).CombinedOutput()
		if err != nil {
			return fmt.Errorf("teragen: %w\n%s", err, said)
		}
		return createWith(path+"/_checksum", fmt.Append(nil, cluster.Counter(string(said), "CHECKSUM")))
	})
	if err != nil {
		return in, err
	}
	checksum, err := files.ReadFile(context.Background(), in.path+"/_checksum")
	if err == nil {
		in.records.checksum, err = strconv.ParseInt(string(checksum), 10, 64)
	}
	return in, err
}
