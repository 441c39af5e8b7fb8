package sorter

import (
	"testing"

	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/job/record"
	rt "github.com/bobbin-mr/bobbin/task/internal/runs/runstest"
)

func TestShortRecordsAreCountedAsOthersAre(t *testing.T) {
	for _, keys := range []int{10, 30_000} { // the second makes the table give way
		records := rt.Numbered(30_000, keys)
		var sets []*counters.Set
		for i, feed := range []feed{collectEach, shortIn(512)} {
			o := options(t, 2, 256<<10)
			o.Shuffle.NewFold = rt.NewSum
			o.Shuffle.Plain = []*record.Plain{nil, plainSum(24)}[i]
			checkBy(t, feed, o, records, rt.NewSum)
			sets = append(sets, o.Counters)
		}
		ids := []counters.ID{counters.MapOutputRecords, counters.MapOutputBytes}
		if keys == 10 {
			ids = append(ids, counters.CombineInputRecords, counters.CombineOutputRecords)
		}
		for _, id := range ids {
			if want, got := sets[0].Get(id), sets[1].Get(id); got != want || got == 0 {
				t.Errorf("%d keys: %s = %d, want %d", keys, id.Key(), got, want)
			}
		}
	}
}

func TestLongKeysOfAnySizeAreFoldedInTheTable(t *testing.T) {
	o := options(t, 2, 4<<20)
	o.Shuffle.NewFold, o.Shuffle.Plain = rt.NewSum, plainSum(24)
	sizes := []int{shortKey + 1, 17, 100, 4000, len(new(longQueue).bytes()) - 24, 20_000}
	var records []rt.Record
	for i := range 50 * len(sizes) {
		records = append(records, rt.Record{Key: make([]byte, sizes[i%len(sizes)]), Value: rt.Long(i)})
	}
	checkBy(t, shortIn(512), o, records, rt.NewSum)
	if got := o.Counters.Get(counters.SpilledRecords); got != int64(len(sizes)) {
		t.Errorf("%d records were written for %d keys", got, len(sizes))
	}
}

func TestATableWithRoomForItsExpectedKeysDoesNotGrow(t *testing.T) {
	const keys = 5000
	o := options(t, 2, 16<<20)
	o.Shuffle.NewFold, o.ExpectedKeys = rt.NewSum, keys
	s, err := New(t.Context(), o)
	rt.Must(t, err)
	defer s.Close()
	table, slots := s.table, len(s.table.slots)
	rt.Must(t, collectEach(s, rt.Numbered(3*keys, keys)))
	_, err = s.Finish()
	rt.Must(t, err)
	if len(table.slots) != slots || s.TableKeys() != keys {
		t.Errorf("the table went from %d slots to %d, with %d keys", slots, len(table.slots), s.TableKeys())
	}
}
