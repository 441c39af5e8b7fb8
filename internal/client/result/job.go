// Package result describes jobs to programs. Go callers, the result file and the bobbin command's JSON share its types.
package result

import (
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
)

// Version is that of the JSON. Adding a field or a cause does not change it.
const Version = 1

// These are the states of a job, as "mapred job" prints them.
const (
	Preparing = "PREP"
	Running   = "RUNNING"
	Succeeded = "SUCCEEDED"
	Failed    = "FAILED"
	Killed    = "KILLED"
	Unknown   = "UNKNOWN" // The client has lost track of the job.
)

// Summary is what the ResourceManager knows of a job.
type Summary struct {
	ID        string    `json:"id,omitempty"`
	Name      string    `json:"name"`
	User      string    `json:"user,omitempty"`
	Queue     string    `json:"queue,omitempty"`
	Tags      []string  `json:"tags,omitempty"`
	State     string    `json:"state"`
	Cause     Cause     `json:"cause,omitempty"`
	Progress  *float32  `json:"progress,omitempty"` // It is nil if YARN hides it from this user.
	Submitted time.Time `json:"submitted,omitzero"`
	Finished  time.Time `json:"finished,omitzero"`
	Page      string    `json:"page,omitempty"`
}

// Live reports whether the job is waiting to run, or running.
func (s Summary) Live() bool { return s.State == Preparing || s.State == Running }

// Job adds what the job itself says.
type Job struct {
	Summary
	Map         *float32  `json:"map,omitempty"`
	Reduce      *float32  `json:"reduce,omitempty"`
	Diagnostics string    `json:"diagnostics,omitempty"`
	Advice      []string  `json:"advice,omitempty"`
	Counters    []Counter `json:"counters,omitempty"`
}

// Counter has the names that a job's client prints.
type Counter struct {
	Group string `json:"group"`
	Name  string `json:"name"`
	Value int64  `json:"value"`

	JavaGroup string `json:"java_group"`
	JavaName  string `json:"java_name"`
}

// Counters lists values in the order in which the client prints them.
func Counters(v *counters.Values) (list []Counter) {
	for _, e := range v.Entries() {
		printed := e.Printed()
		list = append(list, Counter{Group: printed.Group, Name: printed.Name, Value: e.Value, JavaGroup: e.Group.Key, JavaName: e.Key})
	}
	return list
}
