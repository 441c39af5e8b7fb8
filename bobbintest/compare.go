package bobbintest

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Floating-point addition depends on its order, which a combiner changes. Two numbers count as equal if they differ by
// no more than these shares of the larger one, or of 1 for a sum that has cancelled out.
const (
	doubleTolerance = 1e-9
	singleTolerance = 1e-4
	// A short number inside a string may be a float32, or may have been rounded for printing.
	shortTolerance, shortDigits = 1e-5, 9
)

// An output holds the records of a run by the task that wrote them. Records are compared, and not files,
// because files may be compressed or hold random marks, and some outputs make none.
type output map[string][]row

// A row is a copy of a record's key and value, with one field for each number or string in them.
type row []field

type field struct {
	text      string
	tolerance float64 // It is 0 unless the field is a floating-point number.
}

func (o output) recorder(source string) func(key, value any) {
	seen := map[uintptr]bool{}
	return func(key, value any) {
		o[source] = append(o[source], row(nil).with(reflect.ValueOf(key), seen).with(reflect.ValueOf(value), seen))
	}
}

// with appends the fields of v. seen holds the pointers that are being followed, so that a cycle ends.
func (r row) with(v reflect.Value, seen map[uintptr]bool) row {
	switch kind := v.Kind(); {
	case !v.IsValid() || (kind == reflect.Pointer || kind == reflect.Interface) && v.IsNil():
		return append(r, field{text: "nil"})
	case kind == reflect.Float32:
		return append(r, field{strconv.FormatFloat(v.Float(), 'g', -1, 32), singleTolerance})
	case kind == reflect.Float64:
		return append(r, field{strconv.FormatFloat(v.Float(), 'g', -1, 64), doubleTolerance})
	case kind == reflect.Bool || v.CanInt() || v.CanUint() || v.CanInterface() && v.Type().Implements(stringer):
		return append(r, field{text: fmt.Sprint(v)})
	case kind == reflect.String:
		return append(r, field{text: strings.Clone(v.String())})
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return append(r, field{text: string(v.Bytes())})
	case kind == reflect.Interface:
		return r.with(v.Elem(), seen)
	case kind == reflect.Pointer && !seen[v.Pointer()]:
		seen[v.Pointer()] = true
		defer delete(seen, v.Pointer())
		return r.with(v.Elem(), seen)
	case kind == reflect.Struct:
		for i := range v.NumField() {
			r = r.with(v.Field(i), seen)
		}
	case kind == reflect.Slice || kind == reflect.Array:
		for i := range v.Len() {
			r = r.with(v.Index(i), seen)
		}
	case kind == reflect.Map:
		byText := func(a, b reflect.Value) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) }
		for _, key := range slices.SortedFunc(v.Seq(), byText) {
			r = r.with(key, seen).with(v.MapIndex(key), seen)
		}
	}
	return r
}

var (
	stringer = reflect.TypeFor[fmt.Stringer]()
	numbers  = regexp.MustCompile(`-?\d+(\.\d+)?([eE][-+]?\d+)?`)
)

// matches reports whether two fields differ by no more than rounding.
func (f field) matches(other field) bool {
	return f.text == other.text || slices.Equal(numbers.Split(f.text, -1), numbers.Split(other.text, -1)) &&
		slices.EqualFunc(numbers.FindAllString(f.text, -1), numbers.FindAllString(other.text, -1), f.near)
}

func (f field) near(a, b string) bool {
	tolerance := cmp.Or(f.tolerance, doubleTolerance)
	switch {
	case a == b || f.tolerance == 0 && !strings.ContainsAny(a+b, ".eE"): // Whole numbers must be equal.
		return a == b
	case f.tolerance == 0 && max(digits(a), digits(b)) <= shortDigits:
		tolerance = shortTolerance
	}
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return errX == nil && errY == nil && math.Abs(x-y) <= tolerance*max(math.Abs(x), math.Abs(y), 1)
}

// digits counts a number's significant digits.
func digits(number string) int {
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	return len(strings.TrimLeft(strings.Replace(mantissa, ".", "", 1), "-0"))
}

// sorted puts each source's records in an order that rounding does not change: by all else first, and then by their fractions.
func (o output) sorted() output {
	type keyed struct {
		exact   string
		rounded []float64
		row     row
	}
	for _, rows := range o {
		all := make([]keyed, len(rows))
		for i, r := range rows {
			k := keyed{row: r}
			for _, f := range r {
				k.exact += "\x00" + numbers.ReplaceAllStringFunc(f.text, func(number string) string {
					if f.tolerance == 0 && !strings.ContainsAny(number, ".eE") {
						return number
					}
					x, _ := strconv.ParseFloat(number, 64) // One that is out of range sorts as infinity.
					k.rounded = append(k.rounded, float64(float32(x)))
					return ""
				})
			}
			all[i] = k
		}
		slices.SortFunc(all, func(a, b keyed) int {
			return cmp.Or(cmp.Compare(a.exact, b.exact), slices.Compare(a.rounded, b.rounded))
		})
		for i := range all {
			rows[i] = all[i].row
		}
	}
	return o
}

// differences shows the first records in which two runs differ. It is empty if none do.
func differences(a, b output, nameA, nameB string) string {
	const most = 3
	sources := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(sources)
	var shown []string
	for _, source := range slices.Compact(sources) {
		x, y := a[source], b[source]
		for i := 0; i < max(len(x), len(y)) && len(shown) < most; i++ {
			if i >= min(len(x), len(y)) || !slices.EqualFunc(x[i], y[i], field.matches) {
				const layout = "\nrecord %d of %s:\n  %s: %s\n  %s: %s"
				shown = append(shown, fmt.Sprintf(layout, i+1, source, nameA, show(x, i), nameB, show(y, i)))
			}
		}
	}
	return strings.Join(shown, "")
}

func show(rows []row, i int) string {
	if i >= len(rows) {
		return "no such record"
	}
	texts := make([]string, len(rows[i]))
	for j, f := range rows[i] {
		texts[j] = f.text
	}
	return fmt.Sprintf("%.200q", texts)
}
