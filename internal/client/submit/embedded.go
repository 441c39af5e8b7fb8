package submit

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/job/cache"
	"github.com/bobbin-mr/bobbin/internal/job/staging"
	"github.com/bobbin-mr/bobbin/internal/job/umbilical"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

const tokenFile = "container_tokens"

// embedded is a master that runs as a child of this process, in a directory laid out like a container.
type embedded struct {
	*submission
	dir      string
	process  *exec.Cmd
	lifeline io.WriteCloser // the master's standard input; the master ends when this closes, as it does if we die
	address  *os.File
	exited   chan struct{}

	dropTokens func()
}

func (s *submission) launchEmbedded(ctx context.Context) (_ host, err error) {
	e := &embedded{submission: s, exited: make(chan struct{})}
	if !s.manifest.Session { // A session has had these since it was opened.
		err = s.nameEmbedded()
	}
	if _, _, e.dir = fs.Split(s.manifest.Dir); err == nil {
		err = os.Mkdir(e.dir, 0o700)
	}
	if s.manifest.Session && errors.Is(err, os.ErrExist) { // The program has used a temporary directory already.
		err = os.Chmod(e.dir, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, chooseScratchDir)
	}
	err = e.writeStagingDir(ctx)
	if e.dropTokens = e.keepTokens(); err == nil {
		err = e.start()
	}
	if err != nil {
		e.dropTokens()
		return nil, errors.Join(err, os.RemoveAll(e.dir))
	}
	return e, nil
}

const chooseScratchDir = "set bobbin.embedded.dir to a directory for the job's scratch files"

// nameEmbedded chooses the job's id and its directory, which it does not make.
func (s *submission) nameEmbedded() error {
	parent, err := filepath.Abs(s.conf.Reader().String("bobbin.embedded.dir", os.TempDir()))
	if err == nil && strings.Contains(parent, ",") {
		err = fmt.Errorf("%s has a comma, which separates local directories", parent)
	}
	s.manifest.Job, s.manifest.Dir = ids.RandomJob(), "file:"+filepath.Join(parent, "bobbin-"+strings.ToLower(rand.Text()[:12]))
	return err
}

// keepTokens renews the job's delegation tokens until drop is called, which cancels them.
func (e *embedded) keepTokens() (drop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := e.fs.KeepTokens(ctx); err != nil {
			e.console.Warn(err.Error())
		}
	}()
	return func() {
		cancel()
		<-done
	}
}

func (e *embedded) writeStagingDir(ctx context.Context) error {
	renewer, _ := e.user.Name() // a job on local files needs no login, and any other has reported its lack
	var later []string
	if e.manifest.Session && renewer != "" {
		later = e.sitePaths()
	}
	if err := e.addTokens(ctx, renewer, later...); err != nil {
		return err
	}
	for _, entry := range e.cache {
		if err := cache.Install(ctx, e.fs, entry, e.dir); err != nil {
			return err
		}
		e.manifest.Cache = append(e.manifest.Cache, staging.Resource{Name: entry.Name, Path: entry.Source.Path, Archive: entry.Archive})
	}
	files, err := e.jobFiles()
	if err != nil {
		return err
	}
	files[staging.LocalManifest], err = e.manifest.Encode()
	files[tokenFile] = e.credentials.Bytes()
	for name, data := range files {
		path := filepath.Join(e.dir, name)
		err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600))
	}
	return err
}

func (e *embedded) start() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var announce *os.File
	if e.address, announce, err = os.Pipe(); err != nil {
		return err
	}
	defer func() { _ = announce.Close() }()
	e.process = exec.Command(self)
	e.process.Dir, e.process.Stdout, e.process.Stderr = e.dir, os.Stdout, os.Stderr
	e.process.ExtraFiles = []*os.File{announce}
	if e.key.local != nil { // A master that outlives its client is still tidying up, so it holds the lock too.
		e.process.ExtraFiles = append(e.process.ExtraFiles, e.key.local.file)
	}
	e.process.Env = append(e.process.Environ(),
		umbilical.EnvRole+"="+umbilical.RoleEmbeddedMaster,
		umbilical.EnvTokenFile+"="+filepath.Join(e.dir, tokenFile),
		umbilical.EnvLocalDirs+"="+e.dir,
	)
	if e.lifeline, err = e.process.StdinPipe(); err == nil {
		err = e.process.Start()
	}
	if err != nil {
		return errors.Join(err, e.address.Close())
	}
	go func() {
		_ = e.process.Wait() // ProcessState says the same
		close(e.exited)
	}()
	return nil
}

func (e *embedded) observe(_ context.Context, report func(sighting)) {
	line, err := bufio.NewReader(e.address).ReadString('\n')
	// The master waits to be asked for its report, so a connection that has failed must be tried again.
	for running := err == nil; running; {
		report(sighting{address: strings.TrimSpace(line)})
		select {
		case <-e.exited:
			running = false
		case <-time.After(time.Second):
		}
	}
	<-e.exited
	report(sighting{final: &umbilical.Report{
		Outcome:     umbilical.Failed,
		Diagnostics: fmt.Sprintf("its master ended without a report (%v)", e.process.ProcessState),
	}})
}

func (e *embedded) forceKill(context.Context) error {
	_, _ = e.lifeline.Write([]byte{0}) // the master may have just exited
	e.awaitExit()
	return nil
}

func (e *embedded) awaitExit() {
	select {
	case <-e.exited:
	case <-time.After(masterGrace):
		_ = e.process.Process.Kill() // it may have just exited
		<-e.exited
	}
}

func (e *embedded) release(ctx context.Context, final *umbilical.Report, tidy bool) {
	_ = e.lifeline.Close()
	e.awaitExit()
	_ = e.address.Close()
	e.dropTokens()
	if !tidy {
		e.endOutput(ctx, final)
	}
	if err := os.RemoveAll(e.dir); err != nil {
		e.console.Warn("removing the job's scratch files: " + err.Error())
	}
}
