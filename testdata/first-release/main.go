// A program written from the manual of the first release, commit 0f01a2e: first-release OUT
//
// It prints all that its jobs write. That commit built it to print want.txt and to write the files in stored, which
// are a copy of OUT/stored. Change it only by an upgrade step of CHANGELOG.md, and never write those files again.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bobbin-mr/bobbin"
)

type paths struct{ In, Out string }

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

type program struct {
	ctx context.Context
	c   *bobbin.Client
	out string
}

// run prints the names and contents of a job's files.
func (p program) run(job *bobbin.Def[paths], in string) *bobbin.Result {
	out := p.out + "/" + job.Name()
	result := must(job.Run(p.ctx, p.c, paths{in, out}))
	fmt.Println("==", job.Name())
	var files []string
	check(bobbin.Read(p.ctx, p.c, bobbin.WholeFiles(out+"/*"), func(name string, content []byte) bool {
		_, name, _ = strings.Cut(name, out+"/")
		files = append(files, fmt.Sprintf("-- %s\n%s", name, content))
		return true
	}))
	slices.Sort(files)
	fmt.Print(strings.Join(files, ""))
	return result
}

func show[K, V any](p program, title string, in bobbin.Input[K, V], format func(K, V) string) {
	fmt.Println("==", title)
	check(bobbin.Read(p.ctx, p.c, in, func(key K, value V) bool {
		fmt.Println(format(key, value))
		return true
	}))
}

func main() {
	bobbin.Main(func(ctx context.Context, c *bobbin.Client, args []string) error {
		p := program{ctx, c, args[0]}
		p.shuffles()
		p.formats()
		p.sequenceFiles()
		p.failures()
		return nil
	})
}

func (p program) failures() {
	fmt.Println("== failures")
	_, err := count.Run(p.ctx, p.c, paths{"in/absent", p.out + "/none"})
	fmt.Println("a missing input:", errors.Is(err, os.ErrNotExist))
	done := p.out + "/" + count.Name()
	_, err = count.Run(p.ctx, p.c, paths{"in/words.txt", done})
	fmt.Println("an output that exists:", errors.Is(err, os.ErrExist))
	check(p.c.RemoveAll(p.ctx, done))
	h := must(count.Start(p.ctx, p.c, paths{"in/words.txt", done}))
	result := must(h.Wait(p.ctx))
	fmt.Println("once it is removed:", h.Status().Done, result.ID() == h.ID(), must(os.Stat(path.Join(done, "_SUCCESS"))).Name())
	_, err = strict.Run(p.ctx, p.c, paths{"in/clicks.txt", p.out + "/strict"})
	_, statErr := os.Stat(p.out + "/strict")
	fmt.Println("a bad record:", strings.Contains(fmt.Sprint(err), "clicks.txt at offset 99"), errors.Is(statErr, os.ErrNotExist))
}
