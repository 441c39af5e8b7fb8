package umbilical

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"sync"
)

// Conn is one end of an umbilical. Many goroutines may Send, and one may Receive.
type Conn struct {
	conn    *tls.Conn
	sending sync.Mutex
	hosts   hostList
}

// Dial connects to a master. The configuration comes from jobtls.
func Dial(ctx context.Context, address string, config *tls.Config) (*Conn, error) {
	raw, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return open(ctx, tls.Client(raw, config))
}

// Accept authenticates a connection that a master has accepted. It closes raw if that fails.
func Accept(ctx context.Context, raw net.Conn, config *tls.Config) (*Conn, error) {
	return open(ctx, tls.Server(raw, config))
}

func open(ctx context.Context, conn *tls.Conn) (*Conn, error) {
	if err := conn.HandshakeContext(ctx); err != nil {
		_ = conn.NetConn().Close()
		return nil, err
	}
	return &Conn{conn: conn}, nil
}

// Each message follows its length.
const (
	lengthBytes = 4
	mostBytes   = 1<<31 - 1
)

// buffers are shared, so that an idle connection holds none.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Send writes one message.
func (c *Conn) Send(m Message) error {
	b := buffers.Get().(*[]byte)
	defer buffers.Put(b)
	*b = m.append(append((*b)[:0], make([]byte, lengthBytes)...))
	size := len(*b) - lengthBytes
	if size > mostBytes {
		return fmt.Errorf("umbilical: a message has %d bytes, and the limit is %d", size, mostBytes)
	}
	binary.BigEndian.PutUint32(*b, uint32(size))
	c.sending.Lock()
	defer c.sending.Unlock()
	_, err := c.conn.Write(*b)
	return err
}

// Receive waits for the next message. After an error, the message is empty.
func (c *Conn) Receive() (Message, error) {
	var length [lengthBytes]byte
	if _, err := io.ReadFull(c.conn, length[:]); err != nil {
		return Message{}, err
	}
	size := binary.BigEndian.Uint32(length[:])
	if size > mostBytes {
		return Message{}, errMalformed
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(c.conn, data); err != nil {
		return Message{}, err
	}
	var m Message
	err := m.decode(data)
	if err == nil && m.Page != nil {
		m.MapOutputs, err = c.hosts.read(m.Page)
		m.Page = nil
	}
	if err != nil {
		return Message{}, err
	}
	return m, nil
}

// Close drops the connection at once, even if the peer has stopped reading.
func (c *Conn) Close() error { return c.conn.NetConn().Close() }
