package shuffle

import (
	"crypto/sha1"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ifile"
	"github.com/bobbin-mr/bobbin/internal/job/jobtls"
	"github.com/bobbin-mr/bobbin/task/internal/localdir"
)

const (
	maxRequestBytes = 8 << 10
	// sendfileFrom is the size from which a segment is worth a system call of its own.
	sendfileFrom = 32 << 10
)

// A Handler serves the published output of all a job's tasks on one node, to those who hold the job's secret.
type Handler struct {
	Job    ids.Job // If this is a session, the output of all its jobs is served.
	Secret []byte
	Dirs   localdir.Dirs
	TLS    bool // This comes from tuning.Settings.BuiltinTLS.
}

// Serve answers requests until the listener is closed, and then closes its connections.
func (h *Handler) Serve(l net.Listener) error {
	if len(h.Secret) == 0 {
		return errors.New("the shuffle handler needs the job's secret")
	}
	if h.TLS {
		config, err := jobtls.Config(h.Secret)
		if err != nil {
			return err
		}
		l = tls.NewListener(l, config)
	}
	// There is no write timeout, because a reducer stops reading while it waits for memory.
	server := &http.Server{
		Handler:           h,
		MaxHeaderBytes:    maxRequestBytes,
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       2 * idleTimeout,
		ErrorLog:          log.New(io.Discard, "", 0), // Strangers must not be able to fill the log.
	}
	err := server.Serve(l)
	if errors.Is(err, net.ErrClosed) {
		err = nil
	}
	_ = server.Close() // Its only error would be about the listener.
	return err
}

// part is one map's share of a reply.
type part struct {
	header []byte
	path   string
	extent ifile.Extent
}

// ServeHTTP implements http.Handler.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	setProtocol(w.Header())
	parts, status, err := h.admit(w.Header(), r)
	if err != nil {
		if status == http.StatusUnauthorized {
			w.Header().Set("Connection", "close")
		}
		http.Error(w, err.Error(), status)
		return
	}
	var length int64
	for _, p := range parts {
		length += int64(len(p.header)) + p.extent.Stored
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Length", strconv.FormatInt(length, 10))
	if err := send(w, parts); err != nil {
		panic(http.ErrAbortHandler) // The reducer sees a reply that is cut short.
	}
}

// admit checks a request and finds its segments. It looks at nothing on disk for a stranger.
func (h *Handler) admit(reply http.Header, r *http.Request) (parts []part, status int, err error) {
	if r.Method != http.MethodGet {
		return nil, http.StatusMethodNotAllowed, errors.New("only GET is served")
	}
	if r.URL.Path != requestPath || !speaksProtocol(r.Header) {
		return nil, http.StatusBadRequest, errors.New("not a request of shuffle protocol " + protocolVersion)
	}
	signer, urlHash := signer{sha1.New, h.Secret}, r.Header.Get(urlHashHeader)
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if !ok || !signer.verify(signedText(local.Port, r.URL.RequestURI()), urlHash) {
		return nil, http.StatusUnauthorized, errors.New("the request is not signed with this job's secret")
	}
	reply[replyHashHeader] = []string{signer.sign(urlHash)}
	maps, partition, err := h.parseQuery(r.URL.Query())
	if err != nil {
		return nil, http.StatusBadRequest, err
	}
	for _, attempt := range maps {
		path, extent, err := h.Dirs.Locate(attempt, partition)
		if err != nil {
			return nil, http.StatusInternalServerError, err
		}
		parts = append(parts, part{appendHeader(nil, attempt, extent, partition), path, extent})
	}
	return parts, http.StatusOK, nil
}

// parseQuery turns map ids into numbers, so no text of a request ever reaches a path.
func (h *Handler) parseQuery(query url.Values) (maps []ids.Attempt, partition int, err error) {
	if query.Get("job") != h.Job.String() {
		return nil, 0, fmt.Errorf("only %s is served here", h.Job)
	}
	if partition, err = strconv.Atoi(query.Get("reduce")); err != nil || partition < 0 {
		return nil, 0, errors.New("the parameter reduce is not a partition")
	}
	for id := range strings.SplitSeq(strings.Join(query["map"], ","), ",") {
		attempt, err := ids.ParseAttempt(id)
		if err != nil || attempt.Task.Job.Session() != h.Job {
			return nil, 0, fmt.Errorf("%q is not an attempt of %s", id, h.Job)
		}
		maps = append(maps, attempt)
	}
	return maps, partition, nil
}

// send gathers small segments into one write, and leaves large ones to sendfile.
func send(w http.ResponseWriter, parts []part) error {
	var pending []byte
	for i, p := range parts {
		f, err := os.Open(p.path)
		if err != nil {
			return err
		}
		pending = append(pending, p.header...)
		small := p.extent.Stored < sendfileFrom
		if small {
			start := len(pending)
			pending = append(pending, make([]byte, p.extent.Stored)...)
			_, err = f.ReadAt(pending[start:], p.extent.Offset)
		}
		if err == nil && (!small || len(pending) >= 2*sendfileFrom || i == len(parts)-1) {
			_, err = w.Write(pending)
			pending = pending[:0]
		}
		if err == nil && !small {
			err = sendFile(w, f, p.extent)
		}
		if err := errors.Join(err, f.Close()); err != nil {
			return err
		}
	}
	return nil
}

func sendFile(w io.Writer, f *os.File, e ifile.Extent) error {
	if _, err := f.Seek(e.Offset, io.SeekStart); err != nil {
		return err
	}
	_, err := io.CopyN(w, f, e.Stored)
	return err
}
