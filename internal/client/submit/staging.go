package submit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin-mr/bobbin/internal/client/programs"
	"github.com/bobbin-mr/bobbin/internal/job/cache"
	"github.com/bobbin-mr/bobbin/internal/job/staging"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
	"github.com/bobbin-mr/bobbin/yarnrpc"
)

const stagingSetting = "yarn.app.mapreduce.am.staging-dir"

// stagingRoot returns the user's own directory for staged jobs, which it makes, or makes private, if need be.
func (s *submission) stagingRoot(ctx context.Context, user string) (string, error) {
	root, err := s.fs.Qualify(fs.Join(s.conf.Reader().String(stagingSetting, "/tmp/hadoop-yarn/staging"), user, ".staging"))
	if err != nil {
		return "", err
	}
	if s.fs.Bucket(root) != nil {
		return "", fmt.Errorf("the staging directory %s is in an object store; set %s to one in HDFS", root, stagingSetting)
	}
	info, err := s.fs.Stat(ctx, root)
	switch {
	case errors.Is(err, os.ErrNotExist):
		err = s.fs.MkdirAll(ctx, root, 0o700)
	case err != nil:
	case info.Owner != user:
		err = fmt.Errorf("%s belongs to %s, not to %s", root, info.Owner, user)
	case info.Perm.Perm() != 0o700:
		err = s.fs.Chmod(ctx, root, 0o700)
	}
	if err == nil && (info.Encrypted || !info.IsDir) {
		err = s.fs.CheckKey(ctx, root)
	}
	if err != nil {
		return "", fmt.Errorf("the staging directory (%s): %w", stagingSetting, err)
	}
	return root, nil
}

// writeStagingDir fills the job's staging directory, and returns how to launch the master.
func (s *submission) writeStagingDir(ctx context.Context, binary string, replication int) (launch yarnrpc.Launch, err error) {
	if err := s.fs.MkdirAll(ctx, s.manifest.Dir, 0o700); err != nil {
		return launch, err
	}
	files, err := s.jobFiles()
	if err != nil {
		return launch, err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	group.Go(func() (err error) {
		s.manifest.Binary, err = s.stageProgram(groupCtx, binary, replication)
		return err
	})
	s.manifest.Cache = make([]staging.Resource, len(s.cache))
	for i, e := range s.cache {
		group.Go(func() (err error) {
			s.manifest.Cache[i], err = s.stageEntry(groupCtx, e, fs.Join(s.manifest.Dir, "files", fmt.Sprint(i)), replication)
			return err
		})
	}
	for name, data := range files {
		group.Go(func() error {
			return s.fs.WriteFile(groupCtx, s.staged(name), data, fs.CreateOptions{Perm: 0o644, Replication: replication})
		})
	}
	if err := group.Wait(); err != nil {
		return launch, err
	}

	// The manifest comes last, because it holds the others' times.
	data, err := s.manifest.Encode()
	if err != nil {
		return launch, err
	}
	err = s.fs.WriteFile(ctx, s.staged(staging.LocalManifest), data, fs.CreateOptions{Perm: 0o600, Replication: replication})
	if err != nil {
		return launch, err
	}
	return s.masterLaunch(ctx, files[staging.LocalConf])
}

// masterLaunch leaves it to the master to fetch the splits and the manifest.
func (s *submission) masterLaunch(ctx context.Context, xml []byte) (yarnrpc.Launch, error) {
	resources := append([]staging.Resource{s.manifest.Binary}, s.manifest.Cache...)
	credentials, packed := staging.PackConf(s.credentials, xml)
	if !packed {
		r, err := s.ownResource(ctx, staging.LocalConf, s.staged(staging.LocalConf))
		if err != nil {
			return yarnrpc.Launch{}, err
		}
		resources = append(resources, r)
	}
	return staging.Launch(s.conf, resources, credentials), nil
}

// staged is the path of the file that a container knows by the given name.
func (s *submission) staged(name string) string { return fs.Join(s.manifest.Dir, path.Base(name)) }

func (s *submission) stageProgram(ctx context.Context, binary string, replication int) (staging.Resource, error) {
	job := s.manifest.Job.String()
	store := programs.Store{
		Files: s.fs, Root: strings.TrimSuffix(s.manifest.Dir, "/"+job), Job: job, Replication: replication, Warn: s.console.Warn,
	}
	program, err := store.Use(ctx, binary)
	if err != nil {
		return staging.Resource{}, err
	}
	return s.resource(staging.BinaryFile, program, yarnrpc.Private)
}

// stageEntry copies a local file into dir. It may hold a password, so no copy of it outlives the job.
// It copies an object too, since a node may lack the library or the keys to fetch that.
func (s *submission) stageEntry(ctx context.Context, e cache.Entry, dir string, replication int) (staging.Resource, error) {
	if scheme, _, _ := fs.Split(e.Source.Path); scheme != "file" && s.fs.Bucket(e.Source.Path) == nil {
		return s.sharedResource(ctx, e)
	}
	to := fs.Join(dir, fs.Base(e.Source.Path))
	if err := cache.Copy(ctx, s.fs, e.Source, to, replication); err != nil {
		return staging.Resource{}, err
	}
	r, err := s.ownResource(ctx, e.Name, to)
	r.Archive = e.Archive
	return r, err
}

// ownResource describes a file that the nodes delete when the job ends.
func (s *submission) ownResource(ctx context.Context, name, path string) (staging.Resource, error) {
	info, err := s.fs.Stat(ctx, path)
	if err != nil {
		return staging.Resource{}, err
	}
	return s.resource(name, info, yarnrpc.ApplicationOnly)
}

// sharedResource describes an entry that the nodes fetch from where it is, and keep for later jobs.
func (s *submission) sharedResource(ctx context.Context, e cache.Entry) (staging.Resource, error) {
	r, err := s.resource(e.Name, e.Source, yarnrpc.Private)
	r.Archive = e.Archive
	switch {
	case err != nil:
	// A directory's time does not follow the files below it, so a node would keep a stale copy.
	case e.Source.IsDir, strings.HasPrefix(e.Source.Path, s.manifest.Dir+"/"):
		r.Visibility = yarnrpc.ApplicationOnly
	case s.isPublic(ctx, r.Path):
		r.Visibility = yarnrpc.Public
	}
	return r, err
}

// isPublic applies Hadoop's rule: all may read the file and enter the directories above it, and it is not encrypted.
func (s *submission) isPublic(ctx context.Context, file string) bool {
	scheme, authority, name := fs.Split(file)
	for needed := os.FileMode(0o004); scheme == "hdfs"; name, needed = path.Dir(name), 0o001 {
		info, err := s.fs.Stat(ctx, "hdfs://"+authority+name)
		if err != nil || info.Encrypted || info.Perm&needed == 0 {
			return false
		}
		if name == "/" {
			return true
		}
	}
	return false
}

// resource notes the path, size and time by which a NodeManager will know a file.
func (s *submission) resource(name string, file fs.Info, visibility yarnrpc.Visibility) (staging.Resource, error) {
	resolved, err := s.fs.Resolve(file.Path) // A NodeManager may not have the viewfs mount table.
	return staging.Resource{Name: name, Path: resolved, Size: file.Size, ModTime: file.ModTime, Visibility: visibility}, err
}
