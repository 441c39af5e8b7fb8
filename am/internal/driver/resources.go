package driver

import (
	"cmp"

	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/yarnrpc"
)

// NeedsResources reports whether any task needs more than memory and cores, and so a container of its own.
func (y *YARN) NeedsResources() bool {
	return len(y.Settings.Resources.Map)+len(y.Settings.Resources.Reduce) > 0
}

// checkResources fails a job whose queue allows less than its client saw, or whose client was Hadoop's and made no check.
func (y *YARN) checkResources() {
	r := y.Settings.Resources
	if err := cmp.Or(r.Map.Check(y.registration.Max), r.Reduce.Check(y.registration.Max)); err != nil {
		y.master.Step(sched.Stop{Outcome: sched.Failed, Reason: err.Error()})
	}
}

// resources are what a container needs beyond memory and cores.
func (y *YARN) resources(p sched.Priority) map[string]yarnrpc.Amount {
	switch r := y.Settings.Resources; {
	case y.Shuffle.Builtin(): // A worker that serves map output stays to the end, so it must be able to run every task.
		return plan.Amounts(y.registration.Max, r.Map, r.Reduce)
	case p == sched.ReducePriority:
		return plan.Amounts(y.registration.Max, r.Reduce)
	default:
		return plan.Amounts(y.registration.Max, r.Map)
	}
}
