package s3

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

// A writer uploads a file in parts, and leaves the upload open. A part waits in a temporary file, since S3 wants
// at least 5 MiB at a time and a task may have hundreds of files open.
type writer struct {
	ctx        context.Context
	store      *Store
	key, label string
	before     func() error

	client  *client
	id      string
	buffer  *os.File // This holds the part that is being filled.
	filled  int64
	sending sync.WaitGroup
	closed  bool

	mu    sync.Mutex
	etags []string
	err   error
}

// partSize doubles with every thousand parts, so that even the smallest setting reaches S3's limit on an object's size.
func partSize(first int64, index int) int64 { return min(first<<(index/1000), maxPartSize) }

// note keeps the first error, and returns it.
func (w *writer) note(err error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.err = cmp.Or(w.err, w.store.fail("write", w.key, err))
	return w.err
}

// ready makes sure that there is a part to fill.
func (w *writer) ready() (err error) {
	if w.closed {
		return os.ErrClosed
	} else if w.buffer != nil {
		return nil
	}
	if !utf8.ValidString(w.key) { // A store would answer that the signature is wrong.
		return errors.New("a path in S3 must be UTF-8; change the name, or the partition's value")
	}
	if len(w.etags) == maxParts {
		return fmt.Errorf("S3 allows a file %d parts; raise %s", maxParts, w.client.key("multipart.size"))
	}
	if w.client, err = w.store.connect(w.ctx); err != nil {
		return err
	}
	if w.buffer, err = os.CreateTemp("", "bobbin-part-"); err != nil {
		return fmt.Errorf("%w; set TMPDIR to a directory for the parts that wait to be uploaded", err)
	}
	return os.Remove(w.buffer.Name())
}

func (w *writer) Write(p []byte) (written int, err error) {
	for written < len(p) {
		if err := w.note(w.ready()); err != nil {
			return written, err
		}
		room := partSize(w.client.partSize, len(w.etags)) - w.filled
		n, err := w.buffer.Write(p[written:][:min(int64(len(p)-written), room)])
		if written, w.filled = written+n, w.filled+int64(n); err == nil && int64(n) == room {
			err = w.sendBehind()
		}
		if err != nil {
			return written, w.note(err)
		}
	}
	return written, nil
}

// sendBehind waits only while too many parts are on their way.
func (w *writer) sendBehind() error {
	send, err := w.takePart()
	if err != nil {
		return err
	}
	slots := w.client.parts
	slots <- struct{}{}
	w.sending.Go(func() {
		send()
		<-slots
	})
	return nil
}

// takePart returns what uploads the part that has been filled, and notes the outcome.
func (w *writer) takePart() (send func(), err error) {
	if w.id == "" && w.before != nil {
		err = w.before()
	}
	if w.id == "" && err == nil {
		w.id, err = w.client.startUpload(w.ctx, w.key, w.label)
	}
	if err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	c, file, size, index := w.client, w.buffer, w.filled, len(w.etags)
	w.buffer, w.filled, w.etags = nil, 0, append(w.etags, "")
	return func() {
		defer file.Close()
		etag, err := c.uploadPart(w.ctx, w.key, w.id, index+1, io.NewSectionReader(file, 0, size))
		if w.note(err) == nil {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.etags[index] = etag
		}
	}, nil
}

func (w *writer) Close() error {
	if w.closed {
		return w.note(nil)
	}
	if w.id == "" { // An empty file has one empty part.
		_ = w.note(w.ready())
	}
	if w.buffer != nil && w.note(nil) == nil {
		if send, err := w.takePart(); w.note(err) == nil {
			send()
		}
	}
	w.sending.Wait()
	err := w.note(nil)
	if err != nil {
		w.Abort()
	}
	w.closed = true
	return err
}

func (w *writer) Upload() store.Upload {
	return store.Upload{ID: w.id, Parts: strings.Join(w.etags, " ")}
}

func (w *writer) Abort() {
	if !w.closed {
		w.closed = true
		_ = w.note(os.ErrClosed)
		w.drop()
	}
}

// drop waits for the parts that are on their way, since S3 may keep one that arrives after the abort.
func (w *writer) drop() {
	if w.sending.Wait(); w.buffer != nil {
		_ = w.buffer.Close()
	}
	if w.id != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), 10*time.Second)
		defer cancel()
		_ = w.client.abort(ctx, w.key, w.id) // The caller has another error to report.
	}
}

// A file is a writer whose Close makes the object appear.
type file struct{ *writer }

func newFile(ctx context.Context, s *Store, key string) file {
	return file{&writer{ctx: ctx, store: s, key: key, label: rand.Text()}}
}

func (f file) Close() (err error) {
	if f.closed {
		return f.note(nil)
	}
	if f.id != "" {
		if err := f.writer.Close(); err != nil {
			return err
		}
		err = f.client.complete(f.ctx, f.key, f.Upload(), "")
	} else if err = f.note(f.ready()); err == nil {
		_, err = f.client.put(f.ctx, f.key, f.label, io.NewSectionReader(f.buffer, 0, f.filled), "")
	}
	if errors.Is(err, store.ErrChanged) || errors.Is(err, errNoUpload) {
		// The reply to a first try may have been lost.
		if o, headErr := f.client.head(f.ctx, f.key); headErr == nil && o.label == f.label {
			err = nil
		} else if errors.Is(err, store.ErrChanged) {
			err = os.ErrExist
		}
	}
	if f.closed = true; err != nil || f.id == "" {
		f.drop()
	}
	return err
}
