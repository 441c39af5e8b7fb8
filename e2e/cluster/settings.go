package cluster

import (
	"fmt"
	"strings"
)

const capacity = "yarn.scheduler.capacity."

var quickExpiry = map[string]string{
	"yarn.nm.liveness-monitor.expiry-interval-ms":                        "12000",
	"yarn.am.liveness-monitor.expiry-interval-ms":                        "12000",
	"yarn.resourcemanager.am-rm-tokens.master-key-rolling-interval-secs": "40", // This must be longer than three expiries.
	"dfs.heartbeat.interval":                                             "1",
	"dfs.namenode.heartbeat.recheck-interval":                            "2000",
	"dfs.client.socket-timeout":                                          "8000",
	"dfs.datanode.socket.write.timeout":                                  "8000",
}

var policing = map[string]string{
	"yarn.nodemanager.resource.memory.enforced":                                   "false", // Otherwise the poll kills nothing.
	"yarn.nodemanager.container-monitor.interval-ms":                              "1000",
	"yarn.resourcemanager.scheduler.monitor.enable":                               "true",
	"yarn.resourcemanager.monitor.capacity.preemption.monitoring_interval":        "1000",
	"yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill":       "5000",
	"yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round": "1",
	"yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor": "1",
	"yarn.resourcemanager.monitor.capacity.preemption.max_ignored_over_capacity":  "0",
}

// siteSettings is everything that the cluster's site files say.
func (c *Cluster) siteSettings() map[string]string {
	layers := []map[string]string{c.baseSettings()}
	if c.HA {
		layers = append(layers, c.haSettings())
	}
	if c.Router {
		layers = append(layers, c.routerSettings())
	}
	if c.Protection != "" {
		layers = append(layers, c.secureSettings())
	}
	if c.Strict {
		layers = append(layers, c.strictSettings())
	}
	if c.Fair {
		layers = append(layers, map[string]string{
			"yarn.resourcemanager.scheduler.class":       "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler",
			"yarn.scheduler.fair.allocation.file":        c.path("conf", "fair-scheduler.xml"),
			"yarn.scheduler.fair.user-as-default-queue":  "false",
			"yarn.scheduler.fair.allow-undeclared-pools": "false",
		})
	}
	return merged(append(layers, c.Settings)...)
}

func (c *Cluster) baseSettings() map[string]string {
	master, classPath := FullName(Master), c.ConfDir()+","+c.Home+"/lib/*"
	return map[string]string{
		"fs.defaultFS":                          "hdfs://" + master + ":8020",
		"hadoop.tmp.dir":                        c.Disk(),
		"net.topology.node.switch.mapping.impl": "org.apache.hadoop.net.TableMapping",
		"net.topology.table.file.name":          c.path("conf", "racks"),

		"dfs.replication":                       "2",
		"dfs.namenode.safemode.extension":       "0",
		"dfs.namenode.fs-limits.min-block-size": "512",
		// Otherwise a busy DataNode is left out, and a file lacks a replica or its parity.
		"dfs.namenode.redundancy.considerLoad": "false",

		"yarn.resourcemanager.hostname":                  master,
		"yarn.resourcemanager.connect.retry-interval.ms": "1000",
		"yarn.application.classpath":                     classPath,
		"yarn.nodemanager.aux-services":                  "mapreduce_shuffle",
		"yarn.nodemanager.address":                       "0.0.0.0:8041", // A restarted node keeps its id.
		"yarn.nodemanager.resource.memory-mb":            "8192",
		"yarn.nodemanager.local-dirs":                    strings.Join(c.LocalDirs(), ","),
		"yarn.nodemanager.log-dirs":                      c.containerLogDir(),
		"yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": "99",

		capacity + "maximum-am-resource-percent":    "0.8",
		"yarn.cluster.max-application-priority":     "10",
		capacity + "root.queues":                    "default,small",
		capacity + "root.default.capacity":          "87.5",
		capacity + "root.default.user-limit-factor": "2",
		capacity + "root.small.capacity":            "12.5",
		capacity + "root.small.maximum-capacity":    "12.5",

		"mapreduce.framework.name":            "yarn",
		"mapreduce.application.classpath":     classPath,
		"mapreduce.jobhistory.address":        master + ":10020",
		"mapreduce.jobhistory.webapp.address": master + ":19888",
	}
}

func (c *Cluster) haSettings() map[string]string {
	zooKeeper := FullName(Master) + ":2181"
	settings := map[string]string{
		"fs.defaultFS":                    "hdfs://pair",
		"ha.zookeeper.quorum":             zooKeeper,
		"ha.zookeeper.session-timeout.ms": "6000",

		"dfs.nameservices":                        "pair",
		"dfs.ha.namenodes.pair":                   "nn1,nn2",
		"dfs.ha.automatic-failover.enabled":       "true",
		"dfs.ha.fencing.methods":                  "shell(true)",
		"dfs.namenode.shared.edits.dir":           "file://" + c.path("shared", "edits"),
		"dfs.client.failover.proxy.provider.pair": "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",
		"dfs.heartbeat.interval":                  "1",

		"yarn.resourcemanager.zk-address":       zooKeeper,
		"yarn.resourcemanager.zk-timeout-ms":    "6000",
		"yarn.resourcemanager.ha.enabled":       "true",
		"yarn.resourcemanager.ha.rm-ids":        "rm1,rm2",
		"yarn.resourcemanager.cluster-id":       "pair",
		"yarn.resourcemanager.recovery.enabled": "true",

		"yarn.resourcemanager.store.class": "org.apache.hadoop.yarn.server.resourcemanager.recovery.ZKRMStateStore",

		"yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms": "2000",
	}
	for i, host := range c.Masters() {
		settings[fmt.Sprint("dfs.namenode.rpc-address.pair.nn", i+1)] = FullName(host) + ":8020"
		settings[fmt.Sprint("dfs.namenode.http-address.pair.nn", i+1)] = FullName(host) + ":9870"
		settings[fmt.Sprint("yarn.resourcemanager.hostname.rm", i+1)] = FullName(host)
		settings[fmt.Sprint("yarn.resourcemanager.webapp.address.rm", i+1)] = FullName(host) + ":8088"
	}
	return settings
}

func (c *Cluster) secureSettings() map[string]string {
	principal, keytab := serviceUser+"/_HOST@"+Realm, c.Keytab(serviceUser)
	return map[string]string{
		"hadoop.security.authentication": "kerberos",
		"hadoop.security.authorization":  "true",
		"hadoop.rpc.protection":          c.Protection,
		"hadoop.proxyuser.alice.hosts":   "*",
		"hadoop.proxyuser.alice.users":   "bob",
		// This rule is for users of trusted realms.
		"hadoop.security.auth_to_local": `RULE:[1:$1@$0](.*\.BOBBIN\.TEST)s/@.*///L DEFAULT`,

		// A test must be able to outlive these. The last two count in minutes, and govern transfer keys too.
		"dfs.namenode.delegation.token.renew-interval": "60000",
		"dfs.block.access.token.lifetime":              "1",
		"dfs.block.access.key.update.interval":         "1",

		"dfs.block.access.token.enable":             "true",
		"dfs.data.transfer.protection":              c.Protection,
		"dfs.encrypt.data.transfer":                 fmt.Sprint(c.Protection == "privacy"),
		"dfs.encrypt.data.transfer.cipher.suites":   "AES/CTR/NoPadding",
		"ignore.secure.ports.for.testing":           "true",
		"dfs.web.authentication.kerberos.principal": "HTTP/_HOST@" + Realm,
		"dfs.namenode.kerberos.principal":           principal,
		"dfs.namenode.keytab.file":                  keytab,
		"dfs.datanode.kerberos.principal":           principal,
		"dfs.datanode.keytab.file":                  keytab,

		"yarn.resourcemanager.principal": principal,
		"yarn.resourcemanager.keytab":    keytab,
		"yarn.nodemanager.principal":     principal,
		"yarn.nodemanager.keytab":        keytab,
		"mapreduce.jobhistory.principal": principal,
		"mapreduce.jobhistory.keytab":    keytab,

		// Under Kerberos the stock shuffle needs Hadoop's native library, which only a strict cluster has.
		"yarn.nodemanager.aux-services": "",
	}
}
