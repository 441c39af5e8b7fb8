package page

import (
	"slices"

	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/figures"
	"github.com/bobbin-mr/bobbin/internal/job/outline"
)

const (
	mostColumns  = 200
	columnHeight = 64
)

type partition struct {
	attempt ids.Attempt
	bytes   int64
}

// partitions draws what each reducer has fetched. Where a column stands for several, it shows the largest.
func (v *view) partitions(s *outline.Stage) {
	first, total := v.Status.Graph().Stages[s.Index].First, s.Tasks
	var (
		columns = make([]partition, min(total, mostColumns))
		sizes   []int64
		largest partition
	)
	for task := range v.Status.StageTasks(s.Index) {
		a := task.Best()
		if a == nil || task.ID.Index >= first+total {
			continue
		}
		p := partition{a.ID, a.Counters.Values().Builtin[counters.ReduceShuffleBytes]}
		if column := &columns[(task.ID.Index-first)*len(columns)/total]; p.bytes > column.bytes {
			*column = p
		}
		if sizes = append(sizes, p.bytes); p.bytes > largest.bytes {
			largest = p
		}
	}
	if largest.bytes == 0 {
		return
	}
	slices.Sort(sizes)
	v.add(`<section id="partitions"><h2>Partition sizes%s <span class="end legend">fetched so far: median %s, `+
		`largest %s (%s)</span></h2>`,
		v.Status.Graph().InStage(s.Index), figures.Bytes(sizes[len(sizes)/2]), figures.Bytes(largest.bytes),
		attemptLink(largest.attempt))
	v.openChart(columnHeight)
	width := chartWidth / float64(len(columns))
	for i, p := range columns {
		if height := max(columnHeight*float64(p.bytes)/float64(largest.bytes), 1); p.bytes > 0 {
			v.add(`<a href="%s"><rect class="reduce" x="%.1f" y="%.1f" width="%.1f" height="%.1f"><title>reducer %d: `+
				`%s</title></rect></a>`,
				attemptURL(p.attempt), (float64(i)+0.1)*width, columnHeight-height, 0.8*width, height, p.attempt.Task.Index,
				figures.Bytes(p.bytes))
		}
	}
	v.add(`</svg><div class="axis"><span>%s</span><span>%s</span></div></section>`, count(first), count(first+total-1))
}
