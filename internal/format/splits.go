// Package format finds a job's input files and divides them among map tasks, as Hadoop does, and reads the
// settings that file formats share. The formats themselves are in the packages below it.
package format

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/split"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// MaxSplits is the most splits that one input may have.
const MaxSplits = 5_000_000

// RuleSetting chooses the split rule of Hadoop's "mapreduce" API, or of the older "mapred" API, which Streaming uses.
const RuleSetting = "bobbin.input.split.rule"

const (
	minSizeSetting = "mapreduce.input.fileinputformat.split.minsize"
	maxSizeSetting = "mapreduce.input.fileinputformat.split.maxsize"

	// slop lets a file's last split be a little larger, in place of one more that is tiny.
	slop = 1.1
)

// A Rule says how the files of a format may be cut.
type Rule struct {
	Splittable    func(path string) bool // If this is nil, no file is cut.
	MinSize       int64
	SequenceFiles bool // A subdirectory may be a MapFile.
}

// Splits lists the files that paths name, and cuts each that can be cut. An empty file is an empty split.
func Splits(ctx context.Context, e *plan.Env, paths []string, rule Rule) ([]split.Split, error) {
	r := e.Conf.Reader()
	least := max(1, rule.MinSize, r.Size(minSizeSetting, 1))
	most := r.Size(maxSizeSetting, math.MaxInt64)
	old := r.OneOf(RuleSetting, "mapreduce", "mapreduce", "mapred") == "mapred"
	maps := r.IntIn("mapreduce.job.maps", 2, 0, math.MaxInt32)
	l := newLister(e.FS, r, rule.SequenceFiles)
	if r.Err() != nil {
		return nil, r.Err()
	}
	found, err := l.list(ctx, paths)
	if err == nil {
		// No split names a directory that is empty, or whose partitions a filter has all ruled out.
		err = e.Protect(ctx, "the job's input", l.roots)
	}
	if err != nil {
		return nil, err
	}
	if old {
		most = totalSize(found) / int64(max(maps, 1))
	}
	var splits []split.Split
	for _, f := range found {
		e.Listed.Add(f)
		size := max(f.Size, 1)
		if rule.Splittable != nil && rule.Splittable(f.Path) {
			size = max(least, min(most, f.BlockSize))
		}
		if int64(len(splits))+f.Size/size > MaxSplits {
			return nil, fmt.Errorf("the input has more than %d splits; raise %s, or divide the job", MaxSplits, minSizeSetting)
		}
		splits = appendSplits(splits, f, size)
	}
	return splits, nil
}

func totalSize(files []fs.Info) (total int64) {
	for _, f := range files {
		total += f.Size
	}
	return total
}

func appendSplits(splits []split.Split, f fs.Info, size int64) []split.Split {
	for start := int64(0); ; start += size {
		s := split.Split{Path: f.Path, Start: start, Length: size}
		last := float64(f.Size-start)/float64(size) <= slop
		if last {
			s.Length = f.Size - start
		}
		s.Hosts = hostsOf(f.Blocks, s.Start, s.Start+s.Length)
		if splits = append(splits, s); last {
			return splits
		}
	}
}

// hostsOf returns the hosts that hold most of a range of bytes.
func hostsOf(blocks []fs.Block, start, end int64) []string {
	var shares hostShares
	first := sort.Search(len(blocks), func(i int) bool { return blocks[i].Offset+blocks[i].Length > start })
	for _, b := range blocks[first:] {
		if b.Offset >= end {
			break
		}
		shares.add(b.Hosts, min(end, b.Offset+b.Length)-max(start, b.Offset))
	}
	return shares.best()
}

// hostShares adds up how many of a split's bytes each host holds.
type hostShares struct {
	hosts    []string // These are in the order in which they were met.
	bytes    map[string]int64
	replicas int
}

func (h *hostShares) add(hosts []string, bytes int64) {
	if h.bytes == nil {
		h.bytes = map[string]int64{}
	}
	h.replicas = max(h.replicas, len(hosts))
	for _, host := range hosts {
		if _, met := h.bytes[host]; !met {
			h.hosts = append(h.hosts, host)
		}
		h.bytes[host] += bytes
	}
}

// best returns as many hosts as a block has replicas, those with the most bytes first.
func (h *hostShares) best() []string {
	slices.SortStableFunc(h.hosts, func(a, b string) int { return cmp.Compare(h.bytes[b], h.bytes[a]) })
	return h.hosts[:min(h.replicas, len(h.hosts))]
}
