package submit

import (
	"fmt"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/yarnrpc"
)

// application describes the job to YARN, less its id and what to launch.
func (s *submission) application() (yarnrpc.Application, error) {
	r := s.conf.Reader()
	return yarnrpc.Application{
		Name:            r.String("mapreduce.job.name", ""),
		Type:            "MAPREDUCE",
		Queue:           r.String("mapreduce.job.queuename", "default"),
		Priority:        s.settings.Priority,
		NodeLabel:       s.settings.Labels.Job,
		MasterNodeLabel: s.settings.Labels.Master,
		Tags:            s.tags(),
		MasterResource:  yarnrpc.Resource{MemoryMB: int64(s.settings.MasterMemoryMB), VCores: s.settings.MasterVcores},
		TokenConf:       s.tokenConf(r),
		MaxAttempts:     s.settings.MasterAttempts,
		// Tokens that came from a launcher such as Oozie are still needed there.
		KeepTokens: !r.Bool("mapreduce.job.complete.cancel.delegation.tokens", true) || len(s.user.Credentials().Tokens) > 0,
	}, r.Err()
}

// tags are in lower case, as Hadoop's client makes them and as its tools look for them.
func (s *submission) tags() []string {
	r := s.conf.Reader()
	tags := r.List("mapreduce.job.tags")
	if r.Bool("yarn.resourcemanager.application-tag-based-placement.force-lowercase", true) {
		for i, tag := range tags {
			tags[i] = strings.ToLower(tag)
		}
	}
	return append(tags, s.key.tags()...)
}

// checkSizes refuses containers that the cluster would never grant.
func (s *submission) checkSizes(largest yarnrpc.Resource) error {
	for _, want := range []struct {
		used           bool
		memory, vcores string
		mb, cores      int
		others         plan.Needs
	}{
		{
			true, "yarn.app.mapreduce.am.resource.mb", "yarn.app.mapreduce.am.resource.cpu-vcores",
			s.settings.MasterMemoryMB, s.settings.MasterVcores, s.settings.Resources.Master,
		},
		{
			len(s.splits) > 0, "mapreduce.map.memory.mb", "mapreduce.map.cpu.vcores",
			s.settings.MapMemoryMB, s.settings.MapVcores, s.settings.Resources.Map,
		},
		{
			s.manifest.Reducers() > 0, "mapreduce.reduce.memory.mb", "mapreduce.reduce.cpu.vcores",
			s.settings.ReduceMemoryMB, s.settings.ReduceVcores, s.settings.Resources.Reduce,
		},
	} {
		if want.used && int64(want.mb) > largest.MemoryMB {
			return fmt.Errorf("%s is %d, but the cluster's largest container has %d MB; lower it",
				plan.SizeSetting(s.conf.Reader(), want.memory), want.mb, largest.MemoryMB)
		}
		if want.used && want.cores > largest.VCores {
			return fmt.Errorf("%s is %d, but the cluster's largest container has %d cores; lower it",
				plan.SizeSetting(s.conf.Reader(), want.vcores), want.cores, largest.VCores)
		}
		if err := want.others.Check(largest); want.used && err != nil {
			return err
		}
	}
	return nil
}
