package main

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
)

const tezVersion, sparkVersion = "0.10.5", "4.3.0"

var (
	//go:embed peers/tez.xml
	tezProject []byte
	//go:embed peers/SparkJobs.java
	sparkJobs []byte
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

// spark runs one executor with both cores, and takes Spark's jars from the hosts' disks.
func spark(variant string) func(run) (*exec.Cmd, error) {
	return func(r run) (*exec.Cmd, error) {
		examples := cluster.Current().ExamplesJar()
		dir, err := install("spark-"+sparkVersion, "SparkJobs.java", sparkJobs, `
			[ -d pyspark ] || { python3 -m venv venv; venv/bin/pip install -q --no-deps --target . "pyspark==$1"; }
			javac -proc:none -cp "pyspark/jars/*:$2" -d classes SparkJobs.java
			jar cf jobs.jar -C classes .`, sparkVersion, examples)
		home := filepath.Join(dir, "pyspark")
		args := []string{"--master", "yarn", "--num-executors", "1", "--executor-cores", "2", "--executor-memory", "3g",
			"--jars", "local:" + examples, "--class", "SparkJobs",
			"--conf", "spark.yarn.jars=local:" + filepath.Join(home, "jars", "*"),
			"--conf", "spark.serializer=org.apache.spark.serializer.KryoSerializer",
			"--conf", "spark.executor.extraJavaOptions=-XX:+UseParallelGC",
			"--conf", "spark.ui.enabled=false"}
		for _, setting := range r.settings {
			args = append(args, "--conf", "spark.hadoop."+setting)
		}
		args = append(args, "local:"+filepath.Join(dir, "jobs.jar"), r.example+variant, fmt.Sprint(r.reducers), r.in, r.out)
		cmd := exec.Command(filepath.Join(home, "bin", "spark-submit"), args...)
		cmd.Env = append(cmd.Environ(), "SPARK_HOME="+home)
		return cmd, err
	}
}
