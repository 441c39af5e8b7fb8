//go:build e2e

package hadooptools_test

import (
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
)

// stream runs a script as the one map and the one reducer of a small job, and returns their words and the client's output.
func stream(t *testing.T, script string, options ...string) (words []string, printed string) {
	t.Helper()
	dir := cluster.HDFSDir(t)
	put(t, dir+"/in", "x\n")
	command := "sh -c 'grep -v ^x; echo " + script + "'"
	args := append(append([]string{"streaming"}, options...), "-D", "mapreduce.job.maps=1",
		"-input", dir+"/in", "-output", dir+"/out", "-mapper", command, "-reducer", command)
	printed = cluster.Current().Run(t, "sh", append([]string{"-c", `"$@" 2>&1`, "sh", cluster.Build(t, "cmd/bobbin")}, args...)...)
	return strings.Fields(read(t, dir+"/out/part-00000")), printed
}

func TestVendorsSettings(t *testing.T) {
	t.Parallel()
	var options []string
	for _, site := range []string{"emr", "dataproc", "hdp"} {
		options = append(options, "-conf", "../../internal/client/submit/testdata/sites/"+site+"/mapred-site.xml")
	}
	words, printed := stream(t, "${LD_LIBRARY_PATH#$PWD}", append(options, "-D", "mapreduce.map.resource.memory-mb=1Gi",
		"-D", "hdp.version=3.1", "-D", "mapreduce.job.reduces=1", "-D", "mapreduce.map.env=LIB=lib,LD_LIBRARY_PATH=/{{LIB}}")...)
	if want := ":/usr/hdp/3.1/hadoop/lib/native"; strings.Join(words, " ") != want+":/lib "+want {
		t.Errorf("the library paths after the working directory are %q", words)
	}
	if strings.Count(printed, "keeps no history") != 1 {
		t.Errorf("the client printed:\n%s", printed)
	}
}

func TestEachVendorsProfileRunsAJob(t *testing.T) {
	t.Parallel()
	dir := cluster.HDFSDir(t)
	url := "hdfs://" + cluster.FullName(cluster.Master) + ":8020" + dir
	put(t, dir+"/in", "a a\n")
	for site, options := range map[string][]string{
		"cdp": nil, "hdp": nil, "emr": nil, "dataproc": nil,
		"azure": {"-Dyarn.app.mapreduce.am.staging-dir=" + url + "/staging"}, // Its default file system is not HDFS.
	} {
		options = append(options, "-conf", "../../internal/client/submit/testdata/sites/"+site+"/mapred-site.xml",
			"-Dmapreduce.job.reduces=1", "-Dmapreduce.job.ubertask.enable=false", url+"/in", url+"/"+site)
		cluster.Current().Run(t, cluster.Build(t, "examples/wordcount"), options...)
		if got := read(t, dir+"/"+site+"/part-r-00000"); got != "a\t2\n" {
			t.Errorf("%s gives %q", site, got)
		}
	}
}

func TestRuntimeVariablesReachTheNodeManager(t *testing.T) {
	t.Parallel()
	const image = "YARN_CONTAINER_RUNTIME_DOCKER_IMAGE"
	// The cluster has no Docker, so each task looks into the script that the NodeManager wrote to launch its container.
	words, _ := stream(t, "$(grep "+image+"= ../launch_container.sh | cut -d= -f2)",
		"-D", "mapreduce.map.env="+image+"=for-maps", "-D", "mapreduce.reduce.env."+image+"=for-reducers")
	if got := strings.Join(words, " "); got != `"for-maps" "for-reducers"` {
		t.Errorf("the containers were launched with %s", got)
	}
}
