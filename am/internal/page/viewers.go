package page

import (
	"context"
	"sync"
	"time"
)

// An open page always has a request waiting, and asks again as soon as that is answered. So it hears of the job's end at
// once, though the master exits a moment later.
const (
	shortestWait = time.Second
	longestWait  = 10 * time.Second
	// A request waits so many times as long as the last view took to make, which bounds what a viewer costs a large job.
	waitPerRendering = 40
	returnTime       = time.Second     // A page that has been answered gets so long to ask again.
	endLimit         = 3 * time.Second // Viewers cannot hold the job's end up for longer.
)

// viewers keeps track of the pages that are open. The zero value is ready.
type viewers struct {
	mu         sync.Mutex
	ended      chan struct{}
	asking     int // So many requests are under way.
	returning  int // So many pages have been answered, and will ask again.
	answeredAt time.Time
	rendering  time.Duration
}

// end returns a channel that is closed when the last job has ended.
func (w *viewers) end() chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ended == nil {
		w.ended = make(chan struct{})
	}
	return w.ended
}

func (w *viewers) hasEnded() bool {
	select {
	case <-w.end():
		return true
	default:
		return false
	}
}

func (w *viewers) enter(again bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.asking++; again {
		w.returning = max(w.returning-1, 0)
	}
}

func (w *viewers) leave(willReturn bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.asking--; !willReturn {
		return
	}
	if time.Since(w.answeredAt) > returnTime {
		w.returning = 0
	}
	w.returning, w.answeredAt = w.returning+1, time.Now()
}

func (w *viewers) noteRendering(began time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.rendering = time.Since(began)
}

// wait holds a request until it is time for news.
func (w *viewers) wait(ctx context.Context, onlyForEnd bool) {
	w.mu.Lock()
	pause := min(max(waitPerRendering*w.rendering, shortestWait), longestWait)
	w.mu.Unlock()
	if onlyForEnd {
		pause = longestWait
	}
	select {
	case <-w.end():
	case <-ctx.Done():
	case <-time.After(pause):
	}
}

func (w *viewers) allServed() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.asking == 0 && (w.returning == 0 || time.Since(w.answeredAt) > returnTime)
}
