// Package datanode reads and writes single blocks through the HDFS library.
//
// The library speaks the DataNodes' protocol, with its checksums and encryption, but only offers whole
// files. So each transfer gets a library client of its own, and a bridge that plays the NameNode to it
// and shows it a file of one block. The calls to the real NameNode, the choice of replica and all
// retries stay with the caller.
package datanode

import (
	"context"
	"errors"
	"net"
	"strconv"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"google.golang.org/protobuf/proto"

	"github.com/bobbin-mr/bobbin/hadoopproto"
)

// Options say how to reach DataNodes.
type Options struct {
	UseHostname bool
	// Timeout is how long a DataNode may stay silent.
	Timeout time.Duration
	// Protection is the weakest level of SASL to accept, or "" for no SASL.
	Protection string
	// Key is set if the cluster encrypts transfers.
	Key *hadoopproto.DataEncryptionKeyProto
}

// Address returns where a DataNode takes transfers.
func (o Options) Address(node *hadoopproto.DatanodeInfoProto) string {
	host := node.GetId().GetIpAddr()
	if o.UseHostname {
		host = node.GetId().GetHostName()
	}
	return net.JoinHostPort(host, strconv.Itoa(int(node.GetId().GetXferPort())))
}

// An Error is a failed transfer.
type Error struct {
	Node    *hadoopproto.DatanodeInfoProto // the likely culprit
	Down    bool                           // the network failed, as opposed to a refusal
	Corrupt bool                           // the replica does not match its checksums
	Err     error
}

func (e *Error) Error() string {
	return "DataNode " + Options{UseHostname: true}.Address(e.Node) + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// fileName is what the library is told to open.
const fileName = "/block"

// transfer is a library client that may make one connection.
type transfer struct {
	client *hdfs.Client
	conn   *conn
}

func newTransfer(ctx context.Context, o Options, node *hadoopproto.DatanodeInfoProto, replies replies) (*transfer, error) {
	replies["getDataEncryptionKey"] = &hadoopproto.GetDataEncryptionKeyResponseProto{DataEncryptionKey: o.Key}
	replies["getServerDefaults"] = noDefaults
	if o.Key != nil {
		o.Protection = hdfs.DataTransferProtectionPrivacy
	}
	t := &transfer{conn: &conn{timeout: o.Timeout}}
	var err error
	t.client, err = hdfs.NewClient(hdfs.ClientOptions{
		Addresses:                          []string{"bridge"},
		User:                               "bridge",
		DataTransferProtection:             o.Protection,
		SkipSaslForPrivilegedDatanodePorts: o.Key == nil,
		NamenodeDialFunc:                   replies.dial,
		DatanodeDialFunc: func(context.Context, string, string) (net.Conn, error) {
			return t.conn, t.conn.dial(ctx, o.Address(node))
		},
	})
	return t, err
}

// close must be called only once, or the library panics.
func (t *transfer) close() {
	_ = t.conn.Close()
	_ = t.client.Close()
}

// blame prefers the network's own error to what the library made of it.
func (t *transfer) blame(node *hadoopproto.DatanodeInfoProto, err error) *Error {
	if broken := t.conn.failure(); broken != nil {
		return &Error{Node: node, Down: true, Err: broken}
	}
	if errors.Is(err, hdfs.ErrWritePipelineFailed) {
		err = errors.Unwrap(err)
	}
	return &Error{Node: node, Err: err}
}

func fileStatus(size uint64) *hadoopproto.HdfsFileStatusProto {
	return &hadoopproto.HdfsFileStatusProto{
		FileType: hadoopproto.HdfsFileStatusProto_IS_FILE.Enum(), Path: []byte{}, Length: &size,
		Permission: &hadoopproto.FsPermissionProto{Perm: proto.Uint32(0)}, Owner: new(""), Group: new(""),
		ModificationTime: proto.Uint64(0), AccessTime: proto.Uint64(0),
	}
}
