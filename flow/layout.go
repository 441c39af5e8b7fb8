package flow

import (
	"encoding/binary"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/flow/internal/rowcodec"
)

// A layout puts the rows of groups into a shuffle's records.
//
// If groups are not sorted, a record is the key and the row. If they are, the record's key is the key, the orders, the
// row and the key's length, and its value says where the row starts. The row breaks ties, so that every run is alike.
type layout struct {
	by         keyed
	isSorted   bool
	rows       cell
	doing      *doing
	key, value []byte
}

const lengthSize = 4

func (k keyed) newLayout(s *step, sorted bool) *layout {
	return &layout{by: k, isSorted: sorted, rows: k.newCell(s), doing: s.onRow(k.rowType)}
}

func keyLength(encoded []byte) int {
	return int(binary.BigEndian.Uint32(encoded[len(encoded)-lengthSize:]))
}

func (l *layout) configure(s *shuffle) {
	if l.isSorted {
		s.Group = bobbin.ByPrefix[[]byte](keyLength)
		s.Partition = func(key []byte, n int) int { return partitionOf(key[:keyLength(key)], n) }
	}
}

func (l *layout) write(t *task, rows producer) {
	l.by.each(t, l.doing, rows, func(in batch, keys *keyBatch) {
		for i := range in {
			t.i = i
			if key := keys.key(i); l.isSorted {
				l.key = appendOrders(t, append(l.key[:0], key...), l.by.orders, in[i].row)
				start := len(l.key)
				t.emit(l.finish(l.rows.codec.Append(l.key, in[i].row), len(key), start))
			} else {
				l.value = l.rows.codec.Append(l.value[:0], in[i].row)
				t.emit(key, l.value)
			}
		}
	})
}

// finish takes a key, its orders and its row, which is at start.
func (l *layout) finish(encoded []byte, keyLength, start int) (key, value []byte) {
	l.key, l.value = binary.BigEndian.AppendUint32(encoded, uint32(keyLength)), rowcodec.AppendInt(l.value[:0], int64(start))
	return l.key, l.value
}

func (l *layout) rowOf(group *values, value []byte) []byte {
	if l.isSorted {
		start, _ := rowcodec.CutInt(value)
		value = group.Key()[start:]
	}
	return value
}
