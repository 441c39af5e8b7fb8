package yarnrpc

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/bobbin-mr/bobbin/hadoopproto"
	"github.com/bobbin-mr/bobbin/ipc"
)

var (
	// ErrUnknownApplication reports an application that the ResourceManager never knew or has forgotten.
	ErrUnknownApplication = errors.New("the ResourceManager does not know the application")
	// ErrUnknownQueue reports a queue that the scheduler does not have. A scheduler that places
	// applications by rules may accept its name all the same.
	ErrUnknownQueue = errors.New("the scheduler has no such queue")
)

// A Client submits, watches and kills applications.
type Client struct{ rpc *ipc.Client }

// NewClient returns a client of the ResourceManager at yarn.resourcemanager.address. It sets o.Protocol.
func NewClient(o ipc.Options) *Client {
	o.Protocol = "org.apache.hadoop.yarn.api.ApplicationClientProtocolPB"
	return &Client{ipc.NewClient(o)}
}

// Close drops the connection. Applications go on running.
func (c *Client) Close() { c.rpc.Close() }

// NewApplication reserves an id, and returns it with the size of the largest container allowed.
func (c *Client) NewApplication(ctx context.Context) (ApplicationID, Resource, error) {
	var reply hadoopproto.GetNewApplicationResponseProto
	err := c.rpc.Call(ctx, "getNewApplication", &hadoopproto.GetNewApplicationRequestProto{}, &reply)
	return applicationID(reply.ApplicationId), resource(reply.MaximumCapability), err
}

// An Application is a submission.
type Application struct {
	ID                ApplicationID
	Name, Type, Queue string
	Priority          int // A higher one runs first, and 0 is the queue's default.
	Tags              []string
	// NodeLabel is the default label expression of its containers, and MasterNodeLabel the
	// ApplicationMaster's own.
	NodeLabel, MasterNodeLabel string
	Master                     Launch
	MasterResource             Resource
	MaxAttempts                int // Zero means the cluster's limit.
	// KeepTokens stops the ResourceManager from cancelling the delegation tokens at the end.
	KeepTokens bool
	// TokenConf is a serialised Configuration, with which the ResourceManager renews those tokens. It may be nil.
	TokenConf []byte
}

func (a Application) proto() (*hadoopproto.ApplicationSubmissionContextProto, error) {
	launch, err := a.Master.proto()
	if err != nil {
		return nil, err
	}
	launch.TokensConf = a.TokenConf
	p := &hadoopproto.ApplicationSubmissionContextProto{
		ApplicationId:            a.ID.proto(),
		ApplicationName:          optional(a.Name),
		ApplicationType:          optional(a.Type),
		Queue:                    optional(a.Queue),
		ApplicationTags:          a.Tags,
		NodeLabelExpression:      optional(a.NodeLabel),
		AmContainerSpec:          launch,
		Resource:                 a.MasterResource.proto(),
		MaxAppAttempts:           new(int32(a.MaxAttempts)),
		CancelTokensWhenComplete: new(!a.KeepTokens),
	}
	if a.Priority != 0 {
		p.Priority = priority(a.Priority)
	}
	if a.MasterNodeLabel != "" {
		ask := Ask{Location: Anywhere, Resource: a.MasterResource, Count: 1, NodeLabel: a.MasterNodeLabel}
		p.AmContainerResourceRequest = append(p.AmContainerResourceRequest, ask.proto())
	}
	return p, nil
}

// Submit returns once the scheduler has accepted the application, or with its reason for refusing.
// If the ResourceManager restarts before it has saved the application, Submit sends it again.
func (c *Client) Submit(ctx context.Context, a Application) error {
	submission, err := a.proto()
	if err != nil {
		return err
	}
	request := &hadoopproto.SubmitApplicationRequestProto{ApplicationSubmissionContext: submission}
	return poll(ctx, func() (bool, error) {
		if err := c.rpc.Call(ctx, "submitApplication", request, &hadoopproto.SubmitApplicationResponseProto{}); err != nil {
			return false, err
		}
		err := poll(ctx, func() (bool, error) { return c.accepted(ctx, a.ID) })
		if errors.Is(err, ErrUnknownApplication) {
			return false, nil
		}
		return true, err
	})
}

func (c *Client) accepted(ctx context.Context, id ApplicationID) (bool, error) {
	r, err := c.Report(ctx, id)
	if err == nil && (r.State == StateFailed || r.State == StateKilled) {
		err = fmt.Errorf("the ResourceManager refused %v: %s", id, strings.TrimSpace(r.Diagnostics))
	}
	return r.State >= StateAccepted, err
}

// Report returns the present state of an application.
func (c *Client) Report(ctx context.Context, id ApplicationID) (Report, error) {
	var reply hadoopproto.GetApplicationReportResponseProto
	request := &hadoopproto.GetApplicationReportRequestProto{ApplicationId: id.proto()}
	if err := c.rpc.Call(ctx, "getApplicationReport", request, &reply); err != nil {
		return Report{}, applicationError(id, err)
	}
	return report(reply.ApplicationReport), nil
}

// Applications lists the applications in the given states, or all if there are none.
func (c *Client) Applications(ctx context.Context, states ...State) ([]Report, error) {
	return c.Tagged(ctx, nil, states...)
}

// Tagged is Applications for those that have one of the tags, or for all if there are no tags.
func (c *Client) Tagged(ctx context.Context, tags []string, states ...State) ([]Report, error) {
	request := &hadoopproto.GetApplicationsRequestProto{ApplicationTags: tags}
	for _, state := range states {
		request.ApplicationStates = append(request.ApplicationStates, hadoopproto.YarnApplicationStateProto(state))
	}
	var reply hadoopproto.GetApplicationsResponseProto
	err := c.rpc.Call(ctx, "getApplications", request, &reply)
	return convert(reply.Applications, report), err
}

// Kill returns once the application has ended. It is no error if it had already.
func (c *Client) Kill(ctx context.Context, id ApplicationID, reason string) error {
	request := &hadoopproto.KillApplicationRequestProto{ApplicationId: id.proto(), Diagnostics: optional(reason)}
	return poll(ctx, func() (bool, error) {
		var reply hadoopproto.KillApplicationResponseProto
		err := c.rpc.Call(ctx, "forceKillApplication", request, &reply)
		return reply.GetIsKillCompleted(), applicationError(id, err)
	})
}

func applicationError(id ApplicationID, err error) error {
	if ipc.IsRemote(err, "ApplicationNotFoundException") {
		return fmt.Errorf("%v: %w", id, ErrUnknownApplication)
	}
	return err
}

// Nodes lists the running nodes.
func (c *Client) Nodes(ctx context.Context) ([]Node, error) {
	request := &hadoopproto.GetClusterNodesRequestProto{
		NodeStates: []hadoopproto.NodeStateProto{hadoopproto.NodeStateProto_NS_RUNNING},
	}
	var reply hadoopproto.GetClusterNodesResponseProto
	err := c.rpc.Call(ctx, "getClusterNodes", request, &reply)
	return convert(reply.NodeReports, node), err
}

// A Queue is one of the scheduler's queues.
type Queue struct {
	Name    string
	Running bool
	// Capacity is a share of the parent queue, and Used is a share of Capacity.
	Capacity, Used float32
	Children       []Queue
}

// Queue describes a queue and all below it. The top one is "root".
func (c *Client) Queue(ctx context.Context, name string) (Queue, error) {
	request := &hadoopproto.GetQueueInfoRequestProto{QueueName: &name, IncludeChildQueues: new(true), Recursive: new(true)}
	var reply hadoopproto.GetQueueInfoResponseProto
	if err := c.rpc.Call(ctx, "getQueueInfo", request, &reply); err != nil {
		return Queue{}, err
	}
	if reply.QueueInfo == nil {
		return Queue{}, fmt.Errorf("queue %q: %w", name, ErrUnknownQueue)
	}
	return queue(reply.QueueInfo), nil
}

func queue(p *hadoopproto.QueueInfoProto) Queue {
	return Queue{
		Name:     p.GetQueueName(),
		Running:  p.GetState() == hadoopproto.QueueStateProto_Q_RUNNING,
		Capacity: p.GetCapacity(),
		Used:     p.GetCurrentCapacity(),
		Children: convert(p.ChildQueues, queue),
	}
}

// poll repeats step until it is done or fails. YARN has no call that waits, and most waits last a few
// milliseconds, so the pauses start short.
func poll(ctx context.Context, step func() (done bool, err error)) error {
	for pause := 2 * time.Millisecond; ; pause = min(pause*3/2, 200*time.Millisecond) {
		if done, err := step(); done || err != nil {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
