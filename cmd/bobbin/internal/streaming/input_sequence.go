package streaming

import (
	"cmp"
	"context"
	"crypto/md5"
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/internal/format"
	"github.com/bobbin-mr/bobbin/internal/format/seqfile"
)

// sequenceFiles reads files of any classes. If binary, their Writables pass as bytes.
func sequenceFiles(paths []string, binary bool) inputFormat {
	splits := func(ctx context.Context, e *bobbin.Env) ([]bobbin.Split, error) {
		return e.SplitSequenceFiles(ctx, paths...)
	}
	return inputFormat{splits, func(ctx context.Context, e *bobbin.Env, s bobbin.Split, yield func(key, value datum) bool) error {
		return readSequenceFile(ctx, e, s, binary, yield)
	}}
}

func readSequenceFile(ctx context.Context, e *bobbin.Env, s bobbin.Split, binary bool, yield func(key, value datum) bool) error {
	limit, err := e.RecordLimit()
	if err != nil || s.Length == 0 {
		return err
	}
	file, err := e.Open(ctx, s.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	r, err := seqfile.NewReader(file, s.Start, s.Start+s.Length, limit)
	if err != nil {
		return err
	}
	defer r.Close()
	keys, values := classNamed(r.KeyClass), classNamed(r.ValueClass)
	for rawKey, rawValue, ok := r.Next(); ok; rawKey, rawValue, ok = r.Next() {
		e.At(s.Path, r.Offset())
		key, value := datum{bytesClass, rawKey}, datum{bytesClass, rawValue}
		if !binary {
			var keyErr error
			key, keyErr = keys.decode(rawKey)
			if value, err = values.decode(rawValue); keyErr != nil || err != nil {
				return cmp.Or(keyErr, err)
			}
		}
		if !yield(key, value) {
			return nil
		}
	}
	if e.At(s.Path, r.Offset()); r.Err() == seqfile.ErrTooLarge {
		return fmt.Errorf("%w; see %s", r.Err(), format.RecordLimitSetting)
	}
	return r.Err()
}

func sequenceInput(_ settings, paths []string) input { return sequenceFiles(paths, false) }

func sequenceAsBinaryInput(_ settings, paths []string) input { return sequenceFiles(paths, true) }

func sequenceAsTextInput(_ settings, paths []string) input {
	in := sequenceFiles(paths, false)
	return inputFormat{in.splits, func(ctx context.Context, e *bobbin.Env, s bobbin.Split, yield func(key, value datum) bool) error {
		var keyText, valueText []byte
		return in.read(ctx, e, s, func(key, value datum) bool {
			keyText, valueText = key.appendString(keyText[:0]), value.appendString(valueText[:0])
			return yield(datum{textClass, keyText}, datum{textClass, valueText})
		})
	}}
}

// autoInput reads each file as a SequenceFile if it is one, and otherwise as lines.
func autoInput(_ settings, paths []string) input {
	text := byOffset(bobbin.Lines(paths...), textClass)
	read := func(ctx context.Context, e *bobbin.Env, s bobbin.Split, yield func(key, value datum) bool) error {
		file, err := e.Open(ctx, s.Path)
		if err != nil {
			return err
		}
		defer file.Close()
		start, err := io.ReadAll(io.LimitReader(file, 4))
		switch {
		case err != nil:
			return err
		case seqfile.HasMagic(start):
			return readSequenceFile(ctx, e, s, false, yield)
		}
		return text.Read(ctx, e, s, yield)
	}
	return inputFormat{text.Splits, read}
}

// A keyFilter chooses records by their key and their number in the split.
type keyFilter func(key datum, number int) bool

func filteredSequenceInput(s settings, paths []string) input {
	const prefix = "mapreduce.input.sequencefileinputfilter."
	frequency := s.IntIn(prefix+"frequency", 10, 1, math.MaxInt32)
	filters := map[string]func() keyFilter{}
	for _, outer := range []string{
		mapred + "SequenceFileInputFilter$", "org.apache.hadoop.mapreduce.lib.input.SequenceFileInputFilter$",
	} {
		filters[outer+"PercentFilter"] = func() keyFilter { return func(_ datum, n int) bool { return n%frequency == 0 } }
		filters[outer+"MD5Filter"] = func() keyFilter {
			return func(key datum, _ int) bool { return digest(key)%int64(frequency) == 0 }
		}
		filters[outer+"RegexFilter"] = func() keyFilter {
			pattern := s.regexp(prefix+"regex", "^(?:"+s.verbatim(prefix+"regex", "")+")$")
			return func(key datum, _ int) bool { return pattern.Match(key.appendString(nil)) }
		}
	}
	accept := chooseClass(s, prefix+"class", mapred+"SequenceFileInputFilter$PercentFilter", filters)()
	in := sequenceFiles(paths, false)
	return inputFormat{in.splits, func(ctx context.Context, e *bobbin.Env, s bobbin.Split, yield func(key, value datum) bool) error {
		number := -1
		return in.read(ctx, e, s, func(key, value datum) bool {
			number++
			return !accept(key, number) || yield(key, value)
		})
	}}
}

func digest(key datum) int64 {
	sum := md5.Sum(key.appendField(nil))
	return int64(binary.BigEndian.Uint64(sum[:]))
}
