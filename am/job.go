package am

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"os"
	"path"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin-mr/bobbin/am/internal/acl"
	"github.com/bobbin-mr/bobbin/am/internal/driver"
	"github.com/bobbin-mr/bobbin/am/internal/sched"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/job/jobtls"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/split"
	"github.com/bobbin-mr/bobbin/internal/job/staging"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// attemptsPerMaster keeps the attempt numbers of successive masters apart, as in Hadoop.
const attemptsPerMaster = 1000

// job is what the client has staged.
type job struct {
	staging.Manifest
	xml        []byte
	conf       *conf.Conf
	settings   plan.Settings
	splits     []split.Split
	splitSizes []int
	storeKeys  map[string][]byte // Only a job of a session has these.

	user *login.User
	tls  *tls.Config
	fs   *fs.FS
	acl  *acl.Policy
}

func loadJob(ctx context.Context) (j *job, err error) {
	j = new(job)
	unconfigured, err := login.Current(conf.New())
	if err != nil {
		return nil, err
	}
	if j.xml, err = staging.ReadConf(unconfigured.Credentials()); err != nil {
		return nil, err
	}
	if j.conf, err = conf.Parse(bytes.NewReader(j.xml)); err != nil {
		return nil, err
	}
	if j.user, err = login.Current(j.conf); err != nil {
		return nil, err
	}
	j.fs = fs.New(j.conf, j.user)
	if err := j.readStaged(ctx); err != nil {
		return nil, err
	}
	return j, j.configure()
}

// readStaged takes the files from the staging directory, unless a client on this machine has left them here.
// A NodeManager would need ten times as long for each.
func (j *job) readStaged(ctx context.Context) error {
	read := os.ReadFile
	if _, err := os.Stat(staging.LocalManifest); err != nil {
		read = func(name string) ([]byte, error) {
			return j.fs.ReadFile(ctx, fs.Join(j.conf.Get("mapreduce.job.dir", ""), path.Base(name)))
		}
	}
	var (
		manifest, splits, splitInfo []byte
		reads                       errgroup.Group
	)
	for name, data := range map[string]*[]byte{
		staging.LocalManifest: &manifest, staging.LocalSplit: &splits, staging.LocalSplitInfo: &splitInfo,
	} {
		reads.Go(func() (err error) {
			*data, err = read(name)
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return fmt.Errorf("reading the staged job: %w", err)
	}
	return j.decode(manifest, splits, splitInfo)
}

// next reads a job that was given to the session j.
func (j *job) next(s *umbilical.Submission) (next *job, err error) {
	next = &job{xml: s.Conf, storeKeys: s.StoreKeys, user: j.user, tls: j.tls, acl: j.acl}
	if next.conf, err = conf.Parse(bytes.NewReader(s.Conf)); err != nil {
		return nil, err
	}
	if next.settings, err = plan.ReadSettings(next.conf); err != nil {
		return nil, err
	}
	next.fs = fs.New(next.conf, j.user.WithSecrets(s.StoreKeys))
	return next, next.decode(s.Manifest, s.Splits, s.SplitInfo)
}

func (j *job) decode(manifest, splits, splitInfo []byte) (err error) {
	if j.Manifest, err = staging.DecodeManifest(manifest); err != nil {
		return err
	}
	j.splits, j.splitSizes, err = staging.DecodeSplits(splits, splitInfo)
	return err
}

func (j *job) configure() (err error) {
	if j.settings, err = plan.ReadSettings(j.conf); err != nil && j.Refusal == "" { // A refusal names the setting itself.
		return err
	}
	if j.acl, err = acl.New(j.conf, j.owner()); err != nil {
		return err
	}
	j.tls, err = jobtls.Config(j.user.Credentials().Secrets[umbilical.JobSecret])
	return err
}

// sharesWorkers reports whether the job's workers may also serve other jobs.
func (j *job) sharesWorkers() bool { return j.Session || j.InSession }

func (j *job) memory() driver.Memory {
	size := j.workerSize()
	return driver.Memory{Settings: j.settings, Tasks: len(j.splits) + j.Reducers(), TaskMB: size.MemoryMB, TaskVcores: size.Vcores}
}

// workerSize is a size that holds any of the job's tasks.
func (j *job) workerSize() sched.Size {
	s := j.settings
	if j.Reducers() == 0 && !j.sharesWorkers() {
		return sched.Size{MemoryMB: s.MapMemoryMB, Vcores: s.MapVcores}
	}
	return sched.Size{MemoryMB: max(s.MapMemoryMB, s.ReduceMemoryMB), Vcores: max(s.MapVcores, s.ReduceVcores)}
}

func (j *job) small() bool {
	limits, total := j.settings.Small, split.TotalLength(j.splits)
	return limits.Enabled && total <= limits.Bytes && len(j.splits) <= limits.Maps && j.Reducers() <= limits.Reducers
}

func (j *job) welcome() umbilical.Welcome {
	w := umbilical.Welcome{
		Job: j.Job, Conf: j.xml, Definition: j.Definition, Params: j.Params,
		Graph: j.Graph, OutputDirs: j.Output.Paths(), StoreKeys: j.storeKeys,
	}
	for _, r := range j.Cache {
		w.CacheNames = append(w.CacheNames, r.Name)
	}
	return w
}

// schedule is the part of the scheduler's configuration that is the same wherever the job runs.
func (j *job) schedule(appAttempt int) sched.Config {
	s := j.settings
	c := sched.Config{
		Job: j.Job, Graph: j.Graph, Racks: j.Racks, FirstAttempt: (appAttempt - 1) * attemptsPerMaster,
		Map:       policy(s.Map, s.MapMemoryMB, s.MapVcores),
		Reduce:    policy(s.Reduce, s.ReduceMemoryMB, s.ReduceVcores),
		SlowStart: s.SlowStart, Timeout: s.Timeout, LaunchTimeout: s.LaunchTimeout,
		Session: j.sharesWorkers(), Inputs: make([]sched.Input, len(j.splits)),
	}
	// DataNodes and NodeManagers need not spell a host's name in the same case.
	nodeNames := map[string]string{}
	for host := range j.Racks {
		nodeNames[strings.ToLower(host)] = host
	}
	for i, sp := range j.splits {
		for k, host := range sp.Hosts {
			sp.Hosts[k] = cmp.Or(nodeNames[strings.ToLower(host)], host)
		}
		c.Inputs[i] = sched.Input{Hosts: sp.Hosts, Bytes: sp.Length}
	}
	return c
}

func policy(s plan.TaskSettings, memoryMB, vcores int) sched.Policy {
	return sched.Policy{
		Size:        sched.Size{MemoryMB: memoryMB, Vcores: vcores},
		MaxAttempts: s.MaxAttempts, FailurePercent: s.FailurePercent, RunningLimit: s.RunningLimit, Speculate: s.Speculate,
	}
}
