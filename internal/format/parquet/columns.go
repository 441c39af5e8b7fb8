package parquet

import (
	"io"

	"github.com/bobbin-mr/bobbin/internal/format/column"
)

// OpenColumns is [Open] for code that reads other formats too.
func OpenColumns(source io.ReadSeeker, limit int64) (*column.File, error) {
	f, err := Open(source, limit)
	if err != nil {
		return nil, err
	}
	file := &column.File{
		Rows:  f.Rows,
		Stats: func(part int, t *column.Type) column.Stats { return f.Stats(f.Groups[part], t) },
	}
	file.Scan = func(wants func(*column.Type) bool, batchRows int) (column.Scan, error) {
		scanner := f.Scan(wants, batchRows)
		file.Prefetch = scanner.Prefetch
		return scanner.Batches, nil
	}
	for _, group := range f.Groups {
		file.Parts = append(file.Parts, column.Part{Start: group.Start, Middle: group.Middle})
	}
	return file, nil
}
