#!/bin/bash
# Installed as hadoop, hdfs, mapred and yarn, because Maven Central carries Hadoop's jars without its scripts.
# As in Hadoop's own, a command that is not listed is taken for a class name.
declare -A classes=(
  [application]=yarn.client.cli.ApplicationCLI
  [applicationattempt]=yarn.client.cli.ApplicationCLI
  [container]=yarn.client.cli.ApplicationCLI
  [crypto]=hdfs.tools.CryptoAdmin
  [datanode]=hdfs.server.datanode.DataNode
  [dfs]=fs.FsShell
  [dfsadmin]=hdfs.tools.DFSAdmin
  [dfsrouter]=hdfs.server.federation.router.DFSRouter
  [dfsrouteradmin]=hdfs.tools.federation.RouterAdmin
  [ec]=hdfs.tools.ECAdmin
  [fetchdt]=hdfs.tools.DelegationTokenFetcher
  [fs]=fs.FsShell
  [fsck]=hdfs.tools.DFSck
  [haadmin]=hdfs.tools.DFSHAAdmin
  [historyserver]=mapreduce.v2.hs.JobHistoryServer
  [jar]=util.RunJar
  [job]=mapred.JobClient
  [key]=crypto.key.KeyShell
  [kms]=crypto.key.kms.server.KMSWebServer
  [logs]=yarn.client.cli.LogsCLI
  [namenode]=hdfs.server.namenode.NameNode
  [node]=yarn.client.cli.NodeCLI
  [nodemanager]=yarn.server.nodemanager.NodeManager
  [resourcemanager]=yarn.server.resourcemanager.ResourceManager
  [rmadmin]=yarn.client.cli.RMAdminCLI
  [version]=util.VersionInfo
  [zkfc]=hdfs.tools.DFSZKFailoverController
)
home=${0%/bin/*}
command=${1:?usage: ${0##*/} COMMAND [ARGUMENT...]}

# The jars come first: the class archive serves only a class path that starts with them.
class_path=$(<"$home/classpath"):$HADOOP_CONF_DIR:$home/web${HADOOP_CLASSPATH:+:$HADOOP_CLASSPATH}

case $command in
  classpath) echo "$class_path" && exit ;;
  application | applicationattempt | container) ;; # their class reads the command too
  *) shift ;;
esac
[[ $command != dfsrouter* ]] || class_path+=":$home/router/*"
class=${classes[$command]:+org.apache.hadoop.${classes[$command]}}

options=(
  -XX:+IgnoreUnrecognizedVMOptions -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData
  --add-opens=java.base/java.lang=ALL-UNNAMED -Djava.net.preferIPv4Stack=true
  "-Dlog4j.configuration=file:$HADOOP_CONF_DIR/log4j.properties"
)
if [ -e "$home/classes.jsa" ]; then
  options+=("-XX:SharedArchiveFile=$home/classes.jsa")
elif [ -w "$home/loaded" ]; then
  options+=("-XX:DumpLoadedClassList=$home/loaded/$$")
fi
[ ! -d "$home/native" ] || options+=("-Djava.library.path=$home/native")
read -ra extra <<<"${HADOOP_OPTS:-}"
exec "$JAVA_HOME/bin/java" "${options[@]}" "${extra[@]}" -cp "$class_path" "${class:-$command}" "$@"
