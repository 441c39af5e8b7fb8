package history

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
)

// A .jhist file is the line "Avro-Binary", a schema on one line, and bare Avro records of the type Event.
// Readers resolve that schema against their own by names, so it holds only what is written here.

// eventTypes are the symbols of EventType, each with the record that it carries.
var eventTypes = [][2]string{
	{"AM_STARTED", "AMStarted"}, {"JOB_SUBMITTED", "JobSubmitted"}, {"JOB_INITED", "JobInited"},
	{"JOB_FINISHED", "JobFinished"}, {"JOB_FAILED", "JobUnsuccessfulCompletion"}, {"JOB_KILLED", "JobUnsuccessfulCompletion"},
	{"TASK_STARTED", "TaskStarted"}, {"TASK_FINISHED", "TaskFinished"}, {"TASK_FAILED", "TaskFailed"},
	{"TASK_UPDATED", "TaskUpdated"},
	{"MAP_ATTEMPT_STARTED", "TaskAttemptStarted"}, {"REDUCE_ATTEMPT_STARTED", "TaskAttemptStarted"},
	{"MAP_ATTEMPT_FINISHED", "MapAttemptFinished"}, {"REDUCE_ATTEMPT_FINISHED", "ReduceAttemptFinished"},
	{"MAP_ATTEMPT_FAILED", "TaskAttemptUnsuccessfulCompletion"}, {"REDUCE_ATTEMPT_FAILED", "TaskAttemptUnsuccessfulCompletion"},
	{"MAP_ATTEMPT_KILLED", "TaskAttemptUnsuccessfulCompletion"}, {"REDUCE_ATTEMPT_KILLED", "TaskAttemptUnsuccessfulCompletion"},
}

const (
	attemptFields = "taskid taskType attemptId finishTime:long hostname port:int rackname counters:JhCounters " +
		"clockSplits:ints cpuUsages:ints vMemKbytes:ints physMemKbytes:ints "
	endFields = "jobid finishTime:long finishedMaps:int finishedReduces:int failedMaps:int failedReduces:int killedMaps:int " +
		"killedReduces:int "
)

// records gives each record's fields in the order in which they are written. A bare name is a string.
var records = [][2]string{
	{"AMStarted", "applicationAttemptId startTime:long containerId nodeManagerHost nodeManagerPort:int nodeManagerHttpPort:int"},
	{"JobSubmitted", "jobid jobName userName submitTime:long jobConfPath acls:map jobQueueName"},
	{"JobInited", "jobid launchTime:long totalMaps:int totalReduces:int jobStatus uberized:boolean"},
	{"JobFinished", endFields + "totalCounters:JhCounters mapCounters:JhCounters reduceCounters:JhCounters"},
	{"JobUnsuccessfulCompletion", endFields + "jobStatus diagnostics"},
	{"TaskStarted", "taskid taskType startTime:long splitLocations"},
	{"TaskFinished", "taskid taskType finishTime:long status counters:JhCounters successfulAttemptId:optional"},
	{"TaskFailed", "taskid taskType finishTime:long status counters:JhCounters failedDueToAttempt:optional error"},
	{"TaskUpdated", "taskid finishTime:long"},
	{
		"TaskAttemptStarted",
		"taskid taskType attemptId startTime:long trackerName httpPort:int shufflePort:int containerId locality:optional",
	},
	{"MapAttemptFinished", attemptFields + "taskStatus state mapFinishTime:long"},
	{"ReduceAttemptFinished", attemptFields + "taskStatus state shuffleFinishTime:long sortFinishTime:long"},
	{"TaskAttemptUnsuccessfulCompletion", attemptFields + "status error"},
}

// The values of fields that Go has no type for.
type (
	optional string // An empty one is written as null.
	noInts   struct{}
	pairs    [][2]string
	named    struct {
		name    string
		entries []counters.Entry
	}
)

type object = map[string]any

func schema() []byte {
	arrayOf := func(items any) object { return object{"type": "array", "items": items} }
	types := object{
		"": "string", "ints": arrayOf("int"), "map": object{"type": "map", "values": "string"}, "optional": []string{"null", "string"},
	}
	record := func(name, fields string) object {
		var list []object
		for field := range strings.FieldsSeq(fields) {
			name, kind, _ := strings.Cut(field, ":")
			definition, special := types[kind]
			if !special {
				definition = kind
			} else if kind == "JhCounters" { // Avro defines a type at its first use, and names it from then on.
				delete(types, kind)
			}
			list = append(list, object{"name": name, "type": definition})
		}
		return object{"type": "record", "name": name, "fields": list}
	}
	types["counts"] = arrayOf(record("JhCounter", "name displayName value:long"))
	types["groups"] = arrayOf(record("JhCounterGroup", "name displayName counts:counts"))
	types["JhCounters"] = record("JhCounters", "name groups:groups")
	var symbols []string
	for _, t := range eventTypes {
		symbols = append(symbols, t[0])
	}
	var union []object
	for _, r := range records {
		union = append(union, record(r[0], r[1]))
	}
	types["symbol"], types["union"] = object{"type": "enum", "name": "EventType", "symbols": symbols}, union
	event := record("Event", "type:symbol event:union")
	event["namespace"] = "org.apache.hadoop.mapreduce.jobhistory"
	text, _ := json.Marshal(event) // Maps, lists and strings cannot fail.
	return text
}

// encoder leaves its errors in the buffered writer.
type encoder struct{ *bufio.Writer }

func newEncoder(w *bufio.Writer) encoder {
	_, _ = fmt.Fprintf(w, "Avro-Binary\n%s\n", schema())
	return encoder{w}
}

func indexOf(table [][2]string, name string) int {
	return slices.IndexFunc(table, func(row [2]string) bool { return row[0] == name })
}

func (e encoder) event(symbol string, fields ...any) {
	kind := indexOf(eventTypes, symbol)
	e.long(int64(kind))
	e.long(int64(indexOf(records, eventTypes[kind][1])))
	for _, field := range fields {
		e.field(field)
	}
}

func (e encoder) field(field any) {
	switch v := field.(type) {
	case string:
		e.text(v)
	case int:
		e.long(int64(v))
	case time.Time:
		e.long(v.UnixMilli())
	case bool:
		_ = e.WriteByte(map[bool]byte{true: 1}[v])
	case optional:
		if e.long(int64(min(len(v), 1))); v != "" {
			e.text(string(v))
		}
	case noInts:
		e.long(0)
	case pairs:
		list(e, v, func(pair [2]string) { e.text(pair[0]); e.text(pair[1]) })
	case named:
		e.counters(v)
	default:
		e.text(v.(fmt.Stringer).String())
	}
}

func (e encoder) long(n int64) { _, _ = e.Write(binary.AppendVarint(e.AvailableBuffer(), n)) }

func (e encoder) text(s string) {
	e.long(int64(len(s)))
	_, _ = e.WriteString(s)
}

// list writes an array or a map.
func list[T any](e encoder, items []T, write func(T)) {
	if len(items) > 0 {
		e.long(int64(len(items)))
	}
	for _, item := range items {
		write(item)
	}
	e.long(0)
}

func (e encoder) counters(c named) {
	var groups [][]counters.Entry
	entries, start := c.entries, 0
	for i, entry := range entries {
		if i+1 == len(entries) || entries[i+1].Group != entry.Group {
			groups, start = append(groups, entries[start:i+1]), i+1
		}
	}
	e.text(c.name)
	list(e, groups, func(group []counters.Entry) {
		e.text(group[0].Group.Key)
		e.text(group[0].Group.Title)
		list(e, group, func(entry counters.Entry) {
			e.text(entry.Key)
			e.text(entry.Title)
			e.long(entry.Value)
		})
	})
}
