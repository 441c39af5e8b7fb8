package bobbin

import "context"

// A BatchInput is an [Input] that may be able to give many values at a time, which is quicker.
type BatchInput[V any] interface {
	// BatchReader returns nil if it cannot.
	BatchReader() BatchReader[V]
}

// A BatchReader is [Input.Read] for many values at a time, without their keys. It may use the slice again once yield has
// returned, but nothing that the values point to.
type BatchReader[V any] func(ctx context.Context, e *Env, s Split, yield func([]V) bool) error

// Batched returns an input whose records are batches of in's values, or nil unless in can give them.
// The job's counters still count single records.
func Batched[K, V any](in Input[K, V]) Input[struct{}, []V] {
	if b, ok := in.(BatchInput[V]); ok && b.BatchReader() != nil {
		return batched[V]{splits: in.Splits, read: b.BatchReader()}
	}
	return nil
}

type batched[V any] struct {
	splits func(context.Context, *Env) ([]Split, error)
	read   BatchReader[V]
}

func (b batched[V]) Splits(ctx context.Context, e *Env) ([]Split, error) { return b.splits(ctx, e) }

func (b batched[V]) Read(ctx context.Context, e *Env, s Split, yield func(struct{}, []V) bool) error {
	return b.read(ctx, e, s, func(batch []V) bool {
		e.batched += int64(len(batch) - 1)
		return yield(struct{}{}, batch)
	})
}
