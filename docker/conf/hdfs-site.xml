<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
  <property><name>dfs.replication</name><value>2</value></property>
  <property><name>dfs.namenode.safemode.extension</name><value>0</value></property>
  <xi:include href="/etc/hadoop/security.xml"/>
</configuration>
