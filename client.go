package bobbin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/bobbin-mr/bobbin/internal/client/console"
	"github.com/bobbin-mr/bobbin/internal/client/result"
	"github.com/bobbin-mr/bobbin/internal/client/submit"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/job/plan"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

// Options configure a [Client]. With none, it uses the cluster that HADOOP_CONF_DIR describes, or else this machine.
type Options struct {
	ConfDir   string            // This directory holds the site files. The default is HADOOP_CONF_DIR.
	ConfFiles []string          // These are read after the site files, as with -conf.
	Settings  map[string]string // These outrank all files, as -D does.
	Files     []string          // Every job gets these, as with -files; see [Job.AddFile].
	Archives  []string          // Every job gets these, as with -archives.

	// Progress receives each job's progress, warnings and counters, and shows them live if it is a terminal. Nil is silent.
	Progress io.Writer

	_ struct{} // This forces literals to name their fields, so that more can be added.
}

// ParseOptions takes Hadoop's generic options off the front of a command line, and returns the rest.
func ParseOptions(args []string) (Options, []string, error) {
	g, rest, err := conf.ParseGeneric(args)
	if err != nil {
		return Options{}, nil, err
	}
	o := Options{ConfFiles: g.ConfFiles, Files: g.Files, Archives: g.Archives, Settings: map[string]string{}}
	g.ConfFiles = nil
	given := conf.New() // A Conf resolves -fs, -jt and deprecated names, so that the last value given wins.
	if err := g.Apply(given); err != nil {
		return Options{}, nil, err
	}
	for name := range given.All() {
		if given.IsSet(name) {
			o.Settings[name], _ = given.Raw(name)
		}
	}
	return o, rest, nil
}

// A Client runs jobs, any number at once: on YARN if mapreduce.framework.name is yarn, and otherwise
// embedded, in child processes on this machine. It is safe for concurrent use.
type Client struct {
	conf            *conf.Conf
	user            *login.User
	fs              *fs.FS
	console         *console.Console
	files, archives []string
	results         *result.File // It is nil unless the program's user has asked for one.
	run             *submit.Run
	standIn         submit.StandIn         // It is nil except in package bobbintest.
	detached        atomic.Pointer[Handle] // RunOrDetach has left this job running.

	sessions sync.Map        // The keys are the clients of the open sessions.
	session  *submit.Session // This and the next are set only by Session.
	parent   *Client
}

// NewClient reads the configuration. It connects to nothing until that is needed.
func NewClient(ctx context.Context, o Options) (*Client, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c, err := conf.Load(cmp.Or(o.ConfDir, conf.Dir()))
	if err != nil {
		return nil, err
	}
	generic := conf.Generic{ConfFiles: o.ConfFiles}
	for _, name := range slices.Sorted(maps.Keys(o.Settings)) {
		generic.Settings = append(generic.Settings, conf.Setting{Key: name, Value: o.Settings[name]})
	}
	if err := generic.Apply(c); err != nil {
		return nil, err
	}
	results := result.FileOf(ctx)
	if results != nil {
		c.Unset(result.FileSetting) // It is taken care of, so no job need refuse it.
	}
	user, err := login.Current(c)
	if err != nil {
		return nil, err
	}
	return &Client{
		conf: c, user: user, fs: fs.New(c, user), console: console.New(o.Progress),
		files: slices.Clone(o.Files), archives: slices.Clone(o.Archives), results: results, run: new(submit.Run),
		standIn: submit.StandInOf(ctx),
	}, nil
}

// Close releases the client's connections. Jobs that it has started go on, and their handles still work.
// But it ends the client's session, and those opened from it, which kills their unfinished jobs.
func (c *Client) Close() (err error) {
	if c.parent != nil {
		return c.closeSession()
	}
	for s := range c.sessions.Range {
		err = errors.Join(err, s.(*Client).Close())
	}
	c.fs.Close()
	return err
}

// Setting returns a setting's value, with its variables expanded, and whether it has one.
func (c *Client) Setting(name string) (string, bool) { return c.conf.Lookup(name) }

func (c *Client) checkAttached() error {
	if h := c.detached.Load(); h != nil {
		return fmt.Errorf("the program goes on after RunOrDetach has left %s running; unset %s, or have it call Run",
			h.ID(), submit.DetachSetting)
	}
	return nil
}

func (c *Client) newEnv() *Env {
	return &Env{plan: &plan.Env{Conf: c.conf.Clone(), FS: c.fs, Warn: c.console.Warn}}
}
