// Package jsonio reads and writes JSON lines: one value on each line, mapped as by package encoding/json.
package jsonio

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/bobbin-mr/bobbin"
)

// Input reads a T from each line that is not blank. A line that does not hold one is a bad record; see
// [bobbin.Task.Skip]. The paths are as for [bobbin.Lines].
func Input[T any](paths ...string) bobbin.Input[struct{}, T] {
	return input[T]{bobbin.Delimited("", paths...)}
}

type input[T any] struct{ lines bobbin.Input[int64, []byte] }

func (in input[T]) Splits(ctx context.Context, e *bobbin.Env) ([]bobbin.Split, error) {
	return in.lines.Splits(ctx, e)
}

func (in input[T]) Read(ctx context.Context, e *bobbin.Env, s bobbin.Split, yield func(struct{}, T) bool) error {
	var failure error
	err := in.lines.Read(ctx, e, s, func(_ int64, line []byte) bool {
		if line = bytes.Trim(line, " \t"); len(line) == 0 {
			return true
		}
		var record T
		if err := decode(line, &record); err != nil {
			failure = e.Skip(err)
			return failure == nil
		}
		return yield(struct{}{}, record)
	})
	return cmp.Or(failure, err)
}

// decode refuses two things that Unmarshal would pass with a made-up value.
func decode(line []byte, record any) error {
	if !utf8.Valid(line) {
		return errors.New("the line is not UTF-8, as JSON must be; convert the file")
	}
	if string(line) == "null" {
		return errors.New("the line holds null, not a record")
	}
	err := json.Unmarshal(line, record)
	if _, malformed := errors.AsType[*json.SyntaxError](err); malformed {
		return fmt.Errorf("want one whole JSON record on each line, not %.60q: %w", line, err)
	}
	return err
}

// Output writes each value on a line of its own, to files such as part-r-00000.jsonl.
func Output[T any](dir string) bobbin.FileOutput[struct{}, T] {
	return bobbin.NewFileOutput(dir, bobbin.FileFormat[struct{}, T]{
		Extension:    ".jsonl",
		Compressible: true,
		NewWriter: func(_ *bobbin.Task, w io.Writer) (bobbin.Writer[struct{}, T], error) {
			encoder := json.NewEncoder(w)
			encoder.SetEscapeHTML(false)
			return writer[T]{encoder}, nil
		},
	})
}

type writer[T any] struct{ encoder *json.Encoder }

func (w writer[T]) Write(_ struct{}, record T) error { return w.encoder.Encode(&record) }

func (writer[T]) Close() error { return nil }
