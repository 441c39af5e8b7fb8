// Package counters holds Hadoop's counters and a job's own: live in an attempt, and as values to add up and print.
package counters

import (
	"fmt"
	"sync"
	"sync/atomic"
)

// Name identifies one of the job's own counters.
type Name struct{ Group, Name string }

// Set is the live counters of one attempt. The zero value is ready, and it is safe for concurrent use.
// An addition is an atomic operation, so per-record loops count locally and add in batches.
type Set struct {
	builtin [numIDs]atomic.Int64

	mu   sync.Mutex
	user map[Name]*atomic.Int64
}

// Add adds n to one of Hadoop's counters.
func (s *Set) Add(id ID, n int64) { s.builtin[id].Add(n) }

// Slack is how much a loop may count by itself, given how much it has added already. It adds often at first and then
// seldom, which keeps the counter within a sixteenth of the truth even if the loop is held up for long.
func Slack(added int64) int64 { return added >> 4 }

// Get reads one of Hadoop's counters.
func (s *Set) Get(id ID) int64 { return s.builtin[id].Load() }

// User returns the cell of one of the job's own counters, making it unless there are limit already.
func (s *Set) User(name Name, limit int) (*atomic.Int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cell := s.user[name]; cell != nil {
		return cell, nil
	}
	if len(s.user) >= limit {
		return nil, TooMany(limit)
	}
	if s.user == nil {
		s.user = map[Name]*atomic.Int64{}
	}
	cell := new(atomic.Int64)
	s.user[name] = cell
	return cell, nil
}

// TooMany is the error for a job with more than limit counters of its own.
func TooMany(limit int) error {
	return fmt.Errorf("the job has more than %d counters of its own; use fewer, or raise mapreduce.job.counters.max", limit)
}

// Values reads every counter.
func (s *Set) Values() Values {
	var v Values
	for id := range s.builtin {
		v.Builtin[id] = s.builtin[id].Load()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, cell := range s.user {
		v.AddUser(name, cell.Load())
	}
	return v
}
