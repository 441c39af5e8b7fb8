// Package flow writes a job as steps on typed rows, as Spark's Dataset does.
//
//	var count = bobbin.Define("count", func(j *bobbin.Job, p paths) error {
//		words := flow.FlatMap(flow.Lines(j, p.In), strings.FieldsSeq)
//		flow.Count(flow.ByRow(words)).WriteText(p.Out)
//		return nil
//	})
//
// A step only describes work. Writing rows adds the stages that make them to the job, with neighbouring steps in one
// loop. Rows that are used twice are made twice, from the last shuffle before them.
//
// A row may be kept for as long as you like, but a function must not change what its argument points to.
// The page docs/flow.md has the rules for keys, NULLs and order.
package flow
