package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
)

// generated makes an input of lines, without their ends. The job must give each back with the suffix added.
func generated(root, name, suffix string, line func(to []byte, i uint64) []byte) (in input, err error) {
	write := func(w io.Writer) error {
		out, buffer := bufio.NewWriterSize(w, 1<<20), []byte(nil)
		in.records = digest{}
		for size := 0; size < *megabytes*1e6; size += len(buffer) + 1 {
			buffer = line(buffer[:0], uint64(in.records.records))
			in.records.add(append(buffer, suffix...))
			_, _ = out.Write(append(buffer, '\n')) // Flush has the error.
		}
		return out.Flush()
	}
	in.path, err = store(root, fmt.Sprint(name, "-", *megabytes), func(path string) error { return create(path, write) })
	if err == nil && in.records.records == 0 { // It was there already.
		err = write(io.Discard)
	}
	return in, err
}

// scattered appends a word that differs for each i, in no order.
func scattered(to []byte, i uint64) []byte { return fmt.Appendf(to, "%016x", i*0x9E3779B97F4A7C15) }

func distinctWords(root string) (input, error) { return generated(root, "distinct", "\t1", scattered) }

func prefixedWords(root string) (input, error) {
	prefix := bytes.Repeat([]byte("p"), 83)
	return generated(root, "prefix", "\t1", func(to []byte, i uint64) []byte { return scattered(append(to, prefix...), i) })
}

// hotKey gives nine lines in ten the same key.
func hotKey(root string) (input, error) {
	padding := bytes.Repeat([]byte("v"), 66)
	return generated(root, "hotkey", "", func(to []byte, i uint64) []byte {
		key := i
		if i%10 != 0 {
			key = 0
		}
		return append(scattered(append(scattered(to, key), '\t'), i), padding...)
	})
}

func largeValues(root string) (input, error) {
	value := bytes.Repeat([]byte("v"), 1e6)
	return generated(root, "largevalues", "", func(to []byte, i uint64) []byte {
		return append(append(scattered(to, i), '\t'), value...)
	})
}
