// Package avroio reads and writes Avro container files as Go structs.
//
// A field stands for the Avro field that its `avro` tag names, or else the one of exactly its own name.
// Tags and types are those of github.com/twmb/avro.
package avroio

import (
	"bytes"
	"cmp"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/internal/blockfile"
)

// Input reads a T from each record, by the schema of its file. Fields that T lacks are passed over. A field of T
// that a file lacks fails the job, unless it is a pointer. The paths are as for [bobbin.Lines].
func Input[T any](paths ...string) bobbin.Input[struct{}, T] { return input[T]{paths} }

type input[T any] struct{ paths []string }

func (in input[T]) Splits(ctx context.Context, e *bobbin.Env) ([]bobbin.Split, error) {
	return e.SplitFiles(ctx, in.paths...)
}

func (in input[T]) Read(ctx context.Context, e *bobbin.Env, s bobbin.Split, yield func(struct{}, T) bool) error {
	return blockfile.Read(ctx, e, s, readSplit[T], yield)
}

func readSplit[T any](file io.ReadSeeker, s bobbin.Split, limit int64, at func(offset int64), yield func(struct{}, T) bool) error {
	blocks := newBlocks(file, limit, at)
	records, err := ocf.NewReader(blocks, ocf.WithDecodeOpts(avro.SkipUnknown()), ocf.WithCodec(bzip2Codec(limit)),
		ocf.WithMaxBlockBytes(limit), ocf.WithMaxDecompressedBlockBytes(limit))
	if err != nil {
		return fmt.Errorf("reading the header of an Avro container file: %w", err)
	}
	defer records.Close()
	if err := cmp.Or(checkFields(reflect.TypeFor[T](), *records.Schema().Root()), blocks.enter(s.Start, s.Start+s.Length)); err != nil {
		return err
	}
	for {
		var record T
		switch err := records.Decode(&record); {
		case err == io.EOF:
			return nil
		case err != nil:
			// The library's advice names its own option.
			return errors.New(strings.ReplaceAll(err.Error(), "WithMaxDecompressedBlockBytes", limitSetting))
		case !yield(struct{}{}, record):
			return nil
		}
	}
}

// checkFields finds fields that no record would fill. Most are misspelt, and the library would leave them zero.
func checkFields(t reflect.Type, schema avro.SchemaNode) (err error) {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return checkFields(t.Elem(), schema)
	case kind == reflect.Slice && schema.Items != nil:
		return checkFields(t.Elem(), *schema.Items)
	case kind == reflect.Map && schema.Values != nil:
		return checkFields(t.Elem(), *schema.Values)
	case kind == reflect.Struct && schema.Type == "record":
		for field := range t.Fields() {
			err = cmp.Or(err, checkField(field, schema))
		}
	}
	for _, branch := range schema.Branches {
		err = cmp.Or(err, checkFields(t, branch))
	}
	return err
}

func checkField(field reflect.StructField, record avro.SchemaNode) error {
	tag := strings.Split(field.Tag.Get("avro"), ",")
	if field.Anonymous && tag[0] == "" || slices.Contains(tag[1:], "inline") {
		return checkFields(field.Type, record)
	}
	name := cmp.Or(tag[0], field.Name)
	if name == "-" || !field.IsExported() {
		return nil
	}
	var names []string
	for _, f := range record.Fields {
		if f.Name == name {
			return checkFields(field.Type, f.Type)
		}
		names = append(names, f.Name)
	}
	misspelt := slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
	if field.Type.Kind() == reflect.Pointer && !misspelt {
		return nil
	}
	return fmt.Errorf("the record %s has no field %q, only %q; name one in an `avro` tag", record.Name, name, names)
}

// bzip2Codec is one that Java has and the library lacks. Its value is the limit on a block's size.
type bzip2Codec int64

func (bzip2Codec) Name() string                    { return "bzip2" }
func (bzip2Codec) Close() error                    { return nil }
func (bzip2Codec) Compress([]byte) ([]byte, error) { return nil, errors.ErrUnsupported }

func (limit bzip2Codec) Decompress(packed []byte) ([]byte, error) {
	block, err := io.ReadAll(io.LimitReader(bzip2.NewReader(bytes.NewReader(packed)), int64(limit)+1))
	if len(block) > int(limit) {
		return nil, tooLarge("a block", int64(limit))
	}
	return block, err
}
