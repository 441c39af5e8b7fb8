// Package hdfs is the store behind hdfs:// paths. It calls the NameNode through package ipc, and decides which
// DataNodes to use and what to do when one fails. Its package datanode moves the bytes.
package hdfs

import (
	"context"
	"crypto/rand"
	"math"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bobbin-mr/bobbin/hadoopproto"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/storage/hdfs/internal/datanode"
	"github.com/bobbin-mr/bobbin/internal/storage/store"
	"github.com/bobbin-mr/bobbin/ipc"
)

// Store is one HDFS namespace.
type Store struct {
	nameNode  *ipc.Client
	service   login.Service
	user      *login.User
	dataNodes *dataNodes
	zones     zones
	defaults  atomic.Pointer[hadoopproto.FsServerDefaultsProto]

	patience    time.Duration
	replication int
	blockSize   int64
	umask       os.FileMode
	readRetries int
	replacement replacementPolicy

	noRenewer bool // The site has excluded this namespace's tokens from renewal.
	renewable atomic.Pointer[hadoopproto.TokenProto]

	clientName string // The NameNode leases each open file to this name.
	writers    atomic.Int32
	stop       context.CancelFunc
}

// New returns the namespace of hdfs://authority. It connects at the first call.
func New(c *conf.Conf, u *login.User, authority string) (*Store, error) {
	service, err := nameNodeOf(c, authority)
	if err != nil {
		return nil, err
	}
	r := c.Reader()
	h := &Store{
		service:     service,
		user:        u,
		zones:       zones{conf: c, secret: "dfs-kms-hdfs://" + authority},
		patience:    r.Duration("bobbin.hdfs.failover.timeout", 3*time.Minute, time.Millisecond),
		replication: r.IntIn("dfs.replication", 3, 1, math.MaxInt16),
		blockSize:   r.SizeIn("dfs.blocksize", 128<<20, datanode.ChunkSize, math.MaxInt64),
		umask:       store.Umask(r),
		readRetries: r.IntIn("dfs.client.max.block.acquire.failures", 3, 1, 1000),
		replacement: readReplacementPolicy(r),
		noRenewer:   renewalExcluded(r, authority),
		clientName:  "bobbin_" + rand.Text(),
	}
	if strings.Contains(r.String("fs.hdfs.impl", ""), "View") {
		r.Reject("fs.hdfs.impl", "puts a mount table behind hdfs://, which is not supported; unset it and write viewfs://")
	}
	h.dataNodes = newDataNodes(h, r)
	o := u.Options(service)
	o.Patience, o.FirstPatience = h.patience, firstPatience
	if len(service.Addresses) > 1 {
		o.FirstPatience = firstPatienceHA
	}
	if _, inContainer := os.LookupEnv("CONTAINER_ID"); inContainer { // The job's client has shown that the address is right.
		o.FirstPatience = 0
	}
	if timeout := r.Duration("ipc.client.rpc-timeout.ms", 0, time.Millisecond); timeout > 0 {
		o.ReplyTimeout = timeout
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	h.nameNode = ipc.NewClient(o)
	life, stop := context.WithCancel(context.Background())
	h.stop = stop
	go h.renewLease(life)
	return h, nil
}

// Close implements store.Store.
func (h *Store) Close() {
	h.stop()
	h.nameNode.Close()
	h.dataNodes.CloseIdle()
	h.zones.close()
}

func (h *Store) status(ctx context.Context, p string) (*hadoopproto.HdfsFileStatusProto, error) {
	var response hadoopproto.GetFileInfoResponseProto
	err := h.call(ctx, "getFileInfo", &hadoopproto.GetFileInfoRequestProto{Src: &p}, &response)
	if err == nil && response.Fs == nil {
		err = os.ErrNotExist
	}
	return response.Fs, err
}

// Stat implements store.Store.
func (h *Store) Stat(ctx context.Context, p string) (store.Info, error) {
	status, err := h.status(ctx, p)
	if err != nil {
		return store.Info{}, err
	}
	return infoOf(status), nil
}

const (
	stickyBit       = 0o1000
	erasureCodedBit = 4
	encryptedBit    = 2
	oldEncryptedBit = 1 << 13 // Hadoop 2 has no flags, and sets this among the permissions.
)

func infoOf(s *hadoopproto.HdfsFileStatusProto) store.Info {
	return store.Info{
		Path:         string(s.Path),
		ID:           fileIDOf(s),
		Size:         int64(s.GetLength()),
		IsDir:        s.GetFileType() == hadoopproto.HdfsFileStatusProto_IS_DIR,
		ModTime:      time.UnixMilli(int64(s.GetModificationTime())),
		BlockSize:    int64(s.GetBlocksize()),
		Owner:        s.GetOwner(),
		Group:        s.GetGroup(),
		Key:          s.GetFileEncryptionInfo().GetKeyName(),
		Perm:         os.FileMode(s.GetPermission().GetPerm()).Perm(),
		ErasureCoded: s.EcPolicy != nil || s.GetFlags()&erasureCodedBit != 0,
		Encrypted:    s.GetFlags()&encryptedBit != 0 || s.GetPermission().GetPerm()&oldEncryptedBit != 0,
	}
}

// fileIDOf is empty for a directory that a Router makes up from its mount table.
func fileIDOf(s *hadoopproto.HdfsFileStatusProto) string {
	if id := int64(s.GetFileId()); id > 0 {
		return strconv.FormatInt(id, 10)
	}
	return ""
}

func permission(perm os.FileMode) *hadoopproto.FsPermissionProto {
	bits := uint32(perm & (os.ModePerm | stickyBit))
	if perm&os.ModeSticky != 0 {
		bits |= stickyBit
	}
	return &hadoopproto.FsPermissionProto{Perm: &bits}
}

// modes returns the two modes of a new file or directory. Under a default ACL the NameNode takes the unmasked one if
// there is one, so that the ACL replaces the umask. A mode that the caller has chosen must not be widened so.
func (h *Store) modes(chosen, full os.FileMode) (masked, unmasked *hadoopproto.FsPermissionProto) {
	if chosen != 0 {
		return permission(chosen), nil
	}
	return permission(full &^ h.umask), permission(full)
}

// MkdirAll implements store.Store.
func (h *Store) MkdirAll(ctx context.Context, dir string, perm os.FileMode) error {
	request := &hadoopproto.MkdirsRequestProto{Src: &dir, CreateParent: new(true)}
	request.Masked, request.Unmasked = h.modes(perm, 0o777)
	return h.call(ctx, "mkdirs", request, nil)
}

// Rename implements store.Renamer.
func (h *Store) Rename(ctx context.Context, from, to string) error {
	err := h.call(ctx, "rename2", &hadoopproto.Rename2RequestProto{Src: &from, Dst: &to, OverwriteDest: new(false)}, nil)
	if ipc.IsRemote(err, "IOException") { // A file onto a directory, or the reverse, has no class of its own.
		if _, missing := h.status(ctx, to); missing == nil {
			return store.Meaning(err, os.ErrExist)
		}
	}
	return err
}

// Remove implements store.Store.
func (h *Store) Remove(ctx context.Context, p string, recursive bool) error {
	var response hadoopproto.DeleteResponseProto
	err := h.call(ctx, "delete", &hadoopproto.DeleteRequestProto{Src: &p, Recursive: &recursive}, &response)
	if err == nil && !response.GetResult() {
		return os.ErrNotExist
	}
	return err
}

// Chmod implements store.Chmoder.
func (h *Store) Chmod(ctx context.Context, p string, perm os.FileMode) error {
	return h.call(ctx, "setPermission", &hadoopproto.SetPermissionRequestProto{Src: &p, Permission: permission(perm)}, nil)
}
