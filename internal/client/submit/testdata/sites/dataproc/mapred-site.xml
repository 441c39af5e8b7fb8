<configuration>
  <property>
    <name>mapreduce.jobhistory.intermediate-done-dir</name>
    <value>gs://bucket/history/done_intermediate</value>
  </property>
  <property>
    <name>yarn.log-aggregation-enable</name>
    <value>true</value>
  </property>
  <property>
    <name>yarn.nodemanager.remote-app-log-dir</name>
    <value>gs://bucket/yarn-logs</value>
  </property>
  <property>
    <name>mapreduce.outputcommitter.factory.class</name>
    <value>org.apache.hadoop.mapreduce.lib.output.DataprocFileOutputCommitterFactory</value>
  </property>
  <property>
    <name>mapreduce.map.memory.mb</name>
    <value>3072</value>
  </property>
  <property>
    <name>mapreduce.map.java.opts</name>
    <value>-Xmx2457m</value>
  </property>
  <property>
    <name>mapreduce.fileoutputcommitter.algorithm.version</name>
    <value>2</value>
  </property>
  <property>
    <name>mapreduce.job.maps</name>
    <value>21</value>
    <final>false</final>
    <source>Dataproc Cluster Properties</source>
  </property>
  <property>
    <name>mapreduce.job.reduces</name>
    <value>7</value>
    <final>false</final>
    <source>Dataproc Cluster Properties</source>
  </property>
  <property>
    <name>mapreduce.job.reduce.slowstart.completedmaps</name>
    <value>0.95</value>
    <final>false</final>
    <source>Dataproc Cluster Properties</source>
  </property>
  <property>
    <name>mapreduce.task.io.sort.mb</name>
    <value>256</value>
    <final>false</final>
    <source>Dataproc Cluster Properties</source>
  </property>
  <property>
    <name>mapreduce.jobhistory.done-dir</name>
    <value>gs://bucket/history/done</value>
    <final>false</final>
    <source>Dataproc Cluster Properties</source>
  </property>
  <property>
    <name>yarn.app.mapreduce.am.resource.mb</name>
    <value>3156</value>
    <final>false</final>
    <source>Dataproc Cluster Properties</source>
  </property>
  <property>
    <name>dfs.namenode.servicerpc-address</name>
    <value>cluster-m:8051</value>
    <final>false</final>
    <source>Dataproc Cluster Properties</source>
  </property>
  <property>
    <name>fs.gs.impl</name>
    <value>com.google.cloud.hadoop.fs.gcs.GoogleHadoopFileSystem</value>
    <final>false</final>
    <source>Dataproc Cluster Properties</source>
  </property>
</configuration>
