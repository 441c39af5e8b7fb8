package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/bobbin-mr/bobbin/hadoopproto"
	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

const (
	blocksPerLookup = 10
	// maxSkip is how far a seek may go ahead by reading, which is cheaper than a new request.
	maxSkip    = 128 << 10
	retryPause = 500 * time.Millisecond
)

// A blockSource reads one block from some offset on.
type blockSource interface {
	io.Reader
	close()
}

// A reader reads a file up to the length that it had when it was opened.
type reader struct {
	ctx     context.Context
	hdfs    *Store
	path    string
	info    store.Info
	located *hadoopproto.LocatedBlocksProto // It is nil after Close.
	cipher  *fileCipher                     // It is nil outside encryption zones.
	at      int64
	source  blockSource
	end     int64 // The source ends at this offset in the file.

	// A DataNode sends all that it is asked for as fast as it can. So the read after a seek asks for no more than it
	// needs, which is up to wanted, and only a read that goes on from there asks for the rest of the block.
	sought bool
	wanted int64
}

// Open implements store.Store.
func (h *Store) Open(ctx context.Context, p string) (store.Reader, error) {
	info, err := h.Stat(ctx, p)
	if err != nil {
		return nil, err
	}
	r := &reader{ctx: ctx, hdfs: h, path: p, info: info}
	if err := r.locate(); err != nil {
		return nil, err
	}
	if r.cipher, err = h.cipherOf(ctx, r.located.FileEncryptionInfo); err != nil {
		return nil, err
	}
	if err := r.withRetries(r.measure); err != nil {
		return nil, err
	}
	return r, nil
}

// measure finds the file's length. The NameNode's figure leaves out a block that is being written, of which only its
// DataNodes know the length. A complete last block says nothing, since in a snapshot it has what was appended later.
func (r *reader) measure() error {
	last := r.unfinishedBlock()
	if r.info.Size = int64(r.located.GetFileLength()); last == nil {
		return nil
	}
	if r.located.EcPolicy != nil {
		if r.located.GetUnderConstruction() {
			return errors.New("it is erasure-coded and still being written, so its end cannot be read; wait until it is closed")
		}
		r.info.Size = blockEnd(last)
		return nil
	}
	length, err := r.hdfs.visibleLength(r.ctx, last)
	r.info.Size = int64(last.GetOffset()) + length
	return err
}

func (r *reader) unfinishedBlock() *hadoopproto.LocatedBlockProto {
	if r.located.GetIsLastBlockComplete() {
		return nil
	}
	return r.located.LastBlock
}

func blockEnd(b *hadoopproto.LocatedBlockProto) int64 {
	return int64(b.GetOffset() + b.GetB().GetNumBytes())
}

// locate asks where the blocks from the current offset on are, which also brings new block tokens.
func (r *reader) locate() error {
	located, err := r.hdfs.locate(r.ctx, r.path, r.at, blocksPerLookup*min(r.hdfs.blockSize, 1<<40))
	if err != nil {
		return err
	}
	// The locations name no file. They are ours if the path held our file both before and after.
	now, err := r.hdfs.Stat(r.ctx, r.path)
	if err != nil {
		return err
	}
	if now.ID != r.info.ID {
		return errors.New("the file was changed while it was being read")
	}
	r.located = located
	return nil
}

// withRetries repeats a step with fresh locations when no DataNode has served it. The first retry is at once,
// since a token may just have expired.
func (r *reader) withRetries(step func() error) error {
	for retries := 0; ; retries++ {
		err := step()
		if err == nil {
			return nil
		}
		r.closeSource()
		if _, ok := errors.AsType[*blockError](err); !ok || retries == r.hdfs.readRetries {
			return cmp.Or(context.Cause(r.ctx), err)
		}
		if err := pause(r.ctx, time.Duration(retries*retries)*retryPause); err != nil {
			return err
		}
		if err := r.locate(); err != nil {
			return err
		}
	}
}

func (r *reader) Info() store.Info { return r.info }

func (r *reader) Read(p []byte) (n int, err error) {
	switch {
	case r.located == nil:
		return 0, os.ErrClosed
	case r.at >= r.info.Size:
		return 0, io.EOF
	}
	if r.sought {
		r.sought, r.wanted = false, r.at+int64(len(p))
	}
	err = r.withRetries(func() (err error) {
		if r.source == nil {
			if err := r.openSource(); err != nil {
				return err
			}
		}
		n, err = r.source.Read(p[:min(int64(len(p)), r.end-r.at)])
		return err
	})
	if r.cipher != nil {
		r.cipher.apply(p[:n], p[:n], r.at)
	}
	if r.at += int64(n); r.at == r.end {
		r.closeSource()
	}
	return n, err
}

func (r *reader) openSource() error {
	block, end := r.currentBlock()
	if block == nil {
		if err := r.locate(); err != nil {
			return err
		}
		if block, end = r.currentBlock(); block == nil {
			return fmt.Errorf("the file has become shorter than %d bytes while it was being read", r.at)
		}
	}
	r.end = min(end, r.info.Size)
	offset := int64(block.GetOffset())
	if r.located.EcPolicy == nil {
		if r.at < r.wanted {
			r.end = min(r.end, r.wanted)
		}
		r.source = newReplicas(r.ctx, r.hdfs, block, r.at-offset, r.end-offset)
		return nil
	}
	group, err := newStripes(r.ctx, r.hdfs, r.located.EcPolicy, block, r.at-offset)
	if err == nil {
		r.source = group
	}
	return err
}

// currentBlock returns nil if the block at the current offset has not been located.
func (r *reader) currentBlock() (_ *hadoopproto.LocatedBlockProto, end int64) {
	if last := r.unfinishedBlock(); last != nil && int64(last.GetOffset()) <= r.at {
		return last, r.info.Size
	}
	for _, b := range append(slices.Clip(r.located.Blocks), r.located.LastBlock) {
		if int64(b.GetOffset()) <= r.at && r.at < blockEnd(b) {
			return b, blockEnd(b)
		}
	}
	return nil, 0
}

func (r *reader) Seek(offset int64, whence int) (int64, error) {
	offset, err := store.SeekOffset(offset, whence, r.at, r.info.Size)
	if err != nil {
		return offset, err
	}
	if skip := offset - r.at; r.source == nil || skip < 0 || skip > maxSkip || offset >= r.end {
		r.closeSource()
	} else if _, err := io.CopyN(io.Discard, r.source, skip); err != nil {
		r.closeSource() // The next read starts afresh, and reports the failure if it lasts.
	}
	r.at, r.sought = offset, true
	return offset, nil
}

func (r *reader) Close() error {
	r.closeSource()
	r.located = nil
	return nil
}

func (r *reader) closeSource() {
	if r.source != nil {
		r.source.close()
		r.source = nil
	}
}
