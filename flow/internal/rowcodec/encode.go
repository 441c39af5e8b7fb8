package rowcodec

import (
	"bytes"
	"encoding"
	"encoding/binary"
	"math"
	"math/bits"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// maxDepth stops a value that points to itself.
const maxDepth = 10_000

type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// Append appends the encoding of the value at p.
func (c *Codec) Append(dst []byte, p unsafe.Pointer) []byte { return c.append(dst, c.parts, p) }

func (c *Codec) append(dst []byte, all parts, base unsafe.Pointer) []byte {
	for i := range all {
		part := &all[i]
		p := unsafe.Add(base, part.offset)
		switch part.kind {
		case word:
			dst = AppendInt(dst, *(*int64)(p))
		case text:
			dst = c.appendString(dst, *(*string)(p))
		case instant:
			dst = c.appendTime(dst, p)
		case signed:
			spare := 64 - 8*part.size
			dst = AppendInt(dst, int64(load(p, part.size)<<spare)>>spare)
		case unsigned:
			dst = appendUint(dst, load(p, part.size))
		case float:
			dst = c.appendFloat(dst, p, part.size)
		default:
			if c.depth++; c.depth > maxDepth {
				fail("a %v is nested more than %d deep, or points to itself", c.goType, maxDepth)
			}
			dst = c.appendNested(dst, part, p)
			c.depth--
		}
	}
	return dst
}

// AppendFlat is a quicker Append for many of the most common keys. It notes where each one ends.
func (c *Codec) AppendFlat(dst []byte, keys []unsafe.Pointer, ends []int) []byte {
	ends = ends[:len(keys)]
	if len(c.parts) == 1 && c.parts[0].kind == word {
		offset := c.parts[0].offset
		for i, key := range keys {
			dst = AppendInt(dst, *(*int64)(unsafe.Add(key, offset)))
			ends[i] = len(dst)
		}
		return dst
	}
	for i, key := range keys {
		for n := range c.parts {
			p := unsafe.Add(key, c.parts[n].offset)
			if c.parts[n].kind == word {
				dst = AppendInt(dst, *(*int64)(p))
			} else if s := *(*string)(p); len(s) == 1 && s[0] != 0 { // Flags are common enough to spare them the call.
				dst = append(dst, s[0], 0, 1)
			} else {
				dst = appendKeyString(dst, s)
			}
		}
		ends[i] = len(dst)
	}
	return dst
}

func load(p unsafe.Pointer, size uintptr) uint64 {
	switch size {
	case 1:
		return uint64(*(*uint8)(p))
	case 2:
		return uint64(*(*uint16)(p))
	case 4:
		return uint64(*(*uint32)(p))
	}
	return *(*uint64)(p)
}

// The first byte of an integer is the integer plus smallBias, or else says how many bytes follow.
const (
	leastSmall = -16
	mostSmall  = 223
	smallBias  = 24
	lastSmall  = mostSmall + smallBias
)

// AppendInt appends an integer as a Codec does.
func AppendInt(dst []byte, v int64) []byte {
	if uint64(v-leastSmall) <= mostSmall-leastSmall {
		return append(dst, byte(v+smallBias))
	}
	n := (bits.Len64(uint64(v^v>>63)) + 7) / 8
	first := byte(lastSmall + n)
	if v < 0 {
		first = byte(8 - n)
	}
	dst = binary.BigEndian.AppendUint64(append(dst, first), uint64(v)<<((64-8*n)&63))
	return dst[:len(dst)-8+n]
}

func appendUint(dst []byte, v uint64) []byte {
	if v > math.MaxInt64 {
		return binary.BigEndian.AppendUint64(append(dst, lastSmall+8), v)
	}
	return AppendInt(dst, int64(v))
}

func (c *Codec) appendFloat(dst []byte, p unsafe.Pointer, size uintptr) []byte {
	var f float64
	if size == 4 {
		f = float64(*(*float32)(p))
	} else {
		f = *(*float64)(p)
	}
	b := math.Float64bits(f)
	switch {
	case c.use == Row:
	case math.IsNaN(f):
		b = math.MaxUint64
	case f < 0:
		b = ^b
	default:
		b |= 1 << 63
	}
	return binary.BigEndian.AppendUint64(dst, b)
}

func (c *Codec) appendString(dst []byte, s string) []byte {
	if c.use == Row {
		return append(AppendInt(dst, int64(len(s))), s...)
	}
	return appendKeyString(dst, s)
}

func appendKeyString(dst []byte, s string) []byte {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	switch n, b := len(s), unsafe.Slice(unsafe.StringData(s), len(s)); {
	case n > 8:
		if strings.IndexByte(s, 0) < 0 {
			return append(append(dst, s...), 0, 1)
		}
	case n >= 4: // One word holds it, and shows whether it has a zero byte without a loop whose end is hard to predict.
		shift := uint(8*n-32) & 63
		first, last := uint64(binary.LittleEndian.Uint32(b)), uint64(binary.LittleEndian.Uint32(b[n-4:]))
		if both := first | last<<32; (both-ones)&^both&tops == 0 {
			return append(binary.LittleEndian.AppendUint64(dst, first|last<<shift)[:len(dst)+n], 0, 1)
		}
	}
	for i := range len(s) {
		if dst = append(dst, s[i]); s[i] == 0 {
			dst = append(dst, 0xFF)
		}
	}
	return append(dst, 0, 1)
}

func (c *Codec) appendNested(dst []byte, part *part, p unsafe.Pointer) []byte {
	switch part.kind {
	case pointer:
		return c.appendOptional(dst, part, *(*unsafe.Pointer)(p))
	case nullable:
		if !*(*bool)(unsafe.Add(p, part.goType.Field(1).Offset)) {
			p = nil
		}
		return c.appendOptional(dst, part, p)
	case blob:
		if b := *(*[]byte)(p); b != nil {
			return c.appendString(append(dst, 1), *(*string)(p))
		}
		return append(dst, 0)
	case slice:
		h, size := (*sliceHeader)(p), part.goType.Elem().Size()
		return c.appendList(dst, h.data == nil, h.len, func(dst []byte, i int) []byte {
			return c.append(dst, *part.elem, unsafe.Add(h.data, uintptr(i)*size))
		})
	case array:
		size := part.goType.Elem().Size()
		for i := range part.goType.Len() {
			dst = c.append(dst, *part.elem, unsafe.Add(p, uintptr(i)*size))
		}
		return dst
	case mapping:
		return c.appendMap(dst, part, reflect.NewAt(part.goType, p).Elem())
	case dynamic:
		return c.appendDynamic(dst, *(*any)(p))
	}
	text, err := reflect.NewAt(part.goType, p).Interface().(encoding.TextMarshaler).MarshalText()
	if err != nil {
		fail("encoding a %v: %w", part.goType, err)
	}
	return c.appendString(dst, string(text))
}

func (c *Codec) appendOptional(dst []byte, part *part, target unsafe.Pointer) []byte {
	if target == nil {
		c.Null = true
		return append(dst, 0)
	}
	return c.append(append(dst, 1), *part.elem, target)
}

func (c *Codec) appendList(dst []byte, isNil bool, n int, element func(dst []byte, i int) []byte) []byte {
	if isNil {
		return AppendInt(dst, 0)
	}
	if c.use == Row {
		dst = AppendInt(dst, int64(n)+1)
		for i := range n {
			dst = element(dst, i)
		}
		return dst
	}
	wasNull := c.Null // As in SQL, a list that holds a NULL is not NULL itself.
	dst = AppendInt(dst, 1)
	for i := range n {
		dst = element(append(dst, 1), i)
	}
	c.Null = wasNull
	return append(dst, 0)
}

// appendMap sorts the entries, because a task that runs again must write the same bytes.
func (c *Codec) appendMap(dst []byte, part *part, m reflect.Value) []byte {
	wasNull := c.Null
	key, value := reflect.New(part.goType.Key()), reflect.New(part.goType.Elem())
	entries := make([][]byte, 0, m.Len())
	var room []byte
	for it := m.MapRange(); it.Next(); {
		key.Elem().SetIterKey(it)
		value.Elem().SetIterValue(it)
		start := len(room)
		room = c.append(c.append(room, *part.key, key.UnsafePointer()), *part.elem, value.UnsafePointer())
		entries = append(entries, room[start:])
	}
	c.Null = wasNull
	slices.SortFunc(entries, bytes.Compare)
	return c.appendList(dst, m.IsNil(), len(entries), func(dst []byte, i int) []byte { return append(dst, entries[i]...) })
}
