package cluster

import (
	"bytes"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed files
var files embed.FS

func embedded(name string) []byte {
	content, err := files.ReadFile("files/" + name)
	if err != nil {
		panic(err)
	}
	return content
}

// StreamingJar is the path of Hadoop's own Streaming jar.
func (c *Cluster) StreamingJar() string { return filepath.Join(c.Home, "hadoop-streaming.jar") }

// ExamplesJar is the path of the jar with Hadoop's wordcount, teragen, terasort and teravalidate.
func (c *Cluster) ExamplesJar() string { return filepath.Join(c.Home, "hadoop-mapreduce-examples.jar") }

func cacheDir(name string) (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "bobbin-e2e", name), err
}

// install puts a Hadoop release and the Java that it needs in the cache, unless they are there already.
func (c Config) install() (home, javaHome string, err error) {
	version := c.Version
	if c.Strict { // Its users cannot enter root's home.
		home = "/var/cache/bobbin-e2e/hadoop-" + version
	} else if home, err = cacheDir("hadoop-" + version); err != nil {
		return "", "", err
	}
	unlock, err := lock(home+".lock", exclusive)
	if err != nil {
		return "", "", err
	}
	defer unlock()
	if !exists(filepath.Join(home, "classpath")) {
		fmt.Fprintf(os.Stderr, "cluster: fetching Hadoop %s into %s\n", version, home)
		if err := c.fetchHadoop(home); err != nil {
			return "", "", err
		}
	}
	if err := installScripts(home); err != nil {
		return "", "", err
	}
	if javaHome, err = findJava(version); err == nil && c.Strict {
		err = installStrict(home, javaHome)
	}
	if err == nil && c.Router {
		err = installRouter(home, version)
	}
	return home, javaHome, err
}

func (c Config) fetchHadoop(home string) error {
	// The HDFS daemons want their web directories to exist, though the jar has none.
	err := makeDirs(home, "bin", "loaded", "web/webapps/hdfs", "web/webapps/datanode", "web/webapps/static")
	if err != nil {
		return err
	}
	pom := bytes.ReplaceAll(embedded("pom.xml"), []byte("${hadoop.version}"), []byte(c.Version))
	if err := os.WriteFile(filepath.Join(home, "pom.xml"), pom, 0o644); err != nil {
		return err
	}
	goals := [][]string{{"dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=lib",
		fmt.Sprint("-Dkms=", c.Strict),
		"-DexcludeArtifactIds=slf4j-log4j12"}} // A second logging back end would draw a warning at every start.
	for _, tool := range []string{"streaming", "mapreduce-examples"} {
		artifact := "-Dartifact=org.apache.hadoop:hadoop-" + tool + ":" + toolVersion(tool, c.Version)
		goals = append(goals, []string{"dependency:copy", artifact, "-Dmdep.stripVersion", "-DoutputDirectory=."})
	}
	for _, goal := range goals {
		if err := maven(home, goal...); err != nil {
			return err
		}
	}
	jars, err := filepath.Glob(filepath.Join(home, "lib", "*.jar"))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(home, "classpath"), []byte(strings.Join(jars, ":")), 0o644)
}

func maven(dir string, args ...string) error {
	cmd := exec.Command("mvn", append([]string{"-B", "-q"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "MAVEN_OPTS=-XX:TieredStopAtLevel=1 "+os.Getenv("MAVEN_OPTS"))
	return runAll(cmd)
}

// toolVersion picks the nearest release of a tool's jar that can be fetched and runs on the given Hadoop.
func toolVersion(tool, version string) string {
	switch {
	case version == "3.5.0":
		return "3.4.2"
	case version == "3.3.6" && tool == "streaming":
		return "2.10.2"
	}
	return version
}

// installScripts replaces the scripts by renaming, since another cluster may be running them.
func installScripts(home string) error {
	for _, name := range []string{"hadoop", "hdfs", "mapred", "yarn"} {
		script := filepath.Join(home, "bin", name)
		if err := os.WriteFile(script+".new", embedded("hadoop.sh"), 0o755); err != nil {
			return err
		}
		if err := os.Rename(script+".new", script); err != nil {
			return err
		}
	}
	return nil
}

func needsJava8(version string) bool { return strings.HasPrefix(version, "2.") }

func findJava(version string) (home string, err error) {
	if needsJava8(version) {
		return findJava8()
	}
	java, err := exec.LookPath("java")
	if err != nil {
		return "", err
	}
	java, err = filepath.EvalSymlinks(java)
	return filepath.Dir(filepath.Dir(java)), err
}

func findJava8() (home string, err error) {
	if home = os.Getenv("JAVA8_HOME"); home != "" {
		return home, nil
	}
	if home, err = cacheDir("java8"); err != nil || exists(filepath.Join(home, "bin", "java")) {
		return home, err
	}
	if _, err := output(exec.Command("micromamba", "create", "-y", "-q", "-p", home, "-c", "conda-forge", "openjdk=8")); err != nil {
		return "", fmt.Errorf("a cluster of Hadoop 2 needs Java 8: set JAVA8_HOME or install micromamba: %w", err)
	}
	return home, nil
}
