package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/e2e/pytools"
	"github.com/bobbin-mr/bobbin/e2e/tpch"
)

const (
	tezVersion   = "0.10.5"
	sailPackages = "pysail==0.7.2\npyspark-client==4.2.0\npandas<3\n" // Sail is tested with this client.
)

var (
	//go:embed peers/tez.xml
	tezProject []byte
	//go:embed peers/SparkJobs.java
	sparkJobs []byte
	//go:embed peers/sail.py
	sailScript []byte
)

// install puts a file in a directory of the cache, which every host sees, and runs a script there unless
// that has succeeded before with the same file.
func install(name, file string, content []byte, script string, args ...string) (dir string, err error) {
	dir = filepath.Join(filepath.Dir(cluster.Current().Home), name)
	done := filepath.Join(dir, "installed")
	if before, _ := os.ReadFile(done); string(before) == string(content) {
		return dir, nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(dir, file), content, 0o644); err != nil {
		return "", err
	}
	shell := cluster.Outside("bash", append([]string{"-ec", `cd "$0"; ` + script, dir}, args...)...)
	if output, err := shell.CombinedOutput(); err != nil {
		return "", fmt.Errorf("installing %s: %w\n%s", name, err, output)
	}
	return dir, os.WriteFile(done, content, 0o644)
}

// tez runs Hadoop's example jar, with one spill per map as tuned Hadoop has.
func tez(r run) (*exec.Cmd, error) {
	dir, err := install("tez-"+tezVersion, "pom.xml", tezProject, `mvn -B -q -Dtez.version="$1" dependency:copy-dependencies \
		-DincludeScope=runtime -DexcludeGroupIds=org.apache.hadoop,org.slf4j -DoutputDirectory=lib`, tezVersion)
	if err != nil {
		return nil, err
	}
	jars := filepath.Join(dir, "lib", "*")
	cmd, err := hadoop(r.with(quickPolls...).with(
		"mapreduce.framework.name=yarn-tez",
		"tez.ignore.lib.uris=true",
		"tez.use.cluster.hadoop-libs=true",
		"tez.cluster.additional.classpath.prefix="+filepath.Join(cluster.Current().Home, "lib", "*")+":"+jars,
		"tez.am.vertex.max-task-concurrency=3",
		"tez.runtime.io.sort.mb=400",
		"mapreduce.task.io.sort.mb=400",
		"mapreduce.map.memory.mb=1024",
		"mapreduce.reduce.memory.mb=1024",
		"mapreduce.map.java.opts=-XX:+UseParallelGC",
		"mapreduce.reduce.java.opts=-XX:+UseParallelGC",
	))
	cmd.Env = append(cmd.Environ(), "HADOOP_CLASSPATH="+jars)
	return cmd, err
}

var sparkSettings = []string{
	"spark.serializer=org.apache.spark.serializer.KryoSerializer",
	"spark.executor.extraJavaOptions=-XX:+UseParallelGC",
	"spark.ui.enabled=false",
	"spark.log.level=WARN",
	"spark.locality.wait=0",                                  // There is no better place to wait for than the one executor.
	"spark.scheduler.maxRegisteredResourcesWaitingTime=600s", // All of the executor's start counts as start-up.
}

// sparkJoins have small tables broadcast and larger ones hashed, in place of sorting them.
var sparkJoins = []string{
	"spark.sql.shuffle.partitions=16",
	"spark.sql.autoBroadcastJoinThreshold=64m",
	"spark.sql.adaptive.maxShuffledHashJoinLocalMapThreshold=64m",
}

// spark runs one executor with both cores, and takes Spark's jars from the hosts' disks.
func spark(variant string) func(run) (*exec.Cmd, error) {
	return func(r run) (*exec.Cmd, error) {
		bin, err := pytools.Install()
		homes, _ := filepath.Glob(filepath.Join(bin, "../lib/python*/site-packages/pyspark"))
		if len(homes) != 1 {
			return nil, errors.Join(err, fmt.Errorf("there is not one pyspark beside %s", bin))
		}
		jars, examples := filepath.Join(homes[0], "jars", "*"), cluster.Current().ExamplesJar()
		dir, err := install("spark-jobs", "SparkJobs.java", sparkJobs,
			`javac -proc:none -cp "$1:$2" -d classes SparkJobs.java; jar cf jobs.jar -C classes .`, jars, examples)
		settings := append([]string{"spark.yarn.jars=local:" + jars}, sparkSettings...)
		job := []string{r.in, r.out, fmt.Sprint(r.reducers)}
		switch r.job {
		case "tpch":
			settings, job = append(settings, sparkJoins...), queryArguments(r)
		case "pagerank":
			job = []string{r.in, r.out, fmt.Sprint(rounds)}
		}
		for _, setting := range r.settings {
			settings = append(settings, "spark.hadoop."+setting)
		}
		args := []string{"--master", "yarn", "--num-executors", "1", "--executor-cores", "2", "--executor-memory", "3g",
			"--driver-memory", "2g", "--jars", "local:" + examples, "--class", "SparkJobs"}
		for _, setting := range settings {
			args = append(args, "--conf", setting)
		}
		args = append(args, "local:"+filepath.Join(dir, "jobs.jar"), r.job+variant)
		cmd := exec.Command(filepath.Join(homes[0], "bin", "spark-submit"), append(args, job...)...)
		cmd.Env = append(cmd.Environ(), "SPARK_HOME="+homes[0])
		return cmd, err
	}
}

// queryArguments are the directory of the tables, the statement, and the tables that it reads.
func queryArguments(r run) []string {
	statement := tpch.SQL(r.query)
	return append([]string{r.in, statement}, tpch.Tables(statement)...)
}

func duckDB(r run) (*exec.Cmd, error) {
	return tpch.DuckDB(context.Background(), r.in, tpch.SQL(r.query))
}

// sail has packages of its own, because its client and Spark have the same name in Python.
func sail(r run) (*exec.Cmd, error) {
	dir, err := install("sail", "requirements.txt", []byte(sailPackages),
		`python3 -m venv venv; venv/bin/pip install -q -r requirements.txt`)
	if err != nil {
		return nil, err
	}
	script := filepath.Join(dir, "query.py") // The client takes a script that is not in a file for one of its own tests.
	cmd := exec.Command(filepath.Join(dir, "venv/bin/python"), append([]string{script}, queryArguments(r)...)...)
	return cmd, os.WriteFile(script, sailScript, 0o644)
}
