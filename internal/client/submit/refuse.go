package submit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bobbin-mr/bobbin/internal/client/result"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/tuning"
)

const noJava = "names a Java class, and bobbin runs none: the job's Go code decides this"

// unsupported are settings that would change what a Hadoop job does, and that bobbin cannot honour.
// A site's values for them are defaults for its Java jobs, and stop no other.
var unsupported = [][2]string{
	{"mapreduce.job.map.class", noJava},
	{"mapreduce.job.combine.class", noJava},
	{"mapreduce.job.reduce.class", noJava},
	{"mapreduce.job.partitioner.class", noJava},
	{"mapreduce.job.inputformat.class", noJava},
	{"mapreduce.job.outputformat.class", noJava},
	{"mapreduce.job.output.key.comparator.class", noJava},
	{"mapreduce.job.output.group.comparator.class", noJava},
	{"mapreduce.job.combiner.group.comparator.class", noJava},
	{"mapred.mapper.class", noJava},
	{"mapred.combiner.class", noJava},
	{"mapred.reducer.class", noJava},
	{"mapred.partitioner.class", noJava},
	{"mapred.input.format.class", noJava},
	{"mapred.output.format.class", noJava},
	{"mapreduce.job.credentials.json", "names a file of secrets, which bobbin does not read: pass them in the job's parameters"},
	{"mapreduce.job.reservation.id", "asks for a YARN reservation, which bobbin does not use"},
}

// fileCommitters only publish a job's files, which bobbin's own commit does too.
var fileCommitters = []string{
	"org.apache.hadoop.mapred.FileOutputCommitter",
	"org.apache.hadoop.mapred.DirectFileOutputCommitter",
	"org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter",
}

// checkSettings finds, before anything is changed, each setting that the master or a worker would refuse.
func checkSettings(c *conf.Conf, honoured []string) (plan.Settings, error) {
	r := c.Reader()
	for _, setting := range unsupported {
		if r.Asked(setting[0]) && !slices.Contains(honoured, setting[0]) {
			r.Reject(setting[0], setting[1])
		}
	}
	for _, name := range []string{"mapreduce.map.skip.maxrecords", "mapreduce.reduce.skip.maxgroups"} {
		if r.Asked(name) && r.Int64(name, 0) > 0 {
			r.Reject(name, "asks for Hadoop's skipping mode; bobbin has "+plan.SkipLimit+" instead")
		}
	}
	if key := "mapred.output.committer.class"; r.Asked(key) && !slices.Contains(fileCommitters, r.String(key, "")) {
		r.Reject(key, noJava)
	}
	if r.Asked(result.FileSetting) {
		r.Reject(result.FileSetting, "works only on the command line of Streaming, or of a program that calls bobbin.Main")
	}
	r.Int64In(plan.SkipLimit, 0, 0, 1<<62)
	settings, err := plan.ReadSettings(c)
	_, mapEnvErr := plan.TaskEnv(c, ids.Map)
	_, reduceEnvErr := plan.TaskEnv(c, ids.Reduce)
	if err := cmp.Or(r.Err(), err, mapEnvErr, reduceEnvErr); err != nil {
		return settings, err
	}
	return settings, tuning.Check(c, settings.MapMemoryMB)
}

// maxMaps is the most splits that a job may have, whatever mapreduce.job.max.map says.
const maxMaps = 1_000_000

func checkMapCount(c *conf.Conf, maps int) error {
	r := c.Reader()
	limit, by := maxMaps, "bobbin"
	if site := r.Int("mapreduce.job.max.map", -1); site >= 0 && site < limit {
		limit, by = site, "mapreduce.job.max.map"
	}
	if maps > limit {
		return fmt.Errorf("the input makes %d map tasks, and %s allows %d; raise %s, or pack small files", maps, by, limit,
			"mapreduce.input.fileinputformat.split.minsize")
	}
	return r.Err()
}
