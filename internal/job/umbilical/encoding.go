package umbilical

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"reflect"
)

// A message is its fields in order, with no names or types, so a connection needs no state to read it. With gob, a master
// would keep about 50 KB of compiled types for each worker, and JSON would alter strings that are not UTF-8.
//
// Every number is a varint. A string, slice, map or pointer is a count and then so many items, and an empty one arrives as nil.

var errMalformed = errors.New("umbilical: a message is malformed; the client and the cluster may have different builds of bobbin")

func appendValue(b []byte, v reflect.Value) []byte {
	switch v.Kind() {
	case reflect.Bool, reflect.Pointer:
		if v.IsZero() {
			return append(b, 0)
		}
		if b = append(b, 1); v.Kind() == reflect.Pointer {
			b = appendValue(b, v.Elem())
		}
	case reflect.Int, reflect.Int32, reflect.Int64:
		b = binary.AppendUvarint(b, uint64(v.Int()))
	case reflect.Uint8, reflect.Uint64:
		b = binary.AppendUvarint(b, v.Uint())
	case reflect.Float64:
		b = binary.AppendUvarint(b, math.Float64bits(v.Float()))
	case reflect.String:
		b = append(binary.AppendUvarint(b, uint64(v.Len())), v.String()...)
	case reflect.Slice:
		if b = binary.AppendUvarint(b, uint64(v.Len())); holdsBytes(v) {
			return append(b, v.Bytes()...)
		}
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			b = appendValue(b, v.Index(i))
		}
	case reflect.Map:
		b = binary.AppendUvarint(b, uint64(v.Len()))
		for entry := v.MapRange(); entry.Next(); {
			b = appendValue(appendValue(b, entry.Key()), entry.Value())
		}
	case reflect.Struct:
		for i := range v.NumField() {
			b = appendValue(b, v.Field(i))
		}
	default:
		panic("umbilical: a message cannot hold a " + v.Type().String())
	}
	return b
}

func holdsBytes(slice reflect.Value) bool { return slice.Type().Elem().Kind() == reflect.Uint8 }

// A decoder gives only zeros after its first fault.
type decoder struct {
	rest []byte
	bad  bool
}

func (d *decoder) fail() { *d = decoder{bad: true} }

func (d *decoder) err() error {
	if d.bad || len(d.rest) > 0 {
		return errMalformed
	}
	return nil
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

// count refuses more items than there are bytes left, so that a wrong count cannot take all memory.
func (d *decoder) count() int {
	n := d.number()
	if n > uint64(len(d.rest)) {
		d.fail()
		return 0
	}
	return int(n)
}

// bytes returns a part of the message, which would keep all of it alive unless it is copied.
func (d *decoder) bytes() (b []byte) {
	if n := d.count(); n > 0 {
		b, d.rest = d.rest[:n], d.rest[n:]
	}
	return b
}

// fill sets v, which must be zero.
func (d *decoder) fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(d.number() != 0)
	case reflect.Pointer:
		if d.number() != 0 {
			v.Set(reflect.New(v.Type().Elem()))
			d.fill(v.Elem())
		}
	case reflect.Int, reflect.Int32, reflect.Int64:
		v.SetInt(int64(d.number()))
	case reflect.Uint8, reflect.Uint64:
		v.SetUint(d.number())
	case reflect.Float64:
		v.SetFloat(math.Float64frombits(d.number()))
	case reflect.String:
		v.SetString(string(d.bytes()))
	case reflect.Slice:
		if holdsBytes(v) {
			v.SetBytes(bytes.Clone(d.bytes()))
			return
		}
		n := d.count()
		v.Grow(n)
		v.SetLen(n)
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			d.fill(v.Index(i))
		}
	case reflect.Map:
		for range d.count() {
			if v.IsNil() {
				v.Set(reflect.MakeMap(v.Type()))
			}
			key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			d.fill(key)
			d.fill(value)
			v.SetMapIndex(key, value)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			d.fill(v.Field(i))
		}
	}
}

func (m *Message) append(b []byte) []byte { return appendValue(b, reflect.ValueOf(m).Elem()) }

func (m *Message) decode(b []byte) error {
	d := decoder{rest: b}
	d.fill(reflect.ValueOf(m).Elem())
	return d.err()
}
