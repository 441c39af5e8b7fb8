// Package rowcodec turns Go values into bytes and back, for the rows and keys of package flow.
//
// A value's encoding tells where it ends. This is version 1, which saved rows use:
//
//	integer, bool      one byte from -16 to 223; otherwise a byte for the sign and length, then the value, big-endian
//	float              8 bytes
//	string             its length, then its bytes
//	pointer            00 for nil, else 01 and the value
//	slice, map         0 for nil, else its length plus one, then its elements; a map's are sorted by their encoded keys
//	time.Time          Unix seconds, nanoseconds, and the zone
//	interface          the number of its type among a few, then the value
//	array, struct      the elements or fields in order
//
// Keys differ, so that their bytes are equal and sort as the values do. A string ends with 00 01, and a 00 in it is
// followed by FF. Each element of a slice or map has 01 before it, and 00 follows the last. A time has no zone, -0 is 0,
// and all NaNs are one, which sorts last.
package rowcodec

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Version changes whenever the bytes of a row do.
const Version = 1

// A Use says what the bytes are for.
type Use uint8

// The uses.
const (
	Row   Use = iota // A value comes back exactly as it was.
	Key              // Equal values have equal bytes.
	Order            // The bytes also sort as the values do.
)

type kind uint8

const (
	word kind = iota // This is a signed integer of 8 bytes, the most common part by far.
	signed
	unsigned
	float
	text
	blob
	instant
	pointer
	nullable // This is one of the Null types of database/sql.
	slice
	array
	mapping
	dynamic
	marshaled
)

// A part is one piece of a value, with nested structs flattened.
type part struct {
	kind      kind
	offset    uintptr
	size      uintptr
	goType    reflect.Type
	key, elem *parts
}

type parts []part

// A Codec encodes the values of one type. It is not safe for concurrent use.
type Codec struct {
	// Lossy says that two keys may have the same bytes although a program could tell them apart.
	Lossy bool
	// Plain says that values hold no pointers.
	Plain bool
	// Null is set when a nil pointer or an SQL NULL is encoded. The caller clears it.
	Null bool
	// Allocated counts roughly how much memory the decoded values take.
	Allocated int

	use    Use
	parts  parts
	known  map[reflect.Type]*parts
	shape  strings.Builder
	depth  int
	chunk  []byte // Short strings are cut from this, so that each does not cost an allocation.
	zones  map[zone]*time.Location
	goType reflect.Type
}

// An Error is the panic value with which encoding and decoding fail.
type Error struct{ error }

func fail(format string, args ...any) { panic(Error{fmt.Errorf(format, args...)}) }

// New analyses a type, or says why its values cannot be encoded.
func New(t reflect.Type, use Use) (*Codec, error) {
	c := &Codec{Plain: true, use: use, known: map[reflect.Type]*parts{}, goType: t}
	if use != Row && t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8 {
		// Whether a piece cut from a line is nil or empty is an accident, so such a key counts as a string.
		c.parts, c.Plain, c.Lossy = parts{{kind: text, goType: t}}, false, true
		return c, nil
	}
	var err error
	if c.parts, err = c.analyse(nil, t, 0); err != nil {
		return nil, fmt.Errorf("%v: %w", t, err)
	}
	return c, nil
}

// IsFlat reports whether a value is a key of nothing but strings and 64-bit integers, as [Codec.AppendFlat] needs.
func (c *Codec) IsFlat() bool {
	return c.use != Row && !slices.ContainsFunc(c.parts, func(p part) bool { return p.kind != word && p.kind != text })
}

// Shape describes the type's structure. Types of the same shape can read each other's bytes.
func (c *Codec) Shape() string { return c.shape.String() }

var (
	timeType        = reflect.TypeFor[time.Time]()
	marshalerType   = reflect.TypeFor[encoding.TextMarshaler]()
	unmarshalerType = reflect.TypeFor[encoding.TextUnmarshaler]()
)

func (c *Codec) analyse(all parts, t reflect.Type, offset uintptr) (_ parts, err error) {
	p := part{offset: offset, size: t.Size(), goType: t}
	fmt.Fprint(&c.shape, t.Kind(), "(")
	defer c.shape.WriteString(")")
	switch k := t.Kind(); {
	case k >= reflect.Int && k <= reflect.Int64 && t.Size() == 8:
		p.kind = word
	case k >= reflect.Int && k <= reflect.Int64:
		p.kind = signed
	case k == reflect.Bool, k >= reflect.Uint && k <= reflect.Uint64:
		p.kind = unsigned
	case k == reflect.Float32, k == reflect.Float64:
		p.kind, c.Lossy = float, true
	case k == reflect.String:
		p.kind = text
	case k == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		p.kind = blob
		c.shape.WriteString("byte")
	case k == reflect.Struct && t.ConvertibleTo(timeType):
		p.kind, c.Lossy = instant, true
		c.shape.WriteString("time")
	case k == reflect.Struct && isOpaque(t) && c.use == Order, k == reflect.Map && c.use == Order:
		err = fmt.Errorf("%v has no order", t)
	case k == reflect.Struct && isOpaque(t):
		p.kind = marshaled
		c.shape.WriteString(t.String())
	case k == reflect.Struct && c.use != Row && isNullable(t):
		p.kind, c.Lossy = nullable, true
		p.elem, err = c.partsOf(t.Field(0).Type)
	case k == reflect.Struct:
		return c.analyseFields(all, t, offset)
	case k == reflect.Pointer:
		p.kind = pointer
		p.elem, err = c.partsOf(t.Elem())
	case k == reflect.Slice:
		p.kind = slice
		p.elem, err = c.partsOf(t.Elem())
	case k == reflect.Array:
		p.kind = array
		fmt.Fprint(&c.shape, t.Len())
		p.elem, err = c.partsOf(t.Elem())
	case k == reflect.Map:
		p.kind = mapping
		if p.key, err = c.partsOf(t.Key()); err == nil {
			p.elem, err = c.partsOf(t.Elem())
		}
	case k == reflect.Interface && t.NumMethod() == 0 && c.use != Order:
		p.kind, c.Lossy = dynamic, true
	default:
		err = fmt.Errorf("%v cannot be stored or compared; use numbers, strings, times, "+
			"and pointers, slices, maps and structs of those", t)
	}
	c.Plain = c.Plain && (p.kind <= float || p.kind == array)
	return append(all, p), err
}

func (c *Codec) analyseFields(all parts, t reflect.Type, offset uintptr) (_ parts, err error) {
	for f := range t.Fields() {
		c.shape.WriteString(f.Name)
		if c.use == Order && f.Tag.Get("bobbin") != "" {
			err = errors.New("flow does not read bobbin tags; give each field its own flow.Asc or flow.Desc")
		} else {
			all, err = c.analyse(all, f.Type, offset+f.Offset)
		}
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", f.Name, err)
		}
	}
	return all, nil
}

// partsOf analyses each type once, so that a type may contain itself.
func (c *Codec) partsOf(t reflect.Type) (_ *parts, err error) {
	if known := c.known[t]; known != nil {
		fmt.Fprint(&c.shape, "again ", t.Kind(), t.Name())
		return known, nil
	}
	fresh := new(parts)
	c.known[t] = fresh
	*fresh, err = c.analyse(nil, t, 0)
	return fresh, err
}

// isOpaque tells a type such as big.Rat or netip.Addr, whose fields are its own business. One with a field that is
// exported or embedded is not, since its methods may be those of that field alone.
func isOpaque(t reflect.Type) bool {
	for f := range t.Fields() {
		if f.IsExported() || f.Anonymous {
			return false
		}
	}
	return reflect.PointerTo(t).Implements(marshalerType) && reflect.PointerTo(t).Implements(unmarshalerType)
}

func isNullable(t reflect.Type) bool {
	return t.PkgPath() == "database/sql" && t.NumField() == 2 && t.Field(1).Name == "Valid"
}
