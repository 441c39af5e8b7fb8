package csvio

import (
	"encoding/csv"
	"io"

	"github.com/jszwec/csvutil"

	"github.com/bobbin-mr/bobbin"
)

// Output writes each value as a row, to files such as part-r-00000.csv. Each file has a header of its own.
func Output[T any](dir string, o Options) bobbin.FileOutput[struct{}, T] {
	return bobbin.NewFileOutput(dir, bobbin.FileFormat[struct{}, T]{
		Extension:    ".csv",
		Compressible: true,
		Check: func(*bobbin.Env) error {
			_, err := columnsOf[T](o)
			return err
		},
		NewWriter: func(_ *bobbin.Task, file io.Writer) (bobbin.Writer[struct{}, T], error) {
			rows := rowWriter{csv.NewWriter(file), file}
			rows.Comma = o.separator()
			w := writer[T]{rows, csvutil.NewEncoder(rows)}
			if w.encoder.AutoHeader = false; o.NoHeader {
				return w, nil
			}
			return w, w.encoder.EncodeHeader(new(T))
		},
	})
}

type writer[T any] struct {
	rows    rowWriter
	encoder *csvutil.Encoder
}

func (w writer[T]) Write(_ struct{}, record T) error { return w.encoder.Encode(&record) }

func (w writer[T]) Close() error {
	w.rows.Flush()
	return w.rows.Error()
}

// rowWriter quotes a lone empty value, which would otherwise be a blank line, and be lost to any reader.
type rowWriter struct {
	*csv.Writer
	file io.Writer
}

func (w rowWriter) Write(cells []string) error {
	if len(cells) != 1 || cells[0] != "" {
		return w.Writer.Write(cells)
	}
	w.Flush()
	_, err := io.WriteString(w.file, "\"\"\n")
	return err
}
