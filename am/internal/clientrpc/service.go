// Package clientrpc answers Hadoop's MapReduce client protocol, which `mapred job` and the Java client speak.
package clientrpc

import (
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin-mr/bobbin/am/internal/acl"
	"github.com/bobbin-mr/bobbin/am/internal/jobstatus"
	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/ipc"
)

const protocol = "org.apache.hadoop.mapreduce.v2.api.MRClientProtocolPB"

// Service serves one job. Its exported fields must be set before the first connection.
type Service struct {
	Status    *jobstatus.Store
	Latest    func() *jobstatus.Store // A session answers for its latest job until it has ended itself.
	ACL       *acl.Policy
	Step      func(sched.Event)
	ShortName func(principal string) (string, error)
	JobFile   string
	Priority  int
	Tokens    *Tokens // This is nil without Kerberos.

	reported    atomic.Bool
	called      atomic.Bool
	connections atomic.Int64
	reporting   sync.Mutex
}

func (s *Service) status() *jobstatus.Store {
	if s.Latest == nil || s.reported.Load() {
		return s.Status
	}
	return s.Latest()
}

// Serve answers one connection.
func (s *Service) Serve(conn net.Conn) {
	s.connections.Add(1)
	defer s.connections.Add(-1)
	server := ipc.Server{Protocol: protocol, Handle: s.handle}
	if s.Tokens != nil {
		server.Authenticate, server.Protection = s.Tokens.authenticate, s.Tokens.Protection
	}
	if err := server.ServeConn(conn); err != nil {
		slog.Info("dropped a client", "from", conn.RemoteAddr(), "error", err)
	}
}

// Reported says that YARN knows the job's outcome. Until then clients hear that the job is running, so that
// one who has seen the end finds the job's history too.
func (s *Service) Reported() { s.reported.Store(true) }

// AwaitCall returns once some client has called, or after the limit.
func (s *Service) AwaitCall(limit time.Duration) { await(limit, s.called.Load) }

// AwaitDisconnect returns once no client is connected, or after the limit.
func (s *Service) AwaitDisconnect(limit time.Duration) {
	await(limit, func() bool { return s.connections.Load() == 0 })
}

func await(limit time.Duration, done func() bool) {
	for deadline := time.Now().Add(limit); !done() && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
}

type method struct {
	needs acl.Right
	call  func(s *Service, user string, request []byte) (proto.Message, error)
}

var methods = map[string]method{
	"getJobReport":                   {acl.View, decoded((*Service).jobReport)},
	"getCounters":                    {acl.View, decoded((*Service).counters)},
	"getTaskReport":                  {acl.View, decoded((*Service).taskReport)},
	"getTaskReports":                 {acl.View, decoded((*Service).taskReports)},
	"getTaskAttemptReport":           {acl.View, decoded((*Service).attemptReport)},
	"getTaskAttemptCompletionEvents": {acl.View, decoded((*Service).events)},
	"getDiagnostics":                 {acl.View, decoded((*Service).diagnostics)},
	"killJob":                        {acl.Modify, decoded((*Service).killJob)},
	"killTaskAttempt":                {acl.Modify, decoded((*Service).killAttempt)},
	"failTaskAttempt":                {acl.Modify, decoded((*Service).failAttempt)},
}

func decoded[T any, P interface {
	*T
	proto.Message
}](call func(*Service, string, P) (proto.Message, error)) func(*Service, string, []byte) (proto.Message, error) {
	return func(s *Service, user string, encoded []byte) (proto.Message, error) {
		request := P(new(T))
		if err := proto.Unmarshal(encoded, request); err != nil {
			return nil, err
		}
		return call(s, user, request)
	}
}

func (s *Service) handle(principal, name string, request []byte) (proto.Message, error) {
	reply, err := s.call(principal, name, request)
	if err != nil {
		// After any other exception from a master, the Java client repeats the call for ever, in silence.
		return nil, &ipc.RemoteError{Class: "org.apache.hadoop.security.authorize.AuthorizationException", Message: err.Error()}
	}
	return reply, nil
}

func (s *Service) call(principal, name string, request []byte) (proto.Message, error) {
	m, known := methods[name]
	if !known {
		return nil, fmt.Errorf("bobbin's ApplicationMaster does not answer %q", name)
	}
	user, err := s.ShortName(principal)
	if err != nil {
		return nil, err
	}
	if err := s.ACL.Check(user, m.needs); err != nil {
		return nil, err
	}
	s.called.Store(true)
	return m.call(s, user, request)
}
