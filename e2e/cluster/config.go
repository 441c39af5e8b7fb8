// Package cluster runs real Hadoop on one Linux machine, for tests and benchmarks.
//
// Every host has its own network, host name and disk, and no route out of the cluster. Hadoop's jars
// come from Maven Central and are cached. Starting a cluster needs root, a JDK, Maven, iproute2 and
// curl, and a secure one also needs MIT Kerberos.
package cluster

import (
	"fmt"
	"maps"
	"strings"
)

// Config describes a cluster. Clusters with different names can run side by side.
type Config struct {
	Name        string
	Version     string            // This is Hadoop's release.
	Protection  string            // Any of authentication, integrity and privacy turns Kerberos on.
	Strict      bool              // It needs Protection. Containers run as their users, web pages need a login, and there is a KMS.
	HA          bool              // There are two NameNodes, two ResourceManagers and ZooKeeper.
	Router      bool              // HDFS is a Router with two nameservices behind it.
	Fair        bool              // The fair scheduler replaces the capacity scheduler.
	History     bool              // There is a job history server.
	OneRack     bool              // Without this, n3 has a rack of its own.
	SmallDisks  bool              // Each NodeManager directory is small enough to fill.
	MostlyWaits bool              // Its tests mostly wait for timeouts, so they run beside other clusters'.
	Settings    map[string]string // These override all others.
}

const latest = "3.5.0"

// These are the named configurations. Each has the queue "default", which may take the whole cluster, and the
// queue "small", which holds an eighth of it: 3,072 MB unless the nodes' size is changed.
var (
	// Plain has no Kerberos and Hadoop's default intervals.
	Plain = Config{Name: "plain", Version: latest, History: true}

	// Bench is the cluster that the published figures come from.
	Bench = Config{Name: "bench", Version: latest, History: true, OneRack: true, Settings: map[string]string{
		"yarn.nodemanager.resource.memory-mb":  "4096",
		"yarn.nodemanager.resource.cpu-vcores": "2",
	}}

	// Faults notices failures within seconds, preempts, and enforces memory limits.
	Faults = Config{
		Name: "faults", Version: latest, SmallDisks: true, MostlyWaits: true, Settings: merged(quickExpiry, policing),
	}

	// HA fails over by itself and keeps applications running when it does.
	HA = Config{Name: "ha", Version: latest, HA: true, MostlyWaits: true}

	// Labelled can have nodes with the label "blue", aggregates logs, and has two resource types of its own.
	Labelled = Config{Name: "labelled", Version: latest, History: true, Settings: map[string]string{
		"yarn.node-labels.enabled":                                     "true",
		"yarn.node-labels.fs-store.root-dir":                           "file://${hadoop.tmp.dir}/node-labels",
		"yarn.log-aggregation-enable":                                  "true",
		capacity + "root.accessible-node-labels.blue.capacity":         "100",
		capacity + "root.default.accessible-node-labels":               "blue",
		capacity + "root.default.accessible-node-labels.blue.capacity": "100",
		capacity + "root.small.accessible-node-labels":                 " ",

		capacity + "resource-calculator":             "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator",
		"yarn.resource-types":                        "yarn.io/gpu,scratch",
		"yarn.resource-types.scratch.units":          "Mi",
		"yarn.nodemanager.resource-type.yarn.io/gpu": "1",
		"yarn.nodemanager.resource-type.scratch":     "8Gi",
	}}

	// Strict is set up as production sites are. It runs the latest release that the native library works with.
	Strict = Config{Name: "strict", Version: "3.4.2", Protection: "privacy", Strict: true, History: true}

	// Federated reaches HDFS through a Router, whose jar Maven Central has for this release.
	Federated = Config{Name: "router", Version: "3.4.2", Router: true}

	// Fair runs the fair scheduler.
	Fair = Config{Name: "fair", Version: latest, Fair: true}
)

// Secure is a Kerberized cluster at one level of protection, with the users alice and bob.
func Secure(protection string) Config {
	return Config{Name: protection, Version: latest, Protection: protection}
}

// Version is a plain cluster of another Hadoop release.
func Version(version string) Config {
	return Config{Name: "hadoop-" + version, Version: version}
}

// All lists the named configurations.
func All() []Config {
	return []Config{
		Plain, Bench, Faults, HA, Fair, Labelled, Strict, Federated,
		Secure("authentication"), Secure("integrity"), Secure("privacy"),
		Version("2.10.2"), Version("3.3.6"), Version("3.4.2"),
	}
}

// Named finds a configuration among All.
func Named(name string) (Config, error) {
	var names []string
	for _, config := range All() {
		if config.Name == name {
			return config, nil
		}
		names = append(names, config.Name)
	}
	return Config{}, fmt.Errorf("no configuration is named %q; there are %s", name, strings.Join(names, ", "))
}

// With returns a copy that has another name and more settings.
func (c Config) With(name string, settings map[string]string) Config {
	c.Name, c.Settings = name, merged(c.Settings, settings)
	return c
}

// HasShuffle reports whether the NodeManagers serve map output, which under Kerberos needs the native library.
func (c Config) HasShuffle() bool { return c.Protection == "" || c.Strict }

// Masters names the hosts of the NameNodes and ResourceManagers.
func (c Config) Masters() []string {
	if c.HA {
		return []string{Master, Master2}
	}
	return []string{Master}
}

func merged(layers ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return all
}
