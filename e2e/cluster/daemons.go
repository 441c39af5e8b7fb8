package cluster

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/sync/errgroup"
)

// A Role is a kind of daemon.
type Role string

// These are the roles. The KDC, ZooKeeper and the key management servers run on Master.
const (
	NameNode           Role = "namenode"
	NameNodeTwo        Role = "namenode-two" // It serves the second nameservice behind a Router.
	Router             Role = "dfsrouter"
	DataNode           Role = "datanode"
	ResourceManager    Role = "resourcemanager"
	NodeManager        Role = "nodemanager"
	HistoryServer      Role = "historyserver"
	FailoverController Role = "zkfc"
	ZooKeeper          Role = "zookeeper"
	KDC                Role = "kdc"
	KMS                Role = "kms"
	HTTPSKMS           Role = "https-kms" // It runs only if a test starts it, with the keys that KMS has at that moment.

	keeper Role = "host" // This process keeps a host's namespaces alive.
)

// readyLines holds what each daemon logs once it serves.
var readyLines = map[Role]string{
	NameNode:           "RPC up at",
	NameNodeTwo:        "RPC up at",
	Router:             "Router RPC up at",
	DataNode:           "Successfully sent block report",
	ResourceManager:    "Web app cluster started",
	NodeManager:        "Registered with ResourceManager as",
	HistoryServer:      "Instantiated HistoryClientService",
	FailoverController: "entered state: SERVICE_HEALTHY",
	ZooKeeper:          "binding to port",
	KDC:                "commencing operation",
	KMS:                "Started ServerConnector",
	HTTPSKMS:           "Started ServerConnector",
}

// Roles lists the daemons that belong on a host.
func (c Config) Roles(host string) []Role {
	switch host {
	case Client:
		return nil
	case Master, Master2:
	default:
		return []Role{DataNode, NodeManager}
	}
	roles := []Role{NameNode, ResourceManager}
	if c.HA {
		roles = append(roles, FailoverController)
	}
	for role, wanted := range map[Role]bool{
		ZooKeeper: c.HA, KDC: c.Protection != "", HistoryServer: c.History, KMS: c.Strict,
		NameNodeTwo: c.Router, Router: c.Router,
	} {
		if wanted && host == Master {
			roles = append(roles, role)
		}
	}
	return roles
}

// Log is the path of a daemon's log, which a restart appends to.
func (c *Cluster) Log(host string, role Role) string {
	return c.path("logs", host+"-"+string(role)+".log")
}

// Running reports whether a daemon's process exists.
func (c *Cluster) Running(host string, role Role) bool { return c.pid(host, role) != 0 }

func (c *Cluster) daemonCommand(host string, role Role) *exec.Cmd {
	args, options := []string{"hadoop", string(role)}, "-Xms128m -Xmx768m -Dzookeeper.admin.enableServer=false"
	switch role {
	case KDC:
		return c.kerberosCommand("krb5kdc", "-n")
	case ZooKeeper:
		args = []string{"hadoop", "org.apache.zookeeper.server.ZooKeeperServerMain", "2181", c.path("disk", "zookeeper"), "1000"}
	case NameNode:
		options += " -Dnameservice=one" // Only a cluster with a Router reads it.
	case NameNodeTwo:
		args[1] = string(NameNode)
		options += " -Dnameservice=two"
	case KMS:
		options += " -Dkms.port=9600 -Dkms.tls=false -Dkms.config.dir=" + c.ConfDir()
	case HTTPSKMS:
		args[1] = string(KMS)
		options += " -Dkms.port=9601 -Dkms.tls=true -Dkms.config.dir=" + c.ConfDir()
	case NodeManager:
		if c.Strict {
			args = append([]string{
				"setpriv", "--reuid", yarnUser, "--regid", serviceUser, "--clear-groups", "env", "--chdir", "/",
			}, args...)
		}
	}
	if strings.HasPrefix(c.Version, "2.") {
		// Its web servers unpack their pages under a name that has only the port in it, so hosts must not share a directory.
		options += " -Djava.io.tmpdir=" + c.path("disk")
	}
	cmd := c.Command(host, args[0], args[1:]...)
	if (c.Protection == "integrity" || c.Protection == "privacy") && (role == DataNode || role == NodeManager) {
		// Only the last JIT tier uses the processor's AES instructions, which are sixty times as fast.
		options += " -XX:TieredStopAtLevel=4 -XX:+UnlockDiagnosticVMOptions -XX:CompilerDirectivesFile=" + c.path("conf", "jit.json")
	}
	cmd.Env = append(cmd.Env, "HADOOP_OPTS="+options)
	return cmd
}

// Start starts a daemon that is not running, and waits until it serves.
func (c *Cluster) Start(host string, role Role) error {
	if _, known := readyLines[role]; !known {
		return fmt.Errorf("%q is not a kind of daemon", role)
	}
	if c.Running(host, role) {
		return fmt.Errorf("the %s on %s is running already", role, host)
	}
	log := c.Log(host, role)
	earlier, _ := os.ReadFile(log) // There is none at the first start.
	cmd := c.daemonCommand(host, role)
	if err := detach(cmd, log, c.pidFile(host, role)); err != nil {
		return err
	}
	return poll(fmt.Sprintf("the %s on %s", role, host), func() (bool, error) {
		ended := procFile(cmd.Process.Pid, "stat") == ""
		text, err := os.ReadFile(log)
		if err != nil {
			return false, err
		}
		if text = text[len(earlier):]; ended {
			return false, fmt.Errorf("the %s on %s ended:\n%s", role, host, logTail(text))
		}
		return bytes.Contains(text, []byte(readyLines[role])), nil
	})
}

// logTail is as much of a log's end as a message should quote.
func logTail(log []byte) []byte { return log[max(0, len(log)-4000):] }

// startOrRetry gives a second chance to a daemon that hangs as it starts, as a NodeManager rarely does.
func (c *Cluster) startOrRetry(host string, role Role) error {
	err := c.Start(host, role)
	if !errors.Is(err, errGaveUp) {
		return err
	}
	log, _ := os.ReadFile(c.Log(host, role)) // Start has just read it.
	fmt.Fprintf(os.Stderr, "cluster: %v, and will try once more. Its log ends:\n%s\n", err, logTail(log))
	return c.Restart(host, role)
}

// startOn starts a daemon on several hosts at once.
func (c *Cluster) startOn(role Role, hosts ...string) error {
	var all errgroup.Group
	for _, host := range hosts {
		all.Go(func() error { return c.startOrRetry(host, role) })
	}
	return all.Wait()
}

// startHadoop starts daemons together where it can, since each waits for those that it needs.
func (c *Cluster) startHadoop() error {
	if c.HA {
		if err := c.Start(Master, ZooKeeper); err != nil {
			return err
		}
	}
	starts := []func() error{c.startHDFS, c.startYARN}
	if c.Strict {
		starts = append(starts, func() error { return c.startOn(KMS, Master) })
	}
	failures := make(chan error, len(starts))
	for _, start := range starts {
		go func() { failures <- start() }()
	}
	for range starts {
		if err := <-failures; err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) startYARN() error {
	if err := c.startOn(ResourceManager, c.Masters()...); err != nil {
		return err
	}
	if err := c.prepareWorkers(); err != nil {
		return err
	}
	return c.startOn(NodeManager, Workers...)
}

func (c *Cluster) makeHDFSDirs() error {
	const history, logs = "/tmp/hadoop-yarn/staging/history", "/tmp/logs"
	hdfs := func(args ...string) *exec.Cmd {
		return c.Superuser("hdfs", append([]string{"dfs", "-Dfs.permissions.umask-mode=000"}, args...)...)
	}
	if !c.Strict {
		return runAll(hdfs("-mkdir", "-p", "/user", history))
	}
	// Users' files there inherit the group, which lets the history server read them.
	return runAll(hdfs("-mkdir", "-p", "/user", history, logs), hdfs("-chown", historyUser+":"+serviceUser, history, logs))
}

func (c *Cluster) startHDFS() error {
	if err := c.startNameNodes(); err != nil {
		return err
	}
	var rest errgroup.Group
	rest.Go(func() error { return c.startOn(DataNode, Workers...) })
	rest.Go(func() error {
		if err := c.makeHDFSDirs(); err != nil || !c.History {
			return err
		}
		return c.Start(Master, HistoryServer)
	})
	return rest.Wait()
}

func (c *Cluster) startNameNodes() error {
	if c.Router {
		return c.startRouter()
	}
	if _, err := output(c.Command(Master, "hdfs", "namenode", "-format", "-force")); err != nil {
		return err
	}
	if !c.HA {
		return c.Start(Master, NameNode)
	}
	image := c.path("disk", "dfs")
	if err := os.CopyFS(c.HostPath(Master2, image), os.DirFS(c.HostPath(Master, image))); err != nil {
		return err
	}
	if _, err := output(c.Command(Master, "hdfs", "zkfc", "-formatZK", "-force")); err != nil {
		return err
	}
	if err := c.startOn(NameNode, c.Masters()...); err != nil {
		return err
	}
	return c.startOn(FailoverController, c.Masters()...)
}
