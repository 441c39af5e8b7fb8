package datanode

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"
)

const (
	minBuffer = 8 << 10
	// maxBuffer takes several packets in one system call, which saves more than the extra copy costs.
	maxBuffer = 256 << 10
)

// A conn is a connection to a DataNode. The handshake may put signing or encryption into in and out.
type conn struct {
	in      *bufio.Reader
	out     io.Writer
	tcp     io.Closer
	address string
	unbind  func() bool // It reports false if the context has already closed the connection.
}

func dial(ctx context.Context, address string, timeout time.Duration, buffer int) (*conn, error) {
	tcp, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, networkError{err}
	}
	s := socket{tcp, timeout}
	c := &conn{in: bufio.NewReaderSize(s, buffer), out: s, tcp: tcp, address: address}
	c.bind(ctx)
	return c, nil
}

// bind closes the connection when the context ends.
func (c *conn) bind(ctx context.Context) {
	c.unbind = context.AfterFunc(ctx, func() { _ = c.tcp.Close() })
}

func (c *conn) close() {
	c.unbind()
	_ = c.tcp.Close()
}

// send writes a prefix and a message with its length.
func (c *conn) send(prefix []byte, m proto.Message) error {
	buffer := bytes.NewBuffer(prefix)
	_, err := protodelim.MarshalTo(buffer, m)
	if err == nil {
		_, err = c.out.Write(buffer.Bytes())
	}
	return err
}

func (c *conn) receive(m proto.Message) error {
	return protodelim.UnmarshalOptions{MaxSize: 64 << 10}.UnmarshalFrom(c.in, m)
}

// A socket limits each read and write rather than the whole transfer, so that a frozen DataNode is noticed
// and a slow task is not.
type socket struct {
	tcp     net.Conn
	timeout time.Duration
}

func (s socket) Read(p []byte) (int, error) {
	_ = s.tcp.SetReadDeadline(time.Now().Add(s.timeout)) // If this fails, so does the read.
	n, err := s.tcp.Read(p)
	return n, asNetworkError(err)
}

func (s socket) Write(p []byte) (int, error) {
	_ = s.tcp.SetWriteDeadline(time.Now().Add(s.timeout))
	n, err := s.tcp.Write(p)
	return n, asNetworkError(err)
}

// A networkError is a failure of the connection itself.
type networkError struct{ error }

func (e networkError) Unwrap() error { return e.error }

func asNetworkError(err error) error {
	switch err {
	case nil:
		return nil
	case io.EOF: // The protocol always says where the data ends.
		return networkError{io.ErrUnexpectedEOF}
	}
	return networkError{err}
}
