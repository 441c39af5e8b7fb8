package parquetio

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

func schemaOf[T any]() (schema *parquet.Schema, err error) {
	if reflect.TypeFor[T]().Kind() == reflect.Struct {
		err = guarded(func() error { schema = parquet.SchemaOf(new(T)); return nil })
	}
	if err != nil {
		return nil, fmt.Errorf("%v %w", reflect.TypeFor[T](), err)
	}
	if schema == nil || len(schema.Fields()) == 0 {
		return nil, fmt.Errorf("parquetio needs a struct with exported fields, not %v", reflect.TypeFor[T]())
	}
	return schema, nil
}

// matchColumns pairs fields with columns, and passes each pair of leaves to visit with the column's path.
// It refuses what the library would silently fill with zeros, or cut down to fit.
func matchColumns(want, have parquet.Node, path []string, visit func(field parquet.Type, path []string)) error {
	if wanted, _ := element(want); wanted != nil {
		if held, steps := element(have); held != nil {
			return matchColumns(wanted, parquet.Required(held), slices.Concat(path, steps), visit)
		}
	}
	if want.Leaf() != have.Leaf() || want.Repeated() != have.Repeated() || want.Leaf() && !holds(want.Type(), have.Type()) {
		return fmt.Errorf("the column %s is %q, which does not fit the field's %q; change the field's type or `parquet` tag",
			strings.Join(path, "."), oneLine(have), oneLine(want))
	}
	if want.Leaf() {
		visit(want.Type(), path)
	}
	var names []string
	for _, column := range have.Fields() {
		names = append(names, column.Name())
	}
	for _, field := range want.Fields() {
		name, below := field.Name(), append(slices.Clip(path), field.Name())
		misspelt := slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
		if i := slices.Index(names, name); i >= 0 {
			if err := matchColumns(field, have.Fields()[i], below, visit); err != nil {
				return err
			}
		} else if !field.Optional() || misspelt || want.Repeated() && name == "element" {
			return fmt.Errorf("the file has no column %s, only %q; name one in a `parquet` tag", strings.Join(below, "."), names)
		}
	}
	return nil
}

// element finds what a list holds, under whatever names its writer chose. It is nil for anything but a list.
func element(list parquet.Node) (held parquet.Node, steps []string) {
	if _, ok := logical[*format.ListType](list.Type()); !ok || len(list.Fields()) != 1 {
		return nil, nil
	}
	repeated := list.Fields()[0]
	inner, name := repeated.Fields(), repeated.Name()
	if len(inner) != 1 || name == "array" || strings.HasSuffix(name, "_tuple") {
		return repeated, []string{name}
	}
	return inner[0], []string{name, inner[0].Name()}
}

func oneLine(n parquet.Node) string { return strings.Join(strings.Fields(n.String()), " ") }

// holds reports whether every value of a column survives in a field.
func holds(field, column parquet.Type) bool {
	from, to := column.Kind(), field.Kind()
	fieldScale, columnScale := scale(field), scale(column)
	switch {
	case unit(field) != 0:
		return tick(column) != 0
	case fieldScale != columnScale || !wideEnough(field, column):
		return false
	case from == parquet.FixedLenByteArray:
		_, isText := logical[*format.StringType](field) // the library would spell the bytes in hexadecimal
		return to == parquet.ByteArray && !isText || to == from && field.Length() == column.Length()
	}
	return from == to || from == parquet.Int32 && to == parquet.Int64 || from == parquet.Float && to == parquet.Double
}

// wideEnough compares the ranges of whole numbers. The library takes an unsigned top bit for a sign when it widens.
func wideEnough(field, column parquet.Type) bool {
	to, from := integer(field), integer(column)
	switch {
	case to == from:
		return true
	case from.IsSigned:
		return to.IsSigned && to.BitWidth > from.BitWidth
	}
	return from.BitWidth < 32 && to.BitWidth > from.BitWidth
}

func integer(t parquet.Type) format.IntType {
	if stated, ok := logical[*format.IntType](t); ok {
		return *stated
	}
	if t.Kind() == parquet.Int32 {
		return format.IntType{BitWidth: 32, IsSigned: true}
	}
	return format.IntType{BitWidth: 64, IsSigned: true}
}

func logical[L any](t parquet.Type) (l L, ok bool) {
	if annotation := t.LogicalType(); annotation != nil {
		l, ok = annotation.Value.(L)
	}
	return l, ok
}

func scale(t parquet.Type) int32 {
	if decimal, ok := logical[*format.DecimalType](t); ok {
		return decimal.Scale
	}
	return 0
}
