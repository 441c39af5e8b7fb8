package flow

import (
	"unsafe"

	"github.com/bobbin-mr/bobbin/flow/internal/rowcodec"
)

// A foldTable folds a task's own rows for as long as memory lasts, and writes the results to the shuffle.
type foldTable[T, A any] struct {
	folder[T, A]
	task  *task
	doing *doing
	codec *rowcodec.Codec
	out   *packer

	keys       *keySet
	values     []A
	lifted     []A
	grown      growth
	key, value []byte
	atOnce     int // So many rows may be added before memory is looked at again.
}

// inParts cuts batches short if a whole one's values would not fit in memory, as large sketches would not.
func (f *foldTable[T, A]) inParts(rows producer) producer {
	return func(next func(batch)) {
		rows(func(in batch) {
			for len(in) > 0 {
				n := min(len(in), max(f.atOnce, 1))
				next(in[:n])
				in = in[n:]
			}
		})
	}
}

func (f *foldTable[T, A]) addAll(in batch, keys *keyBatch) {
	numbers, size, allocated := f.keys.add(keys), int(unsafe.Sizeof(f.values[0])), f.codec.Allocated
	if len(f.keys.slots) > cachedSlots && len(f.values) > 0 && size > 0 {
		for _, number := range numbers {
			f.keys.touched += uint64(*(*byte)(row(&f.values[min(int(number), len(f.values)-1)])))
		}
	}
	if f.add != nil && f.codec.Plain {
		f.addInPlace(in, numbers)
	} else {
		f.liftAndMerge(in, numbers)
	}
	perRow := size + max((f.codec.Allocated-allocated)/len(in), f.grown.perRow)
	f.atOnce = min(2*max(f.atOnce, 1), mostRows, f.task.Memory()/4/max(perRow, 1))
	if f.keys.wantsFlush(len(f.values)*size + max(f.codec.Allocated, f.grown.bytes)) {
		f.flush()
	}
}

func (f *foldTable[T, A]) addInPlace(in batch, numbers []int32) {
	f.values = append(f.values, make([]A, len(f.keys.keys)-len(f.values))...)
	t, add, values := f.task, f.add, f.values
	for i, number := range numbers {
		t.i = i
		add(&values[number], *(*T)(in[i].row))
	}
}

func (f *foldTable[T, A]) liftAndMerge(in batch, numbers []int32) {
	if len(f.lifted) < len(in) {
		f.lifted = make([]A, len(in))
	}
	t, lift, merge, lifted, plain := f.task, f.lift, f.merge, f.lifted, f.codec.Plain
	for i := range in {
		t.i = i
		if lifted[i] = lift(*(*T)(in[i].row)); !plain {
			// The copy shares nothing with the row, so merge may change it, and its size is counted.
			f.codec.Decode(f.encode(&lifted[i]), row(&lifted[i]))
		}
	}
	if !plain {
		f.grown.before(numbers, f.measure)
	}
	values := f.values
	for i, number := range numbers {
		if t.i = i; int(number) < len(values) {
			values[number] = merge(values[number], lifted[i])
		} else {
			values = append(values, lifted[i])
		}
	}
	if f.values = values; !plain {
		f.grown.after(numbers, f.measure)
	}
}

func (f *foldTable[T, A]) encode(value *A) []byte {
	f.value = f.codec.Append(f.value[:0], row(value))
	return f.value
}

func (f *foldTable[T, A]) measure(number int32) int {
	if int(number) >= len(f.values) {
		return 0
	}
	return len(f.encode(&f.values[number]))
}

func (f *foldTable[T, A]) flush() {
	f.task.begin(f.doing, nil)
	for i := range f.values {
		f.key = f.keys.appendKey(f.key[:0], i)
		f.out.add(f.key, f.encode(&f.values[i]))
	}
	clear(f.values)
	f.values, f.codec.Allocated, f.grown.bytes = f.values[:0], 0, 0
	f.keys.clear()
}
