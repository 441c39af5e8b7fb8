package bobbin

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/bobbin-mr/bobbin/internal/hadoop/writable"
	"github.com/bobbin-mr/bobbin/internal/job/keyorder"
	"github.com/bobbin-mr/bobbin/internal/job/record"
)

// An Order compares keys, for [Shuffle.Sort] and [Shuffle.Group]. The zero Order is that of the key's codec.
type Order[K any] struct {
	bind func(*Codec[K]) (keyorder.Order, error)
}

// By orders keys by a part of them, or by anything computed from them, in the order of that part's codec.
// part must be a pure function.
func By[K, P any](codec Codec[P], part func(K) P) Order[K] {
	return Order[K]{func(keys *Codec[K]) (keyorder.Order, error) {
		if err := codec.check(); err != nil {
			return keyorder.Order{}, err
		}
		return keyorder.Projected(codec.order, codec.hash, func(dst, key []byte) []byte {
			return codec.encode(dst[:0], part(keys.mustDecode(key)))
		}), nil
	}}
}

// ByFields orders the keys of a [Struct] codec by their leading fields, which are named in order.
// It decodes nothing, so as a [Shuffle.Group] it is the fastest way to a secondary sort.
func ByFields[K any](names ...string) Order[K] {
	return Order[K]{func(keys *Codec[K]) (keyorder.Order, error) {
		if keys.leading == nil {
			return keyorder.Order{}, errors.New("ByFields needs keys with a Struct codec; use By")
		}
		cut, err := keys.leading(names)
		return byLeadingBytes(cut), err
	}}
}

// ByPrefix is [ByFields] for keys whose codec comes from [NewCodec]. It orders them by their first bytes, and length says
// how many of an encoded key's bytes count. One key's prefix must not be the start of a longer one, which holds if
// prefixes have a fixed length, begin with their length or end with a mark.
func ByPrefix[K any](length func(encoded []byte) int) Order[K] {
	return Order[K]{func(keys *Codec[K]) (keyorder.Order, error) {
		if keys.order.Layout != record.Raw {
			return keyorder.Order{}, errors.New("ByPrefix needs keys with a codec from NewCodec; use By")
		}
		return byLeadingBytes(func(key []byte) []byte { return key[:length(key)] }), nil
	}}
}

func byLeadingBytes(cut func(key []byte) []byte) keyorder.Order {
	return keyorder.Order{
		Order:   record.Order{Compare: func(a, b []byte) int { return bytes.Compare(cut(a), cut(b)) }},
		Hash:    func(key []byte) int32 { return writable.HashBytes(cut(key)) },
		Natural: true,
	}
}

// Compare orders keys by a function that returns a negative number, zero or a positive number.
// Both keys are decoded for each comparison, so prefer [By]. The function is called on several goroutines.
// With more than one reducer, the job must also say how to partition.
func Compare[K any](compare func(a, b K) int) Order[K] {
	return Order[K]{func(keys *Codec[K]) (keyorder.Order, error) {
		return keyorder.Order{Order: record.Order{Compare: func(a, b []byte) int {
			return compare(keys.mustDecode(a), keys.mustDecode(b))
		}}}, nil
	}}
}

// Reverse returns the opposite order.
func (o Order[K]) Reverse() Order[K] {
	return Order[K]{func(keys *Codec[K]) (keyorder.Order, error) {
		forward, err := o.boundTo(keys)
		if err != nil {
			return keyorder.Order{}, err
		}
		compare, prefix := forward.Comparer(), forward.Prefixer()
		return keyorder.Order{
			Order: record.Order{
				Compare: func(a, b []byte) int { return compare(b, a) },
				Prefix:  func(key []byte) uint64 { return ^prefix(key) },
			},
			Hash:       forward.Hash,
			NewMatcher: forward.NewGrouping,
		}, nil
	}}
}

// Then returns an order that breaks o's ties by next.
func (o Order[K]) Then(next Order[K]) Order[K] {
	return Order[K]{func(keys *Codec[K]) (keyorder.Order, error) {
		first, err := o.boundTo(keys)
		second, nextErr := next.boundTo(keys)
		if err := cmp.Or(err, nextErr); err != nil {
			return keyorder.Order{}, err
		}
		return first.Then(second), nil
	}}
}

func (o Order[K]) boundTo(keys *Codec[K]) (keyorder.Order, error) {
	if o.bind == nil {
		return keyorder.Order{Order: keys.order, Hash: keys.hash, Natural: true}, nil
	}
	return o.bind(keys)
}
