// Package sorter turns what a mapper emits into one sorted, partitioned file with its index.
//
// Records gather in a batch at the start of the buffer. When the batch reaches the spill threshold,
// another goroutine sorts and writes it, while the mapper fills the space behind it. When that is
// full too and the spill has ended, the new batch moves to the start and grows on. At the end the
// spills are merged. With a Fold, a hash table at the far end of the buffer combines records before
// they reach a batch.
package sorter

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ifile"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
	"github.com/bobbin-mr/bobbin/internal/job/record"
	"github.com/bobbin-mr/bobbin/task/internal/localdir"
	"github.com/bobbin-mr/bobbin/task/internal/runs"
	"github.com/bobbin-mr/bobbin/task/internal/slab"
)

// countEvery is the most records between updates of the counters.
const countEvery = 1 << 12

var errEnded = errors.New("a record was emitted after the mapper returned")

// A Sorter takes the output of one map attempt. Only Progress is safe for concurrent use.
type Sorter struct {
	table          *table // It is nil without a Fold, and once keys have proved to repeat too rarely.
	records, bytes int64  // These have not been added to the counters yet.
	counted, due   int64  // So many records have been added, and so many more may wait.
	batch          batch
	room           int // The batch may take so many more bytes before makeRoom is needed.

	plain     *record.Plain
	keyRoom   [shortKey + 1]byte // A packed key is unpacked here when there is no table.
	valueRoom []byte             // A plain value is encoded here.
	growth    int                // A plain value gains so many bytes by that, or loses them.

	store     *runs.Store
	cancel    context.CancelCauseFunc
	slab      *slab.Slab
	buffer    []byte // This is the part of the slab that the table does not use.
	spills    []runs.Run
	spilling  chan spillResult // It is nil unless a spill is under way.
	err       error
	published []ifile.Extent
	tableKeys int
}

type spillResult struct {
	run runs.Run
	err error
}

// New returns a Sorter, which must be closed.
func New(ctx context.Context, o runs.Options) (*Sorter, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	s := &Sorter{cancel: cancel, plain: o.Shuffle.Plain}
	if s.plain != nil {
		s.growth = s.plain.EncodedSize - s.plain.Size
	}
	var err error
	if s.store, err = runs.NewStore(ctx, o); err == nil {
		s.slab, err = o.Buffer(o.Tuning.SortBytes)
	}
	if err != nil {
		cancel(err)
		return nil, err
	}
	s.buffer = s.slab.Bytes
	if o.Shuffle.NewFold != nil && !o.Tuning.NoFoldTable {
		half := len(s.buffer) / 2 &^ (slotSize - 1)
		s.table = newTable(s.buffer[half:], o.ExpectedKeys, s.newFold(), s.add)
		s.buffer = s.buffer[:half:half]
	}
	s.batch = newBatch(s.buffer, o.Shuffle.Partitions)
	s.room = s.threshold()
	return s, nil
}

// Collect takes a copy of one record. The first error sticks. A panic in the job's Partition or Fold
// may pass through it, and after that the caller may only call Close.
func (s *Sorter) Collect(key, value []byte) error {
	s.bytes += int64(len(key) + len(value) + s.growth)
	if s.records++; s.records > s.due {
		s.count()
	}
	switch {
	case s.table == nil:
		return s.add(key, value)
	case s.table.enqueue(key, value):
		return nil
	}
	if err := s.table.add(key, value); err != nil || !s.table.futile {
		return err
	}
	return s.dropTable()
}

// Finish publishes the output. Bit p%8 of empty[p/8] is set if partition p has no records;
// empty is nil if all have some.
func (s *Sorter) Finish() (empty []byte, err error) {
	defer record.Recover(&err)
	s.count()
	if s.table != nil {
		if err := s.dropTable(); err != nil {
			return nil, err
		}
	}
	if err := s.awaitSpill(); err != nil {
		return nil, err
	}
	defer func() { _ = s.fail(errEnded) }()
	output, err := s.writeOutput()
	if err != nil {
		return nil, err
	}
	return s.publish(output)
}

// Sizes returns the size of each partition before compression, once Finish has succeeded.
func (s *Sorter) Sizes() (sizes graph.Sizes) {
	for _, e := range s.published {
		if s.store.Format.Empty(e) {
			e.Raw = 0
		}
		sizes = sizes.Add(e.Raw)
	}
	return sizes
}

// TableKeys returns the most keys that the Fold's table has held, once Finish has succeeded.
func (s *Sorter) TableKeys() int { return s.tableKeys }

// Progress says how far Finish has come, from 0 to 1.
func (s *Sorter) Progress() float64 { return s.store.Fraction() }

// Close stops any spill and frees the buffer. Unless Finish has succeeded, it leaves no file.
func (s *Sorter) Close() {
	s.cancel(errEnded)
	_ = s.awaitSpill() // An attempt that needed the spill has failed already.
	_ = s.fail(errEnded)
	s.slab.Release()
	if s.published == nil {
		_ = s.store.Dirs.Remove(s.store.Attempt) // What stays goes with the application's directories.
	}
}

func (s *Sorter) count() {
	s.store.Counters.Add(counters.MapOutputRecords, s.records)
	s.store.Counters.Add(counters.MapOutputBytes, s.bytes)
	s.counted += s.records
	s.records, s.bytes, s.due = 0, 0, min(counters.Slack(s.counted), countEvery)
}

// fail makes every later Collect return the first error.
func (s *Sorter) fail(err error) error {
	if s.err == nil {
		s.err = err
	}
	s.table, s.room = nil, 0
	return s.err
}

// dropTable empties the table into the batch, and gives its memory to later batches.
func (s *Sorter) dropTable() error {
	t := s.table
	if err := t.close(); err != nil {
		return s.fail(err)
	}
	s.store.Counters.Add(counters.CombineInputRecords, t.folded)
	s.table, s.buffer, s.tableKeys = nil, s.slab.Bytes, max(t.mostUsed, t.used)
	return nil
}

func (s *Sorter) threshold() int {
	return int(float64(len(s.buffer)) * s.store.Tuning.SpillShare)
}

func (s *Sorter) add(key, value []byte) error {
	if s.plain != nil {
		s.valueRoom = s.plain.Encode(s.valueRoom[:0], address(value))
		value = s.valueRoom
	}
	partition := s.store.Shuffle.Partition(key)
	if uint(partition) >= uint(len(s.batch.counts)) {
		return s.fail(fmt.Errorf("the partitioner returned %d, and there are %d reducers", partition, len(s.batch.counts)))
	}
	if cost := len(key) + len(value) + maxOverhead; cost > s.room {
		if err := s.makeRoom(cost); err != nil {
			return err
		}
		if cost > s.room {
			return s.spillAlone(partition, key, value)
		}
	}
	s.room -= s.batch.add(partition, key, value)
	return nil
}

// makeRoom raises s.room to cost, unless the whole buffer is smaller. Then it spills all that
// came before, so that equal keys stay in order.
func (s *Sorter) makeRoom(cost int) error {
	for {
		if err := s.awaitSpill(); err != nil {
			return err
		}
		s.batch.moveTo(s.buffer)
		used := s.batch.footprint()
		if s.room = s.threshold() - used; cost <= s.room {
			return nil
		}
		if s.batch.records == 0 {
			s.room = min(cost, len(s.buffer))
			return nil
		}
		s.startSpill(s.batch)
		s.batch = newBatch(s.buffer[used:], len(s.batch.counts))
		if s.room = len(s.buffer) - used; cost <= s.room {
			return nil
		}
	}
}

func (s *Sorter) startSpill(b batch) {
	done := make(chan spillResult, 1)
	s.spilling = done
	go func() {
		result := spillResult{err: runs.ErrGoexit}
		defer func() { done <- result }()
		defer record.Recover(&result.err)
		result.run, result.err = b.write(s.store, "")
	}()
}

func (s *Sorter) awaitSpill() error {
	if s.spilling == nil {
		return s.err
	}
	result := <-s.spilling
	s.spilling = nil
	return s.keep(result.run, result.err)
}

// keep takes the outcome of a spill.
func (s *Sorter) keep(run runs.Run, err error) error {
	if err != nil {
		return s.fail(err)
	}
	s.spills = append(s.spills, run)
	return s.err
}

// spillAlone writes a record that is larger than the buffer.
func (s *Sorter) spillAlone(partition int, key, value []byte) error {
	return s.keep(s.store.Write("", int64(len(key)+len(value)), len(s.batch.counts), func(p int, w *ifile.Writer) error {
		if p != partition {
			return nil
		}
		return w.Append(key, value)
	}))
}

func (s *Sorter) writeOutput() (runs.Run, error) {
	last := int64(len(s.batch.data))
	if len(s.spills) == 0 {
		s.store.Expect(last)
		return s.batch.write(s.store, localdir.OutputFile)
	}
	s.store.Expect(2*last + runs.Size(s.spills))
	if s.batch.records > 0 {
		if err := s.keep(s.batch.write(s.store, "")); err != nil {
			return runs.Run{}, err
		}
	}
	combine := len(s.spills) >= s.store.Tuning.CombineSpills
	if err := s.thinSpills(); err != nil {
		return runs.Run{}, err
	}
	defer runs.Discard(s.spills...)
	return s.store.Merge(localdir.OutputFile, s.spills, combine)
}

// thinSpills merges spills until one merge can take the rest. It joins only neighbours, which keeps
// equal keys in order, and sweeps from first to last, which rewrites each record once per sweep.
func (s *Sorter) thinSpills() error {
	factor := s.store.Tuning.Factor
	for at := 0; len(s.spills) > factor; at++ {
		if len(s.spills)-at < 2 {
			at = 0
		}
		end := at + min(factor, len(s.spills)-factor+1, len(s.spills)-at)
		merged, err := s.store.Merge("", s.spills[at:end], false)
		if err != nil {
			return err
		}
		runs.Discard(s.spills[at:end]...)
		s.spills = slices.Replace(s.spills, at, end, merged)
	}
	return nil
}

func (s *Sorter) publish(output runs.Run) (empty []byte, err error) {
	index := ifile.NewIndex(output.Extents)
	if err := localdir.Publish(output.Path, index); err != nil {
		return nil, &runs.WriteError{Err: err}
	}
	s.published = output.Extents
	s.store.Counters.Add(counters.FileBytesWritten, int64(len(index)))
	for p, e := range output.Extents {
		s.store.Counters.Add(counters.MapOutputMaterializedBytes, e.Stored)
		if s.store.Format.Empty(e) {
			if empty == nil {
				empty = make([]byte, (len(output.Extents)+7)/8)
			}
			empty[p/8] |= 1 << (p % 8)
		}
	}
	return empty, nil
}
