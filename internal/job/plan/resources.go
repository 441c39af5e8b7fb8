package plan

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/yarnrpc"
)

// Resources are what each kind of container needs beyond memory and cores, such as GPUs.
type Resources struct{ Master, Map, Reduce Needs }

// Needs holds amounts by the name of their resource type. None is zero.
type Needs map[string]Need

// A Need is an amount, whose units are empty if they are those of the resource type.
type Need struct {
	yarnrpc.Amount
	Setting string
	Asked   bool // The job asks for it, and not its site.
}

func readResources(c *conf.Conf, r *conf.Reader) Resources {
	if !OnYARN(r) {
		return Resources{}
	}
	all := Resources{Master: Needs{}, Map: Needs{}, Reduce: Needs{}}
	byPrefix := map[string]Needs{
		amPrefix + "resource.": all.Master, "mapreduce.map.resource.": all.Map, "mapreduce.reduce.resource.": all.Reduce,
	}
	for key := range c.All() {
		for prefix, needs := range byPrefix {
			name, ok := strings.CutPrefix(key, prefix)
			if !ok || outranking[key] != nil || slices.Contains([]string{"memory", "memory-mb", "vcores"}, name) {
				continue
			}
			if a, ok := parseAmount(r.String(key, "0")); !ok && r.Asked(key) {
				r.Reject(key, "is not an amount such as 2, 500M or 4Gi")
			} else if ok && a.Value > 0 {
				needs[name] = Need{Amount: a, Setting: key, Asked: r.Asked(key)}
			}
		}
	}
	return all
}

func parseAmount(text string) (a yarnrpc.Amount, ok bool) {
	match := amount.FindStringSubmatch(text)
	if match == nil {
		return a, false
	}
	value, err := strconv.ParseInt(match[1], 10, 64)
	return yarnrpc.Amount{Value: value, Units: match[2]}, err == nil && units[match[2]] > 0
}

// Differ reports whether a map's container would not be the one that a reducer asks for.
func (r Resources) Differ() bool {
	return !maps.EqualFunc(r.Map, r.Reduce, func(a, b Need) bool { return a.Amount == b.Amount })
}

// in converts a need to a resource type's units. It rounds up, where YARN would round down, perhaps to nothing.
func (n Need) in(to string) yarnrpc.Amount {
	if n.Units == "" || n.Units == to || units[to] == 0 {
		return yarnrpc.Amount{Value: n.Value, Units: to}
	}
	const slack = 1 - 1e-12 // A decimal unit is not exact in a float.
	value := math.Ceil(float64(n.Value) * units[n.Units] / units[to] * slack)
	return yarnrpc.Amount{Value: int64(min(value, 1<<62)), Units: to}
}

// Check refuses what the cluster's largest container does not hold. YARN would pass over a type that it does not know.
func (n Needs) Check(largest yarnrpc.Resource) error {
	for _, name := range slices.Sorted(maps.Keys(n)) {
		need := n[name]
		switch most, known := largest.Others[name]; {
		case !known && need.Asked:
			return fmt.Errorf("%s asks for the resource type %q, which the cluster does not have; it has %s", need.Setting, name,
				strings.Join(append([]string{"memory-mb", "vcores"}, slices.Sorted(maps.Keys(largest.Others))...), ", "))
		case known && need.in(most.Units).Value > most.Value:
			return fmt.Errorf("%s is %v, but the cluster's largest container has %v; lower it", need.Setting, need.Amount, most)
		}
	}
	return nil
}

// Amounts returns what a container must have to meet each of the needs, in the units of the cluster's largest container.
func Amounts(largest yarnrpc.Resource, each ...Needs) map[string]yarnrpc.Amount {
	amounts := map[string]yarnrpc.Amount{}
	for _, needs := range each {
		for name, need := range needs {
			if most, known := largest.Others[name]; known && need.in(most.Units).Value > amounts[name].Value {
				amounts[name] = need.in(most.Units)
			}
		}
	}
	return amounts
}
