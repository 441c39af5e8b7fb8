package submit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/figures"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
	"github.com/bobbin-mr/bobbin/internal/job/outline"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/split"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// ExplainSetting asks a program to print its job's plan in place of running it.
const ExplainSetting = "bobbin.client.explain"

// Explain describes the stages that a job would run. It lists the job's inputs, and does not look at its outputs.
func Explain(ctx context.Context, r Request) (string, error) {
	job, err := plan.Build(r.Definition, r.Conf, r.Params)
	if err != nil {
		return "", err
	}
	files := fs.New(job.Conf, r.User)
	defer files.Close()
	splits, err := job.Survey(ctx, &plan.Env{Conf: job.Conf, FS: files, Warn: r.Console.Warn})
	if err != nil {
		return "", err
	}
	g := &job.Graph
	stages := outline.Of(g, nil)
	name := job.Conf.Get("mapreduce.job.name", r.Definition)
	lines := []string{fmt.Sprintf("Plan of %s: %s", name, figures.Of(len(stages), "stage"))}
	for _, s := range stages {
		planned := &g.Stages[s.Index]
		work := figures.Of(planned.Tasks, "task")
		switch {
		case s.Kind == ids.Map:
			work += " on " + describeInput(splits[planned.First:][:planned.Tasks])
		case g.IsAutomatic(s.Index):
			work = fmt.Sprintf("up to %s, as the data needs, on the records of %s", work, s.From)
		default:
			work += " on the records of " + s.From
		}
		if planned.To == graph.None && len(planned.Joins) == 0 {
			work += "; writes output"
		}
		lines = append(lines, s.Lines(len(stages), work)...)
	}
	return strings.Join(lines, "\n") + "\n", nil
}

// describeInput names the file, or the nearest directory that holds all the files.
func describeInput(splits []split.Split) string {
	var paths []string
	for _, s := range splits {
		if s.Path != "" {
			paths = append(paths, s.Path)
		}
	}
	if len(paths) == 0 {
		return "its input"
	}
	common, last := slices.Min(paths), slices.Max(paths)
	for common != last && !strings.HasPrefix(last, common+"/") && common != "" {
		common = common[:max(strings.LastIndex(common, "/"), 0)]
	}
	return figures.Bytes(split.TotalLength(splits)) + " of " + cmp.Or(common, "several file systems")
}
