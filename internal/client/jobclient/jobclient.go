// Package jobclient looks at and kills jobs that some other process has submitted. It asks the ResourceManager,
// and for details a running job's ApplicationMaster or else the history server.
package jobclient

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin-mr/bobbin/hadoopproto"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/hadoop/yarnsite"
	"github.com/bobbin-mr/bobbin/ipc"
	"github.com/bobbin-mr/bobbin/yarnrpc"
)

const (
	protocols      = "org.apache.hadoop.mapreduce.v2.api."
	historyAddress = "mapreduce.jobhistory.address"
	connectTimeout = 5 * time.Second
)

// Client is a connection to one cluster.
type Client struct {
	conf *conf.Conf
	user *login.User
	rm   *yarnrpc.Client
}

// New connects to nothing until that is needed.
func New(c *conf.Conf, user *login.User) (*Client, error) {
	const framework = "mapreduce.framework.name"
	if !strings.EqualFold(c.Reader().String(framework, ""), "yarn") && !c.IsSet("yarn.resourcemanager.address") {
		return nil, errors.New("no cluster is configured: point HADOOP_CONF_DIR at its *-site.xml files, with " + framework + "=yarn")
	}
	rm, err := yarnsite.Client(c, user)
	return &Client{c, user, rm}, err
}

// Close drops the connection.
func (c *Client) Close() { c.rm.Close() }

// ParseID reads a job's id, or its application's, which is what YARN's tools print.
func ParseID(name string) (ids.Job, error) {
	job, err := ids.ParseJob(strings.Replace(strings.TrimSpace(name), "application_", "job_", 1))
	if err != nil {
		return job, fmt.Errorf("%q is not a job id such as job_1700000000000_0001", name)
	}
	if job != job.Session() {
		return job, fmt.Errorf("%s is a job of a session, and YARN knows only the session; give its id, %s", job, job.Session())
	}
	return job, nil
}

func running(r yarnrpc.Report) bool {
	return r.State == yarnrpc.StateRunning && r.Host != "" && r.Port > 0
}

// ask calls the master of a running job, and the history server for any other.
func (c *Client) ask(ctx context.Context, r yarnrpc.Report, method string, request, reply proto.Message) error {
	var o ipc.Options
	switch {
	case running(r):
		o = c.user.Options(login.Service{
			Name: "the job's ApplicationMaster", Protocol: protocols + "MRClientProtocolPB",
			Addresses: []string{net.JoinHostPort(r.Host, strconv.Itoa(r.Port))},
		})
		if r.ClientToken != nil {
			o.Token = func(string) (ipc.Token, bool) { return *r.ClientToken, true }
		}
	case !r.State.Done():
		return errors.New("the job has not started, or YARN does not let you see it")
	case !c.conf.IsSet(historyAddress):
		return errors.New("the job has ended, and the cluster has no history server (" + historyAddress + ")")
	default:
		o = c.user.Options(login.Service{
			Name: "the history server (" + historyAddress + ")", Protocol: protocols + "HSClientProtocolPB",
			Addresses:    []string{c.conf.Reader().String(historyAddress, "")},
			PrincipalKey: "mapreduce.jobhistory.principal", TokenKind: "MR_DELEGATION_TOKEN",
		})
	}
	o.ConnectTimeout = connectTimeout
	rpc := ipc.NewClient(o)
	defer rpc.Close()
	return rpc.Call(ctx, method, request, reply)
}

// askAbout is ask for a job that may end meanwhile, or that only the history server remembers.
func (c *Client) askAbout(ctx context.Context, job ids.Job, method string, request, reply proto.Message) (err error) {
	for first := true; ; first = false {
		r, reportErr := c.rm.Report(ctx, yarnrpc.ApplicationID(job.Session()))
		switch {
		case errors.Is(reportErr, yarnrpc.ErrUnknownApplication):
			r.State = yarnrpc.StateFinished
		case reportErr != nil:
			return reportErr
		}
		if !first && running(r) {
			return err
		}
		if err = c.ask(ctx, r, method, request, reply); err == nil {
			return nil
		}
		if remote, ok := errors.AsType[*ipc.RemoteError](err); ok {
			reason, _, _ := strings.Cut(remote.Message, "\n")
			err = fmt.Errorf("asking about %s: %s", job, reason)
		}
		if !running(r) {
			return err
		}
	}
}

func jobID(job ids.Job) *hadoopproto.JobIdProto {
	return &hadoopproto.JobIdProto{
		AppId: &hadoopproto.ApplicationIdProto{Id: &job.Seq, ClusterTimestamp: &job.Cluster}, Id: &job.Seq,
	}
}

func (c *Client) jobReport(ctx context.Context, job ids.Job) (*hadoopproto.JobReportProto, error) {
	var reply hadoopproto.GetJobReportResponseProto
	err := c.askAbout(ctx, job, "getJobReport", &hadoopproto.GetJobReportRequestProto{JobId: jobID(job)}, &reply)
	if err == nil && reply.JobReport == nil {
		err = fmt.Errorf("the history server does not know %s", job)
	}
	return reply.JobReport, err
}
