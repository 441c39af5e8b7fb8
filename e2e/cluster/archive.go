package cluster

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// archiveClasses makes later JVMs of this Hadoop release start faster. Until the archive exists, each
// lists the classes that it loads. Task JVMs do not pass through our script, and start as on any cluster.
func (c *Cluster) archiveClasses() error {
	archive, lists := filepath.Join(c.Home, "classes.jsa"), filepath.Join(c.Home, "loaded")
	unlock, err := lock(c.Home+".lock", exclusive)
	if err != nil {
		return err
	}
	defer unlock()
	if exists(archive) || needsJava8(c.Version) {
		return nil
	}
	if err := c.loadJobClasses(); err != nil {
		return err
	}
	list := filepath.Join(c.Home, "classes.list")
	if err := mergeClassLists(lists, list); err != nil {
		return err
	}
	jars, err := os.ReadFile(filepath.Join(c.Home, "classpath"))
	if err != nil {
		return err
	}
	dump := exec.Command(filepath.Join(c.JavaHome, "bin", "java"), "-Xshare:dump", "-XX:+UseSerialGC",
		"-XX:SharedClassListFile="+list, "-XX:SharedArchiveFile="+archive+".new", "-cp", string(jars))
	if _, err := output(dump); err != nil {
		return err
	}
	return os.Rename(archive+".new", archive)
}

// loadJobClasses runs a job in Hadoop's local runner, as tests often do.
func (c *Cluster) loadJobClasses() error {
	_, err := output(c.Command(Client, "hadoop", "jar", c.ExamplesJar(), "wordcount", "-jt", "local",
		"file://"+c.path("conf", "racks"), "/tmp/warm-up"))
	return err
}

func mergeClassLists(dir, merged string) error {
	lists, err := filepath.Glob(filepath.Join(dir, "*"))
	if err != nil {
		return err
	}
	var classes []byte
	seen := map[string]bool{}
	for _, list := range lists {
		text, err := os.ReadFile(list)
		if err != nil {
			return err
		}
		for line := range strings.Lines(string(text)) {
			// A running JVM may have written half a line, and entries that start with @ are not classes.
			if !seen[line] && strings.HasSuffix(line, "\n") && !strings.ContainsAny(line, "@# ") {
				seen[line], classes = true, append(classes, line...)
			}
		}
	}
	return os.WriteFile(merged, classes, 0o644)
}
