package flow

import (
	"iter"
	"reflect"
	"strings"
)

// Groups calls f once for each key. f may range over the key's rows once, and they need not fit in memory.
// They come in no particular order unless [Keyed.Sorted] has set one. If a [Fold] will do, it is much faster.
func Groups[K, T, U any](k Keyed[K, T], f func(key K, rows iter.Seq[T], emit func(U))) Rows[U] {
	s, by, rowType := newStep("Groups"), k.sorted(), reflect.TypeFor[U]()
	cell, d := by.newCell(s), s.onKey(by.keyType)
	start := func(t *task, out *gatherer) groupReader {
		var (
			key     K
			next    func() ([]byte, bool)
			count   int64
			largest int64 = leastNoted
		)
		rows := func(yield func(T) bool) {
			read := next
			if next = nil; read == nil {
				t.Abort(errRangedTwice)
			}
			t.unfinished++
			for value, ok := read(); ok; value, ok = read() {
				if count++; !yield(*(*T)(cell.load(value))) {
					break
				}
			}
			t.unfinished--
		}
		emit := emitter[U](out)
		return func(encoded []byte, read func() ([]byte, bool)) {
			by.codec.Decode(encoded, row(&key))
			t.beginOne(d, row(&key))
			next, count = read, 0
			f(key, rows, emit)
			for _, ok := read(); ok; _, ok = read() { // Rows that f has left make a key hot all the same.
				count++
			}
			if count > largest {
				largest = count
				t.noteGroup(reflect.ValueOf(&key).Elem(), count)
			}
		}
	}
	if by.orders != nil {
		return Rows[U]{by.sortedGroups(s, rowType, start)}
	}
	write := func(t *task, rows producer, p *packer) { by.writeRows(t, s, cell.codec, rows, p.add) }
	return Rows[U]{by.hashed(s, rowType, write, func(t *task, groups groups, out *gatherer) {
		var current *keyValues
		read, next := start(t, out), func() ([]byte, bool) { return current.next() }
		t.eachKey(groups, func(key []byte, values *keyValues) {
			current = values
			read(key, next)
		})
	})}
}

// A smaller group is not worth telling the job's diagnosis of.
const leastNoted = 1000

func (t *task) noteGroup(key reflect.Value, records int64) {
	if key.Kind() == reflect.String { // The diagnosis puts quotes round it.
		t.NoteGroup(strings.Clone(key.String()), records)
	} else {
		t.NoteGroup(show(key), records)
	}
}

// A groupReader takes an encoded key, and the function that gives its encoded rows one by one.
type groupReader = func(key []byte, next func() ([]byte, bool))

func (k keyed) sortedGroups(s *step, rowType reflect.Type, start func(*task, *gatherer) groupReader) *node {
	layout := k.newLayout(s)
	write := func(to *shuffle) {
		layout.configure(to)
		k.end(s, to, layout.write)
	}
	return k.shuffled(s, rowType, k.size.folded(), write, func(t *task, groups groups, out *gatherer) {
		var current *values
		read, next := start(t, out), func() ([]byte, bool) { return nextRow(current) }
		for key, group := range groups {
			current = group
			read(key, next)
		}
	})
}
