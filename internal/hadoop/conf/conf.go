// Package conf reads and writes configuration as Hadoop does: the site files,
// variables, final settings, old names and the generic command-line options.
package conf

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A value that no file has set comes from one of these sources.
const (
	sourceDefault     = "the built-in defaults"
	sourceProgram     = "the program"
	sourceCommandLine = "the command line"
)

// A Conf is a set of settings. It is safe for concurrent use.
// Every method accepts a deprecated name in place of the current one.
type Conf struct {
	mu      sync.RWMutex
	entries map[string]entry
}

type entry struct {
	value    string
	source   string
	present  bool // It is false if a file marked the name final without giving a value.
	final    bool // Later files cannot change it.
	site     bool // The value came from a site file, so no job asked for it.
	explicit bool // The value came from Set, which outranks every file.
}

// New returns a Conf that holds only the built-in defaults.
func New() *Conf {
	return &Conf{entries: map[string]entry{}}
}

// siteFiles is in the order in which Hadoop's job client loads them.
var siteFiles = []string{"core-site.xml", "mapred-site.xml", "yarn-site.xml", "hdfs-site.xml"}

// Load reads those of the four site files that dir holds. An empty dir gives the defaults.
func Load(dir string) (*Conf, error) {
	c := New()
	if dir == "" {
		return c, nil
	}
	if _, err := os.ReadDir(dir); err != nil {
		return nil, fmt.Errorf("cannot read Hadoop's configuration directory (HADOOP_CONF_DIR): %w", err)
	}
	c.addHDPVersion()
	for _, name := range siteFiles {
		file := filepath.Join(dir, name)
		if _, err := os.Lstat(file); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := c.AddFile(file); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// Dir returns the configuration directory that the environment names, or "" if it names none.
func Dir() string {
	for _, name := range []string{"HADOOP_CONF_DIR", "YARN_CONF_DIR"} {
		if dir := os.Getenv(name); dir != "" {
			return dir
		}
	}
	for _, name := range []string{"HADOOP_HOME", "HADOOP_PREFIX"} {
		home := os.Getenv(name)
		if home == "" {
			continue
		}
		for _, dir := range []string{filepath.Join(home, "etc", "hadoop"), filepath.Join(home, "conf")} {
			if _, err := os.Stat(filepath.Join(dir, "core-site.xml")); err == nil {
				return dir
			}
		}
	}
	return ""
}

// Set gives key a value that outranks every file, final or not, as in Hadoop.
func (c *Conf) Set(key, value string) { c.set(key, value, sourceProgram) }

func (c *Conf) set(key, value, source string) {
	key = currentName(key)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries[key] = entry{value: value, source: source, present: true, final: c.entries[key].final, explicit: true}
}

// Unset returns key to its built-in default, if it has one.
func (c *Conf) Unset(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.entries, currentName(key))
}

// merge applies the properties of one file.
func (c *Conf) merge(properties []property) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range properties {
		key := currentName(p.name)
		e := c.entries[key]
		if p.present && !e.final && !e.explicit {
			e.site = p.site || e.site && e.value == p.value // A launcher may repeat the site's values in its own file.
			e.value, e.source, e.present = p.value, p.source, true
		}
		e.final = e.final || p.final
		c.entries[key] = e
	}
}

func (c *Conf) find(key string) (entry, bool) {
	key = currentName(key)
	c.mu.RLock()
	e := c.entries[key]
	c.mu.RUnlock()
	if e.present {
		return e, true
	}
	if value, ok := defaults()[key]; ok {
		return entry{value: value, source: sourceDefault}, true
	}
	return entry{}, false
}

// Raw returns the value of key with its variables left in.
func (c *Conf) Raw(key string) (string, bool) {
	e, ok := c.find(key)
	return e.value, ok
}

// Lookup returns the value of key with its variables expanded. The value is not trimmed.
// Variables that refer to each other in a circle stay as they are; a Reader reports them.
func (c *Conf) Lookup(key string) (string, bool) {
	raw, ok := c.Raw(key)
	value, _ := c.expand(raw)
	return value, ok
}

// Get is Lookup with a default.
func (c *Conf) Get(key, def string) string {
	if value, ok := c.Lookup(key); ok {
		return value
	}
	return def
}

// IsSet reports whether anything but the built-in defaults gives key a value.
func (c *Conf) IsSet(key string) bool {
	e, _ := c.find(key)
	return e.present
}

// Source says where the value of key came from, in words that can follow "from":
// a file's path, "the command line", "the program" or "the built-in defaults".
// It is "" for a key without a value.
func (c *Conf) Source(key string) string {
	e, _ := c.find(key)
	return e.source
}

// FromSite reports whether the value of key is that of a site file, which holds for every job of the cluster.
// The answer is the same after a trip through job.xml.
func (c *Conf) FromSite(key string) bool {
	e, _ := c.find(key)
	return e.site
}

// Clone returns an independent copy.
func (c *Conf) Clone() *Conf {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return &Conf{entries: maps.Clone(c.entries)}
}

// All yields every setting, defaults included, sorted by name and expanded.
// The loop may change c.
func (c *Conf) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		c.mu.RLock()
		keys := slices.Collect(maps.Keys(c.entries))
		c.mu.RUnlock()
		keys = slices.AppendSeq(keys, maps.Keys(defaults()))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			if value, ok := c.Lookup(key); ok && !yield(key, value) {
				return
			}
		}
	}
}

func currentName(key string) string {
	key = strings.TrimSpace(key)
	if name, ok := renamed[key]; ok {
		return name
	}
	return key
}
