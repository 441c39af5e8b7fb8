package csvio

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/jszwec/csvutil"
)

// errEmptyRow marks a row such as ",,", which spreadsheets leave, where it is not a valid record.
var errEmptyRow = errors.New("the row has no values")

// A decoder turns single rows into structs.
type decoder[T any] struct {
	columns []string // those of T
	header  []string // as the file has it

	row    bytes.Reader
	buffer *bufio.Reader
	parser *csv.Reader
	cells  parsedRow
	mapper *csvutil.Decoder
}

// parsedRow is a csvutil.Reader of the one row that it holds.
type parsedRow []string

func (r *parsedRow) Read() ([]string, error) { return *r, nil }

func newDecoder[T any](o Options) (*decoder[T], error) {
	columns, err := columnsOf[T](o)
	if err != nil {
		return nil, err
	}
	d := &decoder[T]{columns: columns, buffer: bufio.NewReader(nil)}
	d.parser = csv.NewReader(d.buffer)
	d.parser.Comma, d.parser.FieldsPerRecord, d.parser.ReuseRecord = o.separator(), -1, true
	if o.NoHeader {
		err = d.mapTo(columns)
	}
	return d, err
}

func (d *decoder[T]) needsHeader() bool { return d.mapper == nil }

func (d *decoder[T]) parse(row []byte) (err error) {
	d.row.Reset(row)
	d.buffer.Reset(&d.row)
	if d.cells, err = d.parser.Read(); err != nil {
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			err = syntax.Err // its line number does not count from the file's start
		}
		return fmt.Errorf("%w: %.100q, read with the separator %q", err, row, d.parser.Comma)
	}
	return nil
}

func (d *decoder[T]) setHeader(row []byte) error {
	// People who type a space after each separator do so in the header too. Elsewhere, spaces are data.
	separator := string(d.parser.Comma)
	n := bytes.Count(row, []byte(separator))
	d.parser.TrimLeadingSpace = n > 0 && !unicode.IsSpace(d.parser.Comma) && bytes.Count(row, []byte(separator+" ")) == n
	if err := d.parse(row); err != nil {
		return err
	}
	d.header = slices.Clone(d.cells)
	names := make([]string, len(d.header))
	for _, column := range d.columns {
		switch found := d.find(column); {
		case len(found) == 1 && names[found[0]] == "":
			names[found[0]] = column
		case len(found) > 0:
			return fmt.Errorf("the header %.200q is ambiguous about the column %q", row, column)
		case !utf8.Valid(row):
			return fmt.Errorf("the header has no column %q, and is not UTF-8; convert the file", column)
		default:
			return fmt.Errorf("the first line, %.200q, has no column %q; it must be the header, with %q between names (see csvio.Options)",
				row, column, d.parser.Comma)
		}
	}
	return d.mapTo(names)
}

// find lists a column's places in the header. Letter case matters only if it tells several apart.
func (d *decoder[T]) find(column string) []int {
	var exact, folded []int
	for i, name := range d.header {
		if name = strings.TrimSpace(name); name == column {
			exact = append(exact, i)
		} else if strings.EqualFold(name, column) {
			folded = append(folded, i)
		}
	}
	if len(exact) > 0 {
		return exact
	}
	return folded
}

func (d *decoder[T]) mapTo(names []string) (err error) {
	if d.mapper, err = csvutil.NewDecoder(&d.cells, names...); err == nil {
		d.mapper.Map = trimUnlessText
		d.mapper.WithUnmarshalers(csvutil.UnmarshalFunc(parseTime))
	}
	return err
}

// parseTime takes ISO 8601 as databases and spreadsheets write it. Other orders of day and month are ambiguous.
func parseTime(cell []byte, t *time.Time) (err error) {
	text := strings.Replace(strings.TrimSpace(string(cell)), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateOnly, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04"} {
		if *t, err = time.Parse(layout, text); err == nil {
			return nil
		}
	}
	return fmt.Errorf("%.40q is not a time such as 2024-12-31 or 2024-12-31 23:59:00+01:00", cell)
}

func trimUnlessText(cell, _ string, zero any) string {
	switch zero.(type) {
	case int, int8, int16, int32, int64, uint, uint8, uint16, uint32, uint64, float32, float64, bool:
		return strings.TrimSpace(cell)
	}
	return cell
}

func (d *decoder[T]) decode(row []byte) (record T, err error) {
	if err := d.parse(row); err != nil {
		return record, err
	}
	if len(d.header) > 1 && slices.Equal(d.cells, d.header) {
		return record, errors.New("the header is repeated, as in files that were joined; give them as separate files")
	}
	switch err = d.mapper.Decode(&record); {
	case err == nil:
	case strings.TrimSpace(strings.Join(d.cells, "")) == "":
		err = errEmptyRow
	case errors.Is(err, csvutil.ErrFieldCount):
		err = fmt.Errorf("want %d values, but the row has %d: %.100q", len(d.mapper.Header()), len(d.cells), row)
	default:
		if unfit, ok := errors.AsType[*csvutil.UnmarshalTypeError](err); ok && unfit.Value == "" {
			err = fmt.Errorf("%w; make the field a pointer, or tag it omitempty", err)
		}
	}
	return record, err
}
