package plan

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/job/split"
)

// inputSizesSetting carries what the client has measured to every later build of the job.
const inputSizesSetting = "mapreduce.job.bobbin.input-sizes"

// LayOut numbers the graph's tasks, and gives it the limits that its choices go by.
func (j *Job) LayOut(splits []split.Split) error {
	settings, err := ReadSettings(j.Conf)
	r := j.Conf.Reader()
	memory := int64(min(settings.MapMemoryMB, settings.ReduceMemoryMB)) << 20
	j.Graph.ReducerBytes = r.SizeIn("bobbin.reducer.bytes", 128<<20, 1, 1<<40)
	broadcast := memory / 8
	if j.LooseJoins {
		broadcast = memory / 32
	}
	j.Graph.BroadcastBytes = r.SizeIn("bobbin.join.broadcast.bytes", broadcast, -1, memory/4)
	counts := make([]int, len(j.Inputs))
	for _, s := range splits {
		counts[s.Input]++
	}
	return cmp.Or(err, r.Err(), j.Graph.LayOut(counts, split.TotalLength(splits)))
}

func (j *Job) measure(ctx context.Context, e *Env) error {
	if len(j.Measured) == 0 {
		return nil
	}
	var sizes []string
	for _, makeSplits := range j.Measured {
		splits, err := makeSplits(ctx, e)
		if err != nil {
			return err
		}
		e.measured, sizes = append(e.measured, splits), append(sizes, strconv.FormatInt(split.TotalLength(splits), 10))
	}
	j.Conf.Set(inputSizesSetting, strings.Join(sizes, ","))
	again, err := j.rebuild()
	if err != nil {
		return err
	}
	// The caller holds the first build's settings, so they take the place of the second's.
	for name := range again.Conf.All() {
		if value, _ := again.Conf.Raw(name); again.Conf.Source(name) == j.Conf.Source(inputSizesSetting) {
			j.Conf.Set(name, value)
		}
	}
	settings := j.Conf
	*j = *again
	j.Conf = settings
	return nil
}

// MeasuredSize returns the size of the input of that place in Measured, or 0 if it has not been measured yet.
func (j *Job) MeasuredSize(place int) int64 {
	sizes := j.Conf.Reader().List(inputSizesSetting)
	if place >= len(sizes) {
		return 0
	}
	size, _ := strconv.ParseInt(sizes[place], 10, 64) // The client wrote it.
	return size
}

// MeasuredSplits returns the splits of the input of that place in Job.Measured, if they have been made.
func (e *Env) MeasuredSplits(place int) ([]split.Split, bool) {
	if place >= len(e.measured) {
		return nil, false
	}
	return e.measured[place], true
}
