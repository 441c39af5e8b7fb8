package flow

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/flow/internal/rowcodec"
)

// A layout puts rows that have an order into a shuffle's records, which the engine sorts.
//
// The record's key is the row's key, the orders, the row and the key's length, and its value says where the row starts.
// The row breaks ties, so that every run is alike.
type layout struct {
	by         keyed
	rows       cell
	doing      *doing
	key, value []byte
}

const lengthSize = 4

func (k keyed) newLayout(s *step) *layout {
	return &layout{by: k, rows: k.newCell(s), doing: s.onRow(k.rowType)}
}

func keyLength(encoded []byte) int {
	return int(binary.BigEndian.Uint32(encoded[len(encoded)-lengthSize:]))
}

func partitionOf(key []byte, n int) int { return int(xxhash.Sum64(key) >> 32 * uint64(n) >> 32) }

func (l *layout) configure(s *shuffle) {
	s.Group = bobbin.ByPrefix[[]byte](keyLength)
	s.Partition = func(key []byte, n int) int { return partitionOf(key[:keyLength(key)], n) }
}

func (l *layout) write(t *task, rows producer) {
	l.by.each(t, l.doing, rows, func(in batch, keys *keyBatch) {
		for i := range in {
			t.i = i
			key := keys.key(i)
			l.key = appendOrders(t, append(l.key[:0], key...), l.by.orders, in[i].row)
			start := len(l.key)
			t.emit(l.finish(l.rows.codec.Append(l.key, in[i].row), len(key), start))
		}
	})
}

// finish takes a key, its orders and its row, which is at start.
func (l *layout) finish(encoded []byte, keyLength, start int) (key, value []byte) {
	l.key, l.value = binary.BigEndian.AppendUint32(encoded, uint32(keyLength)), rowcodec.AppendInt(l.value[:0], int64(start))
	return l.key, l.value
}

// nextRow returns the next encoded row of a group.
func nextRow(group *values) (encoded []byte, ok bool) {
	value, ok := group.Next()
	if !ok {
		return nil, false
	}
	start, _ := rowcodec.CutInt(value)
	return group.Key()[start:], true
}
