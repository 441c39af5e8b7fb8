package bobbin

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/bobbin-mr/bobbin/internal/format"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
)

// Skipped describes a bad record. In its strings, a byte that is not UTF-8 is written as in \xe9.
type Skipped struct {
	File string `csv:"file" json:"file" avro:"file" parquet:"file"`
	// Offset is where the record starts, or its block, row group or stripe. It is -1 if the input does not say.
	Offset int64  `csv:"offset" json:"offset" avro:"offset" parquet:"offset"`
	Cause  string `csv:"cause" json:"cause" avro:"cause" parquet:"cause"`
	// Text is the CSV row or the JSON line that could not be read. It is empty for other bad records.
	Text string `csv:"text" json:"text" avro:"text" parquet:"text"`
}

// SkipTo sends the records that a job's inputs and mappers skip to an output of their own, in place of the tasks' logs.
// The job may then skip any number of them, unless bobbin.skip.max.records is set.
//
//	bobbin.SkipTo(j, jsonio.Output[bobbin.Skipped](p.Bad))
func SkipTo(j *Job, out Output[struct{}, Skipped]) {
	if j.skipped != nil {
		j.Refuse(errors.New("a job has one SkipTo"))
	}
	j.skipped = AddOutput(j, out)
	if _, set := j.Setting(plan.SkipLimit); !set {
		j.Set(plan.SkipLimit, fmt.Sprint(int64(1<<62)))
	}
}

func (t *Task) describeSkipped(cause error) Skipped {
	file, offset := t.Position()
	s := Skipped{File: escapeInvalid(file), Offset: offset, Cause: escapeInvalid(fmt.Sprint(cause))}
	if bad, ok := errors.AsType[*format.BadTextError](cause); ok {
		s.Text = escapeInvalid(string(bad.Text))
	}
	return s
}

// escapeInvalid lets a format that needs UTF-8 hold the very records that were skipped for lack of it.
func escapeInvalid(text string) string {
	var valid strings.Builder
	for text != "" {
		c, size := utf8.DecodeRuneInString(text)
		if c == utf8.RuneError && size == 1 {
			fmt.Fprintf(&valid, `\x%02x`, text[0])
		} else {
			valid.WriteString(text[:size])
		}
		text = text[size:]
	}
	return valid.String()
}
