package counters

// ID is one of Hadoop's own counters. The order is the one in which Hadoop prints them.
// Numbers may change between releases, so stored data must use Key.
type ID int

// These are Hadoop's counters.
const (
	FileBytesRead ID = iota
	FileBytesWritten
	HDFSBytesRead
	HDFSBytesWritten
	S3BytesRead
	S3BytesWritten

	FailedMaps
	FailedReduces
	KilledMaps
	KilledReduces
	LaunchedMaps
	LaunchedReduces
	OtherLocalMaps
	DataLocalMaps
	RackLocalMaps
	MillisMaps
	MillisReduces
	VcoreMillisMaps
	VcoreMillisReduces
	MBMillisMaps
	MBMillisReduces

	MapInputRecords
	MapOutputRecords
	MapSkippedRecords
	MapOutputBytes
	MapOutputMaterializedBytes
	SplitRawBytes
	CombineInputRecords
	CombineOutputRecords
	ReduceInputGroups
	ReduceShuffleBytes
	ReduceInputRecords
	ReduceOutputRecords
	SpilledRecords
	ShuffledMaps
	FailedShuffles
	MergedMapOutputs
	GCMillis
	CPUMillis
	PeakMapMemory
	PeakReduceMemory

	InputBytesRead
	OutputBytesWritten

	numIDs
)

// Group is a family of Hadoop's counters.
type Group struct {
	Key   string // This is the Java class that names the group.
	Title string
}

var (
	fileSystem = Group{"org.apache.hadoop.mapreduce.FileSystemCounter", "File System Counters"}
	job        = Group{"org.apache.hadoop.mapreduce.JobCounter", "Job Counters "}
	framework  = Group{"org.apache.hadoop.mapreduce.TaskCounter", "Map-Reduce Framework"}
	fileInput  = Group{"org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter", "File Input Format Counters "}
	fileOutput = Group{"org.apache.hadoop.mapreduce.lib.output.FileOutputFormatCounter", "File Output Format Counters "}
)

// shown says when a counter that is zero is still listed.
type shown uint8

const (
	ifCounted shown = iota
	always
	withReducers
)

var builtins = [numIDs]struct {
	group      Group
	key, title string
	shown      shown
}{
	FileBytesRead:    {fileSystem, "FILE_BYTES_READ", "FILE: Number of bytes read", always},
	FileBytesWritten: {fileSystem, "FILE_BYTES_WRITTEN", "FILE: Number of bytes written", always},
	HDFSBytesRead:    {fileSystem, "HDFS_BYTES_READ", "HDFS: Number of bytes read", ifCounted},
	HDFSBytesWritten: {fileSystem, "HDFS_BYTES_WRITTEN", "HDFS: Number of bytes written", ifCounted},
	S3BytesRead:      {fileSystem, "S3A_BYTES_READ", "S3A: Number of bytes read", ifCounted},
	S3BytesWritten:   {fileSystem, "S3A_BYTES_WRITTEN", "S3A: Number of bytes written", ifCounted},

	FailedMaps:         {job, "NUM_FAILED_MAPS", "Failed map tasks", ifCounted},
	FailedReduces:      {job, "NUM_FAILED_REDUCES", "Failed reduce tasks", ifCounted},
	KilledMaps:         {job, "NUM_KILLED_MAPS", "Killed map tasks", ifCounted},
	KilledReduces:      {job, "NUM_KILLED_REDUCES", "Killed reduce tasks", ifCounted},
	LaunchedMaps:       {job, "TOTAL_LAUNCHED_MAPS", "Launched map tasks", ifCounted},
	LaunchedReduces:    {job, "TOTAL_LAUNCHED_REDUCES", "Launched reduce tasks", ifCounted},
	OtherLocalMaps:     {job, "OTHER_LOCAL_MAPS", "Other local map tasks", ifCounted},
	DataLocalMaps:      {job, "DATA_LOCAL_MAPS", "Data-local map tasks", ifCounted},
	RackLocalMaps:      {job, "RACK_LOCAL_MAPS", "Rack-local map tasks", ifCounted},
	MillisMaps:         {job, "MILLIS_MAPS", "Total time spent by all map tasks (ms)", ifCounted},
	MillisReduces:      {job, "MILLIS_REDUCES", "Total time spent by all reduce tasks (ms)", ifCounted},
	VcoreMillisMaps:    {job, "VCORES_MILLIS_MAPS", "Total vcore-milliseconds taken by all map tasks", ifCounted},
	VcoreMillisReduces: {job, "VCORES_MILLIS_REDUCES", "Total vcore-milliseconds taken by all reduce tasks", ifCounted},
	MBMillisMaps:       {job, "MB_MILLIS_MAPS", "Total megabyte-milliseconds taken by all map tasks", ifCounted},
	MBMillisReduces:    {job, "MB_MILLIS_REDUCES", "Total megabyte-milliseconds taken by all reduce tasks", ifCounted},

	MapInputRecords:            {framework, "MAP_INPUT_RECORDS", "Map input records", always},
	MapOutputRecords:           {framework, "MAP_OUTPUT_RECORDS", "Map output records", always},
	MapSkippedRecords:          {framework, "MAP_SKIPPED_RECORDS", "Map skipped records", ifCounted},
	MapOutputBytes:             {framework, "MAP_OUTPUT_BYTES", "Map output bytes", withReducers},
	MapOutputMaterializedBytes: {framework, "MAP_OUTPUT_MATERIALIZED_BYTES", "Map output materialized bytes", withReducers},
	SplitRawBytes:              {framework, "SPLIT_RAW_BYTES", "Input split bytes", always},
	CombineInputRecords:        {framework, "COMBINE_INPUT_RECORDS", "Combine input records", withReducers},
	CombineOutputRecords:       {framework, "COMBINE_OUTPUT_RECORDS", "Combine output records", withReducers},
	ReduceInputGroups:          {framework, "REDUCE_INPUT_GROUPS", "Reduce input groups", withReducers},
	ReduceShuffleBytes:         {framework, "REDUCE_SHUFFLE_BYTES", "Reduce shuffle bytes", withReducers},
	ReduceInputRecords:         {framework, "REDUCE_INPUT_RECORDS", "Reduce input records", withReducers},
	ReduceOutputRecords:        {framework, "REDUCE_OUTPUT_RECORDS", "Reduce output records", withReducers},
	SpilledRecords:             {framework, "SPILLED_RECORDS", "Spilled Records", always},
	ShuffledMaps:               {framework, "SHUFFLED_MAPS", "Shuffled Maps ", withReducers},
	FailedShuffles:             {framework, "FAILED_SHUFFLE", "Failed Shuffles", always},
	MergedMapOutputs:           {framework, "MERGED_MAP_OUTPUTS", "Merged Map outputs", always},
	GCMillis:                   {framework, "GC_TIME_MILLIS", "GC time elapsed (ms)", always},
	CPUMillis:                  {framework, "CPU_MILLISECONDS", "CPU time spent (ms)", always},
	PeakMapMemory:              {framework, "MAP_PHYSICAL_MEMORY_BYTES_MAX", "Peak Map Physical memory (bytes)", ifCounted},
	PeakReduceMemory:           {framework, "REDUCE_PHYSICAL_MEMORY_BYTES_MAX", "Peak Reduce Physical memory (bytes)", ifCounted},

	InputBytesRead:     {fileInput, "BYTES_READ", "Bytes Read", always},
	OutputBytesWritten: {fileOutput, "BYTES_WRITTEN", "Bytes Written", always},
}

// Key is the counter's constant in Hadoop, such as MAP_INPUT_RECORDS. No two counters share one.
func (id ID) Key() string { return builtins[id].key }

// isPeak reports whether totals take the largest value instead of the sum.
func (id ID) isPeak() bool { return id == PeakMapMemory || id == PeakReduceMemory }
