package streaming

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/internal/format"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
)

type writer = bobbin.Writer[datum, datum]

// A part makes the file, or files, of one task. The suffix follows a name such as part-00000.
type part func(suffix string) (io.WriteCloser, error)

// An outputFormat starts the records of a part.
type outputFormat func(create part) (writer, error)

const (
	textOutputFormat = mapred + "TextOutputFormat"
	lazyOutputFormat = mapredLib + "LazyOutputFormat"
	nullOutputFormat = mapredLib + "NullOutputFormat"
	// Hadoop's "multiple" formats are meant to be extended. As they are, they are merely lazy.
	multipleText     = mapredLib + "MultipleTextOutputFormat"
	multipleSequence = mapredLib + "MultipleSequenceFileOutputFormat"
)

var outputFormats = map[string]func(settings, shape) outputFormat{
	textOutputFormat:                            textOutput,
	multipleText:                                textOutput,
	mapred + "SequenceFileOutputFormat":         sequenceOutput,
	multipleSequence:                            sequenceOutput,
	mapred + "SequenceFileAsBinaryOutputFormat": binarySequenceOutput,
	mapred + "MapFileOutputFormat":              mapFileOutput,
	nullOutputFormat:                            nullOutput,
}

// output is a directory of parts that are named as Hadoop names them.
type output struct {
	dir, prefix   string
	format        outputFormat
	lazy, discard bool
}

func (s settings) output(sh shape) bobbin.Output[datum, datum] {
	o, setting := output{dir: s.verbatim(outputSetting, ""), prefix: s.partPrefix()}, outputFormatSetting
	if s.String(setting, "") == lazyOutputFormat {
		o.lazy, setting = true, lazyFormatSetting
	}
	o.format = chooseClass(s, setting, textOutputFormat, outputFormats)(s, sh)
	switch s.String(setting, "") {
	case nullOutputFormat:
		if o.discard = true; s.Bool(plan.OverwriteSetting, false) {
			s.Reject(plan.OverwriteSetting, "would empty the output directory, since NullOutputFormat writes nothing")
		}
	case multipleText, multipleSequence:
		const legs = "mapred.outputformat.numOfTrailingLegs"
		if o.lazy = true; s.Int(legs, 0) > 0 && s.Int(reducersSetting, 1) == 0 {
			s.Reject(legs, "would let the maps of one file overwrite each other's output, so bobbin does not honour it")
		}
	}
	return o
}

func (o output) Check(ctx context.Context, e *bobbin.Env) error {
	if err := e.ClaimOutput(ctx, o.dir); !o.discard || !errors.Is(err, os.ErrExist) {
		return withStatus(statusNotSubmitted, err)
	}
	return nil
}

func (o output) Open(t *bobbin.Task) (writer, error) {
	open := func() (writer, error) {
		return o.format(func(suffix string) (io.WriteCloser, error) {
			return t.Create(o.dir, fmt.Sprintf("%s%05d%s", o.prefix, t.Index(), suffix))
		})
	}
	if o.lazy {
		return &lazyWriter{open: open}, nil
	}
	return open()
}

// commitSideFiles commits what a command has put in mapreduce.task.output.dir, even if the task writes no part.
func commitSideFiles(a *plan.Attempt) error {
	if len(a.OutputDirs) == 0 || a.HasFiles.Load() {
		return nil
	}
	_, err := a.FS.Stat(a.Ctx, a.WorkDir(a.OutputDirs[0]))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	a.HasFiles.Store(true)
	return err
}

type lazyWriter struct {
	writer
	open func() (writer, error)
}

func (w *lazyWriter) Write(key, value datum) (err error) {
	if w.writer == nil {
		if w.writer, err = w.open(); err != nil {
			return err
		}
	}
	return w.writer.Write(key, value)
}

func (w *lazyWriter) Close() error {
	if w.writer == nil {
		return nil
	}
	return w.writer.Close()
}

type nullWriter struct{}

func (nullWriter) Write(_, _ datum) error { return nil }
func (nullWriter) Close() error           { return nil }

func nullOutput(settings, shape) outputFormat {
	return func(part) (writer, error) { return nullWriter{}, nil }
}

const compressSetting = "mapreduce.output.fileoutputformat.compress"

func (s settings) rejectCompression(err error) {
	if err != nil {
		s.Reject(compressSetting, "cannot be honoured: "+err.Error())
	}
}

func (s settings) textSeparator() string {
	return s.verbatim("mapreduce.output.textoutputformat.separator", "\t")
}

// writesLinesWith reports whether the output is lines of a key, this separator and a value, even an empty one.
func (s settings) writesLinesWith(separator []byte) bool {
	return s.String(outputFormatSetting, textOutputFormat) == textOutputFormat && s.Bool(trailingSetting, true) &&
		s.textSeparator() == string(separator)
}

func textOutput(s settings, _ shape) outputFormat {
	codec, err := format.OutputCodec(s.conf)
	s.rejectCompression(err)
	model := textWriter{separator: []byte(s.textSeparator()), trailing: s.Bool(trailingSetting, true)}
	return func(create part) (writer, error) {
		w, extension := model, ""
		if codec != nil {
			extension = codec.Extension
		}
		file, err := create(extension)
		if err != nil {
			return nil, err
		}
		w.dst, w.finish = file, file.Close
		if codec != nil {
			buffer := bufio.NewWriterSize(file, blockSize)
			packer := codec.NewWriter(buffer)
			w.dst, w.finish = packer, func() error { return cmp.Or(packer.Close(), buffer.Flush(), file.Close()) }
		}
		return &w, nil
	}
}

type textWriter struct {
	separator []byte
	trailing  bool
	dst       io.Writer
	finish    func() error
	block     []byte
}

func (w *textWriter) Write(key, value datum) error {
	hasKey, hasValue := key.class != nullClass, value.class != nullClass && (w.trailing || len(value.data) > 0)
	if !hasKey && value.class == nullClass {
		return nil
	}
	block := w.block
	if key.class == textClass {
		block = append(block, key.data...)
	} else if hasKey {
		block = key.appendString(block)
	}
	if hasKey && hasValue {
		block = appendSeparator(block, w.separator)
	}
	if hasValue && value.class != textClass {
		block = value.appendString(block)
	} else if hasValue && len(value.data) > 0 {
		block = append(block, value.data...)
	}
	if w.block = append(block, '\n'); len(w.block) < blockSize {
		return nil
	}
	return w.flush()
}

func (w *textWriter) flush() error {
	_, err := w.dst.Write(w.block)
	w.block = w.block[:0]
	return err
}

func (w *textWriter) Close() error { return cmp.Or(w.flush(), w.finish()) }
