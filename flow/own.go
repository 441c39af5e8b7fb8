package flow

import (
	"reflect"
	"slices"
)

// An owner replaces the byte slices in a record, which its input has only lent, with copies.
type owner struct {
	lends map[reflect.Type]bool
	chunk []byte
}

// ownerOf returns nil for a type that can hold no byte slice.
func ownerOf(t reflect.Type) func(row) {
	o := &owner{lends: map[reflect.Type]bool{}}
	switch {
	case !o.mayLend(t):
		return nil
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return func(r row) { *(*[]byte)(r) = o.copyOf(*(*[]byte)(r)) }
	}
	return func(r row) { o.own(reflect.NewAt(t, r).Elem()) }
}

func (o *owner) mayLend(t reflect.Type) bool {
	lends, known := o.lends[t]
	if !known {
		lends = holdsBytes(t, nil)
		o.lends[t] = lends
	}
	return lends
}

func holdsBytes(t reflect.Type, within []reflect.Type) bool {
	if slices.Contains(within, t) {
		return false
	}
	switch within = append(within, t); t.Kind() {
	case reflect.Interface:
		return t.NumMethod() == 0 // One with methods, such as an error, may depend on its identity.
	case reflect.Slice:
		return t.Elem().Kind() == reflect.Uint8 || holdsBytes(t.Elem(), within)
	case reflect.Pointer, reflect.Array, reflect.Map:
		return holdsBytes(t.Elem(), within)
	case reflect.Struct:
		for f := range t.Fields() {
			if holdsBytes(f.Type, within) {
				return true
			}
		}
	}
	return false
}

// copyOf cuts short copies from a shared chunk, so that each does not cost an allocation.
func (o *owner) copyOf(b []byte) []byte {
	const chunkSize = 4096
	if len(b) == 0 || len(b) > chunkSize/4 {
		return slices.Clone(b)
	}
	if len(b) > cap(o.chunk)-len(o.chunk) {
		o.chunk = make([]byte, 0, chunkSize)
	}
	o.chunk = append(o.chunk, b...)
	return slices.Clip(o.chunk[len(o.chunk)-len(b):])
}

// own also copies whatever leads to a byte slice, since the input may reuse that too. v must be addressable.
func (o *owner) own(v reflect.Value) {
	t := v.Type()
	if !o.mayLend(t) || v.IsZero() {
		return
	}
	v = reflect.NewAt(t, v.Addr().UnsafePointer()).Elem() // This can be set even if it is an unexported field.
	switch t.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			o.own(v.Field(i))
		}
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			v.SetBytes(o.copyOf(v.Bytes()))
			return
		}
		v.Set(reflect.AppendSlice(reflect.MakeSlice(t, 0, v.Len()), v))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			o.own(v.Index(i))
		}
	case reflect.Pointer:
		v.Set(o.owned(v.Elem()).Addr())
	case reflect.Interface:
		if o.mayLend(v.Elem().Type()) {
			v.Set(o.owned(v.Elem()))
		}
	case reflect.Map:
		fresh := reflect.MakeMapWithSize(t, v.Len())
		for key, value := range v.Seq2() {
			fresh.SetMapIndex(key, o.owned(value))
		}
		v.Set(fresh)
	}
}

func (o *owner) owned(v reflect.Value) reflect.Value {
	fresh := reflect.New(v.Type()).Elem()
	fresh.Set(v)
	o.own(fresh)
	return fresh
}
