package rowcodec

import (
	"bytes"
	"encoding"
	"encoding/binary"
	"math"
	"reflect"
	"unsafe"
)

// Decode overwrites the value at p with the one at the start of data, and returns the rest of data.
// The value shares no memory with data or with what was at p.
func (c *Codec) Decode(data []byte, p unsafe.Pointer) (rest []byte) {
	return c.decode(data, c.parts, p)
}

func damaged() { fail("the bytes of a row or key are damaged") }

func (c *Codec) decode(data []byte, all parts, base unsafe.Pointer) []byte {
	for i := range all {
		part := &all[i]
		p := unsafe.Add(base, part.offset)
		switch part.kind {
		case word:
			*(*int64)(p), data = CutInt(data)
		case text:
			var s []byte
			if s, data = c.cutString(data); part.size == 0 { // This is a whole key that is a []byte.
				*(*[]byte)(p) = append([]byte{}, s...)
			} else {
				*(*string)(p) = c.newString(s)
			}
		case instant:
			data = c.decodeTime(data, p)
		case signed, unsigned:
			var v int64
			v, data = CutInt(data)
			store(p, part, v)
		case float:
			data = c.decodeFloat(data, p, part.size)
		default:
			if c.depth++; c.depth > maxDepth {
				damaged()
			}
			data = c.decodeNested(data, part, p)
			c.depth--
		}
	}
	return data
}

// CutInt is the inverse of AppendInt.
func CutInt(data []byte) (v int64, rest []byte) {
	if len(data) == 0 {
		damaged()
	}
	first, data := int(data[0]), data[1:]
	n := first - lastSmall
	if first < 8 {
		n, v = 8-first, -1
	} else if n <= 0 {
		return int64(first - smallBias), data
	}
	if len(data) < n {
		damaged()
	}
	if cap(data) >= 8 {
		return v<<(8*n) | int64(binary.BigEndian.Uint64(data[:8])>>((64-8*n)&63)), data[n:]
	}
	for _, b := range data[:n] {
		v = v<<8 | int64(b)
	}
	return v, data[n:]
}

func store(p unsafe.Pointer, part *part, v int64) {
	switch part.size {
	case 1:
		*(*uint8)(p) = uint8(v)
	case 2:
		*(*uint16)(p) = uint16(v)
	case 4:
		*(*uint32)(p) = uint32(v)
	default:
		*(*int64)(p) = v
	}
}

func cut(data []byte, n int64) (head, rest []byte) {
	if n < 0 || n > int64(len(data)) {
		damaged()
	}
	return data[:n], data[n:]
}

func cutFlag(data []byte) (set bool, rest []byte) {
	flag, rest := cut(data, 1)
	return flag[0] != 0, rest
}

func (c *Codec) decodeFloat(data []byte, p unsafe.Pointer, size uintptr) []byte {
	head, rest := cut(data, 8)
	b := binary.BigEndian.Uint64(head)
	if c.use != Row && b>>63 == 0 {
		b = ^b
	} else if c.use != Row {
		b &^= 1 << 63
	}
	if size == 4 {
		*(*float32)(p) = float32(math.Float64frombits(b))
	} else {
		*(*float64)(p) = math.Float64frombits(b)
	}
	return rest
}

// cutString may return a part of data.
func (c *Codec) cutString(data []byte) (s, rest []byte) {
	if c.use == Row {
		n, rest := CutInt(data)
		return cut(rest, n)
	}
	for {
		head, rest := cut(data, int64(bytes.IndexByte(data, 0)))
		mark, rest := cut(rest, 2)
		switch {
		case mark[1] != 1:
			s, data = append(append(s, head...), 0), rest
		case s == nil:
			return head, rest
		default:
			return append(s, head...), rest
		}
	}
}

func (c *Codec) newString(b []byte) string {
	const chunkSize = 1024 // A string that is kept holds on to this much.
	if c.Allocated += len(b); len(b) <= 1 || len(b) > chunkSize/8 {
		return string(b)
	}
	if len(b) > cap(c.chunk)-len(c.chunk) {
		c.chunk = make([]byte, 0, chunkSize)
	}
	c.chunk = append(c.chunk, b...)
	return unsafe.String(&c.chunk[len(c.chunk)-len(b)], len(b))
}

func (c *Codec) allocate(t reflect.Type) reflect.Value {
	c.Allocated += int(t.Size())
	return reflect.New(t)
}

func (c *Codec) decodeNested(data []byte, part *part, p unsafe.Pointer) []byte {
	value := reflect.NewAt(part.goType, p).Elem()
	value.SetZero()
	var present bool
	switch part.kind {
	case pointer:
		if present, data = cutFlag(data); present {
			*(*unsafe.Pointer)(p) = c.allocate(part.goType.Elem()).UnsafePointer()
			data = c.decode(data, *part.elem, *(*unsafe.Pointer)(p))
		}
	case nullable:
		if present, data = cutFlag(data); present {
			value.Field(1).SetBool(true)
			data = c.decode(data, *part.elem, p)
		}
	case blob:
		if present, data = cutFlag(data); present {
			var b []byte
			b, data = c.cutString(data)
			*(*[]byte)(p), c.Allocated = append([]byte{}, b...), c.Allocated+len(b)
		}
	case slice:
		data = c.decodeSlice(data, part, value)
	case array:
		for i := range value.Len() {
			data = c.decode(data, *part.elem, value.Index(i).Addr().UnsafePointer())
		}
	case mapping:
		data = c.decodeMap(data, part, value)
	case dynamic:
		data = c.decodeDynamic(data, value)
	default:
		var text []byte
		text, data = c.cutString(data)
		if err := value.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText(bytes.Clone(text)); err != nil {
			fail("decoding a %v: %w", part.goType, err)
		}
		c.Allocated += len(text)
	}
	return data
}

// decodeList calls start unless the list is nil, and then element for each element.
func (c *Codec) decodeList(data []byte, start func(), element func(data []byte) []byte) []byte {
	const mostEmpty = 1 << 24 // Elements such as struct{} take no bytes, so damage could ask for any number.
	n, data := CutInt(data)
	if n == 0 {
		return data
	}
	if start(); c.use == Row {
		if n < 0 || n > int64(len(data))+mostEmpty {
			damaged()
		}
		for range n - 1 {
			data = element(data)
		}
		return data
	}
	for more := true; more; {
		if more, data = cutFlag(data); more {
			data = element(data)
		}
	}
	return data
}

func (c *Codec) decodeSlice(data []byte, part *part, s reflect.Value) []byte {
	size := int(part.goType.Elem().Size())
	return c.decodeList(data, func() { s.Set(reflect.MakeSlice(part.goType, 0, 0)) }, func(data []byte) []byte {
		n := s.Len()
		s.Grow(1)
		s.SetLen(n + 1)
		c.Allocated += 2 * size
		return c.decode(data, *part.elem, unsafe.Add(s.UnsafePointer(), n*size))
	})
}

func (c *Codec) decodeMap(data []byte, part *part, m reflect.Value) []byte {
	const leastSlots, header = 8, 64
	key, value := reflect.New(part.goType.Key()), reflect.New(part.goType.Elem())
	size := int(part.goType.Key().Size()+part.goType.Elem().Size()) + 1
	start := func() {
		m.Set(reflect.MakeMap(part.goType))
		c.Allocated += header + leastSlots*size
	}
	return c.decodeList(data, start, func(data []byte) []byte {
		data = c.decode(c.decode(data, *part.key, key.UnsafePointer()), *part.elem, value.UnsafePointer())
		m.SetMapIndex(key.Elem(), value.Elem())
		c.Allocated += 2 * size
		return data
	})
}
