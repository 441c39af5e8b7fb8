package bobbin

import "context"

// A BatchInput is an [Input] that can also give many values at a time, which is quicker.
type BatchInput[V any] interface {
	// ReadBatches is [Input.Read] for many values at a time, without their keys. Once yield has returned, it may reuse
	// the slice, but nothing that the values point to.
	ReadBatches(ctx context.Context, e *Env, s Split, yield func([]V) bool) error
}

// Batched returns an input whose records are slices of in's values, and true, if in is a [BatchInput]. The inputs of
// Parquet and ORC are. The job's counters still count single values.
func Batched[K, V any](in Input[K, V]) (batches Input[struct{}, []V], ok bool) {
	if b, ok := in.(BatchInput[V]); ok {
		return batched[V]{splits: in.Splits, in: b}, true
	}
	return nil, false
}

type batched[V any] struct {
	splits func(context.Context, *Env) ([]Split, error)
	in     BatchInput[V]
}

func (b batched[V]) Splits(ctx context.Context, e *Env) ([]Split, error) { return b.splits(ctx, e) }

func (b batched[V]) Read(ctx context.Context, e *Env, s Split, yield func(struct{}, []V) bool) error {
	return b.in.ReadBatches(ctx, e, s, func(batch []V) bool {
		e.batched += int64(len(batch) - 1)
		return yield(struct{}{}, batch)
	})
}
