// Package submit is the client: it checks a job, stages it, starts its master on YARN or on this machine, and follows it.
package submit

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/bobbin-mr/bobbin/internal/client/console"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/job/cache"
	"github.com/bobbin-mr/bobbin/internal/job/jobtls"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/split"
	"github.com/bobbin-mr/bobbin/internal/job/staging"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
	"github.com/bobbin-mr/bobbin/ipc"
	"github.com/bobbin-mr/bobbin/yarnrpc"
)

// Request is a job to run.
type Request struct {
	Definition      string
	Params          []byte
	Conf            *conf.Conf // not changed
	User            *login.User
	Files, Archives []string
	Console         *console.Console
	Run             *Run     // The jobs of one run do not end each other by their key.
	MustWait        bool     // the caller needs the job's result, so it cannot be detached
	Session         *Session // This is nil for a job that is an application of its own.
}

// submission is a job that has passed the client's checks.
type submission struct {
	given       *conf.Conf // the client's own, with its login
	conf        *conf.Conf
	settings    plan.Settings
	user        *login.User
	fs          *fs.FS
	console     *console.Console
	splits      []split.Split
	cache       []cache.Entry
	manifest    staging.Manifest
	credentials ipc.Credentials
	key         key
	largest     yarnrpc.Resource // This is the cluster's largest container, once the job has its id.
	firstPaths  []string         // A session has the paths of its first job here.
}

// tidyTimeout bounds the clean-up that goes on after the caller has cancelled.
const tidyTimeout = time.Minute

// Start submits a job. After an error, nothing of it remains.
func Start(ctx context.Context, r Request) (_ *Job, err error) {
	job, err := plan.Build(r.Definition, r.Conf, r.Params)
	if err != nil {
		return nil, err
	}
	s := &submission{given: r.Conf, conf: job.Conf, user: r.User, fs: fs.New(job.Conf, r.User)}
	s.console = r.Console.ForJob(r.Definition)
	defer func() {
		if err != nil {
			s.releaseKey()
			s.fs.Close()
		}
	}()
	reader := s.conf.Reader()
	linesOnly := reader.OneOf("bobbin.client.progress", "auto", "auto", "lines") == "lines"
	yarn := reader.OneOf("mapreduce.framework.name", "local", "local", "yarn") == "yarn"
	detach := reader.Bool(DetachSetting, false)
	if detach && r.Session != nil {
		reader.Reject(DetachSetting, noDetachedSession)
	} else if detach && !yarn {
		reader.Reject(DetachSetting, "needs a cluster: an embedded job ends with its client")
	} else if detach && r.MustWait {
		reader.Reject(DetachSetting, "would skip whatever this program does after the job; "+
			"unset it or, if nothing follows the job, have the program call RunOrDetach in place of Run")
	}
	for _, warning := range s.conf.Misspelt() {
		s.console.Warn(warning)
	}
	if err := cmp.Or(reader.Err(), checkProfiling(s.conf), checkPageDir(s.conf, detach), ctx.Err()); err != nil {
		return nil, err
	}
	if s.settings, err = checkSettings(s.conf, job.Honours); err != nil {
		return nil, err
	}
	if r.Session == nil {
		err = s.claimKey(ctx, r.Run, yarn)
	} else { // The key is the session's. A later run that has ended it may have written this job's output.
		err = r.Session.ended()
	}
	if err != nil {
		return nil, err
	}
	if err := s.prepare(ctx, r, job); err != nil {
		return nil, err
	}
	if r.Session != nil {
		return r.Session.start(ctx, r, s, linesOnly)
	}
	tlsConfig, err := jobtls.Config(s.credentials.Secrets[umbilical.JobSecret])
	if err != nil {
		return nil, err
	}
	launch := s.launchEmbedded
	if yarn {
		launch = s.launchOnYARN
	}
	host, err := launch(ctx)
	if err != nil {
		return nil, err
	}
	started, killed := newJob(s.manifest.Job)
	started.Detached = detach
	s.describe(started)
	go s.yieldToLaterRuns(started)
	f := &follower{job: started, host: host, tls: tlsConfig, display: newDisplay(s.console, started.ID, &job.Graph, linesOnly)}
	go s.seeThrough(f, killed)
	return started, nil
}

func (s *submission) seeThrough(f *follower, killed <-chan struct{}) {
	final, fromMaster, lost := f.follow(killed)
	s.conclude(f, final, fromMaster, lost)
}

func (s *submission) conclude(f *follower, final umbilical.Report, fromMaster bool, lost error) {
	ctx, cancel := context.WithTimeout(context.Background(), tidyTimeout)
	defer cancel()
	f.host.release(ctx, &final, fromMaster || lost != nil)
	s.releaseKey()
	s.fs.Close()
	if lost == nil {
		f.display.finish(final, s.conf.Get("mapreduce.job.name", ""))
		s.savePage(final)
		s.offerReplay(final, f.display.lastFailedMap)
	}
	f.job.finish(final, lost)
}

func (s *submission) prepare(ctx context.Context, r Request, job *plan.Job) (err error) {
	env := &plan.Env{Conf: s.conf, FS: s.fs, Warn: s.console.Warn}
	if s.splits, err = job.Prepare(ctx, env); err != nil {
		return err
	}
	if s.settings, err = checkSettings(s.conf, job.Honours); err != nil { // An input or an output may have changed them.
		return err
	}
	if err := s.limitSplits(); err != nil {
		return err
	}
	if err := s.resolveCache(ctx, slices.Concat(r.Files, job.Files), slices.Concat(r.Archives, job.Archives)); err != nil {
		return err
	}
	if err := s.fixWorkingDir(); err != nil {
		return err
	}
	s.conf.Set("mapreduce.job.name", s.conf.Get("mapreduce.job.name", r.Definition))
	s.conf.Set("mapreduce.job.maps", strconv.Itoa(len(s.splits)))
	if job.Graph.IsSimple() { // Otherwise the setting is still the default for each of its shuffles.
		s.conf.Set("mapreduce.job.reduces", strconv.Itoa(job.Graph.Tasks(ids.Reduce)))
	}
	if len(env.OutputDirs) > 0 {
		s.conf.Set("mapreduce.output.fileoutputformat.outputdir", env.OutputDirs[0])
	}
	s.manifest = staging.Manifest{Definition: r.Definition, Params: r.Params, Graph: job.Graph}
	s.manifest.HasExternals = job.HasExternals()
	if err := s.protectOwnFiles(ctx, env); err != nil {
		return err
	}
	if s.manifest.Output, err = env.Output(); err != nil {
		return err
	}
	s.credentials = newCredentials(s.user)
	return nil
}

// protectOwnFiles refuses to overwrite a directory that holds files which the job itself needs.
func (s *submission) protectOwnFiles(ctx context.Context, env *plan.Env) error {
	var cached []string
	for _, entry := range s.cache {
		cached = append(cached, entry.Source.Path)
	}
	r := s.conf.Reader()
	scratch, err := filepath.Abs(r.String("bobbin.embedded.dir", os.TempDir()))
	work := "file:" + scratch
	if name, nameless := s.user.Name(); nameless == nil && r.String("mapreduce.framework.name", "") == "yarn" {
		work = fs.Join(r.String(stagingSetting, ""), name, ".staging")
	}
	return cmp.Or(err,
		env.Protect(ctx, "the job's cached file", cached),
		env.Protect(ctx, "the job's working directory", []string{work}),
		// An empty variable in a scheduler's command can turn the output into the current directory or the user's home.
		env.Protect(ctx, "the current directory", []string{"."}))
}

// fixWorkingDir lets a user who has not logged in, and so has no home in HDFS, run a job on local files.
func (s *submission) fixWorkingDir() error {
	dir, err := s.fs.Qualify(".")
	if err == nil {
		s.conf.Set("mapreduce.job.working.dir", dir)
	} else if _, nameless := s.user.Name(); nameless != nil {
		return nil
	}
	return err
}

// newCredentials gives a job secrets of its own, and what its user holds other than another application's tokens.
func newCredentials(user *login.User) ipc.Credentials {
	c := user.Credentials()
	maps.DeleteFunc(c.Tokens, func(_ string, t ipc.Token) bool {
		return t.Kind == yarnrpc.MasterTokenKind || t.Kind == "mapreduce.job"
	})
	for _, name := range []string{umbilical.JobSecret, umbilical.ShuffleSecret, umbilical.SpillSecret} {
		secret := make([]byte, 32)
		rand.Read(secret)
		c.SetSecret(name, secret)
	}
	return c
}

func (s *submission) limitSplits() error {
	r := s.conf.Reader()
	maxHosts := r.IntIn("mapreduce.job.max.split.locations", 15, 0, 1000)
	for i := range s.splits {
		s.splits[i].Hosts = s.splits[i].Hosts[:min(len(s.splits[i].Hosts), maxHosts)]
	}
	return cmp.Or(r.Err(), checkMapCount(s.conf, len(s.splits)))
}

// resolveCache adds the files that settings name. Those with no scheme are in the default file system, as in Hadoop.
func (s *submission) resolveCache(ctx context.Context, files, archives []string) (err error) {
	r := s.conf.Reader()
	for setting, list := range map[string]*[]string{"mapreduce.job.cache.files": &files, "mapreduce.job.cache.archives": &archives} {
		for _, path := range r.List(setting) {
			if path, err = s.fs.Qualify(path); err != nil {
				return fmt.Errorf("%s: %w", setting, err)
			}
			*list = append(*list, path)
		}
	}
	s.cache, err = cache.Resolve(ctx, s.fs, append(files, r.List("tmpfiles")...), append(archives, r.List("tmparchives")...))
	return cmp.Or(err, r.Err())
}

// addTokens gets a delegation token for each file system that the job touches, and for those of extra.
func (s *submission) addTokens(ctx context.Context, renewer string, extra ...string) error {
	paths := append(extra, s.paths()...)
	tokens, err := s.fs.DelegationTokens(ctx, renewer, paths)
	if err != nil {
		return err
	}
	for _, token := range tokens {
		s.credentials.SetToken(token.Service, token)
	}
	for alias, key := range s.storeKeys(ctx) {
		s.credentials.SetSecret(alias, key)
	}
	return s.fs.AddKMSTokens(ctx, renewer, paths, &s.credentials, s.console.Warn)
}

// paths returns at least one path in each file system that the job's tasks use.
func (s *submission) paths() []string {
	roots := map[string]bool{} // a job may have a million splits
	paths := slices.Concat(s.firstPaths, s.manifest.Output.Paths())
	for _, part := range s.splits {
		if scheme, authority, _ := fs.Split(part.Path); scheme == "viewfs" || scheme == "hdfs" && !roots[authority] {
			roots[authority] = true
			paths = append(paths, part.Path)
		}
	}
	for _, entry := range s.cache {
		paths = append(paths, entry.Source.Path)
	}
	return paths
}

// storeKeys returns the keys of object stores, which job.xml leaves out.
func (s *submission) storeKeys(ctx context.Context) map[string][]byte {
	_, keys := login.SplitSecrets(s.conf)
	maps.Copy(keys, s.fs.Secrets(ctx))
	return keys
}

// jobFiles returns the contents of Hadoop's staged files, by the names that the master finds them under.
func (s *submission) jobFiles() (map[string][]byte, error) {
	s.conf.Set("mapreduce.job.id", s.manifest.Job.String())
	s.conf.Set("mapreduce.job.dir", s.manifest.Dir)
	login.Forget(s.conf)
	var xml bytes.Buffer
	public, _ := login.SplitSecrets(s.conf)
	err := public.WriteXML(&xml)
	body, info := staging.EncodeSplits(s.splits)
	return map[string][]byte{staging.LocalConf: xml.Bytes(), staging.LocalSplit: body, staging.LocalSplitInfo: info}, err
}
