package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/bobbin-mr/bobbin/hadoopproto"
	"github.com/bobbin-mr/bobbin/internal/storage/hdfs/internal/datanode"
	"github.com/bobbin-mr/bobbin/internal/storage/store"
	"github.com/bobbin-mr/bobbin/ipc"
)

const (
	// createReplicated is CREATE and SHOULD_REPLICATE, which overrides a directory's erasure coding.
	createReplicated = 0x81
	// createRetries is for a path whose encryption zone changes while the NameNode fetches the file's key.
	createRetries = 10
	// leaseInterval is well under the minute after which another client may take a file over.
	leaseInterval = 20 * time.Second
	// cleanupTimeout limits the calls that are still made after a context has ended.
	cleanupTimeout = 10 * time.Second
)

var errReplicating = errors.New("the DataNodes have not reported the file's last block to the NameNode")

// A writer writes a file block by block.
type writer struct {
	ctx         context.Context
	hdfs        *Store
	path        string
	id          uint64
	replication int

	packets  *datanode.Writer
	previous *hadoopproto.ExtendedBlockProto // This is the last block that was finished.
	block    *hadoopproto.LocatedBlockProto  // It is nil between blocks. Its locations are the pipeline.
	failed   []*datanode.Node                // These have failed during the current block.
	err      error
}

// Create implements store.Store. Missing parents get the permissions of the nearest one that exists.
func (h *Store) Create(ctx context.Context, p string, o store.CreateOptions) (store.Writer, error) {
	blockSize, replication := cmp.Or(o.BlockSize, h.blockSize), cmp.Or(o.Replication, h.replication)
	if blockSize%datanode.ChunkSize != 0 {
		return nil, fmt.Errorf("the block size (dfs.blocksize) is %d, which is not a multiple of %d",
			blockSize, datanode.ChunkSize)
	}
	request := &hadoopproto.CreateRequestProto{
		Src: &p, ClientName: &h.clientName, CreateFlag: new(uint32(createReplicated)), CreateParent: new(true),
		Replication: new(uint32(replication)), BlockSize: new(uint64(blockSize)),
		CryptoProtocolVersion: []hadoopproto.CryptoProtocolVersionProto{hadoopproto.CryptoProtocolVersionProto_ENCRYPTION_ZONES},
	}
	request.Masked, request.Unmasked = h.modes(o.Perm, 0o666)
	var response hadoopproto.CreateResponseProto
	err := h.call(ctx, "create", request, &response)
	for retries := 0; retries < createRetries && ipc.IsRemote(err, "RetryStartFileException"); retries++ {
		err = h.call(ctx, "create", request, &response)
	}
	if err != nil {
		return nil, err
	}
	h.writers.Add(1)
	w := &writer{
		ctx: ctx, hdfs: h, path: p, id: response.GetFs().GetFileId(), replication: replication,
		packets: h.dataNodes.NewWriter(ctx, blockSize),
	}
	switch cipher, err := h.cipherOf(ctx, response.GetFs().GetFileEncryptionInfo()); {
	case err != nil:
		w.Abort()
		return nil, err
	case cipher != nil:
		return &encryptingWriter{Writer: w, cipher: cipher, buffer: make([]byte, encryptionBuffer)}, nil
	}
	return w, nil
}

func (h *Store) renewLease(ctx context.Context) {
	for pause(ctx, leaseInterval) == nil {
		if h.writers.Load() > 0 { // A lost lease shows in the writer's next call.
			_ = h.call(ctx, "renewLease", &hadoopproto.RenewLeaseRequestProto{ClientName: &h.clientName}, nil)
		}
	}
}

func (w *writer) Write(p []byte) (written int, err error) {
	for w.err == nil && written < len(p) {
		n, blockFull := w.packets.Add(p[written:])
		step := w.packets.Send
		if blockFull {
			step = w.finishBlock
		}
		if w.err = w.withPipeline(step); w.err == nil {
			written += n
		}
	}
	return written, w.err
}

func (w *writer) finishBlock() error {
	length, err := w.packets.Finish()
	if err == nil {
		w.previous, w.block, w.failed = w.block.B, nil, nil
		w.previous.NumBytes = new(uint64(length))
	}
	return err
}

// awaitReplicas repeats a call that has overtaken the DataNodes' reports. They are rarely more than milliseconds behind.
func (w *writer) awaitReplicas(call func() error) error {
	for start := time.Now(); ; {
		err := call()
		early, waited := errors.Is(err, errReplicating) || ipc.IsRemote(err, "NotReplicatedYetException"), time.Since(start)
		if !early || waited > w.hdfs.patience {
			return err
		}
		if err := pause(w.ctx, min(time.Millisecond+waited/4, time.Second)); err != nil {
			return err
		}
	}
}

func (w *writer) complete() error {
	request := &hadoopproto.CompleteRequestProto{Src: &w.path, ClientName: &w.hdfs.clientName, FileId: &w.id, Last: w.previous}
	var response hadoopproto.CompleteResponseProto
	if err := w.hdfs.call(w.ctx, "complete", request, &response); err != nil || response.GetResult() {
		return err
	}
	return errReplicating
}

// Close removes a file that it cannot finish.
func (w *writer) Close() error {
	if w.err == nil && w.block != nil {
		w.err = w.withPipeline(w.finishBlock)
	}
	if w.err == nil {
		w.err = w.awaitReplicas(w.complete)
	}
	if err := w.err; err != nil {
		w.Abort()
		return err
	}
	w.release()
	return nil
}

// Abort checks that the path still holds its file, and then deletes the path. Deleting /.reserved/.inodes/ID would
// be one step, but a Router sends that to its default nameservice, where the id belongs to some other file.
func (w *writer) Abort() {
	if w.packets == nil {
		return
	}
	w.release()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), cleanupTimeout)
	defer cancel()
	if status, err := w.hdfs.status(ctx, w.path); err == nil && status.GetFileId() == w.id {
		_ = w.hdfs.Remove(ctx, w.path, false)
	}
}

func (w *writer) release() {
	w.packets.Close()
	w.packets, w.err = nil, os.ErrClosed
	w.hdfs.writers.Add(-1)
}
