package bobbin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"unicode/utf8"

	"github.com/bobbin-mr/bobbin/internal/format"
	"github.com/bobbin-mr/bobbin/internal/format/lines"
	"github.com/bobbin-mr/bobbin/internal/hadoop/compress"
)

const (
	delimiterSetting = "textinputformat.record.delimiter"
	longLineSetting  = "mapreduce.input.linerecordreader.line.maxlength"
	keyEndSetting    = "mapreduce.input.keyvaluelinerecordreader.key.value.separator"
)

// Lines reads text files, as Hadoop's TextInputFormat does. A record is a line without its end, keyed by its
// offset in the file. Lines end at LF, CR or CRLF, or at textinputformat.record.delimiter if that is set.
//
// A path is a file, a directory, a glob, or several with commas between. Names that start with "_" or "." are
// passed over. Files are decompressed by their extension: .gz, .deflate, .bz2, .zst, .snappy or .lz4.
// Parquet, ORC and Avro files are refused.
func Lines(paths ...string) Input[int64, []byte] { return lineInput{paths: paths} }

// Delimited is [Lines] with records that end at the given delimiter, whatever the job's setting.
// The empty delimiter stands for LF, CR or CRLF.
func Delimited(delimiter string, paths ...string) Input[int64, []byte] {
	return lineInput{paths: paths, delimiter: &delimiter}
}

type lineInput struct {
	paths     []string
	delimiter *string // If it is nil, the job's setting decides.
	keepEnds  bool
	inRuns    bool
}

// WithEnds keeps each line's end. It is for package csvio, to which a line's end inside quotes is data.
func (in lineInput) WithEnds() Input[int64, []byte] {
	in.keepEnds = true
	return in
}

// InRuns lets a record hold several lines, with LFs between them. The counters still count lines.
// It is for Streaming, which would only join them again.
func (in lineInput) InRuns() Input[int64, []byte] {
	in.inRuns = true
	return in
}

func (in lineInput) Splits(ctx context.Context, e *Env) ([]Split, error) {
	if _, err := in.options(e); err != nil {
		return nil, err
	}
	return textSplits(ctx, e, in.paths, format.Rule{Splittable: func(path string) bool {
		return isUncompressed(path) || compress.ByPath(path) == compress.Bzip2
	}})
}

func textSplits(ctx context.Context, e *Env, paths []string, rule format.Rule) ([]Split, error) {
	splits, err := e.fileSplits(ctx, paths, rule)
	for _, s := range splits {
		err = cmp.Or(err, format.CheckTextName(s.Path))
	}
	return splits, err
}

// textFile passes a file's bytes on, unless the first of them show a binary format that its name did not.
type textFile struct {
	io.Reader
	atStart bool
}

func (f *textFile) Read(p []byte) (int, error) {
	n, err := f.Reader.Read(p)
	if f.atStart && n > 0 {
		f.atStart = false
		if err := format.CheckTextHead(p[:n]); err != nil {
			return 0, err
		}
	}
	return n, err
}

func (in lineInput) options(e *Env) (lines.Options, error) {
	r := e.plan.Conf.Reader()
	o := lines.Options{
		Delimiter: []byte(e.plan.Conf.Get(delimiterSetting, "")),
		MaxRecord: format.RecordLimit(r),
		KeepEnds:  in.keepEnds,
		InRuns:    in.inRuns,
		SkipFrom:  r.IntIn(longLineSetting, math.MaxInt32, 1, math.MaxInt32) % math.MaxInt32,
	}
	if in.delimiter != nil {
		o.Delimiter = []byte(*in.delimiter)
	}
	return o, settingsError(r)
}

func (in lineInput) Read(ctx context.Context, e *Env, s Split, yield func(int64, []byte) bool) error {
	o, err := in.options(e)
	if err != nil || s.Length == 0 {
		return err
	}
	if compress.ByPath(s.Path) == compress.Bzip2 {
		file, err := e.openAt(ctx, s.Path, s.Start)
		if err != nil {
			return err
		}
		defer closeInput(file)
		return readLines(e, s, compress.NewBzip2Split(file, s.Start, s.Start+s.Length), o, yield)
	}
	file, length, err := e.OpenSplit(ctx, s)
	if err != nil {
		return err
	}
	defer closeInput(file)
	return readLines(e, s, lines.Bounded(&textFile{Reader: file, atStart: s.Start == 0}, length), o, yield)
}

func readLines(e *Env, s Split, src lines.Source, o lines.Options, yield func(int64, []byte) bool) error {
	if err := format.CheckTextName(s.Path); err != nil { // The split may come from Hadoop's client or the user's own input.
		return err
	}
	o.Skipped = longLineReporter(e, s.Path)
	r := lines.NewReader(src, s.Start, o)
	defer r.Close()
	for {
		var (
			line []byte
			ok   bool
		)
		if o.InRuns {
			var count int
			line, count, ok = r.NextRun()
			e.batched += int64(count - 1)
		} else {
			line, ok = r.Next()
		}
		if !ok {
			break
		}
		offset := r.Offset()
		if e.At(s.Path, offset); offset == 0 {
			warnOfOtherFormat(e, s.Path, line)
		}
		if o.KeepEnds {
			line = r.WithEnd(line)
		}
		if !yield(offset, line) {
			return nil
		}
	}
	err := r.Err()
	if err != nil {
		e.At(s.Path, r.Offset())
	}
	if errors.As(err, new(lines.TooLongError)) {
		return pastRecordLimit(err)
	}
	return err
}

// longLineReporter counts the lines that are skipped, and logs the first few.
func longLineReporter(e *Env, path string) func(offset, size int64) {
	logged := 0
	return func(offset, size int64) {
		if e.task != nil {
			e.task.Counter("bobbin", "Long lines skipped").Add(1)
			e.task.Progress()
		}
		if logged++; logged <= 10 {
			e.Warn(fmt.Sprintf("%s at offset %d: skipped a line of %d bytes, as %s asks", path, offset, size, longLineSetting))
		}
	}
}

// notText holds how files start that are often given as text by mistake, and what to do about each.
var notText = [][2]string{
	{"\xff\xfe", "UTF-16 or UTF-32 text; convert it to UTF-8"},
	{"\xfe\xff", "UTF-16 text; convert it to UTF-8"},
	{"\x1f\x8b", "gzip data; to have it decompressed, end its name with .gz"},
	{"SEQ\x06", "a SequenceFile; read it as one"},
}

// warnOfOtherFormat only warns, because Hadoop passes any bytes through.
func warnOfOtherFormat(e *Env, path string, firstLine []byte) {
	for _, kind := range notText {
		if bytes.HasPrefix(firstLine, []byte(kind[0])) {
			e.Warn(path + " is read byte for byte as lines, but starts like " + kind[1])
		}
	}
}

// KeyValueLines reads lines as Hadoop's KeyValueTextInputFormat does: the key is what comes before the first tab,
// or before mapreduce.input.keyvaluelinerecordreader.key.value.separator. A line without one is all key.
// The paths are as for [Lines].
func KeyValueLines(paths ...string) Input[[]byte, []byte] {
	return keyValueInput{Delimited("", paths...)}
}

type keyValueInput struct{ lines Input[int64, []byte] }

// separator is, as in Hadoop, the low byte of the setting's first character.
func (keyValueInput) separator(e *Env) (b byte, setting string) {
	if setting, _ = e.Setting(keyEndSetting); setting == "" {
		setting = "\t"
	}
	first, _ := utf8.DecodeRuneInString(setting)
	return byte(first), setting
}

func (in keyValueInput) Splits(ctx context.Context, e *Env) ([]Split, error) {
	if b, setting := in.separator(e); len(setting) > 1 {
		e.Warn(fmt.Sprintf("%s is %q, but as in Hadoop only one byte ends a key: %q", keyEndSetting, setting, []byte{b}))
	}
	return in.lines.Splits(ctx, e)
}

func (in keyValueInput) Read(ctx context.Context, e *Env, s Split, yield func(key, value []byte) bool) error {
	separator, _ := in.separator(e)
	return in.lines.Read(ctx, e, s, func(_ int64, line []byte) bool {
		if i := bytes.IndexByte(line, separator); i >= 0 {
			return yield(line[:i:i], line[i+1:])
		}
		return yield(line, line[len(line):])
	})
}
