package server

import (
	"sync"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
)

const (
	pageBytes = 16_000 // Such a page fits one record of TLS.
	// wakeInterval is the least time between wakings, for each running reducer. It gathers news into pages when
	// there are so many reducers that a message for each map and reducer would swamp the master.
	wakeInterval = time.Millisecond
)

// eventLog holds what Hadoop calls map completion events. Each reducer reads it at its own speed, so a slow one costs no memory.
type eventLog struct {
	mu      sync.RWMutex
	logs    map[int]*exchangeLog // Each exchange has its own.
	latest  map[ids.Task]place
	hosts   []string // Events name a host by its place here.
	numbers map[string]int
	readers map[*reader]bool
	wokenAt time.Time
	waking  bool
}

// An exchangeLog holds each event as it is sent, since every reducer is sent the same bytes for most of them.
type exchangeLog struct {
	events  []mapEvent
	encoded []byte
}

type mapEvent struct {
	kind     ids.Kind
	replaced bool
	index    int32
	end      int       // Its bytes end here.
	varying  *numbered // If the output has empty partitions, its news depends on the reader, and it has no bytes.
}

// numbered is an event with the number of its host.
type numbered struct {
	sched.Publish
	host int
}

type place struct{ exchange, position int }

type reader struct {
	attempt ids.Attempt
	wake    signal
	reads   []graph.Read
	cursors []int // There is one for each read.
}

// hostsSent is how many of a log's hosts a connection has been told.
type hostsSent struct {
	log   *eventLog
	count int
}

var pages = sync.Pool{New: func() any { return new([]byte) }}

func (f *eventLog) init() {
	f.logs, f.latest, f.readers = map[int]*exchangeLog{}, map[ids.Task]place{}, map[*reader]bool{}
	f.numbers = map[string]int{}
}

// Publish passes news of a task's output to all that read it.
func (srv *Server) Publish(p sched.Publish) {
	f := &srv.mapEvents
	f.mu.Lock()
	defer f.mu.Unlock()
	if last, any := f.latest[p.Attempt.Task]; any {
		f.logs[last.exchange].events[last.position].replaced = true
	}
	log := f.logs[p.Exchange]
	if log == nil {
		log = new(exchangeLog)
		f.logs[p.Exchange] = log
	}
	f.latest[p.Attempt.Task] = place{exchange: p.Exchange, position: len(log.events)}
	host, known := f.numbers[p.Host]
	if !known {
		host = len(f.hosts)
		f.numbers[p.Host], f.hosts = host, append(f.hosts, p.Host)
	}
	e := mapEvent{kind: p.Attempt.Task.Kind, index: int32(p.Attempt.Task.Index)}
	if p.Empty != nil {
		e.varying = &numbered{p, host}
	} else {
		log.encoded = new(newsFor(new(graph.Read), &p)).Append(log.encoded, host)
	}
	e.end = len(log.encoded)
	log.events = append(log.events, e)
	if !f.waking && len(f.readers) > 0 {
		f.waking = true
		time.AfterFunc(wakeInterval*time.Duration(len(f.readers))-time.Since(f.wokenAt), f.wakeReaders)
	}
}

func (f *eventLog) wakeReaders() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.waking, f.wokenAt = false, time.Now()
	for r := range f.readers {
		r.wake.raise()
	}
}

func (f *eventLog) subscribe(attempt ids.Attempt, reads []graph.Read, wake signal) *reader {
	f.mu.Lock()
	defer f.mu.Unlock()
	r := &reader{attempt: attempt, wake: wake, reads: reads, cursors: make([]int, len(reads))}
	f.readers[r] = true
	return r
}

func (f *eventLog) unsubscribe(r *reader) {
	if r != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.readers, r)
	}
}

// sendPage reports whether there is more to send at once.
func (f *eventLog) sendPage(r *reader, conn *umbilical.Conn, sent *hostsSent) bool {
	news := pages.Get().(*[]byte)
	defer pages.Put(news)
	var hosts []string
	if *news, hosts = f.read(r, (*news)[:0]); len(*news) == 0 {
		return false
	}
	if sent.log != f {
		*sent = hostsSent{log: f}
	}
	page := &umbilical.Page{Reducer: r.attempt, FirstHost: sent.count, Hosts: hosts[sent.count:], News: *news}
	sent.count = len(hosts)
	return conn.Send(umbilical.Message{Page: page}) == nil && len(*news) >= pageBytes
}

func (f *eventLog) read(r *reader, page []byte) (news []byte, hosts []string) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	for i := range r.reads {
		if log := f.logs[r.reads[i].Exchange]; log != nil {
			page, r.cursors[i] = log.fill(page, &r.reads[i], r.cursors[i])
		}
	}
	return page, f.hosts
}

// fill adds the events from the cursor on to a page. It copies the bytes of neighbours together.
func (l *exchangeLog) fill(page []byte, read *graph.Read, cursor int) ([]byte, int) {
	var from, to int
	if cursor > 0 {
		from, to = l.events[cursor-1].end, l.events[cursor-1].end
	}
	for ; cursor < len(l.events) && len(page)+to-from < pageBytes; cursor++ {
		e := &l.events[cursor]
		wanted := !e.replaced && read.Place(ids.Task{Kind: e.kind, Index: int(e.index)}) != graph.None
		if !wanted || e.varying != nil {
			page, from = append(page, l.encoded[from:to]...), e.end
		}
		if to = e.end; wanted && e.varying != nil {
			news := newsFor(read, &e.varying.Publish)
			page = news.Append(page, e.varying.host)
		}
	}
	return append(page, l.encoded[from:to]...), cursor
}

func newsFor(read *graph.Read, p *sched.Publish) umbilical.MapOutput {
	switch {
	case p.State == sched.Lost:
		return umbilical.MapOutput{Attempt: p.Attempt, State: umbilical.Lost}
	case p.State == sched.GivenUp, read.Count == 1 && umbilical.IsEmpty(p.Empty, read.First):
		return umbilical.MapOutput{Attempt: p.Attempt, State: umbilical.Empty}
	}
	news := umbilical.MapOutput{Attempt: p.Attempt, Host: p.Host, Port: p.Server.Port, Builtin: p.Server.Builtin}
	if read.Count > 1 {
		news.Empty = p.Empty
	}
	return news
}
