package am

import (
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/clientrpc"
	"github.com/bobbin-mr/bobbin/am/internal/jobstatus"
	"github.com/bobbin-mr/bobbin/internal/job/staging"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// lingerLimit is how long Hadoop's clients, which poll, get to see the job's end and fetch its counters.
const lingerLimit = 5 * time.Second

// firstCallLimit is how long the master of a very short job waits for the Java client, which polls each second.
const firstCallLimit = 3 * time.Second

// serveHadoopClients answers `mapred job` on the port that the master registers, on a cluster only.
func (m *master) serveHadoopClients(s *site) *clientrpc.Service {
	j := m.job
	service := &clientrpc.Service{
		Status: m.status, ACL: j.acl, Step: m.pool.Step, ShortName: j.user.ShortName, Tokens: s.tokens,
		JobFile: fs.Join(j.Dir, staging.ConfFile), Priority: j.settings.Priority,
	}
	if j.Session {
		service.Latest = func() *jobstatus.Store { return m.currentJob().status }
	}
	if s.onCluster() {
		m.server.ServeRPC = service.Serve
	}
	return service
}

func (s *site) onCluster() bool { return s.container.Container != "" }
