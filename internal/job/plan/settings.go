package plan

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
)

// Settings are what the ApplicationMaster needs from a job's configuration. The client reads them too,
// so that a bad value is refused before anything is submitted.
type Settings struct {
	MapMemoryMB, ReduceMemoryMB, MasterMemoryMB int
	MapVcores, ReduceVcores, MasterVcores       int
	MasterAttempts                              int
	Map, Reduce                                 TaskSettings

	SlowStart, RampUp      float64
	Timeout, LaunchTimeout time.Duration
	CommitWindow           time.Duration
	NodeFailures           int // No node is ever blacklisted if this is 0.
	BlacklistPercent       int
	MaxCounters            int
	Recover                bool
	KeepStaging            bool
	SessionTimeout         time.Duration

	Priority     int
	Labels       Labels
	Runtimes     Runtimes
	Resources    Resources
	Notification Notification

	Small           SmallLimits
	Shuffle         string // This is one of the Shuffle constants.
	Heartbeat       time.Duration
	Ports           []int // The master listens on one of these, or on any port if there are none.
	WebPorts        []int // Its page listens on one of these in the same way.
	EmbeddedWorkers int

	VirtualRatio float64 // A container may map so many times its size, or any amount if this is 0.
}

// TaskSettings are the settings that maps and reducers each have.
type TaskSettings struct {
	MaxAttempts    int
	FailurePercent int
	RunningLimit   int // There is no limit if this is 0.
	Speculate      bool
}

// SmallLimits say which jobs start inside the ApplicationMaster's container.
type SmallLimits struct {
	Enabled        bool
	Maps, Reducers int
	Bytes          int64
}

// SessionTimeout is the setting for how long a session outlives the connection to its client.
const SessionTimeout = "bobbin.session.timeout"

// The values of bobbin.shuffle.
const (
	ShuffleAuto    = "auto"
	ShuffleService = "service"
	ShuffleBuiltin = "builtin"
)

const (
	amPrefix  = "yarn.app.mapreduce.am."
	unlimited = math.MaxInt32
)

// ReadSettings reads and checks the settings.
func ReadSettings(c *conf.Conf) (Settings, error) {
	r := c.Reader()
	s := Settings{
		MapMemoryMB:    TaskMemory(r, ids.Map),
		ReduceMemoryMB: TaskMemory(r, ids.Reduce),
		MasterMemoryMB: readSize(r, amPrefix+"resource.mb", 1536, 1),
		MapVcores:      readSize(r, "mapreduce.map.cpu.vcores", 1, 1),
		ReduceVcores:   readSize(r, "mapreduce.reduce.cpu.vcores", 1, 1),
		MasterVcores:   readSize(r, amPrefix+"resource.cpu-vcores", 1, 1),
		MasterAttempts: r.IntIn("mapreduce.am.max-attempts", 2, 1, unlimited),
		Map:            readTaskSettings(r, "map"),
		Reduce:         readTaskSettings(r, "reduce"),

		SlowStart:        r.FloatIn("mapreduce.job.reduce.slowstart.completedmaps", 0.05, 0, 1),
		RampUp:           r.FloatIn(amPrefix+"job.reduce.rampup.limit", 0.5, 0, 1),
		Timeout:          max(0, r.Duration("mapreduce.task.timeout", 10*time.Minute, time.Millisecond)),
		LaunchTimeout:    max(0, r.Duration("mapreduce.task.stuck.timeout-ms", 10*time.Minute, time.Millisecond)),
		CommitWindow:     positive(r, amPrefix+"job.committer.commit-window", 10*time.Second),
		BlacklistPercent: r.IntIn(amPrefix+"job.node-blacklisting.ignore-threshold-node-percent", 33, -1, 100),
		MaxCounters:      r.IntIn("mapreduce.job.counters.max", 120, 0, unlimited),
		Recover:          r.Bool(amPrefix+"job.recovery.enable", true),
		KeepStaging:      r.Bool("mapreduce.task.files.preserve.failedtasks", false),
		SessionTimeout:   positive(r, SessionTimeout, 30*time.Second),

		Priority: readPriority(r), Labels: readLabels(r), Resources: readResources(c, r), Notification: readNotification(r),

		Small: SmallLimits{
			Enabled:  r.Bool("mapreduce.job.ubertask.enable", true),
			Maps:     r.Int("mapreduce.job.ubertask.maxmaps", unlimited),
			Reducers: r.Int("mapreduce.job.ubertask.maxreduces", unlimited),
			Bytes:    r.Size("mapreduce.job.ubertask.maxbytes", 64<<20),
		},
		Shuffle:         readShuffle(r),
		Heartbeat:       positive(r, amPrefix+"scheduler.heartbeat.interval-ms", time.Second),
		Ports:           readPorts(r, amPrefix+"job.client.port-range"),
		WebPorts:        readPorts(r, amPrefix+"webapp.port-range"),
		EmbeddedWorkers: r.IntIn("bobbin.embedded.workers", runtime.GOMAXPROCS(0), 1, 4096),
	}
	if s.BlacklistPercent < 0 {
		s.BlacklistPercent = 100
	}
	if r.Bool(amPrefix+"job.node-blacklisting.enable", true) {
		s.NodeFailures = r.IntIn("mapreduce.job.maxtaskfailures.per.tracker", 3, 1, unlimited)
	}
	if r.Bool("yarn.nodemanager.vmem-check-enabled", true) {
		s.VirtualRatio = r.FloatIn("yarn.nodemanager.vmem-pmem-ratio", 2.1, 0.99, math.MaxFloat32)
	}
	var err error
	s.Runtimes, err = readRuntimes(c)
	return s, cmp.Or(r.Err(), err)
}

func readTaskSettings(r *conf.Reader, kind string) TaskSettings {
	return TaskSettings{
		MaxAttempts:    r.IntIn("mapreduce."+kind+".maxattempts", 4, 1, unlimited),
		FailurePercent: r.IntIn("mapreduce."+kind+".failures.maxpercent", 0, 0, 100),
		RunningLimit:   max(0, r.Int("mapreduce.job.running."+kind+".limit", 0)),
		Speculate:      r.Bool("mapreduce."+kind+".speculative", true),
	}
}

// readShuffle prefers the built-in handler wherever the shuffle must be encrypted, since it needs no certificates.
func readShuffle(r *conf.Reader) string {
	const key = "bobbin.shuffle"
	choice := r.OneOf(key, ShuffleAuto, ShuffleAuto, ShuffleService, ShuffleBuiltin)
	serviceTLS := r.Bool("mapreduce.shuffle.ssl.enabled", false)
	private := slices.ContainsFunc(r.List("hadoop.rpc.protection"), func(level string) bool {
		return strings.EqualFold(level, "privacy")
	})
	if choice == ShuffleService && private && !serviceTLS {
		r.Reject(key, "would send map output in clear though hadoop.rpc.protection is privacy; use builtin, "+
			"or enable mapreduce.shuffle.ssl.enabled on the nodes")
	}
	if choice == ShuffleAuto && (private || serviceTLS) {
		return ShuffleBuiltin
	}
	return choice
}

func positive(r *conf.Reader, key string, def time.Duration) time.Duration {
	d := r.Duration(key, def, time.Millisecond)
	if d <= 0 {
		r.Reject(key, "is not above zero")
	}
	return d
}

func readPorts(r *conf.Reader, key string) []int {
	var ports []int
	for _, item := range r.List(key) {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, err1 := strconv.ParseUint(strings.TrimSpace(from), 10, 16)
		last, err2 := strconv.ParseUint(strings.TrimSpace(to), 10, 16)
		if err1 != nil || err2 != nil || first > last || len(ports) > math.MaxUint16 {
			r.Reject(key, "is not a list of ports such as 50000-50050,50100")
			return nil
		}
		for port := first; port <= last; port++ {
			ports = append(ports, int(port))
		}
	}
	return ports
}
