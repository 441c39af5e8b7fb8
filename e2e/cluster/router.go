package cluster

import (
	"fmt"
	"os/exec"
	"path/filepath"
)

// routerSettings put the Router where other clusters have their NameNode. Only mounted paths exist.
func (c *Cluster) routerSettings() map[string]string {
	const router, server = "dfs.federation.router.", "org.apache.hadoop.hdfs.server.federation."
	master := FullName(Master)
	settings := map[string]string{
		"dfs.nameservices":   "one,two",
		"dfs.nameservice.id": "${nameservice}",
		"dfs.ls.limit":       "5", // Short listings take several pages, which the Router must join.

		router + "rpc-address":                  master + ":8020",
		router + "admin-address":                master + ":8111",
		router + "http.enable":                  "false",
		router + "safemode.enable":              "false",
		router + "default.nameservice.enable":   "false",
		router + "monitor.namenode":             "one,two",
		router + "monitor.localnamenode.enable": "false",
		router + "heartbeat.interval":           "1000",
		router + "cache.ttl":                    "1000",
		router + "file.resolver.client.class":   server + "resolver.MultipleDestinationMountTableResolver",
		router + "store.driver.class":           server + "store.driver.impl.StateStoreFileImpl",
		router + "store.driver.file.directory":  c.path("disk", "router"),
	}
	for i, name := range []string{"one", "two"} {
		settings["dfs.namenode.rpc-address."+name] = fmt.Sprint(master, ":", 8021+i)
		settings["dfs.namenode.http-address."+name] = fmt.Sprint(master, ":", 9871+i)
		settings["dfs.namenode.name.dir."+name] = c.path("disk", "dfs", name)
	}
	return settings
}

// installRouter keeps the Router's jars apart, since other clusters share the release's class path.
func installRouter(home, version string) error {
	dir := filepath.Join(home, "router")
	if err := makeDirs(dir, "."); err != nil {
		return err
	}
	for _, artifact := range []string{"hadoop-federation-balance", "hadoop-hdfs-rbf"} {
		if exists(filepath.Join(dir, artifact+".jar")) {
			continue
		}
		err := maven(dir, "dependency:copy", "-Dartifact=org.apache.hadoop:"+artifact+":"+version,
			"-Dmdep.stripVersion", "-DoutputDirectory=.")
		if err != nil {
			return err
		}
	}
	return nil
}

// startRouter mounts /tmp from the first nameservice and /user from the second. Each directory of /spread is in both,
// and each file there is in the one that its path hashes to.
func (c *Cluster) startRouter() error {
	for _, name := range []string{"one", "two"} {
		format := c.Command(Master, "hdfs", "namenode", "-format", "-force", "-clusterId", "both")
		format.Env = append(format.Env, "HADOOP_OPTS=-Dnameservice="+name)
		if err := runAll(format); err != nil {
			return err
		}
	}
	for _, role := range []Role{NameNode, NameNodeTwo, Router} {
		if err := c.Start(Master, role); err != nil {
			return err
		}
	}
	mount := func(args ...string) *exec.Cmd {
		return c.Superuser("hdfs", append([]string{"dfsrouteradmin", "-add"}, args...)...)
	}
	err := runAll(
		mount("/tmp", "one", "/tmp"), mount("/user", "two", "/homes"),
		mount("/spread", "one,two", "/spread", "-order", "HASH_ALL"))
	if err != nil {
		return err
	}
	return poll("the Router to serve its mounts", func() (bool, error) {
		return runAll(c.Superuser("hdfs", "dfs", "-mkdir", "-p", "/user/root", "/spread/ready")) == nil, nil
	})
}
