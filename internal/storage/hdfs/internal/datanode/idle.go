package datanode

import (
	"slices"
	"sync"
	"time"
)

// These are Hadoop's own limits. A DataNode waits 4 s for another request, and each wait takes one of its threads.
const (
	mostIdle = 16
	idleFor  = 3 * time.Second
)

// idleConns keeps connections whose read has ended, since a reader of columns asks for many short ranges.
type idleConns struct {
	mu    sync.Mutex
	conns []*idleConn
}

type idleConn struct {
	*conn
	expiry *time.Timer
}

func (s *idleConns) keep(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !c.unbind() || len(s.conns) == mostIdle {
		c.close()
		return
	}
	idle := &idleConn{conn: c}
	idle.expiry = time.AfterFunc(idleFor, func() {
		if s.takeIf(func(other *idleConn) bool { return other == idle }) != nil {
			c.close()
		}
	})
	s.conns = append(s.conns, idle)
}

// take returns nil if there is no connection to that address.
func (s *idleConns) take(address string) *conn {
	return s.takeIf(func(idle *idleConn) bool { return idle.address == address })
}

func (s *idleConns) takeIf(wanted func(*idleConn) bool) *conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.conns, wanted)
	if i < 0 {
		return nil
	}
	idle := s.conns[i]
	idle.expiry.Stop()
	s.conns = slices.Delete(s.conns, i, i+1)
	return idle.conn
}

// CloseIdle closes the connections that are kept for later reads.
func (c *Client) CloseIdle() {
	all := func(*idleConn) bool { return true }
	for idle := c.idle.takeIf(all); idle != nil; idle = c.idle.takeIf(all) {
		idle.close()
	}
}
