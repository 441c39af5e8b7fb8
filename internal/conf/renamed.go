package conf

import (
	"iter"
	"maps"
	"slices"
)

// OldNames returns the deprecated names of key, sorted. Streaming scripts still look for them.
func OldNames(key string) []string {
	var names []string
	for old, current := range renamed {
		if current == key {
			names = append(names, old)
		}
	}
	slices.Sort(names)
	return names
}

// Renamed yields each deprecated name with the current one.
func Renamed() iter.Seq2[string, string] { return maps.All(renamed) }

// renamed maps Hadoop's deprecated names to the current ones.
var renamed = map[string]string{
	"dfs.block.size":                            "dfs.blocksize",
	"dfs.federation.nameservices":               "dfs.nameservices",
	"dfs.socket.timeout":                        "dfs.client.socket-timeout",
	"dfs.umaskmode":                             "fs.permissions.umask-mode",
	"dfs.write.packet.size":                     "dfs.client-write-packet-size",
	"fs.default.name":                           "fs.defaultFS",
	"io.bytes.per.checksum":                     "dfs.bytes-per-checksum",
	"io.sort.factor":                            "mapreduce.task.io.sort.factor",
	"io.sort.mb":                                "mapreduce.task.io.sort.mb",
	"io.sort.spill.percent":                     "mapreduce.map.sort.spill.percent",
	"job.end.notification.url":                  "mapreduce.job.end-notification.url",
	"job.local.dir":                             "mapreduce.job.local.dir",
	"keep.failed.task.files":                    "mapreduce.task.files.preserve.failedtasks",
	"key.value.separator.in.input.line":         "mapreduce.input.keyvaluelinerecordreader.key.value.separator",
	"map.input.file":                            "mapreduce.map.input.file",
	"map.input.length":                          "mapreduce.map.input.length",
	"map.input.start":                           "mapreduce.map.input.start",
	"map.output.key.field.separator":            "mapreduce.map.output.key.field.separator",
	"map.output.key.value.fields.spec":          "mapreduce.fieldsel.map.output.key.value.fields.spec",
	"mapred.cache.archives":                     "mapreduce.job.cache.archives",
	"mapred.cache.archives.timestamps":          "mapreduce.job.cache.archives.timestamps",
	"mapred.cache.files":                        "mapreduce.job.cache.files",
	"mapred.cache.files.timestamps":             "mapreduce.job.cache.files.timestamps",
	"mapred.compress.map.output":                "mapreduce.map.output.compress",
	"mapred.data.field.separator":               "mapreduce.fieldsel.data.field.separator",
	"mapred.inmem.merge.threshold":              "mapreduce.reduce.merge.inmem.threshold",
	"mapred.input.dir":                          "mapreduce.input.fileinputformat.inputdir",
	"mapred.input.dir.recursive":                "mapreduce.input.fileinputformat.input.dir.recursive",
	"mapred.input.pathFilter.class":             "mapreduce.input.pathFilter.class",
	"mapred.jar":                                "mapreduce.job.jar",
	"mapred.job.id":                             "mapreduce.job.id",
	"mapred.job.map.memory.mb":                  "mapreduce.map.memory.mb",
	"mapred.job.name":                           "mapreduce.job.name",
	"mapred.job.priority":                       "mapreduce.job.priority",
	"mapred.job.queue.name":                     "mapreduce.job.queuename",
	"mapred.job.reduce.input.buffer.percent":    "mapreduce.reduce.input.buffer.percent",
	"mapred.job.reduce.memory.mb":               "mapreduce.reduce.memory.mb",
	"mapred.job.reuse.jvm.num.tasks":            "mapreduce.job.jvm.numtasks",
	"mapred.job.shuffle.input.buffer.percent":   "mapreduce.reduce.shuffle.input.buffer.percent",
	"mapred.job.shuffle.merge.percent":          "mapreduce.reduce.shuffle.merge.percent",
	"mapred.line.input.format.linespermap":      "mapreduce.input.lineinputformat.linespermap",
	"mapred.linerecordreader.maxlength":         "mapreduce.input.linerecordreader.line.maxlength",
	"mapred.local.dir":                          "mapreduce.cluster.local.dir",
	"mapred.map.child.env":                      "mapreduce.map.env",
	"mapred.map.child.java.opts":                "mapreduce.map.java.opts",
	"mapred.map.child.log.level":                "mapreduce.map.log.level",
	"mapred.map.max.attempts":                   "mapreduce.map.maxattempts",
	"mapred.map.output.compression.codec":       "mapreduce.map.output.compress.codec",
	"mapred.map.tasks":                          "mapreduce.job.maps",
	"mapred.map.tasks.speculative.execution":    "mapreduce.map.speculative",
	"mapred.mapoutput.key.class":                "mapreduce.map.output.key.class",
	"mapred.mapoutput.value.class":              "mapreduce.map.output.value.class",
	"mapred.max.map.failures.percent":           "mapreduce.map.failures.maxpercent",
	"mapred.max.reduce.failures.percent":        "mapreduce.reduce.failures.maxpercent",
	"mapred.max.split.size":                     "mapreduce.input.fileinputformat.split.maxsize",
	"mapred.max.tracker.failures":               "mapreduce.job.maxtaskfailures.per.tracker",
	"mapred.min.split.size":                     "mapreduce.input.fileinputformat.split.minsize",
	"mapred.min.split.size.per.node":            "mapreduce.input.fileinputformat.split.minsize.per.node",
	"mapred.min.split.size.per.rack":            "mapreduce.input.fileinputformat.split.minsize.per.rack",
	"mapred.output.compress":                    "mapreduce.output.fileoutputformat.compress",
	"mapred.output.compression.codec":           "mapreduce.output.fileoutputformat.compress.codec",
	"mapred.output.compression.type":            "mapreduce.output.fileoutputformat.compress.type",
	"mapred.output.dir":                         "mapreduce.output.fileoutputformat.outputdir",
	"mapred.output.key.class":                   "mapreduce.job.output.key.class",
	"mapred.output.key.comparator.class":        "mapreduce.job.output.key.comparator.class",
	"mapred.output.value.class":                 "mapreduce.job.output.value.class",
	"mapred.output.value.groupfn.class":         "mapreduce.job.output.group.comparator.class",
	"mapred.reduce.child.env":                   "mapreduce.reduce.env",
	"mapred.reduce.child.java.opts":             "mapreduce.reduce.java.opts",
	"mapred.reduce.child.log.level":             "mapreduce.reduce.log.level",
	"mapred.reduce.max.attempts":                "mapreduce.reduce.maxattempts",
	"mapred.reduce.parallel.copies":             "mapreduce.reduce.shuffle.parallelcopies",
	"mapred.reduce.slowstart.completed.maps":    "mapreduce.job.reduce.slowstart.completedmaps",
	"mapred.reduce.tasks":                       "mapreduce.job.reduces",
	"mapred.reduce.tasks.speculative.execution": "mapreduce.reduce.speculative",
	"mapred.shuffle.connect.timeout":            "mapreduce.reduce.shuffle.connect.timeout",
	"mapred.shuffle.read.timeout":               "mapreduce.reduce.shuffle.read.timeout",
	"mapred.skip.map.max.skip.records":          "mapreduce.map.skip.maxrecords",
	"mapred.skip.on":                            "mapreduce.job.skiprecords",
	"mapred.skip.reduce.max.skip.groups":        "mapreduce.reduce.skip.maxgroups",
	"mapred.submit.replication":                 "mapreduce.client.submit.file.replication",
	"mapred.task.id":                            "mapreduce.task.attempt.id",
	"mapred.task.is.map":                        "mapreduce.task.ismap",
	"mapred.task.partition":                     "mapreduce.task.partition",
	"mapred.task.profile":                       "mapreduce.task.profile",
	"mapred.task.timeout":                       "mapreduce.task.timeout",
	"mapred.text.key.comparator.options":        "mapreduce.partition.keycomparator.options",
	"mapred.text.key.partitioner.options":       "mapreduce.partition.keypartitioner.options",
	"mapred.textoutputformat.separator":         "mapreduce.output.textoutputformat.separator",
	"mapred.tip.id":                             "mapreduce.task.id",
	"mapred.work.output.dir":                    "mapreduce.task.output.dir",
	"mapred.working.dir":                        "mapreduce.job.working.dir",
	"mapreduce.combine.class":                   "mapreduce.job.combine.class",
	"mapreduce.inputformat.class":               "mapreduce.job.inputformat.class",
	"mapreduce.job.counters.limit":              "mapreduce.job.counters.max",
	"mapreduce.map.class":                       "mapreduce.job.map.class",
	"mapreduce.outputformat.class":              "mapreduce.job.outputformat.class",
	"mapreduce.partitioner.class":               "mapreduce.job.partitioner.class",
	"mapreduce.reduce.class":                    "mapreduce.job.reduce.class",
	"min.num.spills.for.combine":                "mapreduce.map.combine.minspills",
	"reduce.output.key.value.fields.spec":       "mapreduce.fieldsel.reduce.output.key.value.fields.spec",
}
