package flow

import (
	"fmt"
	"reflect"
	"strings"
	"time"
)

const longestShown = 300

// show prints the start of a value for a message. Package fmt would print addresses for pointers, and all of a huge value.
func show(v reflect.Value) string {
	text := string(appendValue(nil, v, 0))
	if len(text) > longestShown {
		return strings.ToValidUTF8(text[:longestShown], "") + "..."
	}
	return text
}

func appendValue(dst []byte, v reflect.Value, depth int) []byte {
	if len(dst) > longestShown || depth > longestShown {
		return dst
	}
	list := func(n int, item func(i int)) []byte {
		dst = append(dst, '{')
		for i := 0; i < n && len(dst) <= longestShown; i++ {
			if i > 0 {
				dst = append(dst, ' ')
			}
			item(i)
		}
		return append(dst, '}')
	}
	switch kind := v.Kind(); {
	case kind == reflect.Pointer || kind == reflect.Interface:
		if v.IsNil() {
			return append(dst, "nil"...)
		}
		return appendValue(dst, v.Elem(), depth+1)
	case kind == reflect.String, kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return fmt.Appendf(dst, "%.*q", longestShown, v)
	case v.Type() == reflect.TypeFor[time.Time]() && v.CanAddr():
		return (*time.Time)(v.Addr().UnsafePointer()).AppendFormat(dst, time.RFC3339Nano)
	case kind == reflect.Struct:
		return list(v.NumField(), func(i int) { dst = appendValue(append(dst, v.Type().Field(i).Name+":"...), v.Field(i), depth+1) })
	case kind == reflect.Slice || kind == reflect.Array:
		return list(v.Len(), func(i int) { dst = appendValue(dst, v.Index(i), depth+1) })
	case kind == reflect.Map:
		entries := v.MapRange()
		return list(v.Len(), func(int) {
			entries.Next()
			dst = appendValue(append(appendValue(dst, entries.Key(), depth+1), ':'), entries.Value(), depth+1)
		})
	}
	return fmt.Append(dst, v)
}
