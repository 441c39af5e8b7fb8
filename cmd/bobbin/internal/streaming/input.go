package streaming

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/internal/format"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
)

type (
	input     = bobbin.Input[datum, datum]
	splitFunc func(ctx context.Context, e *bobbin.Env) ([]bobbin.Split, error)
	readFunc  func(ctx context.Context, e *bobbin.Env, s bobbin.Split, yield func(key, value datum) bool) error
)

// An inputFormat is an input made of two functions.
type inputFormat struct {
	splits splitFunc
	read   readFunc
}

func (f inputFormat) Splits(ctx context.Context, e *bobbin.Env) ([]bobbin.Split, error) {
	return f.splits(ctx, e)
}

func (f inputFormat) Read(ctx context.Context, e *bobbin.Env, s bobbin.Split, yield func(key, value datum) bool) error {
	return f.read(ctx, e, s, yield)
}

const (
	textInputFormat   = mapred + "TextInputFormat"
	streamInputFormat = streaming + "StreamInputFormat"
	nLineInputFormat  = mapredLib + "NLineInputFormat"
	combinePrefix     = mapredLib + "Combine"
)

var inputFormats = map[string]func(s settings, paths []string) input{
	textInputFormat:                            textInput,
	combinePrefix + "TextInputFormat":          textInput,
	mapred + "KeyValueTextInputFormat":         keyValueInput,
	nLineInputFormat:                           nLineInput,
	mapred + "FixedLengthInputFormat":          fixedLengthInput,
	mapred + "SequenceFileInputFormat":         sequenceInput,
	combinePrefix + "SequenceFileInputFormat":  sequenceInput,
	mapred + "SequenceFileAsTextInputFormat":   sequenceAsTextInput,
	mapred + "SequenceFileAsBinaryInputFormat": sequenceAsBinaryInput,
	mapred + "SequenceFileInputFilter":         filteredSequenceInput,
	streaming + "AutoInputFormat":              autoInput,
	streamInputFormat:                          readerInput,
	rowsInputFormat:                            rowsInput,
}

// readsPlainText reports whether the input's keys only say where a line is.
func (s settings) readsPlainText() bool {
	name := s.String(inputFormatSetting, textInputFormat)
	return name == textInputFormat || name == rowsInputFormat
}

// input follows Hadoop's old API: it aims at mapreduce.job.maps splits, and numbers the larger first.
func (s settings) input() input {
	paths := unescapeList(s.verbatim(inputsSetting, ""))
	in, rule := chooseClass(s, inputFormatSetting, textInputFormat, inputFormats)(s, paths), "mapred"
	name := s.String(inputFormatSetting, "")
	if strings.HasPrefix(name, combinePrefix) || s.Bool(packSetting, false) {
		in, rule = bobbin.Packed(in), "mapreduce"
	}
	if name != rowsInputFormat && len(s.List(columnsSetting)) > 0 {
		s.Reject(columnsSetting, "needs -inputformat "+rowsInputFormat)
	}
	if name == nLineInputFormat && s.Bool(packSetting, false) {
		s.Reject(packSetting, "would undo the splits of "+name)
	}
	splits := func(ctx context.Context, e *bobbin.Env) ([]bobbin.Split, error) {
		e.Set(format.RuleSetting, rule)
		splits, err := in.Splits(ctx, e)
		slices.SortStableFunc(splits, func(a, b bobbin.Split) int { return cmp.Compare(hadoopLength(b), hadoopLength(a)) })
		return splits, err
	}
	return inputFormat{splits, func(ctx context.Context, e *bobbin.Env, s bobbin.Split, yield func(key, value datum) bool) error {
		err := in.Read(ctx, e, s, yield)
		if err == nil { // A command that fails may be far behind the last record read.
			e.At(s.Path, -1)
		}
		return err
	}}
}

func qualifyInputs(e *plan.Env, paths []string) (err error) {
	qualified := make([]string, len(paths))
	for i, path := range paths {
		if qualified[i], err = e.FS.Qualify(path); err != nil {
			return err
		}
	}
	e.Conf.Set(inputsSetting, escapeList(qualified))
	return nil
}

// escapeList joins paths as Hadoop's setting holds them.
func escapeList(paths []string) string {
	escaper := strings.NewReplacer(`\`, `\\`, ",", `\,`)
	escaped := make([]string, len(paths))
	for i, path := range paths {
		escaped[i] = escaper.Replace(path)
	}
	return strings.Join(escaped, ",")
}

func unescapeList(list string) (paths []string) {
	var path []byte
	for i := 0; i < len(list); i++ {
		if list[i] == ',' {
			paths, path = append(paths, string(path)), path[:0]
			continue
		}
		if list[i] == '\\' && i+1 < len(list) {
			i++
		}
		path = append(path, list[i])
	}
	return append(paths, string(path))
}

// byOffset reads an input whose keys are offsets.
func byOffset(in bobbin.Input[int64, []byte], values *class) inputFormat {
	return inputFormat{in.Splits, func(ctx context.Context, e *bobbin.Env, s bobbin.Split, yield func(key, value datum) bool) error {
		key := new(longBuffer)
		return in.Read(ctx, e, s, func(offset int64, value []byte) bool { return yield(key.of(offset), datum{values, value}) })
	}}
}

func textInput(s settings, paths []string) input {
	in := bobbin.Lines(paths...)
	if s.isCommand(mapper) && s.framing(mapper).ignoreKey && strings.EqualFold(s.String("stream.map.input", "text"), "text") {
		// The command gets nothing but the lines, so it cannot tell how many came in a record.
		in = in.(interface {
			InRuns() bobbin.Input[int64, []byte]
		}).InRuns()
	}
	return byOffset(in, textClass)
}

func keyValueInput(_ settings, paths []string) input {
	in := bobbin.KeyValueLines(paths...)
	return inputFormat{in.Splits, func(ctx context.Context, e *bobbin.Env, s bobbin.Split, yield func(key, value datum) bool) error {
		return in.Read(ctx, e, s, func(key, value []byte) bool { return yield(datum{textClass, key}, datum{textClass, value}) })
	}}
}

func fixedLengthInput(s settings, paths []string) input {
	return byOffset(bobbin.FixedLength(s.IntIn("fixedlengthinputformat.record.length", 0, 1, math.MaxInt32), paths...), bytesClass)
}

// wholeLines marks a split that starts with its first line. Those that Hadoop's client makes start a byte before.
var wholeLines = []byte("lines.1")

func nLineInput(_ settings, paths []string) input {
	ours, hadoops := byOffset(bobbin.NLines(0, paths...), textClass), byOffset(bobbin.Delimited(""), textClass)
	splits := func(ctx context.Context, e *bobbin.Env) ([]bobbin.Split, error) {
		splits, err := ours.Splits(ctx, e)
		for i := range splits {
			splits[i].Data = wholeLines
		}
		return splits, err
	}
	return inputFormat{splits, func(ctx context.Context, e *bobbin.Env, s bobbin.Split, yield func(key, value datum) bool) error {
		if bytes.Equal(s.Data, wholeLines) {
			return ours.Read(ctx, e, s, yield)
		}
		return hadoops.Read(ctx, e, s, yield)
	}}
}

// hadoopLength is the length by which Hadoop would number a split.
func hadoopLength(s bobbin.Split) int64 {
	if s.Start == 0 && bytes.Equal(s.Data, wholeLines) {
		return s.Length - 1
	}
	return s.Length
}
