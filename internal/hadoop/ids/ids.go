// Package ids names jobs, tasks and attempts as Hadoop prints them.
package ids

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"time"
)

// Job identifies a job. On YARN its numbers are those of the application.
type Job struct {
	Cluster int64 // This is when the ResourceManager started, in Unix milliseconds.
	Seq     int32
}

// RandomJob names a job that YARN does not. Its number is long, because no two jobs on one output may share an id.
func RandomJob() Job { return Job{Cluster: time.Now().UnixMilli(), Seq: 1 + rand.Int32N(999_999_999)} }

// SessionJobs is how many jobs a session can number.
const SessionJobs = 99_999

// InSession names the nth job of the session j. The first has the session's id, so that a session of one job looks like
// any job. The others have five more digits in their Cluster, so no other job has their ids.
func (j Job) InSession(n int) Job {
	if n > 1 {
		j.Cluster = j.Cluster*(SessionJobs+1) + int64(n)
	}
	return j
}

// Session returns the id of the session that j runs in, or else j. Its numbers are those of the application.
func (j Job) Session() Job {
	const leastInSession = 1e17 // A time in milliseconds has had 13 digits since 2001.
	if j.Cluster >= leastInSession {
		j.Cluster /= SessionJobs + 1
	}
	return j
}

// Kind tells map tasks from reduce tasks. Its value is the letter used in names.
type Kind byte

// There are two kinds of task.
const (
	Map    Kind = 'm'
	Reduce Kind = 'r'
)

// Task identifies one map or reduce of a job.
type Task struct {
	Job   Job
	Kind  Kind
	Index int
}

// Attempt identifies one try at a task. Numbers never repeat, even after an ApplicationMaster restart.
type Attempt struct {
	Task   Task
	Number int
}

func (k Kind) String() string {
	if k == Map {
		return "map"
	}
	return "reduce"
}

func (j Job) numbers() string  { return fmt.Sprintf("%d_%04d", j.Cluster, j.Seq) }
func (t Task) numbers() string { return fmt.Sprintf("%s_%c_%06d", t.Job.numbers(), t.Kind, t.Index) }

func (j Job) String() string     { return "job_" + j.numbers() }
func (t Task) String() string    { return "task_" + t.numbers() }
func (a Attempt) String() string { return fmt.Sprintf("attempt_%s_%d", a.Task.numbers(), a.Number) }

// Application is the name of the YARN application that the job runs in.
func (j Job) Application() string { return "application_" + j.Session().numbers() }

var (
	jobPattern     = regexp.MustCompile(`^job_(\d{1,18})_(\d{1,9})$`)
	attemptPattern = regexp.MustCompile(`^attempt_(\d{1,18})_(\d{1,9})_([mr])_(\d{1,9})_(\d{1,9})$`)
)

// ParseJob is the inverse of Job.String.
func ParseJob(s string) (Job, error) {
	m := jobPattern.FindStringSubmatch(s)
	if m == nil {
		return Job{}, fmt.Errorf("%q is not a job id", s)
	}
	return Job{number(m[1]), int32(number(m[2]))}, nil
}

// ParseAttempt is the inverse of Attempt.String.
func ParseAttempt(s string) (Attempt, error) {
	m := attemptPattern.FindStringSubmatch(s)
	if m == nil {
		return Attempt{}, fmt.Errorf("%q is not a task attempt id", s)
	}
	job := Job{number(m[1]), int32(number(m[2]))}
	return Attempt{Task{job, Kind(m[3][0]), int(number(m[4]))}, int(number(m[5]))}, nil
}

// number cannot fail: the patterns admit only digits, and few enough of them.
func number(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}
