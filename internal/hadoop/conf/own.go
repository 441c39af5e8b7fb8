package conf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// own lists every setting that is bobbin's rather than Hadoop's.
var own = []string{
	"bobbin.client.detach",
	"bobbin.client.explain",
	"bobbin.client.progress",
	"bobbin.client.result.file",
	"bobbin.embedded.dir",
	"bobbin.embedded.workers",
	"bobbin.hdfs.failover.timeout",
	"bobbin.input.max.record.size",
	"bobbin.input.raw.table.files",
	"bobbin.input.split.rule",
	"bobbin.job.key",
	"bobbin.join.broadcast.bytes",
	"bobbin.kerberos.keytab",
	"bobbin.kerberos.principal",
	"bobbin.output.max.open.files",
	"bobbin.output.overwrite",
	"bobbin.page.dir",
	"bobbin.reducer.bytes",
	"bobbin.replay.dir",
	"bobbin.session.timeout",
	"bobbin.shuffle",
	"bobbin.skip.max.records",
	"bobbin.streaming.cmdenv",
	"bobbin.streaming.columns",
	"bobbin.streaming.exit.causes",
	"bobbin.streaming.pack",
	"bobbin.streaming.shell",
	"bobbin.streaming.trailing.separator",
}

// Own returns the names of bobbin's own settings.
func Own() []string { return slices.Clone(own) }

// Misspelt returns a warning for each setting that seems meant as one of bobbin's own, and is not.
func (c *Conf) Misspelt() (warnings []string) {
	const prefix, longest = "bobbin.", 100
	for name := range c.All() {
		typed := strings.ToLower(name[:min(len(name), longest)])
		first, _, _ := strings.Cut(typed, ".")
		if slices.Contains(own, name) || levenshtein.ComputeDistance(first+".", prefix) > 2 {
			continue
		}
		distance := func(known string) int { return levenshtein.ComputeDistance(typed, known) }
		nearest := slices.MinFunc(own, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
		if strings.HasPrefix(typed, prefix) || distance(nearest) <= 2 {
			warnings = append(warnings, fmt.Sprintf("%s, from %s, is not one of bobbin's settings and has no effect; the nearest is %s",
				name, c.Source(name), nearest))
		}
	}
	return warnings
}
