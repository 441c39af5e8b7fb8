package main

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/bobbin-mr/bobbin"
)

func (p program) shuffles() {
	const text = "in/words.txt,in/*.gz"
	result := p.run(count, text)
	for _, name := range []string{"Map input records", "Map output records", "Reduce input groups", "Reduce output records"} {
		fmt.Println(name, result.Counter("Map-Reduce Framework", name))
	}
	fmt.Println("stop words", p.run(ordered, text).Counter("words", "stopped"))
	p.run(sessions, "in/clicks.txt")
	p.run(join, "in/clicks.txt")
	p.run(lengths, text)

	keyOf := func(_ int64, line []byte) []byte { return line }
	sample := must(bobbin.Sample(p.ctx, p.c, bobbin.Lines("in/clicks.txt"), bobbin.Text, keyOf, 100))
	must(sorted.Run(p.ctx, p.c, sortParams{"in/clicks.txt", p.out + "/sorted", sample}))
	show(p, "sorted", bobbin.Lines(p.out+"/sorted"), func(_ int64, line []byte) string { return string(line) })
}

var count = bobbin.Define("wordcount", func(j *bobbin.Job, p paths) error {
	s := bobbin.NewShuffle(j, bobbin.Text, bobbin.Long)
	s.Fold, s.Reducers = bobbin.Add, 3
	bobbin.Map(s, bobbin.Lines(p.In), words)
	bobbin.Reduce(s, bobbin.TextOutput(p.Out, bobbin.Text, bobbin.Long), bobbin.Sum)
	return nil
})

func words(_ *bobbin.Task, lines iter.Seq2[int64, []byte], emit func([]byte, int64)) error {
	for _, line := range lines {
		for word := range bobbin.Words(line) {
			emit(word, 1)
		}
	}
	return nil
}

// ordered has a combiner, an order and partitions of its own, a file, a counter and compressed output.
var ordered = bobbin.Define("ordered", func(j *bobbin.Job, p paths) error {
	j.AddFile("in/stop.txt#stop")
	j.Set("mapreduce.job.reduces", "2")
	j.Set("mapreduce.map.output.compress", "true")
	j.Set("mapreduce.map.output.compress.codec", "lz4")
	j.Set("mapreduce.output.fileoutputformat.compress", "true")
	j.Set("mapreduce.output.fileoutputformat.compress.codec", "gzip")
	j.Set("mapreduce.output.textoutputformat.separator", "=")
	s := bobbin.NewShuffle(j, bobbin.String, bobbin.Double)
	s.Combine = bobbin.Sum
	s.Sort = bobbin.By(bobbin.Int, func(word string) int32 { return int32(len(word)) }).Reverse().
		Then(bobbin.Compare(cmp.Compare[string]))
	s.Partition = func(word string, n int) int { return int(word[0]) % n }
	in := bobbin.Packed(bobbin.Lines(p.In))
	bobbin.Map(s, in, func(t *bobbin.Task, lines iter.Seq2[int64, []byte], emit func(string, float64)) error {
		stop, err := os.ReadFile("stop")
		stopped := t.Counter("words", "stopped")
		for _, line := range lines {
			for word := range strings.FieldsSeq(string(line)) {
				if slices.Contains(strings.Fields(string(stop)), word) {
					stopped.Add(1)
				} else {
					emit(word, 5e6)
				}
			}
		}
		return err
	})
	bobbin.Reduce(s, bobbin.TextOutput(p.Out, bobbin.String, bobbin.Double), bobbin.Sum)
	return nil
})

type click struct {
	User string
	Time time.Time `bobbin:"desc"`
	Page string
}

func parseClick(line []byte) (click, error) {
	user, rest, _ := strings.Cut(string(line), " ")
	stamp, page, _ := strings.Cut(rest, " ")
	at, err := time.Parse(time.RFC3339, stamp)
	return click{user, at, page}, err
}

var (
	sessions = bobbin.Define("sessions", func(j *bobbin.Job, p paths) error {
		j.Set("bobbin.skip.max.records", "1")
		return describeSessions(j, p)
	})
	strict = bobbin.Define("strict", describeSessions)
)

// describeSessions is a secondary sort, with a second output for bad records.
func describeSessions(j *bobbin.Job, p paths) error {
	type visit struct {
		Last  time.Time
		Pages []string
	}
	j.Set("mapreduce.map.maxattempts", "1")
	rejects := bobbin.AddOutput(j, bobbin.TextOutput(p.Out, bobbin.Text, bobbin.Null).Named("bad/rows").Lazy())
	s := bobbin.NewShuffle(j, bobbin.Struct[click](), bobbin.Null)
	s.Group, s.Reducers = bobbin.ByFields[click]("User"), 2
	bobbin.Map(s, bobbin.Lines(p.In), func(t *bobbin.Task, lines iter.Seq2[int64, []byte], emit func(click, struct{})) error {
		for _, line := range lines {
			if c, err := parseClick(line); err == nil {
				emit(c, struct{}{})
			} else if err := t.Skip(err); err != nil {
				return err
			} else {
				_, offset := t.Position()
				rejects(t)(fmt.Appendf(nil, "%s at %d", line, offset), struct{}{})
			}
		}
		return nil
	})
	bobbin.Reduce(s, bobbin.TextOutput(p.Out, bobbin.String, bobbin.Struct[visit]()),
		func(_ *bobbin.Task, users bobbin.Groups[click, struct{}], emit func(string, visit)) error {
			for first, clicks := range users {
				v := visit{Last: first.Time}
				for range clicks.All() {
					v.Pages = append(v.Pages, clicks.Key().Page)
				}
				emit(first.User, v)
			}
			return nil
		})
	return nil
}

// join has two inputs, and lets each record name its file.
var join = bobbin.Define("join", func(j *bobbin.Job, p paths) error {
	type key struct {
		User    string
		IsClick bool
		Text    string
	}
	s := bobbin.NewShuffle(j, bobbin.Struct[key](), bobbin.String)
	s.Group = bobbin.ByFields[key]("User")
	homes := bobbin.KeyValueLines("in/towns.txt")
	bobbin.Map(s, homes, func(_ *bobbin.Task, towns iter.Seq2[[]byte, []byte], emit func(key, string)) error {
		for user, town := range towns {
			emit(key{User: string(user)}, string(town))
		}
		return nil
	})
	bobbin.Map(s, bobbin.NLines(2, p.In), func(_ *bobbin.Task, lines iter.Seq2[int64, []byte], emit func(key, string)) error {
		for _, line := range lines {
			if c, err := parseClick(line); err == nil {
				emit(key{c.User, true, c.Page}, c.Page)
			}
		}
		return nil
	})
	byTown := bobbin.TextOutput(p.Out, bobbin.String, bobbin.String).NamedBy(func(town, _ string) string { return town + "/part" })
	bobbin.Reduce(s, byTown, func(_ *bobbin.Task, users bobbin.Groups[key, string], emit func(string, string)) error {
		for first, values := range users {
			town := "nowhere"
			if !first.IsClick {
				town, _ = values.Next()
			}
			for page := range values.All() {
				emit(town, page)
			}
		}
		return nil
	})
	return nil
})

// lengths has a codec of its own.
var lengths = bobbin.Define("lengths", func(j *bobbin.Job, p paths) error {
	codec := bobbin.NewCodec(binary.BigEndian.AppendUint16,
		func(b []byte) (uint16, error) { return binary.BigEndian.Uint16(b), nil })
	s := bobbin.NewShuffle(j, codec, bobbin.VInt)
	bobbin.Map(s, bobbin.Delimited(" ", p.In), func(_ *bobbin.Task, parts iter.Seq2[int64, []byte], emit func(uint16, int32)) error {
		for _, part := range parts {
			emit(uint16(len(part)), 1)
		}
		return nil
	})
	bobbin.Reduce(s, bobbin.TextOutput(p.Out, codec, bobbin.VInt), bobbin.Sum)
	return nil
})

type sortParams struct {
	In, Out string
	Sample  [][]byte
}

var sorted = bobbin.Define("sorted", func(j *bobbin.Job, p sortParams) error {
	s := bobbin.NewShuffle(j, bobbin.Text, bobbin.Text)
	s.Reducers = 3
	s.TotalOrder(p.Sample)
	bobbin.Map(s, bobbin.Lines(p.In), func(_ *bobbin.Task, lines iter.Seq2[int64, []byte], emit func(key, value []byte)) error {
		for _, line := range lines {
			emit(line, []byte("\n"))
		}
		return nil
	})
	bobbin.Reduce(s, bobbin.RawOutput(p.Out), nil)
	return nil
})
