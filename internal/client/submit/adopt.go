package submit

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/format"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/job/cache"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/job/staging"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
	"github.com/bobbin-mr/bobbin/yarnrpc"
)

// Adopt does the rest of a client's work for a job that Hadoop's own client has submitted. It runs in the
// master's container, and leaves the working directory and the environment as a master expects them.
// The definition must take its whole job from the settings.
//
// What a client would refuse goes in the manifest, so that the master fails the job once and says why.
func Adopt(ctx context.Context, definition string) error {
	container, err := yarnrpc.ParseContainerID(os.Getenv("CONTAINER_ID"))
	if err != nil {
		return fmt.Errorf("CONTAINER_ID: %w", err)
	}
	s := &submission{}
	if s.conf, err = readJavaSettings(); err != nil {
		return err
	}
	if s.user, err = login.Current(s.conf); err != nil {
		return err
	}
	s.fs = fs.New(s.conf, s.user)
	defer s.fs.Close()
	s.manifest = staging.Manifest{Job: ids.Job(container.Attempt.App), Definition: definition, Params: []byte("{}"), FromJava: true}
	if s.manifest.Dir, err = s.fs.Qualify(s.conf.Get("mapreduce.job.dir", "")); err != nil {
		return fmt.Errorf("mapreduce.job.dir: %w", err)
	}
	if fs.Base(s.manifest.Dir) != s.manifest.Job.String() { // the master removes it
		return fmt.Errorf("mapreduce.job.dir is %s, which is not the staging directory of %s", s.manifest.Dir, s.manifest.Job)
	}
	if err := s.adopt(ctx); err != nil {
		s.manifest.Refusal, s.manifest.Graph, s.splits = err.Error(), graph.Simple(0, 0), nil
	}
	return s.leaveForMaster(ctx)
}

var javaDefaults = []string{
	"core-default.xml", "hdfs-default.xml", "hdfs-rbf-default.xml", "mapred-default.xml", "yarn-default.xml",
}

// readJavaSettings leaves out Hadoop's defaults, which job.xml spells out, so that bobbin's own apply.
func readJavaSettings() (*conf.Conf, error) {
	data, err := os.ReadFile(staging.LocalConf)
	if err != nil {
		return nil, err
	}
	var file struct {
		Properties []struct {
			Sources []string `xml:"source"`
			XML     string   `xml:",innerxml"`
		} `xml:"property"`
	}
	if err := xml.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("%s: %w", staging.LocalConf, err)
	}
	var kept strings.Builder
	for _, p := range file.Properties {
		if !slices.ContainsFunc(p.Sources, func(source string) bool { return slices.Contains(javaDefaults, source) }) {
			kept.WriteString("<property>" + p.XML + "</property>")
		}
	}
	return conf.Parse(strings.NewReader("<configuration>" + kept.String() + "</configuration>"))
}

func (s *submission) adopt(ctx context.Context) error {
	job, err := plan.Build(s.manifest.Definition, s.conf, s.manifest.Params)
	if err != nil {
		return err
	}
	s.conf = job.Conf
	if s.settings, err = checkSettings(s.conf, job.Honours); err != nil {
		return err
	}
	if r := s.conf.Reader(); r.Asked(KeySetting) {
		r.Reject(KeySetting, "needs bobbin's own client, which ends the earlier run before it submits the job")
		return r.Err()
	}
	body, bodyErr := os.ReadFile(staging.LocalSplit)
	info, infoErr := os.ReadFile(staging.LocalSplitInfo)
	if s.splits, _, err = staging.DecodeSplits(body, info); err != nil {
		return cmp.Or(bodyErr, infoErr, err)
	}
	if err := cmp.Or(s.adoptFiles(ctx), job.LayOut(s.splits)); err != nil {
		return err
	}
	s.manifest.Graph = job.Graph
	if out := s.conf.Get("mapreduce.output.fileoutputformat.outputdir", ""); out != "" {
		if out, err = s.fs.Qualify(out); err != nil {
			return err
		}
		s.manifest.Output.Dirs = []commit.Dir{{Path: out}}
	}
	if s.manifest.Output.MarkSuccess, err = plan.MarkSuccess(s.conf); err != nil {
		return err
	}
	s.findRacks(ctx)
	return s.adoptCache(ctx)
}

// findRacks asks HDFS, since under Kerberos a master may not ask YARN. A host that it misses costs only locality.
func (s *submission) findRacks(ctx context.Context) {
	s.manifest.Racks = map[string]string{}
	rackOf := format.RackFinder(ctx, s.fs)
	for _, part := range s.splits {
		for _, host := range part.Hosts {
			if rack := rackOf(part, host); rack != "" {
				s.manifest.Racks[host] = rack
			}
		}
	}
}

// adoptCache takes the archive that JAVA_HOME names for the program, and the rest for the tasks.
func (s *submission) adoptCache(ctx context.Context) error {
	r := s.conf.Reader()
	specs := func(setting string) (list []string) {
		for _, item := range r.List(setting) {
			decoded, err := url.PathUnescape(item)
			if err == nil {
				decoded, err = s.fs.Qualify(decoded)
			}
			if err != nil {
				r.Reject(setting, "is not a list of paths: "+err.Error())
			} else if !strings.HasSuffix(decoded, "/*") { // that is -libjars, for the class path
				list = append(list, decoded)
			}
		}
		return list
	}
	entries, err := cache.Resolve(ctx, s.fs, specs("mapreduce.job.cache.files"), specs("mapreduce.job.cache.archives"))
	if err := cmp.Or(r.Err(), err); err != nil {
		return err
	}
	for _, e := range entries {
		resource, err := s.sharedResource(ctx, e)
		if err != nil {
			return err
		}
		if e.Archive && e.Name == filepath.Base(os.Getenv("JAVA_HOME")) {
			resource.Name = staging.BinaryFile
			s.manifest.Binary = resource
		} else {
			s.manifest.Cache = append(s.manifest.Cache, resource)
		}
	}
	if s.manifest.Binary.Name == "" {
		return errors.New("JAVA_HOME in yarn.app.mapreduce.am.env must name one of the job's -archives, " +
			"as ./bobbin does for bobbin.tgz#bobbin")
	}
	return nil
}

func (s *submission) leaveForMaster(ctx context.Context) error {
	credentials := s.user.WithSecrets(s.storeKeys(ctx)).Credentials()
	for name, secret := range newCredentials(s.user).Secrets {
		// Java's secret for the shuffle lasts from one master to the next, as recovered map output needs.
		if _, given := credentials.Secrets[name]; !given {
			credentials.SetSecret(name, secret)
		}
	}
	tokens, err := filepath.Abs(".master_tokens")
	files, filesErr := s.jobFiles()
	manifest, manifestErr := s.manifest.Encode()
	if err := cmp.Or(err, filesErr, manifestErr); err != nil {
		return err
	}
	files[staging.LocalManifest], files[tokens] = manifest, credentials.Bytes()
	for name, data := range files {
		_ = os.Remove(name) // a link into the node's cache, or nothing
		err = cmp.Or(err, os.WriteFile(name, data, 0o600))
	}
	return cmp.Or(err, os.Unsetenv("JAVA_HOME"), os.Setenv(umbilical.EnvTokenFile, tokens),
		os.Setenv(umbilical.EnvRole, umbilical.RoleMaster))
}
