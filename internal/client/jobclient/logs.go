package jobclient

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"

	"github.com/bobbin-mr/bobbin/hadoopproto"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/hadoop/yarnsite"
	"github.com/bobbin-mr/bobbin/yarnrpc"
)

// containerReport is a report that says where something ran.
type containerReport interface {
	GetContainerId() *hadoopproto.ContainerIdProto
	GetNodeManagerHost() string
	GetNodeManagerHttpPort() int32
}

// AttemptLog opens the whole stdout or stderr of the container that an attempt ran in.
func (c *Client) AttemptLog(ctx context.Context, a ids.Attempt, stream string) (io.ReadCloser, error) {
	kind := hadoopproto.TaskTypeProto_MAP
	if a.Task.Kind == ids.Reduce {
		kind = hadoopproto.TaskTypeProto_REDUCE
	}
	task := &hadoopproto.TaskIdProto{JobId: jobID(a.Task.Job), TaskType: &kind, Id: new(int32(a.Task.Index))}
	request := &hadoopproto.GetTaskAttemptReportRequestProto{
		TaskAttemptId: &hadoopproto.TaskAttemptIdProto{TaskId: task, Id: new(int32(a.Number))},
	}
	var reply hadoopproto.GetTaskAttemptReportResponseProto
	if err := c.askAbout(ctx, a.Task.Job, "getTaskAttemptReport", request, &reply); err != nil {
		return nil, fmt.Errorf("finding %s: %w", a, err)
	}
	return c.openLog(ctx, a.Task.Job, reply.TaskAttemptReport, stream)
}

// MasterLog opens the stdout or stderr of a job's latest ApplicationMaster.
func (c *Client) MasterLog(ctx context.Context, job ids.Job, stream string) (io.ReadCloser, error) {
	report, err := c.jobReport(ctx, job)
	if err != nil {
		return nil, err
	}
	var latest *hadoopproto.AMInfoProto
	if masters := report.GetAmInfos(); len(masters) > 0 {
		latest = masters[len(masters)-1]
	}
	return c.openLog(ctx, job, latest, stream)
}

// openLog asks the node, and then the history server, which reads the logs that nodes have moved to HDFS.
func (c *Client) openLog(ctx context.Context, job ids.Job, at containerReport, stream string) (io.ReadCloser, error) {
	id := at.GetContainerId()
	if id == nil || at.GetNodeManagerHttpPort() <= 0 {
		return nil, fmt.Errorf("%s has no record of the container", job)
	}
	attempt := yarnrpc.AttemptID{App: yarnrpc.ApplicationID(job.Session()), Seq: id.GetAppAttemptId().GetAttemptId()}
	container := yarnrpc.ContainerID{Attempt: attempt, Seq: id.GetId()}.String()
	node := url.URL{Scheme: yarnsite.WebScheme(c.conf), Path: "/"}
	node.Host = net.JoinHostPort(at.GetNodeManagerHost(), strconv.Itoa(int(at.GetNodeManagerHttpPort())))
	addresses := []*url.URL{node.JoinPath("ws/v1/node/containerlogs", container, stream)}
	if history, ok := yarnsite.HistoryWeb(c.conf); ok && c.conf.Reader().Bool("yarn.log-aggregation-enable", false) {
		addresses = append(addresses, history.JoinPath("ws/v1/history/containerlogs", container, stream))
	}
	var failures error
	for _, address := range addresses {
		log, err := c.fetchLog(ctx, address)
		if err == nil {
			return log, nil
		}
		failures = errors.Join(failures, fmt.Errorf("asking %s for the %s of %s: %w", address.Host, stream, container, err))
	}
	return nil, failures
}

func (c *Client) fetchLog(ctx context.Context, address *url.URL) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	reply, err := c.user.WebClient(connectTimeout).Do(request)
	if err != nil {
		return nil, err
	}
	var log io.Reader
	if err = fmt.Errorf("it answers %q", reply.Status); reply.StatusCode == http.StatusOK {
		log, err = unframe(reply.Body)
	}
	if err != nil {
		_ = reply.Body.Close()
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{log, reply.Body}, nil
}

// logHeading matches the lines that YARN's web services put before a log. Others follow the log.
var logHeading = regexp.MustCompile(`^Container: (?:.*\n){1,8}?LogLength:(\d{1,18})\nLogContents:\n`)

// unframe returns the log in a reply. Old NodeManagers send the log alone.
func unframe(reply io.Reader) (io.Reader, error) {
	r := bufio.NewReader(reply)
	start, err := r.Peek(r.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if bytes.HasPrefix(start, []byte("Can not find logs for container")) { // This comes with the status of a success.
		return nil, errors.New("it has no such log")
	}
	heading := logHeading.FindSubmatch(start)
	if heading == nil {
		return r, nil
	}
	length, _ := strconv.ParseInt(string(heading[1]), 10, 64) // Eighteen digits fit.
	_, err = r.Discard(len(heading[0]))
	return io.LimitReader(r, length), err
}
