package submit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/job/cache"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// Each name in these two lists stands for all the settings whose names begin so.
var (
	// clientSettings are used as soon as a session is opened, so no job can change them.
	clientSettings = []string{
		"bobbin.embedded.dir", KeySetting, "bobbin.kerberos.", "hadoop.security.authentication", "mapreduce.framework.name",
		stagingSetting, "yarn.resourcemanager.",
	}
	// applicationSettings shape the application, its master or its containers, so only the first job can change them.
	applicationSettings = []string{
		"bobbin.embedded.workers", "bobbin.session.", "bobbin.shuffle", "hadoop.rpc.protection", "mapreduce.shuffle.ssl.enabled",
		"mapreduce.job.acl-", "mapreduce.job.complete.cancel.delegation.tokens", "mapreduce.job.hdfs-servers",
		"mapreduce.job.priority", "mapreduce.job.queuename", "mapreduce.job.send-token-conf", "mapreduce.job.tags",
		"mapreduce.job.node-label-expression", "mapreduce.job.am.node-label-expression",
		"mapreduce.map.node-label-expression", "mapreduce.reduce.node-label-expression",
		"mapreduce.map.resource.", "mapreduce.reduce.resource.", "mapreduce.am.max-attempts", "yarn.app.mapreduce.am.",
	}
)

const giveItToTheClient = "give it to the client that opens the session, or run this job outside the session"

// admit starts the master for the first job, and refuses a later one that needs something which that did not.
func (s *Session) admit(ctx context.Context, job *submission) error {
	for name := range differences(job.conf, s.given, clientSettings) {
		return fixedSetting(name)
	}
	if plan.OnYARN(job.conf.Reader()) {
		user, err := s.user.Name()
		if err = cmp.Or(err, job.checkSizes(s.largest)); err != nil {
			return err
		}
		job.conf.Set("mapreduce.job.user.name", user)
	}
	first := false
	s.launching.Do(func() {
		defer close(s.launched)
		first, s.launchErr = true, s.launch(ctx, job)
	})
	switch {
	case first:
		return s.launchErr
	case errors.Is(s.launchErr, errClosed):
		return s.ended()
	case s.launchErr != nil:
		return fmt.Errorf("the session could not be started: %w", s.launchErr)
	}
	return cmp.Or(s.shareSettings(job), s.checkSameFiles(job), s.checkTokens(job))
}

// differences yields the names of the listed settings for which a and b have different values.
func differences(a, b *conf.Conf, list []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, c := range []*conf.Conf{a, b} {
			for name := range c.All() {
				listed := slices.ContainsFunc(list, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
				if listed && a.Get(name, "") != b.Get(name, "") && !yield(name) {
					return
				}
			}
		}
	}
}

func fixedSetting(name string) error {
	return fmt.Errorf("the job needs another value of %s, which is fixed for a whole session; %s", name, giveItToTheClient)
}

// shareSettings gives a job what the first job chose, unless this job or its user has asked for something else.
func (s *Session) shareSettings(job *submission) error {
	for _, name := range slices.Collect(differences(job.conf, s.conf, applicationSettings)) {
		if chosen := s.conf.Get(name, ""); job.conf.Get(name, "") != chosen {
			if job.conf.Reader().Asked(name) {
				return fixedSetting(name)
			}
			job.conf.Set(name, chosen)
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
			return fmt.Errorf("the job uses %s, for which its session has no delegation token; add it to the "+
				"setting mapreduce.job.hdfs-servers of the client that opens the session", resolved)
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
