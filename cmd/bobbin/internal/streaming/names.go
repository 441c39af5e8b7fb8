package streaming

import "github.com/bobbin-mr/bobbin/internal/hadoop/counters"

// These are the Java packages of the stock classes.
const (
	mapred    = "org.apache.hadoop.mapred."
	mapredLib = mapred + "lib."
	streaming = "org.apache.hadoop.streaming."
)

// The command line fills in these settings of Hadoop's, and the job is defined from them.
const (
	inputsSetting       = "mapreduce.input.fileinputformat.inputdir"
	inputFormatSetting  = "mapred.input.format.class"
	readerPrefix        = "stream.recordreader."
	outputSetting       = "mapreduce.output.fileoutputformat.outputdir"
	outputFormatSetting = "mapred.output.format.class"
	lazyFormatSetting   = "mapreduce.output.lazyoutputformat.outputformat"
	partitionerSetting  = "mapred.partitioner.class"
	reducersSetting     = "mapreduce.job.reduces"
	environmentSetting  = "stream.addenvironment"
	filesSetting        = "tmpfiles"
	archivesSetting     = "tmparchives"
	cacheFilesSetting   = "mapreduce.job.cache.files"
	cacheArchiveSetting = "mapreduce.job.cache.archives"
)

// These settings of Hadoop's name classes too.
const (
	comparatorSetting  = "mapreduce.job.output.key.comparator.class"
	groupingSetting    = "mapreduce.job.output.group.comparator.class"
	mapKeySetting      = "mapreduce.map.output.key.class"
	mapValueSetting    = "mapreduce.map.output.value.class"
	outputKeySetting   = "mapreduce.job.output.key.class"
	outputValueSetting = "mapreduce.job.output.value.class"
)

// These settings are bobbin's own.
const (
	shellSetting    = "bobbin.streaming.shell"
	trailingSetting = "bobbin.streaming.trailing.separator"
	packSetting     = "bobbin.streaming.pack"
	// spacedSetting is a list like environmentSetting, with each item URL-encoded so that it may hold spaces.
	spacedSetting = "bobbin.streaming.cmdenv"
)

// A role is the mapper, the combiner or the reducer.
type role struct {
	name          string
	verb          string // This is part of the name of its command's setting.
	side          string // This is part of the names of the settings for its pipes.
	pipeClass     string
	outputRecords counters.ID
}

var (
	mapper   = role{"mapper", "map", "map", streaming + "PipeMapper", counters.MapOutputRecords}
	combiner = role{"combiner", "combine", "reduce", streaming + "PipeCombiner", counters.CombineOutputRecords}
	reducer  = role{"reducer", "reduce", "reduce", streaming + "PipeReducer", counters.ReduceOutputRecords}
)

func (r role) classSetting() string   { return "mapred." + r.name + ".class" }
func (r role) commandSetting() string { return "stream." + r.verb + ".streamprocessor" }
