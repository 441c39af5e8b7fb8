<configuration>
  <property><name>dfs.replication</name><value>2</value></property>
  <property><name>dfs.namenode.safemode.extension</name><value>0</value></property>
</configuration>
