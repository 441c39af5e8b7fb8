package streaming

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestLinesAreCutAfterTheKeyFields(t *testing.T) {
	f := &framing{outSeparator: []byte("::"), keyFields: 2, limit: 100}
	var got []string
	noError(t, f.readLines(strings.NewReader("\ufeffa::b::c::d\r\na::b\r\ra:::b::::\nlast"), func(key, value datum) {
		got = append(got, fmt.Sprintf("%s|%s", key.data, value.data))
	}))
	if want := []string{"\ufeffa::b|c::d", "a::b|", "|", "a:::b|::", "last|"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// What a binary protocol reads, it writes back byte for byte.
func FuzzBinaryProtocols(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x01k\x00\x00\x00\x00"))
	f.Add([]byte("\x09\x02\x01\xff\x0a\x00\x00\x00\x01\x01\x01\x07\x00\x00\x00\x01x"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, name := range []string{"rawbytes", "typedbytes"} {
			p, written := protocols[name], new(block)
			err := p.read(&framing{limit: 1 << 10}, bytes.NewReader(data), func(key, value datum) {
				p.append(written, key, value)
				key.appendString(nil)
			})
			if echo := written.data; !bytes.HasPrefix(data, echo) || (err == nil) != (len(echo) == len(data)) {
				t.Errorf("%s: got %q, %v", name, echo, err)
			}
		}
	})
}

func FuzzWritables(f *testing.F) {
	f.Add([]byte("\x01a"))
	f.Add([]byte("\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, c := range stockClasses {
			if d, err := c.decode(data); err == nil {
				c.hash(d.data)
				d.appendTyped(nil)
				if again, err := c.decode(d.appendWritable(nil)); err != nil || c.compare(again.data, d.data) != 0 {
					t.Errorf("%s: %q came back as %q, %v", c.name, d.data, again.data, err)
				}
			}
		}
	})
}

func TestMapperGetsEachLineAndEachIsCounted(t *testing.T) {
	in := files{"in": strings.Repeat("one\n\ntwo\nthree\r\nfour\r", 5000) + "last"}
	want := strings.Repeat("one\t\n\t\ntwo\t\nthree\t\nfour\t\n", 5000) + "last\t\n"
	run(t, 0, in, "-mapper", "cat", "-numReduceTasks", "0").says("Map input records=25001").wrote(files{"part-00000": want})
	run(t, 0, files{"in": "a\nb\nc\n"}, "-Dstream.map.input.ignoreKey=false", "-mapper", "cat", "-numReduceTasks", "0").
		wrote(files{"part-00000": "0\ta\n2\tb\n4\tc\n"})
}

func TestLinesReachTheOutputAsIfEachWereCut(t *testing.T) {
	many := strings.Repeat("k\tv\tw\n\t\nk\t\n", 10_000)
	in := files{"in": many + "bare\n" + many}
	for _, c := range []struct{ setting, want string }{
		{"unused=1", many + "bare\t\n" + many},
		{trailingSetting + "=false", strings.NewReplacer("\t\n", "\n").Replace(in["in"])},
		{"mapreduce.output.textoutputformat.separator=,", strings.NewReplacer(
			"k\t", "k,", "\n\t", "\n,", "bare", "bare,").Replace(in["in"])},
	} {
		run(t, 0, in, "-D", c.setting, "-mapper", "cat", "-numReduceTasks", "0").
			says("Map output records=60001").wrote(files{"part-00000": c.want})
	}
	run(t, 0, in, "-mapper", "cat", "-reducer", "cat").says("Map output records=60001", "Reduce output records=60001").
		wrote(files{"part-00000": strings.Repeat("\t\n", 20_000) + "bare\t\n" + strings.Repeat("k\tv\tw\nk\t\n", 20_000)})
	run(t, 0, files{"in": ""}, "-mapper", "cat", "-reducer", "sh -c 'seq 1000 | paste - -'").
		says("Reduce output records=0").wrote(files{"part-00000": ""})
}
