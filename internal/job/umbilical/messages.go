package umbilical

import (
	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
	"github.com/bobbin-mr/bobbin/internal/job/outline"
	"github.com/bobbin-mr/bobbin/internal/job/split"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
)

// Message has exactly one field set.
type Message struct {
	// From a worker.
	Hello       *Hello
	Ready       *Ready
	Progress    *Progress
	FetchFailed *FetchFailed
	AskCommit   *ids.Attempt
	Ended       *Ended

	// To a worker.
	Welcome     *Welcome
	Assign      *Assign
	Page        *Page // This arrives as MapOutputs.
	MapOutputs  *MapOutputs
	GrantCommit *ids.Attempt
	Cancel      *ids.Attempt

	// Between a client and the master.
	Watch  *Watch
	Kill   bool
	Report *Report
}

// Hello opens a worker's connection.
type Hello struct{ Worker string }

// Welcome gives a worker the job. In a session, another comes before its first attempt of each later job.
type Welcome struct {
	Job        ids.Job
	Conf       []byte // This is the text of job.xml.
	Definition string
	Params     []byte
	Graph      graph.Graph
	OutputDirs []string
	CacheNames []string // The -files and -archives have these names in the worker's starting directory.

	Host         string // This is the node's name, as MapOutput gives it.
	MemoryMB     int    // This worker may use so much.
	ServeShuffle bool   // The worker must serve its map output itself.
	// StoreKeys are those of a Submission.
	StoreKeys map[string][]byte `json:",omitempty"`
}

// Ready says that a worker can take an attempt.
type Ready struct {
	ShufflePort int // This is 0 if the worker serves no map output.
}

// Assign starts an attempt.
type Assign struct {
	Attempt    ids.Attempt
	Stage      int
	To         int          // The attempt writes to this exchange, or to graph.None.
	Reads      []graph.Read // A reducer merges these.
	Broadcasts []graph.Read // The attempt may read each of these by itself.
	Split      split.Split  // Only a map has one.
	SplitBytes int          // The split has this size in job.split.
	// Rerun marks a map that has succeeded before and runs again only for its map output.
	// It drops any other output instead of committing it, so that each task commits once.
	Rerun bool
}

// Progress is sent about once a second, and only if the attempt has advanced or is waiting for the master.
type Progress struct {
	Attempt  ids.Attempt
	Fraction float64
	Phase    string // This is map, sort, shuffle or reduce.
	Status   string // The job's own code sets this.
	Counters counters.Values
	Crowded  bool // The machine has had no core to spare since the worker's last report.
}

// MapOutputs is a page of news for a running attempt, of the tasks that it reads from.
type MapOutputs struct {
	Reducer ids.Attempt
	News    []MapOutput
}

// MapOutput is news of one map. Later news of a map replaces earlier news, unless the reducer has its output already.
type MapOutput struct {
	Attempt ids.Attempt
	State   OutputState
	Host    string
	Port    int    // This is 0 if nothing serves it, which is only so when all workers share a host.
	Builtin bool   // A worker serves it, in place of the NodeManager.
	Empty   []byte // This is as in Ended. It is sent only to a task that reads several partitions.
}

// OutputState says what a reducer can expect from a map.
type OutputState uint8

// The states of a map's output.
const (
	Available OutputState = iota
	Empty                 // The map has nothing for this reducer, or the job goes on without the map.
	Lost                  // The reducer must stop trying, and wait for more news.
)

// FetchFailed says that a reducer has given up on these outputs until it hears of them again.
type FetchFailed struct {
	Reducer     ids.Attempt
	Maps        []ids.Attempt
	Unreachable bool // The host did not answer. Otherwise a file was missing or damaged.
	Reason      string
}

// Outcome is how an attempt or a job ended.
type Outcome uint8

// The outcomes. Running is none yet.
const (
	Running Outcome = iota
	Succeeded
	Failed
	Killed
)

func (o Outcome) String() string {
	return map[Outcome]string{Running: "running", Succeeded: "succeeded", Failed: "failed", Killed: "killed"}[o]
}

// Ended closes an attempt.
type Ended struct {
	Attempt   ids.Attempt
	Outcome   Outcome
	Error     string
	NoRetry   bool // Every other attempt would meet the same error, so the job fails now.
	Resetting bool
	Counters  counters.Values
	Empty     []byte      // Bit p%8 of byte p/8 is set if a map's partition p is empty. It may be nil.
	Sizes     graph.Sizes // These are sent only if the graph measures the exchange.
	Findings  Findings
	Files     []commit.File // The job publishes these if it takes this attempt for its task.
}

// Watch opens a client's connection.
type Watch struct {
	Job *Submission // A session's master runs this job, unless it does already, and reports on that.
}

// A Submission is a job of a session. It holds the contents of the files that any other job has staged.
type Submission struct {
	Conf, Manifest, Splits, SplitInfo []byte
	// StoreKeys are the keys of object stores, since the containers got their credentials before the job was known.
	StoreKeys map[string][]byte `json:",omitempty"`
}

// Report is the state of the job. The final one is sent after commit or abort, unregistering and staging removal.
type Report struct {
	Outcome        Outcome
	MapProgress    float64
	ReduceProgress float64
	Stages         []outline.Figures // These are in the graph's order, and are sent only if it is not simple.
	Failures       []Failure         // These have not been sent on this connection before.
	Notices        []string          // These are new too, and say what else the user should know.
	Diagnostics    string
	Counters       counters.Values // Only the final report has these.
	Advice         []string        // Only the final report has this diagnosis.
	Profiles       []Profile       // These have not been sent on this connection before.
	Page           string          // This is the URL of an embedded job's page.
	FinalPage      []byte          // The final report has the page as one file, if bobbin.page.dir asks for it.
}

// PageDirSetting names a directory in which the client saves each job's final page.
const PageDirSetting = "bobbin.page.dir"

// Failure is a failed attempt.
type Failure struct {
	Attempt ids.Attempt
	Host    string
	Error   string
}

// CountersMark precedes the job's counters, as JSON, at the end of the application's diagnostics.
// The master puts them there only if the job has tags, or no client is watching when it ends.
const CountersMark = "\nbobbin counters: "

// IsEmpty reads the bit of a partition in Ended.Empty.
func IsEmpty(bits []byte, partition int) bool {
	return partition/8 < len(bits) && bits[partition/8]&(1<<(partition%8)) != 0
}
