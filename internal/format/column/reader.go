package column

import (
	"reflect"
	"unsafe"
)

// A Reader turns the batches of one file into values of T, which is a struct, or `any` for all columns as a
// map[string]any.
type Reader[T any] struct {
	binder
	fill       filler
	filter     *Matcher
	columns    map[string]*Type // The file's column for each of the struct's names.
	partitions []Partition
	constants  []constant
	batch      []T
	places     []place
}

// A constant is a field that comes from the file's directory.
type constant struct {
	Field
	partition Partition
}

// NewReader binds T, by its tags with the given key, to the rows of a file. The file's partitions, from
// [PartitionsOf], fill the fields that it lacks.
func NewReader[T any](key string, filter Filter, rows *Type, partitions []Partition) (*Reader[T], error) {
	r := &Reader[T]{binder: binder{wanted: map[*Type]bool{rows: true}, bad: map[int]error{}}, columns: map[string]*Type{}}
	t := reflect.TypeFor[T]()
	var err error
	if r.filter, err = NewMatcher(filter, t, key); err != nil {
		return nil, err
	}
	if t == reflect.TypeFor[any]() {
		r.fill, err = r.dynamic(Field{Type: t, key: key}, rows, "")
		return r, err
	}
	fields, err := Fields(t, key)
	if err != nil {
		return nil, err
	}
	if fields, err = r.takePartitions(fields, rows, partitions); err != nil {
		return nil, err
	}
	r.fill, err = r.record(fields, rows, "")
	return r, err
}

// takePartitions returns the fields that do not come from the path.
func (r *Reader[T]) takePartitions(fields []Field, rows *Type, partitions []Partition) (rest []Field, err error) {
	inFile, err := Match(fields, rows.Names())
	if err != nil {
		return nil, err
	}
	inPath, err := Match(fields, PartitionNames(partitions))
	if err != nil {
		return nil, err
	}
	for i, f := range fields {
		if inFile[i] >= 0 && (inPath[i] < 0 || !partitions[inPath[i]].InTable) {
			r.columns[f.Name] = rows.Fields[inFile[i]]
		} else if inPath[i] >= 0 {
			r.constants = append(r.constants, constant{f, partitions[inPath[i]]})
			r.partitions = append(r.partitions, partitions[inPath[i]])
			continue
		}
		rest = append(rest, f)
	}
	return rest, nil
}

// Wants reports whether a column must be decoded. A struct may be wanted for its NULLs alone, with none of its fields.
func (r *Reader[T]) Wants(t *Type) bool { return r.wanted[t] }

// BatchRows is how many rows a batch should have, so that its structs stay in the processor's cache.
func (r *Reader[T]) BatchRows() int {
	return min(max(128<<10/max(int(reflect.TypeFor[T]().Size()), 1), 32), 1024)
}

// MayMatch reports whether the filter might keep any row of a row group or stripe with the given statistics.
func (r *Reader[T]) MayMatch(stats func(*Type) Stats) bool {
	return r.filter.MayKeepPartition(r.partitions) && r.filter.mayKeepColumns(r.columns, stats)
}

// OneByOne returns a function that passes each value of a batch to yield.
func OneByOne[T any](yield func(struct{}, T) bool) func([]T) bool {
	return func(batch []T) bool {
		for i := range batch {
			if !yield(struct{}{}, batch[i]) {
				return false
			}
		}
		return true
	}
}

// YieldBatches passes on the rows of a vector that the filter keeps. It gives each bad record's cause to skip, and stops
// if that returns an error. The rows share no memory with the vector or with later rows, but their slice is used again
// once yield has returned.
func (r *Reader[T]) YieldBatches(rows *Vector, skip func(error) error, yield func([]T) bool) (more bool, err error) {
	if rows.Len > len(r.batch) {
		r.batch, r.places = make([]T, rows.Len), make([]place, rows.Len)
		for i := range r.batch {
			r.places[i] = place{unsafe.Pointer(&r.batch[i]), i}
		}
	}
	batch := r.batch[:rows.Len]
	clear(batch)
	clear(r.bad)
	r.fill(rows, r.places[:rows.Len], 0)
	r.fillConstants(batch)
	if len(r.bad) == 0 && r.filter == nil {
		return yield(batch), nil
	}
	kept := batch[:0]
	for i := range batch {
		if len(r.bad) > 0 && r.bad[i] != nil {
			if !yield(kept) { // A reader that stops before a bad record must not hear of it.
				return false, nil
			}
			if kept, err = kept[:0], skip(r.bad[i]); err != nil {
				return false, err
			}
		} else if r.filter.Keep(unsafe.Pointer(&batch[i])) {
			kept = append(kept, batch[i])
		}
	}
	return yield(kept), nil
}

func (r *Reader[T]) fillConstants(batch []T) {
	if len(batch) == 0 {
		return
	}
	for _, c := range r.constants {
		first := unsafe.Pointer(&batch[0])
		err := c.partition.Set(c.Field, first)
		if err != nil {
			for i := range batch {
				r.bad[i] = err
			}
			return
		}
		f, to, offset := c.Field, r.places[:len(batch)], c.Offset
		value := unsafe.Add(first, offset)
		if f.Type.Kind() == reflect.Pointer && gatherOf(f.Type.Elem()) != nil {
			if f, value = f.Pointee(), *(*unsafe.Pointer)(value); value == nil {
				continue
			}
			to, offset = pointToNew(f.Type, to, offset), 0
		}
		if gather := gatherOf(f.Type); gather != nil {
			gather(value, 1, make([]int32, len(to)), to, offset)
			continue
		}
		for _, p := range to[1:] {
			_ = c.partition.Set(c.Field, p.at) // The same call has just worked.
		}
	}
}

// pointToNew points the pointer at each place to a new value, and returns the places of those.
func pointToNew(t reflect.Type, to []place, offset uintptr) []place {
	values, inner := allocate(t, len(to)), make([]place, len(to))
	for i, p := range to {
		inner[i] = place{unsafe.Add(values, i*int(t.Size())), p.row}
		*(*unsafe.Pointer)(unsafe.Add(p.at, offset)) = inner[i].at
	}
	return inner
}
