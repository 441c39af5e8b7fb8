// Package datanode speaks the protocol by which DataNodes send and store blocks. It never calls the NameNode, and
// leaves the choice of DataNodes and all retries to its caller.
//
// After a SASL handshake, if the cluster wants one, the client sends the protocol's version in two bytes, the operation
// in one, and a request. The DataNode sends a response, and then the block follows in packets. A connection whose read
// has come to its end can carry another.
package datanode

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin-mr/bobbin/hadoopproto"
	"github.com/bobbin-mr/bobbin/internal/auth/sasl"
)

const (
	protocolVersion = 28

	opWrite    = 80
	opRead     = 81
	opTransfer = 86
)

// A Node is a DataNode as the NameNode describes it.
type Node = hadoopproto.DatanodeInfoProto

// A Client says how to reach the DataNodes of one cluster.
type Client struct {
	// Name is the name under which the client holds its leases at the NameNode.
	Name        string
	UseHostname bool
	// Timeout is how long a DataNode may stay silent.
	Timeout time.Duration
	// Kerberos says that the DataNodes are expected to authenticate.
	Kerberos bool
	// Protection lists the levels of SASL to accept, the preferred first. It is empty for no SASL.
	Protection []sasl.QOP
	// AllowSimple lets a block without a token, which comes from a cluster without Kerberos, go without SASL.
	AllowSimple bool
	// Key returns nil unless the cluster encrypts transfers. With renew it must not return a key that it has kept.
	Key func(ctx context.Context, renew bool) (*hadoopproto.DataEncryptionKeyProto, error)

	idle idleConns
}

// Address returns the address of one of a DataNode's ports.
func (c *Client) Address(node *Node, port uint32) string {
	host := node.GetId().GetIpAddr()
	if c.UseHostname {
		host = node.GetId().GetHostName()
	}
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

// An Error is the failure of one DataNode, so another may do better.
type Error struct {
	Node *Node
	Down bool // The DataNode is out of reach or out of order, as opposed to refusing this one request.
	Err  error
}

func (e *Error) Error() string {
	return fmt.Sprintf("DataNode %s:%d: %v", e.Node.GetId().GetHostName(), e.Node.GetId().GetXferPort(), e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

func blame(node *Node, err error) *Error {
	_, down := errors.AsType[networkError](err)
	return &Error{Node: node, Down: down, Err: err}
}

type opResponse = hadoopproto.BlockOpResponseProto

// A request is one operation for the first of its nodes, which passes a write on to the others.
type request struct {
	op      byte
	message proto.Message
	nodes   []*Node
	token   *hadoopproto.TokenProto
	timeout time.Duration
}

func (c *Client) header(block *hadoopproto.LocatedBlockProto) *hadoopproto.ClientOperationHeaderProto {
	return &hadoopproto.ClientOperationHeaderProto{
		ClientName: &c.Name, BaseHeader: &hadoopproto.BaseHeaderProto{Block: block.B, Token: block.BlockToken},
	}
}

// start connects and returns once the DataNode has accepted the request.
func (c *Client) start(ctx context.Context, r request) (*conn, *opResponse, error) {
	node, buffer := r.nodes[0], minBuffer
	address := c.Address(node, node.GetId().GetXferPort())
	if r.op == opRead {
		if conn, response, err := c.startAgain(ctx, address, r); conn != nil || err != nil {
			return conn, response, err
		}
		buffer = maxBuffer
	}
	for renew := false; ; renew = true {
		key, err := c.Key(ctx, renew)
		if err != nil {
			return nil, nil, err
		}
		conn, err := dial(ctx, address, r.timeout, buffer)
		if err != nil {
			return nil, nil, blame(node, err)
		}
		response, err := c.exchange(conn, r, key)
		if err == nil && response.GetStatus() == hadoopproto.Status_SUCCESS {
			return conn, response, nil
		}
		conn.close()
		if err == nil {
			return nil, nil, refusal(r.nodes, response)
		}
		if renew || !errors.Is(err, errUnknownKey) {
			return nil, nil, blame(node, err)
		}
	}
}

// startAgain tries an idle connection. The DataNode may have closed that at any time, so a failure is left for a fresh
// one to confirm. Only silence counts, since it would be waited for twice.
func (c *Client) startAgain(ctx context.Context, address string, r request) (*conn, *opResponse, error) {
	conn := c.idle.take(address)
	if conn == nil {
		return nil, nil, nil
	}
	conn.bind(ctx)
	response, err := conn.ask(r)
	if err == nil && response.GetStatus() == hadoopproto.Status_SUCCESS {
		return conn, response, nil
	}
	if conn.close(); errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, nil, blame(r.nodes[0], err)
	}
	return nil, nil, nil
}

func (c *conn) ask(r request) (*opResponse, error) {
	response := &opResponse{}
	err := c.send([]byte{0, protocolVersion, r.op}, r.message)
	if err == nil {
		err = c.receive(response)
	}
	return response, err
}

func (c *Client) exchange(conn *conn, r request, key *hadoopproto.DataEncryptionKeyProto) (*opResponse, error) {
	// A DataNode may show that it is genuine by a port that only root can open, in place of SASL.
	wantsSASL := c.Kerberos && r.nodes[0].GetId().GetXferPort() >= 1024 && (!c.AllowSimple || len(r.token.GetIdentifier()) > 0)
	var err error
	if key != nil {
		err = conn.authenticate(digestOfKey(key))
	} else if wantsSASL && len(c.Protection) > 0 {
		err = conn.authenticate(digestOfToken(r.token, c.Protection))
	}
	if err != nil {
		return nil, err
	}
	response, err := conn.ask(r)
	if err != nil && key == nil && wantsSASL && len(c.Protection) == 0 {
		err = fmt.Errorf("%w; %s is not set here: copy the cluster's value to hdfs-site.xml", err, ProtectionKey)
	}
	return response, err
}

// refusal blames the DataNode that the first one could not reach, if it names one.
func refusal(nodes []*Node, response *opResponse) *Error {
	for _, node := range nodes[1:] {
		if response.GetFirstBadLink() == fmt.Sprintf("%s:%d", node.GetId().GetIpAddr(), node.GetId().GetXferPort()) {
			return &Error{Node: node, Down: true, Err: errors.New("it did not join the pipeline")}
		}
	}
	return &Error{Node: nodes[0], Err: fmt.Errorf("it answered %v %s", response.GetStatus(), response.GetMessage())}
}
