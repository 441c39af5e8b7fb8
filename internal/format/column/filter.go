package column

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"time"
	"unsafe"
)

// A Relation is a set of the ways in which a field can stand to a value.
type Relation uint8

// The relations. They are combined with |.
const (
	Below Relation = 1 << iota
	Same
	Above
	IsNaN // It has a relation of its own, because the bounds in statistics leave it out.
	IsNull
	anyValue = Below | Same | Above | IsNaN
)

// A Filter is a condition on rows. The zero Filter keeps all.
type Filter struct {
	column string
	accept Relation
	value  any
	either bool
	parts  []Filter
}

// Compare keeps the rows whose column stands to value in one of the accepted ways.
func Compare(column string, accept Relation, value any) Filter {
	return Filter{column: column, accept: accept, value: value}
}

// Combine keeps the rows that all parts keep, or with either, those that any part keeps.
func Combine(either bool, parts []Filter) Filter {
	return Filter{either: either, parts: slices.Clone(parts)}
}

// Stats are what a file says of a column in a row group or stripe. The zero Stats say nothing.
type Stats struct {
	// Bounds has two plain values: one that is at most the least, and one that is at least the greatest.
	// Strings are ordered by their unsigned bytes, and NaN does not count. It is nil if they are not known.
	Bounds   *Vector
	NoNulls  bool
	NoValues bool
	NoNaNs   bool
}

// A Matcher is a filter that is bound to a struct. It compares the values of fields, not the stored ones.
type Matcher struct {
	either bool
	parts  []*Matcher

	field   Field // The field, which may be a pointer.
	held    Field // The field or what it points to.
	accept  Relation
	compare func(at unsafe.Pointer) Relation
}

// NewMatcher binds a filter to the fields of a struct. For the zero Filter it returns nil, which keeps all.
func NewMatcher(filter Filter, t reflect.Type, key string) (*Matcher, error) {
	if filter.keepsAll() {
		return nil, nil
	}
	fields, err := Fields(t, key)
	if err != nil {
		return nil, err
	}
	return newMatcher(filter, fields)
}

// NewFieldMatcher is [NewMatcher] for a format that lists a struct's fields itself.
func NewFieldMatcher(filter Filter, fields []Field) (*Matcher, error) {
	if filter.keepsAll() {
		return nil, nil
	}
	return newMatcher(filter, fields)
}

func (f Filter) keepsAll() bool { return f.accept == 0 && !f.either && len(f.parts) == 0 }

func newMatcher(filter Filter, fields []Field) (*Matcher, error) {
	m := &Matcher{either: filter.either, accept: filter.accept}
	for _, part := range filter.parts {
		bound, err := newMatcher(part, fields)
		if err != nil {
			return nil, err
		}
		m.parts = append(m.parts, bound)
	}
	if m.accept == 0 {
		return m, nil
	}
	var names []string
	for _, f := range fields {
		names = append(names, f.Name)
	}
	matched, err := Match([]Field{{Name: filter.column, GoName: filter.column}}, names)
	if err != nil || matched[0] < 0 {
		return nil, fmt.Errorf("the filter names the column %s, but the struct has no field for it; the nearest is %q",
			filter.column, Nearest(filter.column, names))
	}
	m.field, m.held = fields[matched[0]], fields[matched[0]]
	if m.isPointer() {
		m.held = m.field.Pointee()
	}
	if m.accept == IsNull || m.accept == anyValue {
		m.compare = func(unsafe.Pointer) Relation { return Same }
		if !m.isPointer() {
			return nil, fmt.Errorf("the filter looks for NULL in the column %s, so its field must be a pointer", filter.column)
		}
	} else if m.compare = comparer(m.held.Type, reflect.ValueOf(filter.value)); m.compare == nil {
		return nil, fmt.Errorf("the filter cannot compare the column %s, whose field is of type %v, with the %T %v",
			filter.column, m.held.Type, filter.value, filter.value)
	}
	return m, nil
}

func (m *Matcher) isPointer() bool { return m.field.Type.Kind() == reflect.Pointer }

func relation(order int) Relation { return Below << (order + 1) }

// comparer returns nil unless the value is of the field's sort, and an integer field can hold it.
func comparer(t reflect.Type, value reflect.Value) func(unsafe.Pointer) Relation {
	if !value.IsValid() {
		return nil
	}
	switch kind := t.Kind(); {
	case t == timeType && value.Type() == timeType:
		with := value.Interface().(time.Time)
		return func(at unsafe.Pointer) Relation { return relation((*time.Time)(at).Compare(with)) }
	case t == reflect.TypeFor[big.Rat]() && value.Type() == reflect.PointerTo(t) && !value.IsNil():
		with := value.Interface().(*big.Rat)
		return func(at unsafe.Pointer) Relation { return relation((*big.Rat)(at).Cmp(with)) }
	case kind == reflect.String && value.Kind() == kind:
		return compareWith(value.String())
	case kind == reflect.Bool && value.Kind() == kind && value.Bool():
		return compareWith[uint8](1)
	case kind == reflect.Bool && value.Kind() == kind:
		return compareWith[uint8](0)
	case !isInteger(value.Type()) && !isFloat(value.Type()), value.CanFloat() && math.IsNaN(value.Float()):
		return nil
	case kind == reflect.Float32:
		return compareWith(float32(value.Convert(t).Float()))
	case kind == reflect.Float64:
		return compareWith(value.Convert(t).Float())
	case !isInteger(t):
		return nil
	}
	x := new(big.Rat)
	switch {
	case value.CanInt():
		x.SetInt64(value.Int())
	case value.CanUint():
		x.SetUint64(value.Uint())
	default:
		x = x.SetFloat64(value.Float())
	}
	with := reflect.New(t).Elem()
	switch {
	case x == nil || !x.IsInt() || !setInteger(with, x.Num(), 0):
		return nil
	case isUnsigned(t):
		return func(at unsafe.Pointer) Relation {
			return relation(cmp.Compare(reflect.NewAt(t, at).Elem().Uint(), with.Uint()))
		}
	case t.Size() == 8:
		return compareWith(with.Int())
	case t.Size() == 4:
		return compareWith(int32(with.Int()))
	case t.Size() == 2:
		return compareWith(int16(with.Int()))
	}
	return compareWith(int8(with.Int()))
}

func compareWith[T cmp.Ordered](with T) func(unsafe.Pointer) Relation {
	return func(at unsafe.Pointer) Relation {
		switch x := *(*T)(at); {
		case x < with:
			return Below
		case x > with:
			return Above
		case x == with:
			return Same
		}
		return IsNaN
	}
}

// Keep reports whether the filter keeps the struct at row.
func (m *Matcher) Keep(row unsafe.Pointer) bool { return m == nil || m.keep(row) }

func (m *Matcher) keep(row unsafe.Pointer) bool {
	if m.accept != 0 {
		return m.relationOf(unsafe.Add(row, m.field.Offset))&m.accept != 0
	}
	for _, part := range m.parts {
		if part.keep(row) == m.either {
			return m.either
		}
	}
	return !m.either
}

func (m *Matcher) relationOf(at unsafe.Pointer) Relation {
	if m.field.Type != m.held.Type {
		if at = *(*unsafe.Pointer)(at); at == nil {
			return IsNull
		}
	}
	return m.compare(at)
}

// mayKeep asks, for each comparison, which relations are possible.
func (m *Matcher) mayKeep(possible func(*Matcher) Relation) bool {
	switch {
	case m == nil:
		return true
	case m.accept != 0:
		return possible(m)&m.accept != 0
	}
	return slices.ContainsFunc(m.parts, func(part *Matcher) bool { return part.mayKeep(possible) == m.either }) == m.either
}

// MayKeepPartition reports whether the filter might keep any row in a directory with these partitions.
func (m *Matcher) MayKeepPartition(partitions []Partition) bool {
	return m.mayKeep(func(m *Matcher) Relation {
		f, value := m.field, allocate(m.field.Type, 1)
		f.Offset = 0
		matched, err := Match([]Field{f}, PartitionNames(partitions))
		if err != nil || matched[0] < 0 || partitions[matched[0]].Set(f, value) != nil {
			return anyValue | IsNull
		}
		return m.relationOf(value)
	})
}

func (m *Matcher) mayKeepColumns(columns map[string]*Type, statsOf func(*Type) Stats) bool {
	return m.mayKeep(func(m *Matcher) (possible Relation) {
		t := columns[m.field.Name]
		if t == nil {
			return anyValue | IsNull
		}
		stats := statsOf(t)
		if !stats.NoNulls && m.field.TakesNull() {
			possible = m.relationOf(allocate(m.field.Type, 1))
		} else if !stats.NoNulls && stats.NoValues {
			return anyValue // These are bad records, which must not pass unseen.
		}
		if !stats.NoValues {
			possible |= m.between(t, stats)
		}
		return possible
	})
}

// between converts the bounds as it would any value. That keeps their order, but for text made of other things
// and for the leap days that only the old calendar has.
func (m *Matcher) between(t *Type, stats Stats) Relation {
	convert, bounds := conversionOf(m.held, t), stats.Bounds
	if convert == nil || bounds == nil || m.held.Type.Kind() == reflect.String && t.Kind != String && t.Kind != Bytes ||
		m.held.Type.Kind() == reflect.Struct && t.Kind == String {
		return anyValue
	}
	if t.OldCalendar != nil {
		if first, err := t.Instant(bounds, 0); err != nil || first.Unix() < year1900+daySeconds {
			return anyValue
		}
	}
	bounds.Len = 2
	values := convertAll(convert, m.held.Type, bounds)
	if values == nil {
		return anyValue
	}
	least, greatest := m.compare(values), m.compare(unsafe.Add(values, m.held.Type.Size()))
	if least > greatest || greatest == IsNaN {
		return anyValue
	}
	possible := greatest<<1 - least
	if t.Kind == Float && isFloat(m.held.Type) && !stats.NoNaNs {
		possible |= IsNaN
	}
	return possible
}
