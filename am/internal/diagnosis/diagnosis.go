// Package diagnosis says what would make a job faster or safer. It is silent about jobs too small for that to matter.
package diagnosis

import (
	"fmt"
	"slices"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/jobstatus"
	"github.com/bobbin-mr/bobbin/am/internal/server"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/figures"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/split"
)

// docs/troubleshooting.md gives these limits too.
const (
	fewRecords  = 100_000
	skewFactor  = 3
	spillFactor = 1.5
	manyFiles   = 100
	tinyBytes   = 1 << 20
	nearLimit   = 0.9
	farBelow    = 0.25
	shortStage  = time.Minute // This is the time of all its tasks together.
	leastMB     = 1024        // A Go program needs this under YARN's default limit on virtual memory.
)

// Job is the evidence.
type Job struct {
	Status   *jobstatus.Store
	Findings server.Findings
	Splits   []split.Split
	Conf     *conf.Conf
	Settings plan.Settings
	OnYARN   bool
}

// stage sums up the tasks of one stage, or of one kind, that have succeeded.
type stage struct {
	index       int
	in          string // This names the stage, if the job needs that.
	kind        ids.Kind
	tasks       int64
	total       counters.Values
	busy        time.Duration
	largest     int64 // No reducer had more input records.
	largestTask int
}

// Of returns a line for each thing that is worth changing.
func Of(j Job) []string {
	g := j.Status.Graph()
	maps, reduces := &stage{kind: ids.Map}, &stage{kind: ids.Reduce}
	var lines []string
	for i := range g.Stages {
		s, kind := j.sum(i), reduces
		if planned := &g.Stages[i]; s.kind == ids.Map {
			kind, lines = maps, append(lines, j.mapSpills(s), tinyInputs(s, j.Splits[planned.First:][:planned.Tasks]))
		} else {
			lines = append(lines, j.skew(s), j.reduceSpills(s))
		}
		kind.total.Add(&s.total)
		kind.busy += s.busy
	}
	// Stages share their workers and their containers' sizes, so memory is judged for all of a kind.
	lines = append(lines,
		j.memory(maps, counters.PeakMapMemory, j.Settings.MapMemoryMB),
		j.memory(reduces, counters.PeakReduceMemory, j.Settings.ReduceMemoryMB))
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}

func (j Job) sum(index int) *stage {
	g := j.Status.Graph()
	s := &stage{index: index, in: g.InStage(index), kind: g.Stages[index].Kind()}
	for task := range j.Status.StageTasks(index) {
		if a := task.Best(); a != nil && task.State == jobstatus.Succeeded {
			values := a.Counters.Values()
			s.total.Add(&values)
			s.tasks, s.busy = s.tasks+1, s.busy+a.Finished.Sub(a.Started)
			if n := values.Builtin[counters.ReduceInputRecords]; n > s.largest {
				s.largest, s.largestTask = n, task.ID.Index
			}
		}
	}
	return s
}

func (j Job) skew(s *stage) string {
	all := s.total.Builtin[counters.ReduceInputRecords]
	if s.tasks < 2 || s.largest < fewRecords || s.largest < skewFactor*(all-s.largest)/(s.tasks-1) {
		return ""
	}
	if f := j.Findings.Hot[s.index]; f.Reducer == s.largestTask && 2*f.Records >= s.largest {
		return fmt.Sprintf("Hot key%s: %q has %s records, %d%% of all, and reducer %d gets them alone. Combine them in the maps "+
			"(flow.Fold, Shuffle.Fold, Shuffle.Combine or -combiner), drop the key if it is a placeholder, or spread it with a suffix.",
			s.in, f.Key, figures.Count(f.Records), 100*f.Records/all, f.Reducer)
	}
	return fmt.Sprintf("Skewed partition%s: reducer %d got %s records, and the others %s on average. No one key is the cause, "+
		"so look for several hot ones, change the partitioner, or sample more keys for a total order.",
		s.in, s.largestTask, figures.Count(s.largest), figures.Count((all-s.largest)/(s.tasks-1)))
}

// rewrites is how often each record went to disk, or 0 if that is no more than it has to be.
func rewrites(s *stage, records int64) float64 {
	spilled := s.total.Builtin[counters.SpilledRecords]
	if records <= 0 || spilled-records < fewRecords || float64(spilled) < spillFactor*float64(records) {
		return 0
	}
	return float64(spilled) / float64(records)
}

// sorted counts the records that a stage has put in a shuffle.
func (s *stage) sorted() int64 {
	c := &s.total.Builtin
	return max(c[counters.MapOutputRecords]-c[counters.CombineInputRecords]+c[counters.CombineOutputRecords], 0)
}

func (j Job) mapSpills(s *stage) string {
	times := rewrites(s, s.sorted())
	if times == 0 {
		return ""
	}
	setting := "mapreduce.map.memory.mb"
	if sortMB := "mapreduce.task.io.sort.mb"; j.Conf.IsSet(sortMB) {
		setting = sortMB
	}
	return fmt.Sprintf("Extra spills%s: the maps wrote each record to disk %.1f times, "+
		"because their output does not fit the sort buffer. Raise %s, or lower mapreduce.input.fileinputformat.split.maxsize.",
		s.in, times, setting)
}

func (j Job) reduceSpills(s *stage) string {
	times := rewrites(s, s.total.Builtin[counters.ReduceInputRecords]+s.sorted())
	if times == 0 {
		return ""
	}
	change := "Raise mapreduce.job.reduces,"
	if j.Status.Graph().IsAutomatic(s.index) {
		change = "Lower bobbin.reducer.bytes, or raise"
	}
	return fmt.Sprintf("Extra spills%s: the reducers wrote each record to disk %.1f times. "+
		"%s mapreduce.reduce.memory.mb or mapreduce.task.io.sort.factor.", s.in, times, change)
}

// tinyInputs counts the files that have one small map to themselves.
func tinyInputs(st *stage, splits []split.Split) string {
	tiny, bytes := 0, int64(0)
	for i, s := range splits {
		continued := i+1 < len(splits) && splits[i+1].Path == s.Path
		if s.Path != "" && s.Start == 0 && s.Length < tinyBytes && !continued {
			tiny, bytes = tiny+1, bytes+s.Length
		}
	}
	if tiny < manyFiles || 2*tiny < len(splits) {
		return ""
	}
	return fmt.Sprintf("Tiny inputs%s: %s files of %s on average each took a map of their own. Pack them: "+
		"wrap the input in bobbin.Packed, or in Streaming set bobbin.streaming.pack=true.",
		st.in, figures.Count(tiny), figures.Bytes(bytes/int64(tiny)))
}

func (j Job) memory(s *stage, peak counters.ID, containerMB int) string {
	if !j.OnYARN || s.total.Builtin[peak] == 0 {
		return ""
	}
	// A child's peak may count the worker's own, so the truth lies between the larger and the sum.
	own, child := float64(s.total.Builtin[peak]>>20), float64(j.Findings.ChildMemory[s.kind]>>20)
	setting := "mapreduce." + s.kind.String() + ".memory.mb"
	if least := max(own, child); least >= nearLimit*float64(containerMB) {
		return fmt.Sprintf("Memory near its limit: a %s used %.0f MB of its container's %d, above which YARN kills it. Raise %s to %d.",
			s.kind, least, containerMB, setting, roundUp(1.5*least))
	}
	enough := max(roundUp(2*(own+child)), leastMB, j.Conf.Reader().Int("yarn.scheduler.minimum-allocation-mb", 0))
	if own+child > farBelow*float64(containerMB) || enough >= containerMB || s.busy < shortStage {
		return ""
	}
	return fmt.Sprintf("Memory to spare: no %s used more than %.0f MB of its container's %d. Lower %s to %d, "+
		"and more will run at once.",
		s.kind, own+child, containerMB, setting, enough)
}

func roundUp(mb float64) int { return (int(mb) + 511) / 512 * 512 }
