// Package bobbin runs MapReduce jobs written in Go: on a Hadoop cluster's YARN, or on this machine.
//
// Most jobs are shortest in package flow, which has joins, folds and sorts on typed rows and is built on this package.
// Packages csvio, jsonio, avroio, parquetio, orcio and sqlio read rows as structs.
//
// A job is a named function of its parameters, given to [Define]. It describes a shuffle with [NewShuffle],
// one or more inputs with [Map], and an output with [Reduce]. [Main] makes a command of it:
//
//	var count = bobbin.Define("wordcount", func(j *bobbin.Job, p paths) error {
//		s := bobbin.NewShuffle(j, bobbin.Text, bobbin.Long)
//		s.Fold = bobbin.Add
//		bobbin.Map(s, bobbin.Lines(p.In), words)
//		bobbin.Reduce(s, bobbin.TextOutput(p.Out, bobbin.Text, bobbin.Long), bobbin.Sum)
//		return nil
//	})
//
// Three rules follow from how jobs run.
//
// Go cannot send a function to another process, so a job's workers are copies of the program itself.
// [Init] or [Main] must therefore come first in main, jobs must be defined at package level, and a task sees
// only its parameters and the settings, never a variable that main has set.
//
// A task may run more than once, and two attempts may run at the same time. Only one attempt's output and
// counters count, so a task should have no other effects.
//
// Byte slices that a task is given are borrowed, and are overwritten by the next record. Copy those you keep.
// Package bobbintest catches code that does not.
//
// Few jobs need [Adapt], [Batched], [ByPrefix], [Join], [Measure] or [Job.Refuse]. They are for libraries that describe jobs,
// as flow does, and docs/stages.md lists them with the methods of [Task] that serve the same end.
package bobbin
