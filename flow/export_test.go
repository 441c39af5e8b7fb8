package flow

import (
	"reflect"

	"github.com/bobbin-mr/bobbin/flow/internal/rowcodec"
)

// BucketsOf returns a function that tells the bucket of a key.
func BucketsOf[K any]() func(K) uint16 {
	codec, err := rowcodec.New(reflect.TypeFor[K](), rowcodec.Key)
	if err != nil {
		panic(err)
	}
	var (
		key     K
		encoded []byte
	)
	return func(k K) uint16 {
		key = k
		encoded = codec.Append(encoded[:0], row(&key))
		return bucketOf(encoded)
	}
}
