package yarnrpc

import (
	"net"
	"strconv"
	"strings"

	"github.com/bobbin-mr/bobbin/hadoopproto"
)

// A Resource is the size of a container, a node or a queue's headroom.
type Resource struct {
	MemoryMB int64
	VCores   int
	Others   map[string]Amount // These are by the name of their resource type, such as yarn.io/gpu.
}

// An Amount is a quantity of one resource type.
type Amount struct {
	Value int64
	Units string // It is empty, or a prefix such as k, G or Mi.
}

func (a Amount) String() string { return strconv.FormatInt(a.Value, 10) + a.Units }

// A NodeID is the address of a NodeManager.
type NodeID struct {
	Host string
	Port int
}

func (id NodeID) String() string { return net.JoinHostPort(id.Host, strconv.Itoa(id.Port)) }

// A Node is the ResourceManager's view of a NodeManager.
type Node struct {
	ID             NodeID
	Rack           string
	State          string // It is RUNNING, UNHEALTHY, LOST, DECOMMISSIONING or the like.
	Capacity, Used Resource
}

// Usable reports whether the node's containers and files can still be counted on.
func (n Node) Usable() bool {
	return n.State == "NEW" || n.State == "RUNNING" || n.State == "REBOOTED" || n.State == "DECOMMISSIONING"
}

// A Container is a grant of resources on a node.
type Container struct {
	ID          ContainerID
	Node        NodeID
	HTTPAddress string // It is the NodeManager's, for links to logs.
	Resource    Resource
	Priority    int
	RequestID   int64

	token *hadoopproto.TokenProto
}

// A ContainerStatus says how a container ended.
type ContainerStatus struct {
	ID          ContainerID
	ExitStatus  int // It is the process's own, or one of the Exit constants.
	Diagnostics string
}

// The exit statuses that YARN gives to containers that it ends itself.
const (
	ExitAborted        = -100 // The container was released, or lost with its node.
	ExitDisksFailed    = -101
	ExitPreempted      = -102
	ExitVirtualMemory  = -103
	ExitPhysicalMemory = -104
	ExitKilledByMaster = -105
	ExitKilledByRM     = -106
)

// A FinalStatus is the outcome that an ApplicationMaster reports.
type FinalStatus int

// The outcomes of an application.
const (
	Undefined FinalStatus = iota
	Succeeded
	Failed
	Killed
)

func (s FinalStatus) String() string {
	return strings.TrimPrefix(hadoopproto.FinalApplicationStatusProto(s).String(), "APP_")
}

func (r Resource) proto() *hadoopproto.ResourceProto {
	p := &hadoopproto.ResourceProto{Memory: &r.MemoryMB, VirtualCores: new(int32(r.VCores))}
	for name, a := range r.Others {
		entry := &hadoopproto.ResourceInformationProto{Key: &name, Value: &a.Value, Units: &a.Units}
		p.ResourceValueMap = append(p.ResourceValueMap, entry)
	}
	return p
}

func resource(p *hadoopproto.ResourceProto) Resource {
	r := Resource{MemoryMB: p.GetMemory(), VCores: int(p.GetVirtualCores())}
	for _, entry := range p.GetResourceValueMap() {
		if name := entry.GetKey(); name != "memory-mb" && name != "vcores" {
			if r.Others == nil {
				r.Others = map[string]Amount{}
			}
			r.Others[name] = Amount{Value: entry.GetValue(), Units: entry.GetUnits()}
		}
	}
	return r
}

func priority(n int) *hadoopproto.PriorityProto {
	return &hadoopproto.PriorityProto{Priority: new(int32(n))}
}

func nodeID(p *hadoopproto.NodeIdProto) NodeID { return NodeID{p.GetHost(), int(p.GetPort())} }

func node(p *hadoopproto.NodeReportProto) Node {
	return Node{
		ID:       nodeID(p.NodeId),
		Rack:     p.GetRackName(),
		State:    strings.TrimPrefix(p.GetNodeState().String(), "NS_"),
		Capacity: resource(p.Capability),
		Used:     resource(p.Used),
	}
}

func container(p *hadoopproto.ContainerProto) Container {
	return Container{
		ID:          containerID(p.Id),
		Node:        nodeID(p.NodeId),
		HTTPAddress: p.GetNodeHttpAddress(),
		Resource:    resource(p.Resource),
		Priority:    int(p.Priority.GetPriority()),
		RequestID:   p.GetAllocationRequestId(),
		token:       p.ContainerToken,
	}
}

func containerStatus(p *hadoopproto.ContainerStatusProto) ContainerStatus {
	return ContainerStatus{
		ID:          containerID(p.ContainerId),
		ExitStatus:  int(p.GetExitStatus()),
		Diagnostics: orEmpty(p.Diagnostics),
	}
}

// orEmpty reads a field without its default, which for diagnostics is "N/A".
func orEmpty(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}

// optional leaves an empty field out, so that the server's default applies.
func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

func convert[A, B any](from []A, f func(A) B) []B {
	var to []B
	for _, a := range from {
		to = append(to, f(a))
	}
	return to
}
