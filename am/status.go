package am

import (
	"os"
	"strconv"
	"time"

	"github.com/bobbin-mr/bobbin/am/internal/jobstatus"
	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/am/internal/server"
)

func newStatus(j *job, s *site) *jobstatus.Store {
	submitted := time.Now()
	if millis, err := strconv.ParseInt(os.Getenv("APP_SUBMIT_TIME_ENV"), 10, 64); err == nil && s.onCluster() && !j.InSession {
		submitted = time.UnixMilli(millis)
	}
	return jobstatus.New(jobstatus.Job{
		ID: j.Job, Name: j.conf.Get("mapreduce.job.name", ""), User: j.owner(), Queue: j.conf.Get("mapreduce.job.queuename", "default"),
		AppAttempt: s.appAttempt, Master: &s.container, Submitted: submitted,
	}, j.Graph)
}

// stagesInterval is how often clients hear of the stages, which costs a visit to each running task.
const stagesInterval = 250 * time.Millisecond

// reportStages is silent about a simple job, whose client prints Hadoop's lines.
func (m *master) reportStages() {
	if !m.job.Graph.IsSimple() {
		m.server.Stages(m.status.Stages())
	}
}

func (j *job) owner() string { return j.conf.Get("mapreduce.job.user.name", os.Getenv("USER")) }

// ownContainer is the master's container, as its NodeManager describes it.
func ownContainer(j *job) jobstatus.Worker {
	host, container := os.Getenv("NM_HOST"), os.Getenv("CONTAINER_ID")
	port, _ := strconv.Atoi(os.Getenv("NM_PORT"))
	return jobstatus.Worker{
		ID: container, Host: host, Rack: j.Racks[host], Container: container, NodePort: port,
		NodeWeb: host + ":" + os.Getenv("NM_HTTP_PORT"),
	}
}

func (m *master) noteLaunch(e sched.Launch, p server.Place) {
	w := jobstatus.Worker{Host: p.Host, Rack: m.job.Racks[p.Host], Container: p.Container, NodePort: p.NodePort, NodeWeb: p.NodeWeb}
	if e.Inside {
		w = *m.status.Job().Master
	}
	w.ID = e.Worker
	m.workers[w.ID] = w
	m.status.NoteWorker(w)
}
