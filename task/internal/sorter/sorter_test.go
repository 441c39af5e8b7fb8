package sorter

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ifile"
	"github.com/bobbin-mr/bobbin/internal/job/record"
	"github.com/bobbin-mr/bobbin/task/internal/runs"
	rt "github.com/bobbin-mr/bobbin/task/internal/runs/runstest"
)

func options(t testing.TB, partitions, sortBytes int) runs.Options {
	o := rt.Options(t, rt.Attempt(ids.Map, 0), partitions)
	o.Tuning.SortBytes = sortBytes
	return o
}

func runMap(o runs.Options, records []rt.Record) (empty []byte, err error) {
	return runMapBy(collectEach, o, records)
}

// A feed gives records to a sorter.
type feed func(*Sorter, []rt.Record) error

func collectEach(s *Sorter, records []rt.Record) error {
	for _, r := range records {
		if err := s.Collect(r.Key, r.Value); err != nil {
			return err
		}
	}
	return nil
}

// shortIn passes most short keys as short records to be summed, in batches of the given size.
func shortIn(size int) feed {
	return func(s *Sorter, records []rt.Record) error {
		for part := range slices.Chunk(records, size) {
			var keys []record.PackedKey
			var values []byte
			for i, r := range part {
				value := make([]byte, s.plain.Size)
				binary.NativeEndian.PutUint64(value, binary.BigEndian.Uint64(r.Value))
				if len(r.Key) <= record.MaxPacked && i%50 != 49 {
					keys, values = append(keys, record.Pack(r.Key)), append(values, value...)
				} else if err := s.Collect(r.Key, value); err != nil {
					return err
				}
			}
			if err := s.CollectShort(keys, values); err != nil {
				return err
			}
		}
		return nil
	}
}

// plainSum is rt.NewSum for values of the given size that start with an int64.
func plainSum(size int) *record.Plain {
	return &record.Plain{
		Size: size, EncodedSize: 8,
		Fold: func(base, values unsafe.Pointer, pairs []record.Pair) {
			for _, p := range pairs {
				*(*int64)(unsafe.Add(base, p.Offset)) += *(*int64)(unsafe.Add(values, int(p.Index)*size))
			}
		},
		Encode: func(dst []byte, value unsafe.Pointer) []byte {
			return binary.BigEndian.AppendUint64(dst, *(*uint64)(value))
		},
	}
}

func runMapBy(feed feed, o runs.Options, records []rt.Record) (empty []byte, err error) {
	s, err := New(context.Background(), o)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	if err := feed(s, records); err != nil {
		return nil, err
	}
	return s.Finish()
}

func readPartition(t testing.TB, o runs.Options, partition int) []rt.Record {
	t.Helper()
	o.Counters = new(counters.Set)
	path, extent, err := o.Dirs.Locate(o.Attempt, partition)
	rt.Must(t, err)
	store, err := runs.NewStore(context.Background(), o)
	rt.Must(t, err)
	in, err := store.Open([]runs.Run{{Path: path, Extents: []ifile.Extent{extent}}})
	rt.Must(t, err)
	defer in.Close()
	stream, err := in.Merge(0)
	rt.Must(t, err)
	return rt.ReadAll(t, stream)
}

// check runs a map and compares it with the model. With a fold, both sides are folded to the end.
func check(t *testing.T, o runs.Options, records []rt.Record, newFold func() func(acc, value []byte) []byte) {
	t.Helper()
	checkBy(t, collectEach, o, records, newFold)
}

func checkBy(t *testing.T, feed feed, o runs.Options, records []rt.Record, newFold func() func(acc, value []byte) []byte) {
	t.Helper()
	empty, err := runMapBy(feed, o, records)
	rt.Must(t, err)
	for p := range o.Shuffle.Partitions {
		got, want := readPartition(t, o, p), rt.Sorted(o.Shuffle, p, records)
		if newFold != nil {
			got, want = rt.Folded(newFold(), got), rt.Folded(newFold(), want)
		}
		rt.Equal(t, got, want)
		if announced := empty != nil && empty[p/8]>>(p%8)&1 == 1; announced != (len(want) == 0) {
			t.Fatalf("partition %d has %d records; announced empty: %v", p, len(want), announced)
		}
	}
	if files := rt.Files(t, o.Dirs); len(files) != 2 {
		t.Fatalf("want only the output and its index, have %q", files)
	}
}

func TestNoRecords(t *testing.T) {
	o := options(t, 9, 1<<20)
	check(t, o, nil, nil)
	if got := o.Counters.Get(counters.MapOutputMaterializedBytes); got != 9*6 {
		t.Errorf("%d materialized bytes, want 6 for each partition", got)
	}
}

func TestRecordsLargerThanTheBuffer(t *testing.T) {
	huge := func(b byte) []byte { return bytes.Repeat([]byte{b}, 1<<20) }
	var records []rt.Record
	for i := range 3 {
		// The small records fill the buffer, so the huge ones arrive during a spill.
		records = append(records, rt.Numbered(17000, 50)...)
		records = append(records, rt.Record{Key: huge('k'), Value: rt.Long(i)},
			rt.Record{Key: []byte("key-1"), Value: huge(byte(i))},
			rt.Record{}, rt.Record{Key: []byte("key-2"), Value: huge(1)[:900<<10]}, rt.Record{Value: rt.Long(i)})
	}
	for _, share := range []float64{0.001, 0.8, 1} {
		o := options(t, 2, 1<<20)
		o.Tuning.SpillShare = share
		check(t, o, records, nil)
	}
}

func TestRecordsThatEndAtTheBuffersEdge(t *testing.T) {
	const buffer = 512
	for size := buffer - 2*maxOverhead; size <= buffer+2; size++ {
		o := options(t, 1, buffer)
		o.Tuning.SpillShare = 1
		long := rt.Record{Key: []byte("b"), Value: make([]byte, size)}
		check(t, o, []rt.Record{long, {Key: []byte("a")}, long, long}, nil)
	}
}

func TestTheLargestBuffer(t *testing.T) {
	o := options(t, 2, 2047<<20)
	o.Shuffle.NewFold = rt.NewSum
	check(t, o, rt.Numbered(5000, 3000), rt.NewSum)
}

func TestCounters(t *testing.T) {
	records := make([]rt.Record, 1000)
	for i := range records {
		records[i] = rt.Record{Key: fmt.Appendf(nil, "k%d", i%10), Value: rt.Long(1)}
	}
	for name, test := range map[string]struct {
		change           func(*runs.Options)
		in, out, spilled int64
		written          int64
	}{
		"one spill":   {func(*runs.Options) {}, 0, 0, 1000, 1000},
		"many spills": {func(o *runs.Options) { o.Tuning.SortBytes = 8 << 10 }, 0, 0, 2000, 1000},
		"fold":        {func(o *runs.Options) { o.Shuffle.NewFold = rt.NewSum }, 1000, 10, 10, 10},
		"combiner":    {func(o *runs.Options) { o.Shuffle.Combine = rt.CombineSum }, 1000, 10, 10, 10},
		"two spills are not combined again": {func(o *runs.Options) {
			o.Shuffle.Combine, o.Tuning.SortBytes, o.Tuning.SpillShare = rt.CombineSum, 30<<10, 1
		}, 1000, 20, 40, 20},
		"three spills are": {func(o *runs.Options) {
			o.Shuffle.Combine, o.Tuning.SortBytes, o.Tuning.SpillShare = rt.CombineSum, 20<<10, 1
		}, 1030, 40, 40, 10},
	} {
		t.Run(name, func(t *testing.T) {
			o := options(t, 2, 1<<20)
			test.change(&o)
			check(t, o, records, rt.NewSum)
			for id, want := range map[counters.ID]int64{
				counters.MapOutputRecords:           1000,
				counters.MapOutputBytes:             10 * 1000,
				counters.MapOutputMaterializedBytes: 12*test.written + 2*6,
				counters.CombineInputRecords:        test.in,
				counters.CombineOutputRecords:       test.out,
				counters.SpilledRecords:             test.spilled,
			} {
				if got := o.Counters.Get(id); got != want {
					t.Errorf("%s = %d, want %d", id.Key(), got, want)
				}
			}
		})
	}
}

func TestFoldGivesWayOnlyWhenKeysRarelyRepeat(t *testing.T) {
	for repeats, wantTable := range map[int]bool{1: false, 4: true} {
		o := options(t, 1, 256<<10)
		o.Shuffle.NewFold = rt.NewSum
		s, err := New(t.Context(), o)
		rt.Must(t, err)
		for i := range 40000 {
			rt.Must(t, s.Collect(rt.Long(i/repeats), rt.Long(1)))
		}
		if (s.table != nil) != wantTable {
			t.Errorf("with each key %d times, the table is in use: %v", repeats, s.table != nil)
		}
		s.Close()
	}
}

func TestMapperGoesOnDuringASpill(t *testing.T) {
	o := options(t, 1, 1<<20)
	release := make(chan struct{})
	o.Shuffle.Combine = func(in record.Stream, emit func(key, value []byte) error) error {
		<-release
		return rt.CombineSum(in, emit)
	}
	s, err := New(t.Context(), o)
	rt.Must(t, err)
	defer s.Close()
	const each = partitionSize + 2 + 16 + sortSpace
	for i := range (1 << 20) * 95 / 100 / each {
		rt.Must(t, s.Collect(rt.Long(i), rt.Long(1)))
	}
	if s.spilling == nil {
		t.Error("no spill has started at 95% of the buffer")
	}
	close(release)
	_, err = s.Finish()
	rt.Must(t, err)
	if s.Progress() < 0.5 {
		t.Errorf("progress is %v at the end", s.Progress())
	}
	if err := s.Collect(nil, nil); !errors.Is(err, errEnded) {
		t.Errorf("Collect after Finish: %v", err)
	}
}

func TestEveryDiskFailureFailsTheAttempt(t *testing.T) {
	records := rt.Numbered(3000, 3000)
	for _, short := range []bool{false, true} {
		for at := int64(1); ; at++ {
			disk := &rt.Disk{FailAt: at, Short: short}
			o := options(t, 2, 32<<10)
			o.Disk, o.Tuning.Factor = disk.Open, 3
			_, err := runMap(o, records)
			if !disk.Struck() {
				if rt.Must(t, err); at < 10 {
					t.Fatalf("only %d writes and closes", at)
				}
				break
			}
			if !errors.As(err, new(*runs.WriteError)) || !short && !errors.Is(err, syscall.ENOSPC) {
				t.Fatalf("failure at call %d: %v", at, err)
			}
			if files := rt.Files(t, o.Dirs); len(files) > 0 {
				t.Fatalf("failure at call %d left %q", at, files)
			}
		}
	}
}

func TestFailuresOfTheJobsCode(t *testing.T) {
	combine := func(f func(emit func(key, value []byte) error) error) func(*record.Shuffle) {
		return func(s *record.Shuffle) {
			s.Combine = func(_ record.Stream, emit func(key, value []byte) error) error { return f(emit) }
		}
	}
	for want, change := range map[string]func(*record.Shuffle){
		"sorter_test.go": combine(func(func(key, value []byte) error) error { panic("boom") }),
		"no thanks":      combine(func(func(key, value []byte) error) error { return errors.New("no thanks") }),
		"Goexit":         combine(func(func(key, value []byte) error) error { runtime.Goexit(); return nil }),
		"out of order": combine(func(emit func(key, value []byte) error) error {
			return errors.Join(emit([]byte("b"), nil), emit([]byte("a"), nil))
		}),
		"panic: bad order": func(s *record.Shuffle) {
			s.Order = record.Order{Compare: func(_, _ []byte) int { panic("bad order") }}
		},
		"partitioner returned -1": func(s *record.Shuffle) { s.Partition = func([]byte) int { return -1 } },
	} {
		o := options(t, 2, 32<<10)
		change(&o.Shuffle)
		if _, err := runMap(o, rt.Numbered(3000, 100)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
		if files := rt.Files(t, o.Dirs); len(files) > 0 {
			t.Errorf("%s: left %q", want, files)
		}
	}
}

func TestCancellingStopsTheSort(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s, err := New(ctx, options(t, 1, 1<<20))
	rt.Must(t, err)
	defer s.Close()
	cancel()
	if _, err := s.Finish(); !errors.Is(err, context.Canceled) {
		t.Errorf("Finish: %v", err)
	}
}

func TestLocalDirectories(t *testing.T) {
	records := rt.Numbered(3000, 3000)
	o := options(t, 1, 32<<10)
	check(t, o, records, nil)
	for _, dir := range o.Dirs {
		if _, err := os.Stat(filepath.Join(dir, "output", o.Attempt.String())); err != nil {
			t.Errorf("a directory was never used: %v", err)
		}
	}

	o = options(t, 1, 32<<10)
	rt.Must(t, os.Remove(o.Dirs[0]))
	_, err := runMap(o, records)
	rt.Must(t, err)
	rt.Equal(t, readPartition(t, o, 0), rt.Sorted(o.Shuffle, 0, records))

	rt.Must(t, os.RemoveAll(o.Dirs[1]))
	if _, err := runMap(o, records); err == nil || !strings.Contains(err.Error(), "yarn.nodemanager.local-dirs") {
		t.Errorf("with no directory left: %v", err)
	}
}

func TestOutputIsGroupReadableWhateverTheUmask(t *testing.T) {
	for _, umask := range []int{0, 0o077} {
		o := options(t, 1, 1<<20)
		old := syscall.Umask(umask)
		_, err := runMap(o, nil)
		syscall.Umask(old)
		rt.Must(t, err)
		for _, path := range rt.Files(t, o.Dirs) {
			if info, err := os.Stat(path); err != nil || info.Mode() != 0o640 {
				t.Errorf("umask %o: %s: %v, %v", umask, path, info.Mode(), err)
			}
		}
	}
}

func TestNoAllocationPerRecord(t *testing.T) {
	records := rt.Numbered(200_000, 40_000)
	for i := 0; i < len(records); i += 5 {
		records[i].Key = append(records[i].Key, "-with-a-long-tail"...)
	}
	for name, change := range map[string]func(*record.Shuffle){
		"plain":    func(*record.Shuffle) {},
		"fold":     func(s *record.Shuffle) { s.NewFold = rt.NewSum },
		"combiner": func(s *record.Shuffle) { s.Combine = rt.CombineSum },
		"order":    func(s *record.Shuffle) { s.Order = record.Order{Compare: bytes.Compare} },
	} {
		o := options(t, 2, 4<<20)
		change(&o.Shuffle)
		allocations := testing.AllocsPerRun(1, func() {
			o.Attempt.Number++
			_, err := runMap(o, records)
			rt.Must(t, err)
		})
		if allocations > 1000 {
			t.Errorf("%s: %v allocations for %d records", name, allocations, len(records))
		}
	}
}
