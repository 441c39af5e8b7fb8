package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

const (
	// tailSize is what the request that opens a file fetches. That is all of a small file, and most footers.
	tailSize  = 256 << 10
	minPiece  = 256 << 10
	maxPiece  = 8 << 20
	maxAhead  = 32 << 20 // A reader holds at most this much that has not been asked for.
	maxActive = 16       // It also holds at most this many such pieces.
)

// A reader fetches an object in pieces, several at a time and ahead of its caller.
type reader struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	client *client
	key    string
	info   store.Info
	tail   []byte
	offset int64

	pieces   []*piece      // These have been requested, and not read to their end.
	forecast []store.Range // These will be requested when there is room.
	random   bool          // The caller has said that it does not read from front to back.
	run      store.Range   // This much has been requested since the caller last jumped.
	stop     int64
}

type piece struct {
	store.Range
	cancel context.CancelFunc
	done   chan struct{}
	data   []byte
	err    error
}

func holds(r store.Range, offset int64) bool { return offset >= r.Offset && offset < r.End() }

func (c *client) open(ctx context.Context, key string) (store.Reader, error) {
	r := &reader{client: c, key: key}
	tail, out, err := c.get(ctx, key, fmt.Sprint("bytes=-", tailSize), tailSize)
	switch {
	case errors.Is(err, errNoBytes): // The object is empty.
		o, err := c.head(ctx, key)
		if r.info = o.Info; err != nil {
			return nil, err
		}
	case err != nil:
		return nil, err
	case out.Metadata["x-amz-key-v2"] != "" || out.Metadata["x-amz-key"] != "" || out.Metadata["x-amz-3"] != "":
		return nil, errors.New("the object was encrypted by the client that wrote it, and bobbin cannot decrypt that")
	default:
		first, size := int64(0), aws.ToInt64(out.ContentLength)
		if out.ContentRange != nil && size > 0 {
			_, err = fmt.Sscanf(*out.ContentRange, "bytes %d-%d/%d", &first, new(int64), &size)
		}
		if err != nil || out.ETag == nil || first < 0 || first+int64(len(tail)) != size {
			return nil, c.notS3()
		}
		r.info, r.tail = c.info(out.ETag, size, out.LastModified), tail
	}
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	r.stop = r.tailStart()
	return r, nil
}

func (r *reader) tailStart() int64 { return r.info.Size - int64(len(r.tail)) }

func (r *reader) Info() store.Info { return r.info }

// Close may be called during a Read, and so touches nothing else.
func (r *reader) Close() error {
	r.cancel(os.ErrClosed)
	return nil
}

func (r *reader) Seek(offset int64, whence int) (int64, error) {
	offset, err := store.SeekOffset(offset, whence, r.offset, r.info.Size)
	if err != nil {
		return offset, err
	}
	r.offset = offset
	return offset, nil
}

// Prefetch is for store.Prefetch.
func (r *reader) Prefetch(f store.Forecast) {
	if f.Stop > 0 {
		r.stop = min(f.Stop, r.tailStart())
	}
	r.random = r.random || f.Ranges != nil
	var parts []store.Range
	for _, wanted := range f.Ranges {
		for at, end := max(wanted.Offset, 0), min(wanted.End(), r.tailStart()); at < end; at += maxPiece {
			parts = append(parts, store.Range{Offset: at, Length: min(end-at, maxPiece)})
		}
	}
	r.forecast = slices.Insert(r.forecast, 0, parts...)
	r.workAhead()
}

func (r *reader) Read(p []byte) (n int, err error) {
	switch {
	case r.ctx.Err() != nil:
		return 0, context.Cause(r.ctx)
	case r.offset >= r.info.Size:
		return 0, io.EOF
	case r.offset >= r.tailStart() || len(p) == 0:
		n = copy(p, r.tail[max(r.offset-r.tailStart(), 0):])
		r.offset += int64(n)
		return n, nil
	}
	current := r.pieceFor(int64(len(p)))
	r.workAhead()
	if <-current.done; current.err == nil {
		n = copy(p, current.data[r.offset-current.Offset:])
		r.offset += int64(n)
	}
	if current.err != nil || r.offset == current.End() {
		r.drop(func(p *piece) bool { return p == current })
	}
	return n, current.err
}

func (r *reader) drop(unwanted func(*piece) bool) {
	r.pieces = slices.DeleteFunc(r.pieces, func(p *piece) bool {
		if !unwanted(p) {
			return false
		}
		p.cancel()
		return true
	})
}

// pieceFor returns the piece that holds the offset, and requests it if need be.
func (r *reader) pieceFor(wanted int64) *piece {
	if i := slices.IndexFunc(r.pieces, func(p *piece) bool { return holds(p.Range, r.offset) }); i >= 0 {
		if !r.random { // The caller may have skipped some.
			defer r.drop(func(p *piece) bool { return p.End() <= r.offset })
		}
		return r.pieces[i]
	}
	if r.random {
		if i := slices.IndexFunc(r.forecast, func(f store.Range) bool { return holds(f, r.offset) }); i >= 0 {
			next := r.forecast[i]
			r.forecast = slices.Delete(r.forecast, i, i+1)
			return r.request(next)
		}
		return r.request(store.Range{Offset: r.offset, Length: min(wanted, maxPiece, r.tailStart()-r.offset)})
	}
	if r.drop(func(*piece) bool { return true }); r.offset != r.run.End() || r.offset == r.stop {
		r.run = store.Range{Offset: r.offset}
	}
	return r.extendRun(wanted)
}

// extendRun requests larger pieces as the run grows, so that a reader of a header or of one last line wastes little.
func (r *reader) extendRun(wanted int64) *piece {
	from, end := r.run.End(), r.tailStart()
	if from < r.stop {
		end = r.stop
	}
	length := min(max(minPiece, wanted, 2*r.run.Length), maxPiece, end-from)
	r.run.Length += length
	return r.request(store.Range{Offset: from, Length: length})
}

func (r *reader) hasRoom() bool {
	held := int64(0)
	for _, p := range r.pieces {
		held += p.Length
	}
	return held+maxPiece <= maxAhead && len(r.pieces) < maxActive
}

func (r *reader) workAhead() {
	for ; len(r.forecast) > 0 && r.hasRoom(); r.forecast = r.forecast[1:] {
		r.request(r.forecast[0])
	}
	for !r.random && r.run.Length > 0 && r.hasRoom() {
		end, read := r.run.End(), r.offset-r.run.Offset
		if end == r.stop || end == r.tailStart() || end-r.offset > 8*read {
			return
		}
		r.extendRun(0)
	}
}

func (r *reader) request(part store.Range) *piece {
	ctx, cancel := context.WithCancel(r.ctx)
	p := &piece{Range: part, cancel: cancel, done: make(chan struct{})}
	r.pieces = append(r.pieces, p)
	go func() {
		defer close(p.done)
		p.data = make([]byte, part.Length)
		p.err = r.client.readRange(ctx, r.key, r.info.ID, p.data, part.Offset)
	}()
	return p
}

// readRange fills data from one version of an object. After a broken connection it asks only for the rest.
func (c *client) readRange(ctx context.Context, key, version string, data []byte, offset int64) error {
	for len(data) > 0 {
		n, err := call(ctx, c, func(api *s3.Client) (int, error) {
			span := fmt.Sprintf("%d-%d", offset, offset+int64(len(data))-1)
			out, err := api.GetObject(ctx, c.getInput(key, "bytes="+span, version))
			if err != nil {
				return 0, err
			}
			defer out.Body.Close()
			if bare(out.ETag) != version { // Some stores ignore If-Match.
				return 0, store.ErrChanged
			} else if !strings.HasPrefix(aws.ToString(out.ContentRange), "bytes "+span+"/") {
				return 0, c.notS3()
			}
			n, err := io.ReadFull(out.Body, data)
			if n == 0 { // The error must not pass for the file's end, so it is not wrapped.
				return 0, brokenBody{fmt.Errorf("the connection to the store keeps breaking (%v)", err)}
			}
			return n, nil
		})
		if errors.Is(err, store.ErrChanged) || errors.Is(err, os.ErrNotExist) || errors.Is(err, errNoBytes) {
			return errors.New("the object was replaced or removed while it was being read")
		} else if err != nil {
			return err
		}
		data, offset = data[n:], offset+int64(n)
	}
	return nil
}
