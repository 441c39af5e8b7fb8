package page

import (
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/jobstatus"
)

// earlierShown is how many of a session's jobs are listed.
const earlierShown = 20

// policy lets no script run but ours, whatever a job's texts hold.
var policy = sync.OnceValue(func() string {
	hash := sha256.Sum256([]byte(script))
	return "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; connect-src 'self'; " +
		"script-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"
})

// Server serves the page of a master's current job. Its views differ only in the query, so that links work under any
// proxy's path.
type Server struct {
	Current func() *Page

	viewers   viewers
	rendering sync.Mutex // A view walks every task, so viewers take turns.

	mu      sync.Mutex
	session session
}

// session is the jobs that have ended under a master that goes on.
type session struct {
	jobs   int
	latest []jobstatus.Job // The newest comes first. The slice is never changed.
}

// Remember lists a session's job that has ended.
func (s *Server) Remember(j jobstatus.Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := s.session.latest[:min(s.session.jobs, earlierShown-1)]
	s.session = session{s.session.jobs + 1, slices.Concat([]jobstatus.Job{j}, kept)}
}

// End is called once the last job has its outcome. It returns when every open page has been sent that.
func (s *Server) End() {
	close(s.viewers.end())
	for began := time.Now(); !s.viewers.allServed() && time.Since(began) < endLimit; {
		time.Sleep(5 * time.Millisecond)
	}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/" && r.URL.Path != "" {
		http.NotFound(w, r)
		return
	}
	wait, willReturn := r.URL.Query().Get("wait"), false
	s.viewers.enter(wait != "")
	defer func() { s.viewers.leave(willReturn) }()
	if wait != "" {
		s.viewers.wait(r.Context(), wait == "end")
	}
	if r.Context().Err() != nil {
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	last := s.viewers.hasEnded()
	if willReturn = wait == "end" && !last; willReturn {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	body, found := s.render(r, last)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.Header().Set("Content-Security-Policy", policy())
	w.Header().Set("Referrer-Policy", "no-referrer")
	if !found {
		w.WriteHeader(http.StatusNotFound)
	}
	_, _ = w.Write(body) // An error only means that the viewer has gone.
	willReturn = http.NewResponseController(w).Flush() == nil && !last
}

func (s *Server) render(r *http.Request, last bool) (body []byte, found bool) {
	s.rendering.Lock()
	defer s.rendering.Unlock()
	defer s.viewers.noteRendering(time.Now())
	v := s.Current().begin(r.URL.Query(), last)
	s.mu.Lock()
	v.session = s.session
	s.mu.Unlock()
	found = v.chosen()
	return v.finish(), found
}
