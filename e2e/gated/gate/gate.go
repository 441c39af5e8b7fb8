// Package gate lets a test hold tasks at known points. Test and tasks talk through a directory that every
// host sees, so it works across a broken network too.
package gate

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// A Gate is a point in a task.
type Gate string

// A job meets the gates in this order.
const (
	Map    Gate = "map"    // It comes after the first record.
	Reduce Gate = "reduce" // It comes after the shuffle, when KeysBeforeReduce keys have been written.
	Commit Gate = "commit" // It comes when a reducer has been allowed to commit.
)

// Only some kinds of job have these.
const (
	Middle  Gate = "middle"  // It comes after the first key of the second of three stages.
	Between Gate = "between" // The client of a session waits here between its two jobs.
	Copy    Gate = "copy"    // It is as Reduce, in the second job of a session.
)

// KeysBeforeReduce is enough output to have reached the DataNodes.
const KeysBeforeReduce = 30_000

// Of is the gate for one task alone.
func (g Gate) Of(task int) Gate { return Gate(fmt.Sprint(g, "-", task)) }

// An Order tells one attempt at a closed gate what to do.
type Order string

// These are the orders.
const (
	Go       Order = "go"
	Fail     Order = "fail"
	Panic    Order = "panic"
	Exit     Order = "exit"
	Hang     Order = "hang"     // The attempt waits for ever, and reports no progress.
	Allocate Order = "allocate" // The attempt takes 2,240 MB, and then hangs.
)

// An Arrival is an attempt's visit to a gate.
type Arrival struct {
	Gate      Gate
	Task      int
	Attempt   string
	Host      string // This is the full name.
	PID       int
	Container string
}

// A Dir holds the state of one job's gates.
type Dir string

func (d Dir) file(kind string, name any) string {
	return filepath.Join(string(d), fmt.Sprint(kind, ".", name))
}

// Close makes attempts wait at a gate.
func (d Dir) Close(g Gate) error { return os.WriteFile(d.file("closed", g), nil, 0o644) }

// Open undoes Close.
func (d Dir) Open(g Gate) error { return os.Remove(d.file("closed", g)) }

func (d Dir) isClosed(g Gate) bool {
	_, err := os.Stat(d.file("closed", g))
	return err == nil
}

// Tell gives an order to an attempt that is waiting.
func (d Dir) Tell(a Arrival, order Order) error {
	return os.Symlink(string(order), d.file("order", a.name()))
}

func (a Arrival) name() string { return string(a.Gate) + "." + a.Attempt }

// Arrivals lists the attempts that have reached a gate, open or closed, by task and then by attempt.
func (d Dir) Arrivals(g Gate) ([]Arrival, error) {
	links, err := filepath.Glob(d.file("arrival", g+".*"))
	arrivals := make([]Arrival, len(links))
	for i, link := range links {
		text, readErr := os.Readlink(link)
		err = errors.Join(err, readErr, json.Unmarshal([]byte(text), &arrivals[i]))
	}
	return arrivals, err
}

// A Task is what a gate needs of a bobbin.Task.
type Task interface {
	ID() string
	Index() int
	Progress()
	Context() context.Context
}

// Pass records the task's arrival, and waits while the gate is closed.
func (d Dir) Pass(t Task, g Gate) error {
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	a := Arrival{g, t.Index(), t.ID(), host, os.Getpid(), os.Getenv("CONTAINER_ID")}
	text, err := json.Marshal(a)
	if err != nil {
		return err
	}
	// A link's target appears whole, as a file's content would not.
	if err := os.Symlink(string(text), d.file("arrival", a.name())); err != nil {
		return err
	}
	for {
		closed := d.isClosed(g) || d.isClosed(g.Of(a.Task)) // This is read first, as an order may come just before the gate opens.
		if order, err := os.Readlink(d.file("order", a.name())); err == nil {
			return obey(Order(order))
		}
		if err := t.Context().Err(); err != nil || !closed {
			return err
		}
		t.Progress()
		time.Sleep(50 * time.Millisecond)
	}
}

var hoard [][]byte

func obey(order Order) error {
	switch order {
	case Fail:
		return errors.New("failing to order")
	case Panic:
		panic("panicking to order")
	case Exit:
		os.Exit(3)
	case Hang:
		time.Sleep(time.Hour)
	case Allocate:
		for range 140 { // This passes a container of 2,048 MB, but not its virtual limit, which a late check would name.
			hoard = append(hoard, bytes.Repeat([]byte{1}, 16<<20))
			time.Sleep(20 * time.Millisecond)
		}
		time.Sleep(time.Hour)
	}
	return nil
}
