package submit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/job/cache"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// sessionSettings shape the application, its master or its containers, so no job of a session can change them.
// Each stands for all the settings whose names begin so.
var sessionSettings = []string{
	"bobbin.embedded.", KeySetting, "bobbin.kerberos.", "bobbin.session.", "bobbin.shuffle",
	"hadoop.rpc.protection", "hadoop.security.authentication",
	"mapreduce.am.max-attempts", "mapreduce.framework.name", "mapreduce.shuffle.ssl.enabled",
	"mapreduce.job.acl-", "mapreduce.job.complete.cancel.delegation.tokens", "mapreduce.job.hdfs-servers",
	"mapreduce.job.priority", "mapreduce.job.queuename", "mapreduce.job.send-token-conf", "mapreduce.job.tags",
	"mapreduce.job.node-label-expression", "mapreduce.job.am.node-label-expression",
	"mapreduce.map.node-label-expression", "mapreduce.reduce.node-label-expression",
	"mapreduce.map.resource.", "mapreduce.reduce.resource.",
	"yarn.app.mapreduce.am.", "yarn.resourcemanager.",
}

const giveItToTheClient = "give it to the client that opens the session, or run this job outside the session"

// admit refuses a job that needs something which the session was not started with.
func (s *Session) admit(job *submission) error {
	if y, ok := s.host.(*onYARN); ok {
		if err := job.checkSizes(y.largest); err != nil {
			return err
		}
	}
	return cmp.Or(s.checkSameSettings(job), s.checkSameFiles(job), s.checkTokens(job))
}

func (s *Session) checkSameSettings(job *submission) error {
	for _, c := range []*conf.Conf{job.conf, s.given} {
		for name := range c.All() {
			if !slices.ContainsFunc(sessionSettings, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
				continue
			}
			if job.conf.Get(name, "") != s.given.Get(name, "") {
				return fmt.Errorf("the job changes %s, which is fixed for a whole session; %s", name, giveItToTheClient)
			}
		}
	}
	own, wanted := s.settings.Runtimes, job.settings.Runtimes
	if !maps.Equal(own.Map, wanted.Map) || !maps.Equal(own.Reduce, wanted.Reduce) {
		return fmt.Errorf("the job chooses its containers' runtime (in mapreduce.map.env or mapreduce.reduce.env), "+
			"which is fixed for a whole session; %s", giveItToTheClient)
	}
	return nil
}

func (s *Session) checkSameFiles(job *submission) error {
	for _, wanted := range job.cache {
		at := slices.IndexFunc(s.cache, func(e cache.Entry) bool {
			return e.Name == wanted.Name && e.Archive == wanted.Archive && e.Source.Path == wanted.Source.Path
		})
		if at < 0 {
			return fmt.Errorf("the job ships %s, but a session's containers get their files when they start; %s",
				wanted.Source.Path, giveItToTheClient)
		}
		if shipped := s.cache[at].Source; shipped.Size != wanted.Source.Size || !shipped.ModTime.Equal(wanted.Source.ModTime) {
			return fmt.Errorf("%s has changed since the session shipped it; pass what changes in the job's parameters", shipped.Path)
		}
	}
	return nil
}

// checkTokens refuses a job on a secure HDFS for which the session's containers have no token.
func (s *Session) checkTokens(job *submission) error {
	if !s.user.Secure() {
		return nil
	}
	covered := slices.Concat(s.sitePaths(), s.paths(), []string{s.manifest.Dir})
	for _, path := range job.paths() {
		given, resolved := roots(job.fs, path)
		if strings.HasPrefix(resolved, "hdfs:") && !slices.ContainsFunc(covered, func(other string) bool {
			otherGiven, otherResolved := roots(job.fs, other)
			return given == otherGiven || resolved == otherResolved
		}) {
			return fmt.Errorf("the job uses %s, for which its session has no delegation token; add it to mapreduce.job.hdfs-servers, and %s",
				resolved, giveItToTheClient)
		}
	}
	return nil
}

// roots names the file system of a path, as it is written and once a viewfs link has been followed.
func roots(files *fs.FS, path string) (given, resolved string) {
	root := func(path string, _ error) string { // A bad path has been refused before.
		scheme, authority, _ := fs.Split(path)
		return scheme + "://" + authority
	}
	return root(files.Qualify(path)), root(files.Resolve(path))
}
