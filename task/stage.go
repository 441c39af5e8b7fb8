package task

import (
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
	"github.com/bobbin-mr/bobbin/internal/job/record"
	"github.com/bobbin-mr/bobbin/internal/job/tuning"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
	"github.com/bobbin-mr/bobbin/task/internal/runs"
	"github.com/bobbin-mr/bobbin/task/internal/slab"
	"github.com/bobbin-mr/bobbin/task/internal/sorter"
)

// mapShare is how much of a map's progress is its mapper's, as in Hadoop. The rest is the final sort and merge.
const mapShare = 0.667

// buffers is how an attempt uses its memory outside Go's heap.
type buffers struct {
	tuning      tuning.Settings
	slab        *slab.Slab
	sort, fetch []byte
}

// takeBuffers halves the buffers of a task that has both, and again for one whose heap must hold broadcasts.
func (a *attempt) takeBuffers() (b buffers, err error) {
	const page = 64 << 10
	sorts, fetches := a.To != graph.None, len(a.assign.Reads) > 0
	b.tuning = a.runner.tuning
	if sorts && fetches {
		b.tuning = b.tuning.Divided(2)
	}
	if len(a.assign.Broadcasts) > 0 {
		b.tuning = b.tuning.Divided(2)
	}
	sortBytes := 0
	if sorts {
		sortBytes = (b.tuning.SortBytes/page + 1) * page
	}
	size := sortBytes
	if fetches {
		size += b.tuning.FetchBytes
	}
	if a.runner.caller.limitHeap(size); size == 0 {
		slab.Trim()
		b.slab = new(slab.Slab)
	} else if b.slab, err = slab.Get(size); err == nil {
		b.sort, b.fetch = b.slab.Bytes[:sortBytes], b.slab.Bytes[sortBytes:]
	}
	return b, err
}

// runStage runs the job's code between the attempt's input and, if it writes to an exchange, a sorter.
func (a *attempt) runStage() error {
	a.runner.keepLoaded(a.assign.Broadcasts)
	b, err := a.takeBuffers()
	if err != nil {
		return err
	}
	defer b.slab.Release()
	if a.To == graph.None {
		return a.runCode(b, 1, record.Collector{})
	}
	options, latest := a.runOptions(a.To, b.tuning, b.sort), &a.runner.latestTable
	if latest.stage == a.assign.Stage {
		options.ExpectedKeys = latest.keys
	}
	s, err := sorter.New(a.Ctx, options)
	if err != nil {
		return err
	}
	defer s.Close()
	share := mapShare
	if a.ID.Task.Kind == ids.Reduce {
		share = 0.9 // Its shuffle and its merge take most of the time.
	}
	if err := a.runCode(b, share, record.Collector{Record: s.Collect, Short: s.CollectShort}); err != nil {
		return err
	}
	a.enter(func() (string, float64) { return "sort", share + (1-share)*s.Progress() })
	if a.empty, err = s.Finish(); err == nil && a.runner.job.Graph.Measured(a.To) {
		a.sizes = s.Sizes()
	}
	latest.stage, latest.keys = a.assign.Stage, s.TableKeys()
	return err
}

// runCode runs the mapper or the reducer, which is the given share of the attempt's work.
func (a *attempt) runCode(b buffers, share float64, collect record.Collector) error {
	stage := &a.runner.job.Graph.Stages[a.assign.Stage]
	if stage.Kind() == ids.Map {
		a.enter(func() (string, float64) { return "map", share * a.Fraction() })
		return a.job.Inputs[stage.Input].Map(&a.Attempt, collect)
	}
	f, done, err := a.openFetcher(a.assign.Reads, a.runOptions(stage.From[0], b.tuning, b.fetch))
	if err != nil {
		return err
	}
	defer done()
	a.enter(func() (string, float64) {
		phase, fraction := f.Progress()
		return phase, share * fraction
	})
	records, err := f.Wait()
	if err != nil {
		return err
	}
	return a.job.Reducers[stage.Input](&a.Attempt, records, collect)
}

func (a *attempt) runOptions(exchange int, t tuning.Settings, memory []byte) runs.Options {
	r := a.runner
	return runs.Options{
		Attempt: a.ID, Shuffle: a.job.Shuffles[exchange](&a.Attempt, r.job.Graph.Exchanges[exchange].Partitions),
		Tuning: t, Memory: memory, Key: r.secrets[umbilical.SpillSecret], Dirs: r.dirs, Counters: &a.Counters, Advance: a.Advance,
	}
}
