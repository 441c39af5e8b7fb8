package format

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/split"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// makeFiles goes to a new directory with files of the given size. Its own name looks like a pattern.
func makeFiles(t *testing.T, size int, names ...string) {
	dir := filepath.Join(t.TempDir(), "[a,b]")
	for _, name := range names {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, make([]byte, size), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(dir)
}

func settings(pairs ...string) *conf.Conf {
	c := conf.New()
	for pair := range slices.Chunk(pairs, 2) {
		c.Set(pair[0], pair[1])
	}
	return c
}

var workingDir = regexp.MustCompile(`file:\S*\[a,b\]/`)

// describe returns each split as show prints it, or the error.
func describe(t *testing.T, paths string, rule Rule, show func(split.Split) string, pairs ...string) string {
	c := settings(pairs...)
	splits, err := Splits(t.Context(), &plan.Env{Conf: c, FS: fs.New(c, nil)}, []string{paths}, rule)
	if err != nil {
		return workingDir.ReplaceAllString("error: "+err.Error(), "")
	}
	var words []string
	for _, s := range splits {
		words = append(words, workingDir.ReplaceAllString(show(s), ""))
	}
	return strings.Join(words, " ")
}

func pathOf(s split.Split) string { return s.Path }

func TestListing(t *testing.T) {
	makeFiles(t, 1, "in/_SUCCESS", "in/.x.crc", "in/_temporary/t", "in/part-1", "in/part-0", "in/sub/deep/d",
		"in/sub/_logs/l", "in/sub/s",
		"a/1", "a/2", "a/é", "b/1", "b/x,y", "c[1]", "map/part-0/data", "map/part-0/index", "done/_SUCCESS")
	for _, c := range []struct{ paths, setting, want string }{
		{"in", ignoreSubdirsSetting, "in/part-0 in/part-1"},
		{"in/", recursiveSetting, "in/part-0 in/part-1 in/sub/deep/d in/sub/s"},
		{"in", "", "error: the input holds the directory in/sub; set " + recursiveSetting},
		{"in/_temporary/t", "", "in/_temporary/t"},
		{"in/_SUCCESS", "", "error: input in/_SUCCESS is hidden"},
		{"in/*", ignoreSubdirsSetting, "in/part-0 in/part-1 in/sub/s"},
		{"done", "", ""},
		{"b/1,a/1,b/1", "", "b/1 a/1 b/1"},
		{"{b,a}/1,a/2", "", "a/1 b/1 a/2"},
		{"{b/1,a/{2,1},none/1}", "", "a/1 a/2 b/1"},
		{"?/[!1]", "", "a/2 a/é"},
		{"./a/../[a-b]/[^2é]", "", "a/1 b/1"},
		{"*/1", "", "a/1 b/1"},
		{`b/x\,y,c\[1]`, "", "b/x,y c[1]"},
		{"c[1]", "", "error: input path c[1] is read as a pattern"},
		{"a/1,none", "", "error: input path none does not exist"},
		{"a/1/x", "", "error: input path a/1/x does not exist"},
		{"a/z*", "", "error: input path a/z* matches no files"},
		{"a,", "", "error: input path is empty"},
		{"a/[1", "", "error: input path a/[1 is a bad pattern"},
		{strings.Repeat("{a/,b/}", 20), "", "error: input path {a/,b/}"},
		{"a", "mapreduce.input.pathFilter.class", "error: "},
	} {
		got := describe(t, c.paths, Rule{}, pathOf, c.setting, "true")
		if got != c.want && (!strings.HasPrefix(c.want, "error") || !strings.HasPrefix(got, c.want)) {
			t.Errorf("%s: got %q, want %q", c.paths, got, c.want)
		}
	}
	if got := describe(t, "map", Rule{SequenceFiles: true}, pathOf); got != "map/part-0/data" {
		t.Errorf("a MapFile gave %q", got)
	}
}

func TestManyFilesKeepTheirOrder(t *testing.T) {
	var names []string
	for i := range 500 {
		names = append(names, fmt.Sprintf("d%02d/f%d", i/10, i%10))
	}
	makeFiles(t, 0, names...)
	if got := describe(t, "d*", Rule{}, pathOf); got != strings.Join(names, " ") {
		t.Errorf("got %s", got)
	}
}

func TestSplitSizes(t *testing.T) {
	makeFiles(t, 110, "a", "b")
	anywhere := Rule{Splittable: func(string) bool { return true }}
	for _, c := range []struct {
		paths    string
		rule     Rule
		settings []string
		want     string
	}{
		{"a", anywhere, nil, "0+110"},
		{"a", anywhere, []string{maxSizeSetting, "100"}, "0+110"},
		{"a", anywhere, []string{maxSizeSetting, "99"}, "0+99 99+11"},
		{"a", anywhere, []string{"fs.local.block.size", "35"}, "0+35 35+35 70+35 105+5"},
		{"a", anywhere, []string{maxSizeSetting, "10", minSizeSetting, "60"}, "0+60 60+50"},
		{"a", Rule{Splittable: anywhere.Splittable, MinSize: 60}, []string{maxSizeSetting, "10"}, "0+60 60+50"},
		{"a", Rule{}, []string{maxSizeSetting, "10"}, "0+110"},
		{"a", anywhere, []string{RuleSetting, "mapred", maxSizeSetting, "10"}, "0+55 55+55"},
		{"a,b", anywhere, []string{RuleSetting, "mapred"}, "0+110 0+110"},
		{"a,b", anywhere, []string{RuleSetting, "mapred", "mapreduce.job.maps", "3"}, "0+73 73+37 0+73 73+37"},
	} {
		if got := describe(t, c.paths, c.rule, func(s split.Split) string {
			return fmt.Sprint(s.Start, "+", s.Length)
		}, c.settings...); got != c.want {
			t.Errorf("%v: got %s, want %s", c.settings, got, c.want)
		}
	}
}

func TestSplitsGoWhereMostOfTheirBytesAre(t *testing.T) {
	f := fs.Info{Size: 300, Blocks: []fs.Block{
		{Offset: 0, Length: 100, Hosts: []string{"a", "b"}},
		{Offset: 100, Length: 100, Hosts: []string{"c", "b"}},
		{Offset: 200, Length: 100, Hosts: []string{"d", "e"}},
	}}
	for size, want := range map[int64]string{100: "[a b][c b][d e]", 180: "[b a][d e]", 300: "[b a]"} {
		got := ""
		for _, s := range appendSplits(nil, f, size) {
			got += fmt.Sprint(s.Hosts)
		}
		if got != want {
			t.Errorf("splits of %d: %s, want %s", size, got, want)
		}
	}
}

// In these tests a host's first letter is its rack.
func firstLetter(_ split.Split, host string) string { return host[:1] }

func TestPackByNodeThenRack(t *testing.T) {
	var parts []split.Split
	for i, host := range strings.Fields("a1 b1 a2 a1 b2 a1 c1 a1 a3 b1 d1") {
		parts = append(parts, split.Split{Path: fmt.Sprint(i), Length: 10, Hosts: []string{host}})
	}
	for setting, want := range map[string]string{
		"":                           "[a1] 0 3 5; [a2] 2 7 8; [b1] 1 4 9; [c1] 6 10; ",
		minSizeSetting + ".per.node": "[a1] 0 3 5; [b1] 1 9; [a2] 2 7 8; [b2] 4 6 10; ",
	} {
		packs, err := Pack(settings(maxSizeSetting, "30", setting, "20"), parts, firstLetter)
		got := ""
		for _, pack := range packs {
			got += fmt.Sprint(pack.Hosts)
			inside, _ := Unpack(pack.Data)
			for _, part := range inside {
				got += " " + part.Path
			}
			got += "; "
		}
		if err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", setting, got, err, want)
		}
	}
}

func TestPacksHoldEachPartOnce(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for round := range 200 {
		count, size := rng.IntN(100), 1+rng.Int64N(300)
		if round == 0 {
			count, size = 3*maxPackParts, 1<<40
		}
		var parts []split.Split
		for i := range count {
			part := split.Split{Path: fmt.Sprint(i), Start: int64(i), Length: rng.Int64N(50), Data: []byte{byte(i)}}
			for range rng.IntN(4) {
				part.Hosts = append(part.Hosts, fmt.Sprint(rng.IntN(3), rng.IntN(3)))
			}
			parts = append(parts, part)
		}
		packs, err := Pack(settings(maxSizeSetting, fmt.Sprint(size)), parts, firstLetter)
		var got []split.Split
		for i, pack := range packs {
			inside, _ := Unpack(pack.Data)
			got = append(got, inside...)
			if small := pack.Length < size && len(inside) < maxPackParts; pack.Length >= size+50 || len(inside) > maxPackParts ||
				small && i < len(packs)-1 {
				t.Fatalf("pack %d of %d has %d parts and %d bytes, not about %d", i, len(packs), len(inside), pack.Length, size)
			}
		}
		slices.SortFunc(got, func(a, b split.Split) int { return int(a.Start - b.Start) })
		if err != nil || !slices.EqualFunc(got, parts, func(a, b split.Split) bool {
			b.Hosts = nil
			return fmt.Sprint(a) == fmt.Sprint(b)
		}) {
			t.Fatalf("%d of %d parts came back: %v", len(got), len(parts), err)
		}
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add([]byte("\x01\x01a\x02\x03\x01d"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if parts, _ := Unpack(data); 4*len(parts) > len(data) {
			t.Fatalf("%d parts from %d bytes", len(parts), len(data))
		}
	})
}

func FuzzPatterns(f *testing.F) {
	f.Add(`{a/b,c{d,e}}/[!x-z]*\?,f`)
	f.Fuzz(func(t *testing.T, text string) {
		if joined := strings.Join(SplitList(text), ","); joined != text {
			t.Fatalf("the list came back as %q", joined)
		}
		choices, _ := expandBraces(text)
		for _, choice := range choices[:min(len(choices), 10)] {
			_, _, _ = parseGlob(choice)
		}
		escaped := ""
		for _, c := range []byte(text) {
			escaped += `\` + string([]byte{c})
		}
		if name, err := parseName(escaped); err != nil || name.literal != text {
			t.Fatalf("escaped, it is %q: %v", name.literal, err)
		}
	})
}

// Replay files hold packed splits, so these bytes from the first release must always open.
func TestUnpackVersion1(t *testing.T) {
	parts, err := Unpack([]byte("\x01\x07file:/a\x00\x04\x00\x07file:/b\x03\x02\x01x"))
	want := []split.Split{{Path: "file:/a", Length: 4}, {Path: "file:/b", Start: 3, Length: 2, Data: []byte("x")}}
	if err != nil || fmt.Sprint(parts) != fmt.Sprint(want) {
		t.Errorf("got %v, %v", parts, err)
	}
}
