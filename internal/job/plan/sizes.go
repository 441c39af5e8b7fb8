package plan

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
)

// outranking gives, for each plain setting of a container's size, the names by resource type that outrank it.
var outranking = map[string][]string{
	"mapreduce.map.memory.mb":        {"mapreduce.map.resource.memory-mb", "mapreduce.map.resource.memory"},
	"mapreduce.reduce.memory.mb":     {"mapreduce.reduce.resource.memory-mb", "mapreduce.reduce.resource.memory"},
	amPrefix + "resource.mb":         {amPrefix + "resource.memory-mb", amPrefix + "resource.memory"},
	"mapreduce.map.cpu.vcores":       {"mapreduce.map.resource.vcores"},
	"mapreduce.reduce.cpu.vcores":    {"mapreduce.reduce.resource.vcores"},
	amPrefix + "resource.cpu-vcores": {amPrefix + "resource.vcores"},
}

var (
	amount = regexp.MustCompile(`^([0-9]+) ?([a-zA-Z]*)$`)
	units  = map[string]float64{
		"p": 1e-12, "n": 1e-9, "u": 1e-6, "m": 1e-3, "": 1, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15,
		"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40, "Pi": 1 << 50,
	}
	heapOption = regexp.MustCompile(`^-Xmx([0-9]+)([kKmMgG]?)$`)
	heapShifts = map[string]int{"k": 10, "m": 20, "g": 30}
)

// SizeSetting returns the setting that decides the size which the plain setting key names.
func SizeSetting(r *conf.Reader, key string) string {
	chosen := key
	for _, name := range outranking[key] {
		if r.String(name, "") == "" {
			continue
		}
		if chosen != key {
			r.Reject(name, "cannot be set together with "+chosen)
		}
		chosen = name
	}
	return chosen
}

// readSize reads megabytes or cores. Only the plain setting is held to least.
func readSize(r *conf.Reader, key string, def, least int) int {
	name := SizeSetting(r, key)
	if name == key {
		return r.IntIn(key, def, least, unlimited)
	}
	var size float64
	if match := amount.FindStringSubmatch(r.String(name, "")); match != nil {
		size, _ = strconv.ParseFloat(match[1], 64) // Too many digits give infinity.
		if unit := match[2]; unit != "" && strings.HasSuffix(name, "vcores") {
			size *= units[unit]
		} else if unit != "" {
			size *= units[unit] / units["Mi"]
		}
	}
	if size >= 1 && size <= unlimited {
		return int(size)
	}
	r.Reject(name, "is not an amount such as 2, 4096 or 4Gi")
	return def
}

// TaskMemory returns the megabytes of a task's container. Without a size, Hadoop derives one from the Java heap.
func TaskMemory(r *conf.Reader, kind ids.Kind) int {
	prefix := "mapreduce." + kind.String()
	if mb := readSize(r, prefix+".memory.mb", -1, math.MinInt32); mb > 0 {
		return mb
	}
	heap := heapMB(r.String("mapreduce.admin."+kind.String()+".child.java.opts", "") + " " +
		r.String(prefix+".java.opts", r.String("mapred.child.java.opts", "")))
	if heap == 0 {
		return 1024
	}
	ratio := r.FloatIn("mapreduce.job.heap.memory-mb.ratio", 0.8, 0.01, 1)
	mb := math.Ceil(float64(float32(heap) / float32(ratio))) // Java divides floats, which decides the rounding.
	// YARN grants no less, and a task in the master's container should have what it would have in its own.
	return max(int(min(mb, unlimited)), r.Int("yarn.scheduler.minimum-allocation-mb", 1024))
}

// heapMB returns the last -Xmx among Java options, or 0.
func heapMB(options string) float64 {
	for _, option := range slices.Backward(strings.Fields(options)) {
		if match := heapOption.FindStringSubmatch(option); match != nil {
			size, _ := strconv.ParseFloat(match[1], 64) // Too many digits give infinity.
			return math.Floor(math.Ldexp(size, heapShifts[strings.ToLower(match[2])]-20))
		}
	}
	return 0
}
