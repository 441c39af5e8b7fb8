package bobbin_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/bobbintest"
)

// A fault names the one thing that goes wrong, for the record "b", in a job whose code hides every error that it can.
type fault struct{ In, Out, Name string }

func (f fault) hits(name, key string) bool { return f.Name == name && key == "b" }

func (f fault) panicAt(name, key string) {
	if f.hits(name, key) {
		panic(name + " blew up")
	}
}

func (fault) Check(context.Context, *bobbin.Env) error { return nil }
func (fault) Close() error                             { return nil }

func (f fault) Open(*bobbin.Task) (bobbin.Writer[string, int64], error) {
	if f.panicAt("Open panics", "b"); f.Name == "Open fails" {
		return nil, errors.New("connection refused")
	}
	return f, nil
}

func (f fault) Write(key string, _ int64) error {
	if f.panicAt("Write panics", key); f.hits("Write fails", key) {
		return errors.New("connection reset")
	}
	return nil
}

func recovering(step func()) {
	defer func() { _ = recover() }()
	step()
}

func (f fault) shuffle(j *bobbin.Job) *bobbin.Shuffle[string, int64] {
	values := bobbin.Long
	if strings.HasPrefix(f.Name, "codec") {
		values = bobbin.NewCodec(func(dst []byte, n int64) []byte {
			f.panicAt("codec panics", string(rune(n)))
			return append(dst, byte(n))
		}, func(data []byte) (int64, error) {
			if f.hits("codec fails", string(data)) {
				return 0, errors.New("not a value")
			}
			return int64(data[0]), nil
		})
	}
	s := bobbin.NewShuffle(j, bobbin.String, values)
	s.Reducers = 2
	s.Partition = func(key string, _ int) int {
		if f.panicAt("Partition panics", key); f.hits("Partition is out of range", key) {
			return -1
		}
		return 0
	}
	switch f.Name {
	case "Fold panics":
		blown := false
		s.Fold = func(a, b int64) int64 {
			if !blown {
				blown = true
				panic("Fold blew up")
			}
			return a + b
		}
	case "Combine is unsorted":
		s.Combine = func(t *bobbin.Task, groups bobbin.Groups[string, int64], emit func(string, int64)) error {
			return bobbin.Sum(t, groups, func(key string, n int64) {
				emit(key, n)
				recovering(func() { emit("", 0) })
			})
		}
	}
	return s
}

var hideErrors = bobbin.Define("hide errors", func(j *bobbin.Job, f fault) error {
	s, side := f.shuffle(j), bobbin.AddOutput[string, int64](j, f)
	bobbin.Map(s, bobbin.Lines(f.In), func(t *bobbin.Task, lines textLines, emit func(string, int64)) error {
		defer func() { _ = recover() }()
		for _, line := range lines {
			key := string(line)
			recovering(func() { emit(key, int64(key[0])) })
			recovering(func() { side(t)(key, 1) })
			recovering(func() { f.panicAt("own code panics", key) })
			switch f.panicAt("the mapper's loop ends", key); {
			case f.hits("Skip fails", key):
				_ = t.Skip(errors.New("not a record"))
			case f.hits("Create fails", key):
				_, _ = t.Create(f.Out, "../outside")
			}
		}
		return nil
	})
	out := bobbin.TextOutput(f.Out, bobbin.String, bobbin.Null)
	bobbin.Reduce(s, out, func(_ *bobbin.Task, groups bobbin.Groups[string, int64], emit func(string, struct{})) error {
		defer func() { _ = recover() }()
		for key, values := range groups {
			f.panicAt("the reducer's loop ends", key)
			recovering(func() { values.Next() })
			emit(key, struct{}{})
		}
		return nil
	})
	return nil
})

func TestHiddenErrorsStillFailTheJob(t *testing.T) {
	const lost = "a record was lost"
	in := bobbintest.File(t, strings.Repeat("a\nb\nc\n", 400)) // more records than one batch holds
	for name, want := range map[string]string{
		"Open fails":                "connection refused",
		"Open panics":               "Open panics blew up",
		"Write fails":               "offset 2: connection reset",
		"Write panics":              lost,
		"Partition is out of range": "returned -1",
		"Partition panics":          lost,
		"Fold panics":               lost,
		"Combine is unsorted":       "the combiner emitted",
		"codec panics":              lost,
		"codec fails":               "not a value",
		"Skip fails":                "offset 2: not a record",
		"Create fails":              "cannot name an output file",
		"the mapper's loop ends":    "loop ends blew up",
		"the reducer's loop ends":   "loop ends blew up",
	} {
		t.Run(name, func(t *testing.T) {
			c, _ := embeddedClient(t, "-Dmapreduce.map.maxattempts=1", "-Dmapreduce.reduce.maxattempts=1")
			job := fault{in, bobbintest.OutputDir(t), name}
			_, err := hideErrors.Run(t.Context(), c, job)
			errorSays(t, err, want)
			absent(t, job.Out)
		})
	}
}

func TestATaskMayRecoverFromItsOwnPanics(t *testing.T) {
	job := fault{bobbintest.File(t, "a\nb\nc\n"), bobbintest.OutputDir(t), "own code panics"}
	bobbintest.Run(t, hideErrors, job)
	sameLines(t, bobbintest.Lines(t, job.Out), "a", "b", "c")
}

var wrapErrors = bobbin.Define("wrap errors", func(j *bobbin.Job, f fault) error {
	bobbin.MapOnly(j, bobbin.Lines(f.In), f, func(t *bobbin.Task, _ textLines, _ func(string, int64)) error {
		t.WrapError(func(err error) error { return fmt.Errorf("outer: %w", err) })
		t.WrapError(func(error) error { return nil })
		t.WithoutEffects().WrapError(func(err error) error { return fmt.Errorf("inner: %w", err) })
		return errors.New("the cause")
	})
	return nil
})

func TestEveryWrapperAddsToTheErrorAndNoneHidesIt(t *testing.T) {
	_, err := bobbintest.Try(t, wrapErrors, fault{In: bobbintest.File(t, "a\n")})
	errorSays(t, err, "outer: inner: the cause")
}
