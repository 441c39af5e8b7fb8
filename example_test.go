package bobbin_test

import (
	"context"
	"fmt"
	"iter"
	"log"
	"os"
	"path/filepath"

	"github.com/bobbin-mr/bobbin"
)

type inOut struct{ In, Out string }

var lineLengths = bobbin.Define("line lengths", func(j *bobbin.Job, p inOut) error {
	s := bobbin.NewShuffle(j, bobbin.Long, bobbin.Long)
	s.Fold = bobbin.Add
	bobbin.Map(s, bobbin.Lines(p.In), func(_ *bobbin.Task, lines iter.Seq2[int64, []byte], emit func(int64, int64)) error {
		for _, line := range lines {
			emit(int64(len(line)), 1)
		}
		return nil
	})
	bobbin.Reduce(s, bobbin.SequenceFileOutput(p.Out, bobbin.Long, bobbin.Long), bobbin.Sum)
	return nil
})

// A program that has called [bobbin.Init] runs a job and reads its output.
func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	p := inOut{filepath.Join(dir, "in"), filepath.Join(dir, "out")}
	if err := os.WriteFile(p.In, []byte("one\ntwo\nthree\n"), 0o644); err != nil {
		log.Fatal(err)
	}

	ctx := context.Background()
	c, err := bobbin.NewClient(ctx, bobbin.Options{ConfDir: dir}) // with no site files, jobs run on this machine
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	result, err := lineLengths.Run(ctx, c, p)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Counter("Map-Reduce Framework", "Map input records"), "lines")

	err = bobbin.Read(ctx, c, bobbin.SequenceFiles(bobbin.Long, bobbin.Long, p.Out), func(length, lines int64) bool {
		fmt.Println(lines, "of length", length)
		return true
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// 3 lines
	// 2 of length 3
	// 1 of length 5
}

func ExampleMain() {
	bobbin.Main(func(ctx context.Context, c *bobbin.Client, args []string) error {
		if len(args) != 2 {
			return fmt.Errorf("usage: %s [-D name=value]... IN OUT", os.Args[0])
		}
		_, err := lineLengths.Run(ctx, c, inOut{args[0], args[1]})
		return err
	})
}

func ExampleWords() {
	for word := range bobbin.Words([]byte("to be,\tor not")) {
		fmt.Printf("%s|", word)
	}
	// Output: to|be,|or|not|
}
