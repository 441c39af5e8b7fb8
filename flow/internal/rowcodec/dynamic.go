package rowcodec

import (
	"encoding/json"
	"math/big"
	"reflect"
	"slices"
	"time"
)

// dynamicTypes are what an interface may hold: all that the formats' readers put in one. A type's place is stored.
var dynamicTypes = []reflect.Type{
	nil,
	reflect.TypeFor[bool](), reflect.TypeFor[string](), reflect.TypeFor[[]byte](), reflect.TypeFor[json.Number](),
	reflect.TypeFor[int](), reflect.TypeFor[int8](), reflect.TypeFor[int16](), reflect.TypeFor[int32](), reflect.TypeFor[int64](),
	reflect.TypeFor[uint](), reflect.TypeFor[uint8](), reflect.TypeFor[uint16](), reflect.TypeFor[uint32](),
	reflect.TypeFor[uint64](), reflect.TypeFor[float32](), reflect.TypeFor[float64](),
	reflect.TypeFor[time.Time](), reflect.TypeFor[time.Duration](), reflect.TypeFor[*big.Rat](), reflect.TypeFor[*big.Int](),
	reflect.TypeFor[[]any](), reflect.TypeFor[[]string](), reflect.TypeFor[map[string]any](), reflect.TypeFor[map[any]any](),
}

func (c *Codec) dynamicParts(t reflect.Type) parts {
	if known := c.known[t]; known != nil {
		return *known
	}
	all, _ := c.partsOf(t) // Each of the dynamic types can be encoded.
	return *all
}

func (c *Codec) appendDynamic(dst []byte, v any) []byte {
	t := reflect.TypeOf(v)
	place := slices.Index(dynamicTypes, t)
	if place < 0 {
		fail("an interface in a %v holds a %v, which cannot be stored; give the field that type", c.goType, t)
	}
	if dst = AppendInt(dst, int64(place)); t == nil {
		c.Null = true
		return dst
	}
	held := reflect.New(t)
	held.Elem().Set(reflect.ValueOf(v))
	return c.append(dst, c.dynamicParts(t), held.UnsafePointer())
}

func (c *Codec) decodeDynamic(data []byte, to reflect.Value) []byte {
	place, data := CutInt(data)
	if place < 0 || place >= int64(len(dynamicTypes)) {
		damaged()
	}
	if t := dynamicTypes[place]; t != nil {
		held := c.allocate(t)
		data = c.decode(data, c.dynamicParts(t), held.UnsafePointer())
		to.Set(held.Elem())
	}
	return data
}
