package umbilical

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/binary"
	"encoding/gob"
	"io"
	"net"
	"sync"
)

// Conn is one end of an umbilical. Many goroutines may Send, and one may Receive.
type Conn struct {
	conn    *tls.Conn
	reader  *bufio.Reader
	decoder *gob.Decoder

	sending sync.Mutex
	encoder *gob.Encoder
	buffer  *bufio.Writer // Without this, gob would send each type's description in its own packet.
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
	// gob reads no further than its message if it is given a bufio.Reader.
	reader, buffer := bufio.NewReader(conn), bufio.NewWriter(conn)
	return &Conn{conn: conn, reader: reader, decoder: gob.NewDecoder(reader), encoder: gob.NewEncoder(buffer), buffer: buffer}, nil
}

// Each message starts with four bytes. They are 0 before a gob, and otherwise the length of a page of news. Pages go
// round gob, which would keep a buffer of the largest one for each connection.
const (
	// PageHeader is the room that SendPage needs before a page.
	PageHeader = 4
	mostPage   = 64 << 20
)

// Send writes one message.
func (c *Conn) Send(m Message) error {
	if m.MapOutputs != nil {
		return c.SendPage(append(make([]byte, PageHeader), m.MapOutputs.encode()...))
	}
	c.sending.Lock()
	defer c.sending.Unlock()
	_, _ = c.buffer.WriteString("\x00\x00\x00\x00") // An error sticks.
	if err := c.encoder.Encode(&m); err != nil {
		return err
	}
	return c.buffer.Flush()
}

// SendPage writes what [StartPage] and [MapOutput.Append] have put after PageHeader bytes. It arrives as MapOutputs.
func (c *Conn) SendPage(page []byte) error {
	binary.BigEndian.PutUint32(page, uint32(len(page)-PageHeader))
	c.sending.Lock()
	defer c.sending.Unlock()
	_, err := c.conn.Write(page)
	return err
}

// Receive waits for the next message.
func (c *Conn) Receive() (m Message, err error) {
	var header [PageHeader]byte
	if _, err := io.ReadFull(c.reader, header[:]); err != nil {
		return m, err
	}
	size := binary.BigEndian.Uint32(header[:])
	if size == 0 {
		err = c.decoder.Decode(&m)
		return m, err
	}
	if size > mostPage {
		return m, errBadPage
	}
	page := make([]byte, size)
	if _, err := io.ReadFull(c.reader, page); err != nil {
		return m, err
	}
	m.MapOutputs = new(MapOutputs)
	return m, m.MapOutputs.decode(page)
}

// Close drops the connection at once, even if the peer has stopped reading.
func (c *Conn) Close() error { return c.conn.NetConn().Close() }
